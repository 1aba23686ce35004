// A block in a model file. Its keys are those that its kind declares, so a new kind needs nothing here.
#pragma once

#include <string_view>
#include <vector>

#include "base/value.h"
#include "io/field.h"
#include "model/block.h"

namespace podplan::io {

model::Block BlockFromTree(const Field& field, int hidden);
Value BlockToTree(const model::Block& block);

// A layer of format 1, which has one attention and one FFN. `weights` is that file's section of three formats.
std::vector<model::Block> BlocksOfFormatOne(const Field& layer, const Field& weights, int hidden, bool has_experts);

}  // namespace podplan::io
