// From a pile of runs to the curves that a calibration is fitted to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collective/cost.h"
#include "diagnose/nccl/run.h"
#include "fit/sweep.h"

namespace podplan::diagnose {

// Why a calibration cannot use the run, as a clause; empty if it can.
std::optional<std::string> WhyUnfit(const Run& run);

// The most GPUs that any run used on one node; empty if none says how many nodes it had.
std::optional<int> MostPerNode(const std::vector<Run>& runs);

// The runs of one collective on one shape of job, as one curve: the median time at each size.
struct Sample {
  collective::Op op = collective::Op::kAllReduce;
  collective::Group group;
  int nodes = 1;
  std::vector<std::string> runs;    // Where each starts.
  std::vector<std::string> strays;  // Those whose largest message is far from the pooled time.
  std::vector<Point> curve;         // Never empty.
  std::vector<Point> outliers;      // Left out of `curve`: clearly slower than a larger message.
};

// `runs` are fit for use. Those that do not say how many nodes they had are taken to fill them. Throws InputError if
// one has more than `gpus_per_node` on a node.
std::vector<Sample> SamplesOf(const std::vector<Run>& runs, int gpus_per_node);

// Without their outliers.
std::vector<fit::Sweep> SweepsOf(const std::vector<Sample>& samples);

}  // namespace podplan::diagnose
