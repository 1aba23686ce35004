// Between a system and the tree of a complete system file.
#pragma once

#include "base/value.h"
#include "hardware/system.h"
#include "io/field.h"

namespace podplan::io {

inline constexpr int kSystemFormat = 1;

hardware::System SystemFromTree(const Field& root);

Value SystemToTree(const hardware::System& system);

}  // namespace podplan::io
