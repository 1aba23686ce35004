#pragma once

#include <optional>

#include "io/model/config.h"

namespace podplan::io {

// The parameters of a `vision_config`: its transformer layers, and the projector into the language model of `text`.
// None where it leaves out a size.
std::optional<double> VisionTowerParams(const Field& vision, const Config& text);

}  // namespace podplan::io
