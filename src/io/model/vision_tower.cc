#include "io/model/vision_tower.h"

#include "model/limits.h"

namespace podplan::io {
namespace {

// 0 where none of `keys` is a number. Towers of other designs give lists, and are left out rather than refused.
double TowerSize(const Field& vision, Config::Keys keys) {
  for (const std::string_view key : keys) {
    if (vision.value()[key].is_number()) return vision[key].Number(0, model::kWidestMatrix);
  }
  return 0;
}

double TowerAttention(const Field& vision, const Config& text, double width) {
  const double heads = TowerSize(vision, {"num_heads", "num_attention_heads"});
  const double kv_heads = TowerSize(vision, {"num_key_value_heads"});
  double head_dim = TowerSize(vision, {"qk_channels", "head_dim"});
  if (head_dim == 0) head_dim = text.CountOrZero({"vision_head_dim"}, model::kWidestHead);
  double queries = TowerSize(vision, {"qkv_hidden_size"});
  if (queries == 0) queries = heads * head_dim > 0 ? heads * head_dim : width;
  const double keys = heads * kv_heads > 0 ? queries * kv_heads / heads : queries;
  return 2 * width * (queries + keys);
}

// Where patches are merged two by two, an MLP projects them; otherwise one matrix does.
double TowerProjector(const Field& vision, const Config& text, double width, double ffn) {
  const double hidden = text.hidden();
  if (text.Flag("vision_merger_gated")) return hidden * (4 * width + hidden + 3 * ffn);
  if (text.Flag("vision_merges_last")) return hidden * (width + hidden) + hidden * (4 * hidden + hidden);
  const bool merges = TowerSize(vision, {"spatial_merge_size"}) > 1 || !vision.value()["merge_kernel_size"].is_null();
  const auto mergers = static_cast<double>(1 + vision.value()["deepstack_visual_indexes"].items().size());
  return merges ? mergers * 4 * width * (4 * width + hidden) : width * hidden;
}

}  // namespace

std::optional<double> VisionTowerParams(const Field& vision, const Config& text) {
  const double width = TowerSize(vision, {"embed_dim", "vt_hidden_size", "hidden_size", "width"});
  const double layers = TowerSize(vision, {"num_hidden_layers", "vt_num_hidden_layers", "depth", "layers"});
  double ffn = TowerSize(vision, {"intermediate_size", "vt_intermediate_size"});
  if (ffn == 0) ffn = width * TowerSize(vision, {"mlp_ratio"});
  if (ffn == 0) ffn = text.CountOrZero({"vision_ffn_width"}, model::kWidestMatrix);
  if (width == 0 || layers == 0 || ffn == 0) return std::nullopt;

  // GLM's intermediate_size is its merger's, and its layers' FFNs are as wide as the language model.
  const double layer_ffn = text.Flag("vision_merger_gated") ? text.hidden() : ffn;
  const double layer =
      TowerAttention(vision, text, width) + (text.Flag("vision_ffn_gated") ? 3 : 2) * width * layer_ffn;
  const double positions = 2 * width * TowerSize(vision, {"position_embedding_size"});
  return layers * layer + TowerProjector(vision, text, width, ffn) + positions;
}

}  // namespace podplan::io
