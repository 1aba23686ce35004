#pragma once

#include <optional>
#include <string_view>

#include "base/units.h"

namespace podplan::io {

// Since 1970, of an ISO 8601 date and time such as "2023-11-16 18:17:03.97996" or "2024-05-10T00:00:01+02:00". Empty
// for any other text.
std::optional<Seconds> ParseTimestamp(std::string_view text);

}  // namespace podplan::io
