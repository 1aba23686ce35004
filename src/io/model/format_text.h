// A matrix's format in words: "bf16", "nvfp4 weights_only", "fp8 group=128 rows=128 scale_bits=32". What is left out
// is as in model::UsualFormat.
#pragma once

#include <string>

#include "io/field.h"
#include "model/format.h"

namespace podplan::io {

std::string FormatText(const model::Format& format);
model::Format FormatFromText(const Field& field);

}  // namespace podplan::io
