#pragma once

#include <string>

#include "io/files.h"
#include "model/model.h"

namespace podplan::io {

// `name` is a config.json, a folder that holds one, a model file of our own, a preset, or an id in the local Hugging
// Face cache, tried in that order.
model::Model LoadModel(const std::string& name, const Files& files);

model::Model PresetModel(const std::string& id);

}  // namespace podplan::io
