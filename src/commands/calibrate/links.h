// The half of `calibrate` that fits a system's levels to nccl-tests logs.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "diagnose/nccl/samples.h"
#include "fit/levels.h"

namespace podplan::commands {

struct SkippedRun {
  std::string where;
  std::string reason;  // A clause.
};

// One pooled curve beside the fit. Outliers count in its errors too: they did happen.
struct CurveFit {
  struct Row {
    Bytes size;
    Seconds time;
    Seconds fitted;
    bool outlier = false;

    double error() const { return fitted / time - 1; }
  };
  diagnose::Sample sample;
  std::vector<Row> rows;

  std::vector<double> Errors() const;  // Without their signs.
  const Row& Worst() const;
};

struct LinkFit {
  std::size_t runs = 0;
  hardware::System start;
  fit::FittedLevels fitted;
  std::vector<CurveFit> curves;
  std::vector<std::string> undetermined;  // Sentences, each with the run that would settle it.
};

// Without those that cannot be fitted and, unless --keep-faulty, those with a fault. Throws InputError if none is left.
std::vector<diagnose::Run> UsableLinkRuns(const Args& args, const Context& context, std::vector<diagnose::Run> runs,
                                          std::vector<SkippedRun>& skipped);

// --system, or else a guess from the runs.
hardware::System StartFromLinkRuns(const Args& args, const Context& context, const std::vector<diagnose::Run>& runs,
                                   std::vector<std::string>& warnings);

LinkFit FitLinks(const std::vector<diagnose::Run>& runs, hardware::System start, const Context& context,
                 std::vector<std::string>& warnings);

}  // namespace podplan::commands
