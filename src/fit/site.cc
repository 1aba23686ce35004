#include "fit/site.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "evidence/confidence.h"
#include "fit/constants.h"
#include "fit/record.h"

namespace podplan::fit {
namespace {

// No factor lies further from 1 than this many of its prior's spreads.
constexpr double kFarthestFromPrior = 5;
// The errors in the priors were measured after this many runs.
constexpr double kUsualRuns = 3;

std::vector<evidence::SiteFactor> WithValues(std::vector<evidence::SiteFactor> factors,
                                             const std::vector<double>& values) {
  for (std::size_t index = 0; index < factors.size(); ++index) factors[index].value = values[index];
  return factors;
}

// As narrow as other sites' turned out after as many runs, unless the public runs already give a narrower one. Never so
// narrow as to miss the site's own runs.
evidence::Spread RangeOf(const std::vector<double>& misses, double usual_error, evidence::Spread without_site) {
  const double error = usual_error * std::sqrt(std::max(1.0, kUsualRuns / static_cast<double>(misses.size())));
  const double usual = std::log(without_site.high / without_site.low) / 2;
  const double factor = std::exp(std::max(std::min(error, usual), Percentile(misses, kCoverage)));
  return {Rounded(1 / factor), Rounded(factor)};
}

}  // namespace

FittedSite FitSite(std::vector<MeasuredRun> runs, const evidence::Constants& constants, const SitePriors& priors) {
  for (MeasuredRun& run : runs) {
    for (Figure& figure : run.figures) figure.weight = priors.figures.at(figure.name).weight;
  }
  Problem problem = ProblemOf(
      runs, [&](const std::vector<double>& values) { return Adjusted(constants, WithValues(priors.factors, values)); });
  for (const evidence::SiteFactor& factor : priors.factors) {
    const double farthest = std::exp(kFarthestFromPrior * factor.spread);
    problem.unknowns.push_back({1, factor.spread, 1 / farthest, farthest});
  }
  Solution solution = Solve(problem, std::vector<double>(priors.factors.size(), 1));
  std::ranges::transform(solution.values, solution.values.begin(), Rounded);

  FittedSite fitted{.site = {.factors = WithValues(priors.factors, solution.values)}, .stop = solution.stop};
  fitted.before = Predict(runs, constants);
  fitted.after = Predict(runs, Adjusted(constants, fitted.site.factors));
  std::map<std::string, std::vector<double>> misses;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    fitted.site.envelope.Add(runs[run].situation);
    for (std::size_t index = 0; index < runs[run].figures.size(); ++index) {
      const Figure& figure = runs[run].figures[index];
      misses[figure.name].push_back(std::abs(std::log(figure.measured / fitted.after[run][index])));
    }
  }
  const evidence::Confidence usual = Judge(&constants, runs.front().situation);
  for (const auto& [figure, own] : misses) {
    fitted.site.ranges[figure] = RangeOf(own, priors.figures.at(figure).error, usual.Of(figure));
  }
  return fitted;
}

}  // namespace podplan::fit
