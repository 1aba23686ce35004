#include "serving/engines/launch.h"

#include <fmt/core.h>

namespace podplan::serving {

void CommandText::Add(std::string_view words) {
  constexpr std::size_t kLineWidth = 100;
  const bool full = column_ + words.size() > kLineWidth;
  text_.append(full ? " \\\n  " : " ").append(words);
  column_ = (full ? 2 : column_ + 1) + words.size();
}

void CommandText::AddIf(bool wanted, std::string_view words) {
  if (wanted) Add(words);
}

void CommandText::AddSize(std::string_view flag, std::int64_t size) {
  AddIf(size > 1, fmt::format("{} {}", flag, size));
}

}  // namespace podplan::serving
