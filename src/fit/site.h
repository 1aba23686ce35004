// Fits a site's few factors to its own runs. docs/calibrate.md describes the method.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "evidence/site.h"
#include "fit/measured_run.h"
#include "fit/solver.h"

namespace podplan::fit {

// One family's part of data/calibration/site.yaml.
struct SitePriors {
  struct Figure {
    double weight = 0;
    double error = 0;  // The logarithm of the factor within which 80% of a site's other runs fell, after three.
  };
  std::vector<evidence::SiteFactor> factors;
  std::map<std::string, Figure> figures;  // Those that are learned from.
};

struct FittedSite {
  evidence::Site site;  // Its factors, envelope and ranges.
  Predictions before, after;
  Stop stop = Stop::kLevel;
};

// Every figure of `runs` is among the priors', which replace its weight.
FittedSite FitSite(std::vector<MeasuredRun> runs, const evidence::Constants& constants, const SitePriors& priors);

}  // namespace podplan::fit
