// ExplainSweeps of commands/measured/jobs.h.
#include <algorithm>

#include "commands/measured/jobs.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostAdvised = 5;

// What the runs of one sweep have in common: for serving all but the requests, and for training the model and its
// numerics.
std::string SweepKey(const RunWithJob& run) {
  io::Flags flags = run.flags;
  if (run.serves()) {
    for (const char* flag : {"input", "output", "input-p95", "output-p95", "concurrency", "rate", "arrivals",
                             "requests", "prefix-hit", "acceptance"}) {
      flags.erase(flag);
    }
  } else {
    std::erase_if(flags, [](const auto& entry) { return entry.first != "framework" && entry.first != "precision"; });
  }
  return run.model->key + " " + run.system + " " + Spelt(flags);
}

template <typename Case>
explain::Explanation ExplainAs(const std::vector<RunWithJob>& runs, const std::vector<std::size_t>& chosen,
                               explain::Advice advice) {
  std::vector<Case> cases;
  cases.reserve(chosen.size());
  for (const std::size_t index : chosen) cases.push_back(std::get<Case>(runs[index].job));
  return Explain(std::span<const Case>(cases), advice);
}

}  // namespace

std::vector<ExplainedSweep> ExplainSweeps(std::vector<RunWithJob>& runs, explain::Advice advice,
                                          const Context& context) {
  std::vector<ExplainedSweep> sweeps;
  std::map<std::string, std::size_t> by_key;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    if (!runs[index].predictable()) continue;
    const auto [entry, fresh] = by_key.emplace(SweepKey(runs[index]), sweeps.size());
    if (fresh) sweeps.emplace_back();
    sweeps[entry->second].runs.push_back(index);
  }
  const auto explain = [&](ExplainedSweep& sweep, explain::Advice wanted) {
    if (context.progress)
      context.progress("Testing causes",
                       static_cast<double>(&sweep - sweeps.data()) / static_cast<double>(sweeps.size()));
    sweep.explanation = runs[sweep.runs.front()].serves() ? ExplainAs<explain::ServingCase>(runs, sweep.runs, wanted)
                                                          : ExplainAs<explain::TrainingCase>(runs, sweep.runs, wanted);
  };
  const bool few = sweeps.size() <= kMostAdvised;
  for (ExplainedSweep& sweep : sweeps) explain(sweep, few ? advice : explain::Advice::kNone);
  std::stable_partition(sweeps.begin(), sweeps.end(),
                        [](const ExplainedSweep& sweep) { return sweep.explanation.pace == explain::Pace::kSlower; });
  for (std::size_t index = 0; index < kMostAdvised && !few && advice != explain::Advice::kNone; ++index)
    explain(sweeps[index], advice);
  for (std::size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
    for (std::size_t index = 0; index < sweeps[sweep].runs.size(); ++index)
      runs[sweeps[sweep].runs[index]].place = {sweep, index};
  }
  return sweeps;
}

}  // namespace podplan::commands
