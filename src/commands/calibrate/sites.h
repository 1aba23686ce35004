// The half of `calibrate` that fits overlays to benchmark results and training logs.
#pragma once

#include <string>
#include <vector>

#include "commands/calibrate/links.h"
#include "commands/measured/jobs.h"
#include "fit/site.h"

namespace podplan::commands {

struct SiteFit {
  struct Residual {
    std::string run;  // Where it was read, or the file that held it.
    std::string figure;
    double measured = 0;
    double before = 0;
    double after = 0;
  };
  evidence::Site site;
  std::vector<std::string> sources;  // Of its first runs, which were given now. The rest were in the file.
  std::vector<Residual> residuals;
  fit::Stop stop = fit::Stop::kLevel;
};

// The runs that can be learned from, as new overlays with no factors yet. The rest go to `skipped`.
std::vector<SiteFit> Learnable(const std::vector<RunWithJob>& runs, const std::vector<ExplainedSweep>& sweeps,
                               bool keep_faulty, Models& models, std::vector<SkippedRun>& skipped);

// Fits each overlay in `fits` or in `held` to the runs of both, on `system` as it would be without any.
std::vector<SiteFit> FitSites(std::vector<SiteFit> fits, const std::vector<hardware::Sites>& held,
                              hardware::System system, const Context& context);

}  // namespace podplan::commands
