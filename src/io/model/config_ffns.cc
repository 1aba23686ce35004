#include <fmt/core.h>

#include "base/text.h"
#include "io/model/config_blocks.h"

namespace podplan::io {
namespace {

using model::kMostExperts, model::kMostLayers, model::kMostSharedExperts, model::kWidestMatrix;

Field ExpertsField(const Config& config) {
  return config[{"num_experts", "n_routed_experts", "moe_num_experts", "num_local_experts"}];
}

Field PerTokenField(const Config& config) {
  return config[{"num_experts_per_tok", "num_experts_per_token", "experts_per_token", "top_k_experts", "moe_top_k",
                 "moe_k"}];
}

// Only in some families is intermediate_size an expert's width. In the rest it is a dense layer's, many times larger.
Field ExpertWidthField(const Config& config) {
  const Field own = config[{"moe_intermediate_size", "expert_intermediate_size"}];
  const bool plain_key = config.Flag("experts_use_intermediate_size") || config[{"dense_intermediate_size"}];
  return own || !plain_key ? own : config[{"intermediate_size"}];
}

int Multiple(const Field& field, int count, int width) {
  if (width > kWidestMatrix / std::max(1, count))
    field.Fail(fmt::format("makes a matrix wider than {}", kWidestMatrix));
  return count * width;
}

int SharedWidth(const Config& config, int expert_width) {
  const Field count = config[{"n_shared_experts", "num_shared_experts", "moe_num_shared_experts", "shared_experts"}];
  const int shared = count ? count.Int(0, kMostSharedExperts) : 0;
  // Gemma 4's dense FFN runs beside the experts in every layer.
  if (config.Flag("enable_moe_block")) return config.Int({"intermediate_size"}, kWidestMatrix);
  const int together =
      config.CountOrZero({"shared_expert_intermediate_size", "share_expert_dim", "share_expert_dims"}, kWidestMatrix);
  if (together > 0) return together;
  const int each =
      config.CountOrZero({"moe_shared_expert_intermediate_size", "shared_intermediate_size"}, kWidestMatrix);
  return each > 0 ? Multiple(count, count ? shared : 1, each) : Multiple(count, shared, expert_width);
}

bool NamesExperts(const Field& type) {
  const std::string name = type.Text();
  if (name != "dense" && name != "sparse" && name != "moe" && name != "hash_moe") {
    type.Fail(fmt::format("podplan cannot price FFNs of type {}", Quoted(name)));
  }
  return name != "dense";
}

// A config may say it in several ways at once, and the most explicit stands.
bool RoutesInLayer(const Config& config, int layer) {
  const std::optional<Field> type = config.OfLayer({"mlp_layer_types"}, layer);
  const std::optional<Field> flag = config.OfLayer({"moe_layer_freq"}, layer);
  const Field listed = config[{"moe_layers", "moe_layers_enum"}];
  const bool dense = ListsLayer(config[{"mlp_only_layers"}], layer);
  const int first = config.CountOrZero({"first_k_dense_replace", "moe_layer_start_index"}, kMostLayers);
  const int last_of_every =
      config.IntOr({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, kMostLayers, 1);
  if (type) return NamesExperts(*type);
  if (flag) return flag->Flag();
  if (listed) return ListsLayer(listed, layer);
  if (layer >= config.layers()) return !config.Flag("dense_draft");
  const int first_of_every = config.IntOr({"moe_layer_freq"}, kMostLayers, 1);
  return layer >= first && !dense && layer % first_of_every == 0 && (layer + 1) % last_of_every == 0;
}

}  // namespace

model::Mlp DenseFfn(const Config& config) {
  const Field own = config[{"dense_intermediate_size", "intermediate_size_mlp"}];  // Where experts have the plain key.
  const Field plain = config[{"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}];
  const Field& width = own ? own : plain;
  const Field ratio = config[{"expansion_ratio"}];
  return {.width = width || !ratio ? width.Int(1, kWidestMatrix) : Multiple(ratio, ratio.Int(1, 64), config.hidden()),
          .gated = config.Flag("gated_ffn", true),
          .bias = config.Flag("mlp_bias"),
          .post_norm = config.Flag("post_norms")};
}

model::Experts ExpertFfn(const Config& config) {
  const int experts = ExpertsField(config).Int(1, kMostExperts);
  const int width = ExpertWidthField(config).Int(1, kWidestMatrix);
  const int groups = config.CountOrZero({"n_group", "num_expert_group"}, experts);
  const int groups_per_token = config.CountOrZero({"topk_group"}, experts);
  const bool limited = groups_per_token > 0 && groups_per_token < groups;
  return {.width = width,
          .experts = experts,
          .experts_per_token = PerTokenField(config).Int(1, experts),
          .shared_width = SharedWidth(config, width),
          .latent = config.CountOrZero({"moe_latent_size", "routed_expert_hidden_size"}, kWidestMatrix),
          .groups = limited ? groups : 0,
          .groups_per_token = limited ? groups_per_token : 0,
          .gated = config.Flag("gated_ffn", true),
          .bias = config.Flag("mlp_bias"),
          .shared_gate = config.Flag("shared_expert_gate"),
          .post_norm = config.Flag("post_norms")};
}

model::Shape FfnOfLayer(const Config& config, int layer) {
  const Field count = ExpertsField(config);
  const bool described = config[{"moe_intermediate_size", "expert_intermediate_size"}] || PerTokenField(config);
  const bool enabled = config.Flag("enable_moe_block", true);
  if (enabled && described && !count) {
    count.Fail("is missing, though the config describes experts", "n_routed_experts or num_local_experts serves too");
  }
  if (enabled && count && count.Int(0, kMostExperts) > 0 && RoutesInLayer(config, layer)) return ExpertFfn(config);
  model::Mlp mlp = DenseFfn(config);
  if (config.Flag("use_double_wide_mlp") && BorrowsCache(config, layer)) {
    mlp.width = Multiple(config[{"use_double_wide_mlp"}], 2, mlp.width);
  }
  return mlp;
}

}  // namespace podplan::io
