#include "io/model/hf_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/data.h"
#include "io/json.h"
#include "io/model/hf_quantization.h"
#include "model/shape.h"

namespace podplan::io {
namespace {

using model::kLongestContext, model::kMostExperts, model::kMostHeads, model::kMostLayers, model::kMostSharedExperts,
    model::kWidestHead, model::kWidestMatrix;
using model::Shape;

enum class AttentionKind { kGqa, kSliding, kLinear };

using Keys = std::initializer_list<std::string_view>;

constexpr std::string_view kOwnFormatHint =
    "If its layers are of kinds that podplan knows, write a model file (docs/models.md)";

const Value& Architectures() {
  static const Value table = ParseJson(FindData("architectures.json").value(), "architectures.json");
  return table;
}

// A language model's keys, under any of their names, over the defaults of its architecture.
class Config {
 public:
  Config(Field text, const Value& defaults) : text_(std::move(text)), defaults_(defaults, "architectures.json") {}

  // The first of `keys` that is set; otherwise the first, absent. A null in the config switches a default off.
  Field operator[](Keys keys) const {
    for (const std::string_view key : keys) {
      if (text_[key]) return text_[key];
    }
    const auto& own = text_.value().members();
    for (const std::string_view key : keys) {
      if (defaults_[key] && std::ranges::find(own, key, &Value::Member::key) == own.end()) return defaults_[key];
    }
    return text_[*keys.begin()];
  }

  int Int(Keys keys, int most) const { return (*this)[keys].Int(1, most); }
  int IntOr(Keys keys, int most, int fallback) const { return (*this)[keys] ? Int(keys, most) : fallback; }
  int CountOrZero(Keys keys, int most) const { return (*this)[keys] ? (*this)[keys].Int(0, most) : 0; }
  bool Flag(std::string_view key, bool fallback = false) const {
    return (*this)[{key}] ? (*this)[{key}].Flag() : fallback;
  }

  // A list with an entry for each layer, or an empty one.
  std::vector<Field> PerLayer(std::string_view key, int layers) const {
    const Field list = (*this)[{key}];
    if (list.value().items().empty()) return {};
    if (std::ssize(list.value().items()) < layers)
      list.Fail(fmt::format("has fewer entries than the {} layers", layers));
    return list.Items();
  }

  // Which layers a list of layer numbers names.
  std::vector<bool> Listed(std::string_view key, int layers) const {
    std::vector<bool> listed(layers);
    if (const Field list = (*this)[{key}]) {
      for (const Field& item : list.Items()) {
        if (const int layer = item.Int(0, kMostLayers); layer < layers) listed[layer] = true;
      }
    }
    return listed;
  }

