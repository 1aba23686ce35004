// The ways in which quantisation tools describe a format. One that podplan cannot price is refused by name.
#pragma once

#include "io/field.h"
#include "model/format.h"

namespace podplan::io {

// From a name such as "NVFP4", "fbgemm_fp8" or "W4A16_AWQ".
model::Format NamedFormat(const Field& field);

// Model Optimizer's `quant_algo` and `group_size`.
model::Format ModelOptFormat(const Field& section);

// One of compressed-tensors' `config_groups`.
model::Format CompressedTensorsFormat(const Field& group);

// AMD Quark's `weight` and `input_tensors`. An empty `weight` is no quantisation.
model::Format QuarkFormat(const Field& section);

// AWQ's and GPTQ's `bits` and `group_size`; `changes` may override either for some modules. 16 bits is no quantisation.
model::Format GroupedIntegerFormat(const Field& section, const Field& changes);

// What a `quantization_config` gives the matrices that it does not name one by one.
model::Format DefaultFormat(const Field& section);

}  // namespace podplan::io
