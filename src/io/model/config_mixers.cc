#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "io/model/config_blocks.h"

namespace podplan::io {
namespace {

using model::kLongestContext, model::kLongestConvolution, model::kMostHeads, model::kMostLayers, model::kWidestHead,
    model::kWidestMatrix;

// How far back a layer looks. What kFull and kWindow are made of follows from the config's other keys.
enum class Span { kFull, kWindow, kLinear, kPickedBlocks };

int QueryHeads(const Config& config) { return config.Int({"num_attention_heads", "n_head", "n_heads"}, kMostHeads); }

// Chunked attention is priced as a window of the chunk's size, which is its worst case.
Field WindowField(const Config& config) {
  return config[{"attention_chunk_size", "sliding_window", "sliding_window_size"}];
}

Span NamedSpan(const Field& type) {
  constexpr std::pair<std::string_view, Span> kSpans[] = {
      {"full_attention", Span::kFull},           {"deepseek_sparse_attention", Span::kFull},
      {"indexed_attention", Span::kFull},        {"sliding_attention", Span::kWindow},
      {"chunked_attention", Span::kWindow},      {"linear_attention", Span::kLinear},
      {"minimax_m3_sparse", Span::kPickedBlocks}};
  for (const auto& [name, span] : kSpans) {
    if (type.Text() == name) return span;
  }
  type.Fail(fmt::format("podplan cannot price layers of type {}", Quoted(type.Text())));
}

// Every nth layer is full, and the rest are linear or windowed.
Span PatternedSpan(const Config& config, int layer) {
  if (const int interval = config.IntOr({"full_attention_interval"}, kMostLayers, 0); interval > 0) {
    return (layer + 1) % interval == 0 ? Span::kFull : Span::kLinear;
  }
  if (!config.Flag("use_sliding_window", true) || !WindowField(config)) return Span::kFull;
  const int interval = config.IntOr({"sliding_window_pattern"}, kMostLayers, kMostLayers + 1);
  const bool full = (layer + 1) % interval == 0 || layer < config.CountOrZero({"max_window_layers"}, kMostLayers);
  return full ? Span::kFull : Span::kWindow;
}

bool PicksBlocks(const Config& config, int layer) {
  const Field section = config[{"sparse_attention_config"}];
  if (!section || section["use_sparse_attention"].value() == false) return false;
  const Field flags = section["sparse_attention_freq"];
  return flags.Item(std::min(layer, config.layers() - 1)).Flag();
}

Span SpanOfLayer(const Config& config, int layer) {
  if (PicksBlocks(config, layer)) return Span::kPickedBlocks;
  if (const Field linear = config[{"linear_attn_config"}]) {
    const Field listed = linear["kda_layers"];  // These count from 1.
    if (!listed) listed.Fail("is missing");
    return ListsLayer(listed, layer + 1) ? Span::kLinear : Span::kFull;
  }
  const std::optional<Field> windowed = config.OfLayer({"hybrid_layer_pattern"}, layer);
  if (const auto type = config.OfLayer({"layer_types"}, layer)) return NamedSpan(*type);
  if (windowed) return windowed->Flag() ? Span::kWindow : Span::kFull;
  if (layer >= config.layers()) return config.Flag("windowed_draft") ? Span::kWindow : Span::kFull;
  return PatternedSpan(config, layer);
}

void SetKvHeads(const Field& field, model::Attention& attention) {
  if (field) attention.kv_heads = field.Int(1, attention.heads);
  if (attention.heads % attention.kv_heads != 0) {
    field.Fail(fmt::format("{} does not divide the {} query heads", attention.kv_heads, attention.heads));
  }
}

// Gemma 4 gives the full layers other heads than the config's plain keys do.
void UseGlobalHeads(const Config& config, model::Attention& attention) {
  if (config[{"global_head_dim"}])
    attention.head_dim = attention.value_dim = config.Int({"global_head_dim"}, kWidestHead);
  attention.keys_are_values = config.Flag("attention_k_eq_v");
  if (attention.keys_are_values) SetKvHeads(config[{"num_global_key_value_heads"}], attention);
}

// MiMo and Step do so for the windowed layers.
void UseWindowHeads(const Config& config, model::Attention& attention) {
  const Field section = config[{"attention_other_setting"}];
  const auto either = [&](std::string_view in_section, Config::Keys keys) {
    return section && section[in_section] ? section[in_section] : config[keys];
  };
  if (const Field heads = either("num_attention_heads", {"swa_num_attention_heads", "num_sliding_attention_heads"})) {
    attention.heads = heads.Int(1, kMostHeads);
  }
  attention.kv_heads *= config.IntOr({"window_kv_factor"}, kMostHeads, 1);
  SetKvHeads(either("num_attention_groups", {"swa_num_key_value_heads"}), attention);
  if (const Field dim = either("head_dim", {"swa_head_dim"})) {
    attention.head_dim = dim.Int(1, kWidestHead);
    attention.value_dim = config.IntOr({"v_head_dim"}, kWidestHead, attention.head_dim);
  }
  attention.value_dim = config.IntOr({"swa_v_head_dim"}, kWidestHead, attention.value_dim);
  attention.window = WindowField(config).Int(1, kLongestContext);
}

// Transformers 5 saves such differences by layer, under numbers that may be padded with zeros.
void UseOwnHeads(const Config& config, int layer, model::Attention& attention) {
  const Field overrides = config[{"per_layer_config"}];
  if (!overrides) return;
  if (std::ssize(overrides.value().members()) > config.layers())
    overrides.Fail("has more entries than there are layers");
  for (const auto& [number, own] : overrides.Members()) {
    if (ParseInteger(number, own.Where(), 0, kMostLayers) != layer) continue;
    own.AllowOnly({"num_attention_heads", "num_key_value_heads", "head_dim"});
    if (own["num_attention_heads"]) attention.heads = own["num_attention_heads"].Int(1, kMostHeads);
    if (own["head_dim"]) attention.head_dim = attention.value_dim = own["head_dim"].Int(1, kWidestHead);
    SetKvHeads(own["num_key_value_heads"], attention);
  }
}

void AddBlockIndexer(const Config& config, int layer, model::Attention& attention) {
  const Field section = config[{"sparse_attention_config"}];
  const auto size = [&](std::string_view in_section, std::string_view key, int most) {
    const Field plain = config[{key}];
    return (section ? section[in_section] : plain).Int(1, most);
  };
  if (section && section["sparse_disable_index_value"]) {
    const Field disabled = section["sparse_disable_index_value"].Item(std::min(layer, config.layers() - 1));
    if (!disabled.Flag()) disabled.Fail("podplan cannot price an indexer that has values of its own");
  }
  attention.index_heads = size("sparse_num_index_heads", "index_n_heads", kMostHeads);
  attention.index_dim = size("sparse_index_dim", "index_head_dim", kWidestHead);
  attention.index_top_k = size("sparse_topk_blocks", "index_topk_blocks", kWidestHead) *
                          size("sparse_block_size", "index_block_size", kWidestHead);
}

// Otherwise the layer reuses the picks of the last one that has.
bool HasOwnIndexer(const Config& config, int layer) {
  constexpr EnumNames<bool, 2> kOwnIndexer{"indexer type", {"shared", "full"}};
  const std::optional<char> letter = config.LetterOfLayer("index_topk_pattern", layer);
  const int every = config.IntOr({"index_topk_freq"}, kMostLayers, 1);
  const int offset =
      config[{"index_skip_topk_offset"}] ? config.CountOrZero({"index_skip_topk_offset"}, kMostLayers) : 2;
  if (const auto type = config.OfLayer({"indexer_types"}, layer)) return type->Choice(kOwnIndexer);
  if (layer >= config.layers()) return true;
  if (const auto item = config.OfLayer({"index_topk_pattern"}, layer)) return item->Text() != "S";
  return letter ? *letter != 'S' : std::max(layer - offset + 1, 0) % every == 0;
}

template <typename Indexed>
void AddIndexer(const Config& config, bool own, Indexed& attention) {
  attention.index_top_k = config.Int({"index_topk"}, kLongestContext);
  if (!own) return;
  attention.index_heads = config.Int({"index_n_heads"}, kMostHeads);
  attention.index_dim = config.Int({"index_head_dim"}, kWidestHead);
}

model::LatentAttention ReadLatent(const Config& config, int layer) {
  model::LatentAttention attention{.heads = QueryHeads(config),
                                   .head_dim = config.Int({"qk_nope_head_dim"}, kWidestHead),
                                   .value_dim = config.Int({"v_head_dim"}, kWidestHead),
                                   .q_rank = config.CountOrZero({"q_lora_rank"}, kWidestMatrix),
                                   .kv_rank = config.Int({"kv_lora_rank"}, kWidestMatrix),
                                   .rope_dim = config.Int({"qk_rope_head_dim"}, kWidestHead),
                                   .output_gate = config.Flag("mla_use_output_gate")};
  if (config[{"index_topk"}]) AddIndexer(config, HasOwnIndexer(config, layer), attention);
  return attention;
}

// DeepSeek lists a ratio for each layer. Transformers names each layer's type, and gives a ratio for each type.
int CompressRatio(const Config& config, int layer) {
  const Field rates = config[{"compress_rates"}];
  const std::optional<Field> type = config.OfLayer({"layer_types"}, layer);
  if (const auto ratio = config.OfLayer({"compress_ratios"}, layer)) return ratio->Int(0, kLongestContext);
  if (layer >= config.layers()) return 0;
  if (!type || !rates) config[{"compress_ratios"}].Fail("is missing");
  return type->Text() == "sliding_attention" ? 0 : rates[type->Text()].Int(1, kLongestContext);
}

model::CompressedAttention ReadCompressed(const Config& config, int layer) {
  constexpr int kIndexedRatio = 4;
  model::CompressedAttention attention{.heads = QueryHeads(config),
                                       .head_dim = config.Int({"head_dim"}, kWidestHead),
                                       .q_rank = config.Int({"q_lora_rank"}, kWidestMatrix),
                                       .output_groups = config.Int({"o_groups"}, QueryHeads(config)),
                                       .output_rank = config.Int({"o_lora_rank"}, kWidestHead),
                                       .window = WindowField(config).Int(1, kLongestContext),
                                       .ratio = CompressRatio(config, layer)};
  const Field rotated = config[{"partial_rotary_factor"}];
  attention.rope_dim = config[{"qk_rope_head_dim"}] || !rotated
                           ? config.Int({"qk_rope_head_dim"}, kWidestHead)
                           : static_cast<int>(std::ceil(rotated.Number(1e-6, 1) * attention.head_dim));
  if (attention.ratio == kIndexedRatio) AddIndexer(config, /*own=*/true, attention);
  return attention;
}

model::Shape ReadLinear(const Config& config) {
  if (const Field kimi = config[{"linear_attn_config"}]) {
    return model::KimiDelta{.heads = kimi["num_heads"].Int(1, kMostHeads),
                            .head_dim = kimi["head_dim"].Int(1, kWidestHead),
                            .conv_kernel = kimi["short_conv_kernel_size"].Int(1, kLongestConvolution),
                            .full_rank_gate = kimi["use_full_rank_gate"] && kimi["use_full_rank_gate"].Flag()};
  }
  if (config[{"linear_num_heads"}]) {  // As Transformers saves the same.
    return model::KimiDelta{.heads = config.Int({"linear_num_heads"}, kMostHeads),
                            .head_dim = config.Int({"linear_head_dim"}, kWidestHead),
                            .conv_kernel = config.Int({"linear_conv_kernel_dim"}, kLongestConvolution)};
  }
  const model::DeltaRule rule{.heads = config.Int({"linear_num_value_heads"}, kMostHeads),
                              .kv_heads = config.Int({"linear_num_key_heads"}, kMostHeads),
                              .head_dim = config.Int({"linear_key_head_dim"}, kWidestHead),
                              .value_dim = config.Int({"linear_value_head_dim"}, kWidestHead),
                              .conv_kernel = config.Int({"linear_conv_kernel_dim"}, kLongestConvolution)};
  if (rule.heads % rule.kv_heads != 0) config[{"linear_num_key_heads"}].Fail("does not divide the value heads");
  return rule;
}

}  // namespace

model::Attention FullAttention(const Config& config) {
  const int heads = QueryHeads(config);
  const Field dim = config[{"head_dim", "attention_head_dim"}];
  if (!dim && config.hidden() % heads != 0) {
    dim.Fail(fmt::format("is missing, and {} heads do not divide a hidden size of {}", heads, config.hidden()));
  }
  if (!dim && config.hidden() / heads > kWidestHead) dim.Fail(fmt::format("is over the limit of {}", kWidestHead));
  const int head_dim = dim ? dim.Int(1, kWidestHead) : config.hidden() / heads;
  model::Attention attention{.heads = heads,
                             .kv_heads = heads,
                             .head_dim = head_dim,
                             .value_dim = config.IntOr({"v_head_dim"}, kWidestHead, head_dim),
                             .output_gate = config.Flag("attn_output_gate") || config.Flag("attention_output_gate"),
                             .head_gate = config.Flag("use_head_wise_attn_gate"),
                             .qk_norm = config.Flag("use_qk_norm"),
                             .post_norm = config.Flag("post_norms"),
                             .bias = config.Flag("attention_bias")};
  SetKvHeads(config[{"num_key_value_heads", "num_kv_heads", "num_attention_groups"}], attention);
  if (config.Flag("multi_query") && !config.Flag("new_decoder_architecture")) attention.kv_heads = 1;
  return attention;
}

bool BorrowsCache(const Config& config, int layer) {
  return layer >= config.layers() - config.CountOrZero({"num_kv_shared_layers"}, config.layers() - 1) &&
         layer < config.layers();
}

model::Shape MixerOfLayer(const Config& config, int layer) {
  if (config[{"compress_ratios", "o_lora_rank"}]) return ReadCompressed(config, layer);
  const Span span = SpanOfLayer(config, layer);
  if (span == Span::kLinear) return ReadLinear(config);
  if (config[{"kv_lora_rank"}]) {
    if (span == Span::kWindow) WindowField(config).Fail("podplan cannot price latent attention over a window");
    return ReadLatent(config, layer);
  }
  model::Attention attention = FullAttention(config);
  attention.borrows_cache = BorrowsCache(config, layer);
  if (span == Span::kFull) UseGlobalHeads(config, attention);
  if (span == Span::kWindow) UseWindowHeads(config, attention);
  if (span == Span::kPickedBlocks) AddBlockIndexer(config, layer, attention);
  UseOwnHeads(config, layer, attention);
  return attention;
}

}  // namespace podplan::io
