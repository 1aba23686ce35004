// What a checkpoint's own files say that it weighs.
#pragma once

#include <optional>
#include <string>

#include "io/files.h"
#include "model/model.h"

namespace podplan::io {

// The bytes of all tensors beside `config`: from the safetensors headers if every shard is there, otherwise from the
// index. None where there is neither. It reads no weights.
std::optional<Bytes> StoredBytes(const std::string& config, const Files& files);

// A sentence for the user if `model.stored` is not what the model's matrices add up to.
std::optional<std::string> StoredDifference(const model::Model& model);

}  // namespace podplan::io
