#pragma once

#include <string_view>

namespace podplan {

// Orders host names as people count them: "gpu2" before "gpu10".
bool NaturalLess(std::string_view a, std::string_view b);

}  // namespace podplan
