// The kinds of block. Only model/ and the readers in io/model include this; the rest see lowered blocks.
#pragma once

#include <variant>
#include <vector>

#include "model/blocks/attention.h"
#include "model/blocks/compressed_attention.h"
#include "model/blocks/delta_rule.h"
#include "model/blocks/experts.h"
#include "model/blocks/hyper_connection.h"
#include "model/blocks/kimi_delta.h"
#include "model/blocks/latent_attention.h"
#include "model/blocks/mamba2.h"
#include "model/blocks/mlp.h"
#include "model/blocks/projection.h"

namespace podplan::model {

using Shape = std::variant<Attention, LatentAttention, CompressedAttention, DeltaRule, KimiDelta, Mamba2, Mlp, Experts,
                           Projection, HyperConnection>;

// One of each kind, with no sizes yet.
std::vector<Shape> BlankShapes();

std::string_view KindOf(const Shape& shape);

// They point into `shape`.
std::vector<Key> KeysOf(Shape& shape);

// With every matrix at 16 bits.
Block Lower(Shape shape, int hidden);

}  // namespace podplan::model
