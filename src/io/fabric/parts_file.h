// Catalogues of switches and cables; docs/fabric.md gives the format.
#pragma once

#include <optional>
#include <string>

#include "fabric/parts.h"
#include "io/files.h"

namespace podplan::io {

// data/parts.yaml, after the entries of the user's file, if any. An entry with a known name changes only the keys that
// it gives.
fabric::Catalogue LoadCatalogue(const std::optional<std::string>& path, const Files& files);

}  // namespace podplan::io
