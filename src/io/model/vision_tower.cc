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

}  // namespace

std::optional<double> VisionTowerParams(const Field& vision, const Config& text) {
  const double width = TowerSize(vision, {"embed_dim", "vt_hidden_size", "hidden_size", "width"});
  const double layers = TowerSize(vision, {"num_hidden_layers", "vt_num_hidden_layers", "depth", "layers"});
  double ffn = TowerSize(vision, {"intermediate_size", "vt_intermediate_size"});
  if (ffn == 0) ffn = width * TowerSize(vision, {"mlp_ratio"});
  if (ffn == 0) ffn = text.CountOrZero({"vision_ffn_width"}, model::kWidestMatrix);
  if (width == 0 || layers == 0 || ffn == 0) return std::nullopt;

  const double heads = TowerSize(vision, {"qkv_hidden_size"});
  const double layer = 4 * width * (heads > 0 ? heads : width) + (text.Flag("vision_ffn_gated") ? 3 : 2) * width * ffn;
  // Where patches are merged two by two, an MLP projects them; otherwise one matrix does.
  const bool merges = TowerSize(vision, {"spatial_merge_size"}) > 1 || !vision.value()["merge_kernel_size"].is_null();
  const double projector = merges ? 4 * width * (4 * width + text.hidden()) : width * text.hidden();
  const double positions = 2 * width * TowerSize(vision, {"position_embedding_size"});
  return layers * layer + projector + positions;
}

}  // namespace podplan::io
