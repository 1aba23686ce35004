#include <fmt/core.h>

#include <cmath>

#include "base/arithmetic.h"
#include "base/text.h"
#include "io/model/config_blocks.h"

namespace podplan::io {
namespace {

using model::Shape;

model::Mamba2 ReadMamba(const Config& config) {
  const model::Mamba2 mamba{.heads = config.Int({"mamba_num_heads"}, model::kMostHeads),
                            .head_dim = config.Int({"mamba_head_dim"}, model::kWidestHead),
                            .state_dim = config.Int({"ssm_state_size", "mamba_state_dim"}, model::kWidestHead),
                            .groups = config.Int({"n_groups", "mamba_num_groups", "mamba_n_groups"}, model::kMostHeads),
                            .conv_kernel = config.Int({"conv_kernel", "mamba_d_conv"}, model::kLongestConvolution)};
  if (mamba.heads % mamba.groups != 0) config[{"n_groups"}].Fail("does not divide mamba_num_heads");
  return mamba;
}

// In Nemotron-H each layer is one block, given by a name in a list or by a letter in a pattern.
Shape NamedBlock(const Config& config, const std::string& name, const Field& where) {
  if (name == "M" || name == "mamba" || name == "linear_attention") return ReadMamba(config);
  if (name == "*" || name == "attention" || name == "full_attention") return FullAttention(config);
  if (name == "E" || name == "moe") return ExpertFfn(config);
  if (name == "-" || name == "mlp") return DenseFfn(config);
  where.Fail(fmt::format("podplan cannot price layers of type {}", Quoted(name)));
}

// A Puzzle model's search has given each such block its own sizes.
Shape ResizedBlock(const Config& config, const Field& own) {
  const Config block = config.OfBlock(own);
  const Shape shape = NamedBlock(block, own["block_type"].Text(), own["block_type"]);
  block.RefuseUnreadSizes();
  return shape;
}

std::vector<Shape> ResizedDraft(const Config& config, const Field& list) {
  const std::vector<Field> blocks = list.Items();
  if (std::ssize(blocks) >= model::kMostBlocks) list.Fail(fmt::format("has {} blocks or more", model::kMostBlocks));
  std::vector<Shape> shapes;
  shapes.reserve(blocks.size());
  for (const Field& own : blocks) shapes.push_back(ResizedBlock(config, own));
  return shapes;
}

std::vector<Shape> SingleBlocks(const Config& config, int layer) {
  const Field pattern = config[{"hybrid_override_pattern"}];
  const Field draft = config[{"mtp_layers_block_type", "mtp_hybrid_override_pattern"}];
  if (const auto name = config.OfLayer({"layers_block_type"}, layer)) return {NamedBlock(config, name->Text(), *name)};
  if (const auto letter = config.LetterOfLayer("hybrid_override_pattern", layer)) {
    return {NamedBlock(config, {*letter}, pattern)};
  }
  if (layer < config.layers()) pattern.Fail("must be a text with a letter for each layer");
  std::vector<std::string> names;
  if (draft.value().kind() == Value::Kind::kArray) {
    for (const Field& name : draft.Items()) names.push_back(name.Text());
  } else {
    for (const char letter : draft.Text()) names.push_back({letter});
  }
  if (std::ssize(names) >= model::kMostBlocks) draft.Fail(fmt::format("has {} blocks or more", model::kMostBlocks));
  std::vector<Shape> shapes;
  shapes.reserve(names.size());
  for (const std::string& name : names) shapes.push_back(NamedBlock(config, name, draft));
  return shapes;
}

model::Attention SearchedAttention(const Config& config, const Field& own) {
  model::Attention attention = FullAttention(config);
  const Field group = own["n_heads_in_group"];
  if (attention.heads % group.Int(1, attention.heads) != 0) group.Fail("does not divide the query heads");
  attention.kv_heads = attention.heads / group.Int(1, attention.heads);
  if (own["window_length"]) attention.window = own["window_length"].Int(1, model::kLongestContext);
  return attention;
}

model::Mlp SearchedMlp(const Config& config, const Field& own) {
  constexpr int kMultiple = 256;
  if (own["moe"]) own["moe"].Fail("podplan cannot price experts in a searched architecture");
  if (own["intermediate_size"]) return {own["intermediate_size"].Int(1, model::kWidestMatrix)};
  const double width =
      2 * own["ffn_mult"].Number(1e-3, 1.0 * model::kWidestMatrix / config.hidden()) * config.hidden() / 3;
  return {CeilDiv(std::max(1, static_cast<int>(width)), kMultiple) * kMultiple};
}

// An architecture search has resized each block, or replaced it with one matrix, or removed it.
std::vector<Shape> SearchedBlocks(const Config& config, const Field& layer) {
  layer.AllowOnly({"attention", "ffn"});
  std::vector<Shape> shapes;
  for (const std::string_view part : {"attention", "ffn"}) {
    const Field own = layer[part];
    if (own["no_op"] && own["no_op"].Flag()) continue;
    if (own["replace_with_linear"] && own["replace_with_linear"].Flag()) {
      shapes.emplace_back(model::Projection());
    } else {
      shapes.push_back(part == "ffn" ? Shape(SearchedMlp(config, own)) : SearchedAttention(config, own));
    }
  }
  return shapes;
}

}  // namespace

std::vector<Shape> ShapesOfLayer(const Config& config, int layer) {
  const bool single = static_cast<bool>(config[{"hybrid_override_pattern", "layers_block_type"}]);
  if (const auto searched = config.OfLayer({"block_configs"}, layer)) {
    if (single || (*searched)["block_type"]) return {ResizedBlock(config, *searched)};
    return SearchedBlocks(config, *searched);
  }
  if (const Field draft = config[{"mtp_block_configs"}]; layer >= config.layers() && !draft.value().items().empty()) {
    return ResizedDraft(config, draft);
  }
  if (single) return SingleBlocks(config, layer);
  std::vector<Shape> shapes = {MixerOfLayer(config, layer), FfnOfLayer(config, layer)};
  if (const int streams = config.IntOr({"hc_mult"}, model::kMostStreams, 1); streams > 1) {
    shapes = {model::HyperConnection{streams}, shapes[0], model::HyperConnection{streams}, shapes[1]};
  }
  if (const int rank = config.CountOrZero({"hidden_size_per_layer_input"}, model::kWidestMatrix); rank > 0) {
    shapes.emplace_back(model::Projection{.rank = rank});
  }
  return shapes;
}

}  // namespace podplan::io
