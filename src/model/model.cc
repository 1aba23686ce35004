#include "model/model.h"

#include <algorithm>

namespace podplan::model {

bool Model::has_experts() const { return experts() > 0; }

int Model::heads() const {
  int fewest = kinds.front().attention.heads;
  for (const LayerKind& kind : kinds) fewest = std::min(fewest, kind.attention.heads);
  return fewest;
}

int Model::kv_heads() const {
  int fewest = kinds.front().attention.kv_heads;
  for (const LayerKind& kind : kinds) fewest = std::min(fewest, kind.attention.kv_heads);
  return fewest;
}

int Model::experts() const {
  int most = 0;
  for (const LayerKind& kind : kinds) most = std::max(most, kind.ffn.experts);
  return most;
}

void Model::AddLayer(const Attention& attention, const Ffn& ffn) {
  auto kind = std::ranges::find_if(kinds, [&](const LayerKind& k) { return k.attention == attention && k.ffn == ffn; });
  if (kind == kinds.end()) kind = kinds.insert(kind, {attention, ffn});
  ++kind->count;
  order.push_back(static_cast<int>(kind - kinds.begin()));
}

Model WithWeights(Model model, NumberFormat format) {
  if (MainFormat(model) == format) return model;
  model.weights = {format, format, format};
  if ((format == NumberFormat::kMxfp4 || format == NumberFormat::kInt4) && model.has_experts()) {
    model.weights.attention = model.weights.dense = NumberFormat::kBf16;
  }
  if (format == NumberFormat::kNvfp4 && model.kinds.front().attention.latent()) {
    model.weights.attention = NumberFormat::kBf16;
  }
  return model;
}

NumberFormat MainFormat(const Model& model) {
  return model.has_experts() ? model.weights.experts : model.weights.dense;
}

}  // namespace podplan::model
