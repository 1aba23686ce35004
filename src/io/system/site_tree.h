// The `sites` section of a system file. docs/systems.md explains the keys.
#pragma once

#include "base/value.h"
#include "hardware/system.h"
#include "io/field.h"

namespace podplan::io {

hardware::Sites SitesFromTree(const Field& sites);
Value SitesToTree(const hardware::Sites& sites);

}  // namespace podplan::io
