// Which columns or keys of a trace hold what, by the names that public traces and serving tools use.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/traffic/traffic_file.h"

namespace podplan::io {

struct TrafficColumns {
  std::optional<std::size_t> arrival, input, output, blocks;
  std::optional<TimeUnit> named_unit;  // As in "arrival_ms".
  std::optional<TimeUnit> usual_unit;  // Of whole numbers, in the public trace whose columns these are.

  bool may_be_fractional_ms = false;  // Dynamo writes those under Mooncake's names, and guidellm writes seconds.

  int found() const { return (arrival ? 1 : 0) + (input ? 1 : 0) + (output ? 1 : 0); }
};

// Case and punctuation in `names` are ignored.
TrafficColumns FindTrafficColumns(const std::vector<std::string>& names);

// Throws InputError at `where` unless all three are there.
TrafficColumns RequireTrafficColumns(const std::vector<std::string>& names, const std::string& where);

}  // namespace podplan::io
