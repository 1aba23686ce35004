#include "diagnose/nccl/review.h"

#include <algorithm>

#include "base/error.h"

namespace podplan::diagnose {
namespace {

void RequireSomeComparison(const std::vector<Judged>& runs, const Reference& reference) {
  const auto settled = [](const Judged& each) {
    return each.diagnosis.comparison || each.diagnosis.verdict() > Verdict::kUnknown;
  };
  const auto timed = std::ranges::find_if(runs, [](const Judged& each) { return !WhyVoid(each.run); });
  if (timed == runs.end() || std::ranges::any_of(runs, settled)) return;
  const std::string obstacle = reference.For(timed->run).obstacle;
  if (obstacle.empty()) return;
  throw InputError(reference.has_system() ? "--system" : "--baseline", "cannot be compared with " + timed->run.Where(),
                   obstacle);
}

}  // namespace

Verdict Review::verdict() const {
  Verdict worst = Verdict::kHealthy;
  for (const Judged& each : runs) worst = std::max(worst, each.diagnosis.verdict());
  return worst;
}

std::vector<const Judged*> Review::WorstFirst() const {
  std::vector<const Judged*> sorted;
  sorted.reserve(runs.size());
  for (const Judged& each : runs) sorted.push_back(&each);
  std::ranges::stable_sort(sorted, std::greater(), [](const Judged* each) {
    const Verdict verdict = each->diagnosis.verdict();
    const auto& comparison = each->diagnosis.comparison;
    return std::pair(verdict, verdict == Verdict::kDegraded && comparison ? comparison->top.slowdown() : 0);
  });
  return sorted;
}

Review ReviewRuns(std::vector<Run> runs, const Reference& reference, const Troubleshooting& troubleshooting) {
  std::vector<Diagnosis> diagnoses;
  diagnoses.reserve(runs.size());
  for (const Run& run : runs) diagnoses.push_back(Diagnose(run, reference, troubleshooting));
  Review review{.fleets = JudgeFleets(runs, diagnoses)};
  for (std::size_t at = 0; at < runs.size(); ++at)
    review.runs.push_back({std::move(runs[at]), std::move(diagnoses[at])});
  RequireSomeComparison(review.runs, reference);
  return review;
}

}  // namespace podplan::diagnose
