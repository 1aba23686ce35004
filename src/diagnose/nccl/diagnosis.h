// The verdict on a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/nccl/comparison.h"
#include "diagnose/nccl/finding.h"
#include "diagnose/nccl/profile.h"
#include "diagnose/nccl/reference.h"

namespace podplan::diagnose {

struct Diagnosis {
  std::optional<Profile> profile;  // Empty where the timings are void.
  std::optional<Comparison> comparison;
  std::vector<Finding> findings;  // Worst first.

  // Never healthy without a comparison.
  Verdict verdict() const;
};

struct Judged {
  Run run;
  Diagnosis diagnosis;
};

// The result points into `reference`.
Diagnosis Diagnose(const Run& run, const Reference& reference, const Troubleshooting& troubleshooting);

// The reason for the verdict, in a sentence or two.
std::string Summary(const Run& run, const Diagnosis& diagnosis);

}  // namespace podplan::diagnose
