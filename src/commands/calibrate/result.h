// What `calibrate` fitted, and its two forms. docs/calibrate.md lists the JSON's keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "commands/calibrate/links.h"
#include "commands/calibrate/sites.h"
#include "report/document.h"

namespace podplan::commands {

struct CalibrateResult {
  std::optional<std::string> base;  // What it started from; empty for a guess.
  std::optional<std::string> saved;
  std::optional<LinkFit> links;
  std::vector<SiteFit> sites;
  std::vector<SkippedRun> skipped;

  std::size_t runs_used() const;  // Of those given now.
  double median_error() const;    // On every figure fitted, without its sign.
};

// Without their signs.
std::vector<double> ErrorsOf(const SiteFit& fit, double SiteFit::Residual::*prediction);

// Of a level's figure, by whether the runs settled it.
std::string_view BasisName(bool settled);

Value CalibrateJson(const CalibrateResult& result);
report::Document CalibrateView(const CalibrateResult& result);

}  // namespace podplan::commands
