// The files of data/, which are compiled into the binary.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded.h"
#include "evidence/constants.h"

namespace podplan::io {

std::span<const EmbeddedFile> DataFiles();

// By its path below data/, such as "systems/hgx-h100.yaml".
std::optional<std::string_view> FindData(std::string_view path);

// The paths below `folder`, without it and without their extension.
std::vector<std::string> DataNames(std::string_view folder);

// data/calibration/FAMILY.json with its record, data/evidence/FAMILY.json, parsed once.
const evidence::Constants& Calibration(const std::string& family);

}  // namespace podplan::io
