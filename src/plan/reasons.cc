#include "plan/reasons.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"

namespace podplan::plan {

std::string LargestIncrease(const std::vector<Part<Seconds>>& best, const std::vector<Part<Seconds>>& rival) {
  Part<Seconds> largest;
  for (std::size_t part = 0; part < best.size(); ++part) {
    const Seconds increase = rival[part].amount - best[part].amount;
    if (increase > largest.amount) largest = {best[part].name, increase};
  }
  if (largest.name.empty()) return "";
  std::string noun(largest.name);
  std::ranges::replace(noun, '_', ' ');
  return fmt::format("+{} of {}", Format(largest.amount), noun);
}

}  // namespace podplan::plan
