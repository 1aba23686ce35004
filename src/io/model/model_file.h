// podplan's own model format, which the presets use; docs/models.md describes it.
#pragma once

#include "base/value.h"
#include "io/field.h"
#include "model/model.h"

namespace podplan::io {

model::Model ModelFromTree(const Field& root);

// Reads back as `model`.
Value ModelToTree(const model::Model& model);

}  // namespace podplan::io
