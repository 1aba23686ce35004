// Where each host, switch and NVLink domain stands once the blame is dealt: untested is not passed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/blame.h"

namespace podplan::diagnose {

// From the worst. A part is hidden if it was only ever tried together with one that is at fault.
enum class Standing { kFaulty, kSuspected, kHidden, kUntested, kPassed };
inline constexpr EnumNames<Standing, 5> kStandings{"standing", {"faulty", "suspected", "hidden", "untested", "passed"}};

struct Record {
  int part = 0;
  Standing standing = Standing::kPassed;
  int trials = 0;
  int slow = 0;
  std::optional<double> speed;  // Of a suspect, its own; otherwise the median of its trials that pass.
  std::optional<int> suspect;   // The one that it is, or holds, or is in.
  std::string gap;              // For one that is hidden or untested, a clause: "no run took its uplinks".
};

// One round of tests, judged.
struct Examination {
  Trials trials;
  Parts parts;
  std::vector<Suspect> suspects;  // Worst first.
  std::vector<Record> records;    // Hosts by number, then switches and domains.

  const Part& PartOf(const Suspect& suspect) const { return parts.parts[suspect.part]; }
};

// `expected` says, for each host, whether it should have been tested. `nics` is how many each has, or 0.
// With `networked_before`, a baseline used the network, so it is due now too.
std::vector<Record> Records(const Examination& examination, const Site& site, const std::vector<bool>& expected,
                            int nics, bool networked_before);

}  // namespace podplan::diagnose
