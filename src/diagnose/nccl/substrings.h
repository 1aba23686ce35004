#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace podplan::diagnose {

inline bool Has(std::string_view text, std::string_view piece) { return text.find(piece) != std::string_view::npos; }

inline bool HasAny(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [&](std::string_view piece) { return Has(text, piece); });
}

}  // namespace podplan::diagnose
