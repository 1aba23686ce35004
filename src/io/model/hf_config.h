#pragma once

#include "io/field.h"
#include "model/model.h"

namespace podplan::io {

// The model that a Hugging Face config.json describes, without its name. A model type that is not in
// data/architectures.json is refused by name.
model::Model ModelFromConfig(const Field& root);

}  // namespace podplan::io
