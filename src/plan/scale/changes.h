// What would shorten the best step of a TP sweep, and what would make a larger TP win.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plan/scale/sweep.h"

namespace podplan::plan {

struct Lever {
  std::string_view name;  // "halve_link_latency".
  std::string change;     // "Halve the link latency".
  Seconds saves;
};

// The largest saving first.
std::vector<Lever> Levers(const ScaleQuestion& question, const ScaleRow& row);

// Whether faster memory would help more than faster arithmetic.
bool BoundByReads(const std::vector<Lever>& levers);

struct ScaleFlip {
  std::string change;  // Reads after "with": "1/4 of the leaf latency".
  int tp = 1;          // That then wins.
  bool of_links = false;
  std::vector<std::pair<std::string, std::string>> options;  // That make the change, as typed.
};

// No link's figure is changed by more than this factor.
inline constexpr int kMostLinkFactor = 16;

// The least change of each kind under which a larger TP than the best wins: one figure of one level or, failing that,
// several; a larger batch; a longer context; another engine. Empty where no larger TP runs.
std::optional<std::vector<ScaleFlip>> Flips(const ScaleQuestion& question, const Sweep& sweep,
                                            const std::vector<serving::ServingSetup>& other_engines);

}  // namespace podplan::plan
