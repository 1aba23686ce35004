// System files and presets; docs/systems.md gives the format.
#pragma once

#include <string>
#include <vector>

#include "base/value.h"
#include "hardware/system.h"
#include "io/files.h"

namespace podplan::io {

// `name` is a preset or a file. Each override is "key=value", as for --set.
hardware::System LoadSystem(const std::string& name, const std::vector<std::string>& overrides, const Files& files);

hardware::System WithOverrides(const hardware::System& system, const std::vector<std::string>& overrides);

bool IsSystemPreset(const std::string& name);

hardware::System PresetSystem(const std::string& name);

// A complete file to edit: a preset as it ships, with its sources, and anything else as WriteSystem gives it.
std::string SystemText(const std::string& name, const std::vector<std::string>& overrides, const Files& files);

// A complete file, which reads back as `system`.
std::string WriteSystem(const hardware::System& system);

}  // namespace podplan::io
