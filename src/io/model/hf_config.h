#pragma once

#include <optional>

#include "io/field.h"
#include "model/model.h"

namespace podplan::io {

// The model that a Hugging Face config.json describes, without its name. `side_quantization` is the section of that
// name in an hf_quant_config.json beside it. A model type that is not in data/architectures.json is refused by name.
model::Model ModelFromConfig(const Field& root, const std::optional<Field>& side_quantization);

}  // namespace podplan::io
