#pragma once

#include "io/field.h"
#include "model/model.h"

namespace podplan::io {

// Sets the weight and KV formats from a config's `quantization_config`, or from the `quantization` section of
// TensorRT Model Optimizer's hf_quant_config.json. An unknown method is refused by name.
void ApplyQuantization(const Field& section, model::Model& model);

}  // namespace podplan::io
