#pragma once

#include <algorithm>
#include <optional>

namespace podplan::plan {

// The least value from `least` to `most` for which `holds`, which holds for all larger ones too. It tries values ever
// further from `guess`, so a good guess costs few calls.
template <typename Holds>
std::optional<int> FirstTrue(int least, int most, int guess, Holds holds) {
  int fails = least - 1;
  int passes = most + 1;
  for (int next = std::clamp(guess, least, std::max(least, most)), step = 1; passes - fails > 1;
       step = std::min(2 * step, most)) {
    (holds(next) ? passes : fails) = next;
    const bool bracketed = fails >= least && passes <= most;
    next = bracketed        ? fails + (passes - fails) / 2
           : passes <= most ? std::max(least, passes - step)
                            : std::min(most, fails + step);
  }
  return passes <= most ? std::optional(passes) : std::nullopt;
}

}  // namespace podplan::plan