 private:
  Field text_;
  Field defaults_;
};

Config OpenConfig(const Field& root) {
  Field text = root;
  for (const std::string_view key : {"text_config", "llm_config", "language_config"}) {
    if (root[key]) text = root[key];
  }
  if (!text["model_type"]) {
    text.Fail("has no model_type, so it is not a model's config.json",
              root["quantization"] ? "Name the config.json beside it; this file is then read too" : "");
  }
  const std::string type = text["model_type"].Text();
  if (Architectures()[type].is_null()) {
    text["model_type"].Fail(fmt::format("podplan cannot price the architecture {}", Quoted(type)), kOwnFormatHint);
  }
  for (const std::string_view key :
       {"cross_attention_layers", "hybrid_override_pattern", "block_configs", "mamba_d_state"}) {
    if (text[key]) text[key].Fail(fmt::format("podplan cannot price this variant of {}", Quoted(type)), kOwnFormatHint);
  }
  return {text, Architectures()[type]};
}

int Heads(const Config& config) { return config.Int({"num_attention_heads", "n_head", "n_heads"}, kMostHeads); }

Shape LatentAttention(const Config& config) {
  model::LatentAttention attention{.heads = Heads(config),
                                   .head_dim = config.Int({"qk_nope_head_dim"}, kWidestHead),
                                   .value_dim = config.Int({"v_head_dim"}, kWidestHead),
                                   .q_rank = config.CountOrZero({"q_lora_rank"}, kWidestMatrix),
                                   .kv_rank = config.Int({"kv_lora_rank"}, kWidestMatrix),
                                   .rope_dim = config.Int({"qk_rope_head_dim"}, kWidestHead)};
  if (config[{"index_topk"}]) {
    attention.index_heads = config.Int({"index_n_heads"}, kMostHeads);
    attention.index_dim = config.Int({"index_head_dim"}, kWidestHead);
    attention.index_top_k = config.Int({"index_topk"}, kLongestContext);
  }
  return attention;
}

Shape FullAttention(const Config& config, int hidden) {
  if (config[{"kv_lora_rank"}]) return LatentAttention(config);
  const int heads = Heads(config);
  const Field kv_field = config[{"num_key_value_heads", "num_kv_heads"}];
  const bool multi_query = config.Flag("multi_query") && !config.Flag("new_decoder_architecture");
  const int kv_heads = multi_query ? 1 : kv_field ? kv_field.Int(1, heads) : heads;
  if (heads % kv_heads != 0) kv_field.Fail(fmt::format("{} does not divide the {} query heads", kv_heads, heads));
  if (!config[{"head_dim"}] && hidden % heads != 0) {
    config[{"head_dim"}].Fail(fmt::format("is missing, and {} heads do not divide a hidden size of {}", heads, hidden));
  }
  const int head_dim = config.IntOr({"head_dim"}, kWidestHead, hidden / heads);
  return model::Attention{.heads = heads,
                          .kv_heads = kv_heads,
                          .head_dim = head_dim,
                          .value_dim = head_dim,
                          .output_gate = config.Flag("attn_output_gate"),
                          .qk_norm = config.Flag("use_qk_norm"),
                          .bias = config.Flag("attention_bias")};
}

Shape LinearAttention(const Config& config) {
  return model::DeltaRule{.heads = config.Int({"linear_num_value_heads"}, kMostHeads),
                          .kv_heads = config.Int({"linear_num_key_heads"}, kMostHeads),
                          .head_dim = config.Int({"linear_key_head_dim"}, kWidestHead),
                          .value_dim = config.Int({"linear_value_head_dim"}, kWidestHead),
                          .conv_kernel = config.Int({"linear_conv_kernel_dim"}, 64)};
}

// Chunked attention is priced as a window of the chunk's size, which is its worst case.
Field Window(const Config& config) { return config[{"attention_chunk_size", "sliding_window"}]; }

// kGqa stands for full attention of any sort.
AttentionKind NamedKind(const Field& type) {
  const std::string name = type.Text();
  if (name == "full_attention") return AttentionKind::kGqa;
  if (name == "sliding_attention" || name == "chunked_attention") return AttentionKind::kSliding;
  if (name != "linear_attention") type.Fail(fmt::format("podplan cannot price layers of type {}", Quoted(name)));
  return AttentionKind::kLinear;
}

// Where the config has no layer_types: every nth layer is full, and the rest are linear or windowed.
AttentionKind PatternedKind(const Config& config, int layer) {
  if (const int interval = config.IntOr({"full_attention_interval"}, kMostLayers, 0); interval > 0) {
    return (layer + 1) % interval == 0 ? AttentionKind::kGqa : AttentionKind::kLinear;
  }
  if (!config.Flag("use_sliding_window", true) || !Window(config)) return AttentionKind::kGqa;
  const int interval = config.IntOr({"sliding_window_pattern"}, kMostLayers, kMostLayers + 1);
  const bool full = (layer + 1) % interval == 0 || layer < config.CountOrZero({"max_window_layers"}, kMostLayers);
  return full ? AttentionKind::kGqa : AttentionKind::kSliding;
}

std::vector<Shape> AttentionByLayer(const Config& config, int hidden, int layers) {
  const std::vector<Field> types = config.PerLayer("layer_types", layers);
  std::vector<Shape> all(layers, FullAttention(config, hidden));
  for (int layer = 0; layer < layers; ++layer) {
    const AttentionKind kind = types.empty() ? PatternedKind(config, layer) : NamedKind(types[layer]);
    if (kind == AttentionKind::kLinear) all[layer] = LinearAttention(config);
    if (kind != AttentionKind::kSliding) continue;
    auto* windowed = std::get_if<model::Attention>(&all[layer]);
    if (windowed == nullptr) Window(config).Fail("podplan cannot price latent attention over a window");
    windowed->window = Window(config).Int(1, kLongestContext);
  }
  return all;
}

Shape DenseFfn(const Config& config, int hidden) {
  const bool gated = config.Flag("gated_ffn", true);
  const Field width = config[{"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}];
  const int usual = width || gated ? width.Int(1, kWidestMatrix) : config.IntOr({"expansion_ratio"}, 64, 4) * hidden;
  return model::Mlp{config.IntOr({"intermediate_size_mlp"}, kWidestMatrix, usual), gated, config.Flag("mlp_bias")};
}

Shape ExpertFfn(const Config& config, int experts) {
  const int width = config.Int({"moe_intermediate_size", "intermediate_size"}, kWidestMatrix);
  const int shared = config.CountOrZero(
      {"n_shared_experts", "num_shared_experts", "moe_num_shared_experts", "shared_experts"}, kMostSharedExperts);
  const int shared_width =
      config.CountOrZero({"shared_expert_intermediate_size", "shared_intermediate_size"}, kWidestMatrix);
  return model::Experts{.width = width,
                        .experts = experts,
                        .experts_per_token = config.Int({"num_experts_per_tok", "experts_per_token", "moe_k"}, experts),
                        .shared_width = shared_width > 0 ? shared_width : shared * width,
                        .groups = config.CountOrZero({"n_group"}, experts),
                        .groups_per_token = config.CountOrZero({"topk_group"}, experts),
                        .gated = config.Flag("gated_ffn", true),
                        .bias = config.Flag("mlp_bias")};
}

std::vector<Shape> FfnByLayer(const Config& config, int hidden, int layers) {
  const int experts =
      config.CountOrZero({"num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"}, kMostExperts);
  if (experts == 0 && config[{"moe_intermediate_size", "num_experts_per_tok"}]) {
    config[{"num_experts"}].Fail("is missing, though the config describes experts");
  }
  const std::vector<Field> flags = config.PerLayer("moe_layer_freq", layers);
  const std::vector<bool> dense = config.Listed("mlp_only_layers", layers);
  const std::vector<bool> routed = config.Listed("moe_layers", layers);
  const int first = config.CountOrZero({"first_k_dense_replace", "moe_layer_start_index"}, kMostLayers);
  const int last_of_every =
      config.IntOr({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, kMostLayers, 1);
  const auto has_experts = [&](int layer) -> bool {
    if (config[{"moe_layers"}]) return routed[layer];
    if (!flags.empty()) return flags[layer].Flag();
    const int first_of_every = config.IntOr({"moe_layer_freq"}, kMostLayers, 1);
    return layer >= first && !dense[layer] && layer % first_of_every == 0 && (layer + 1) % last_of_every == 0;
  };
  std::vector<Shape> all;
  all.reserve(layers);
  for (int layer = 0; layer < layers; ++layer) {
    all.push_back(experts > 0 && has_experts(layer) ? ExpertFfn(config, experts) : DenseFfn(config, hidden));
  }
  return all;
}

// YaRN stretches the original length by its factor, whether or not max_position_embeddings was raised to match.
std::optional<int> MaxContext(const Config& config) {
  const Field positions = config[{"max_position_embeddings", "n_positions", "n_ctx", "max_seq_len", "seq_length"}];
  if (!positions) return std::nullopt;
  double longest = positions.Int(1, kLongestContext);
  const Field rope = config[{"rope_scaling", "rope_parameters"}];
  const bool yarn = rope.value()["rope_type"] == "yarn" || rope.value()["type"] == "yarn";
  if (yarn && rope["factor"] && rope["original_max_position_embeddings"]) {
    const int original = rope["original_max_position_embeddings"].Int(1, kLongestContext);
    longest = std::max(longest, original * rope["factor"].Number(0, 1e6));
  }
  return static_cast<int>(std::min<double>(longest, kLongestContext));
}

}  // namespace

model::Model ModelFromConfig(const Field& root) {
  const Config config = OpenConfig(root);
  const int layers = config.Int({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, kMostLayers);
  model::Model model{.hidden = config.Int({"hidden_size", "n_embd", "n_embed", "d_model"}, kWidestMatrix),
                     .vocab = config.Int({"vocab_size"}, kWidestMatrix),
                     .max_context = MaxContext(config),
                     .tied_embeddings = root["tie_word_embeddings"] ? root["tie_word_embeddings"].Flag()
                                                                    : config.Flag("tie_word_embeddings")};
  if (config.Flag("learned_positions")) model.learned_positions = model.max_context.value_or(0);

  const std::vector<Shape> attention = AttentionByLayer(config, model.hidden, layers);
  const std::vector<Shape> ffn = FfnByLayer(config, model.hidden, layers);
  for (int layer = 0; layer < layers; ++layer) {
    model.AddLayer({Lower(attention[layer], model.hidden), Lower(ffn[layer], model.hidden)});
  }

  const Field dtype = config[{"torch_dtype", "dtype"}];
  if (dtype.value() == "float16") {
    model = WithWeights(std::move(model), model::NumberFormat::kFp16);
  } else if (dtype.value() == "float32") {
    model.notes.emplace_back("The checkpoint is FP32; it is priced at 16 bits, as engines load it.");
  }
  const Field quantization =
      root["quantization_config"] ? root["quantization_config"] : config[{"quantization_config"}];
  if (quantization) ApplyQuantization(quantization, model);
  if (root["vision_config"] || root["audio_config"]) {
    model.notes.emplace_back("Only the language model is priced, not the vision or audio encoder.");
  }
  return model;
}

}  // namespace podplan::io
