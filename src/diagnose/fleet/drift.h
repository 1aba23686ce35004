// What has changed in a fleet since an earlier round of tests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/standing.h"

namespace podplan::diagnose {

enum class Drift { kWorse, kNew, kUnchanged, kNotRetested, kMended };
inline constexpr EnumNames<Drift, 5> kDrifts{"change", {"worse", "new", "unchanged", "not_retested", "mended"}};

struct Change {
  Drift drift = Drift::kWorse;
  std::string name;
  std::optional<double> loss_before;  // Empty where it was not at fault.
  std::optional<double> loss;
};

// Every part that is or was at fault, and the hosts that are new. Both examinations are of the same site.
std::vector<Change> Changes(const Examination& earlier, const Examination& now, const Site& site);

}  // namespace podplan::diagnose
