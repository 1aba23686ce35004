// The blocks that a config describes. Each is recognised by its keys, never by the model's type.
#pragma once

#include <vector>

#include "io/model/config.h"
#include "model/shape.h"

namespace podplan::io {

// Layers from config.layers() on are draft layers.
std::vector<model::Shape> ShapesOfLayer(const Config& config, int layer);

// Attention of any kind, or what stands in its place.
model::Shape MixerOfLayer(const Config& config, int layer);
model::Attention FullAttention(const Config& config);

// Whether the layer is among the last, which attend to the cache of an earlier one.
bool BorrowsCache(const Config& config, int layer);

model::Shape FfnOfLayer(const Config& config, int layer);
model::Mlp DenseFfn(const Config& config);
model::Experts ExpertFfn(const Config& config);

}  // namespace podplan::io
