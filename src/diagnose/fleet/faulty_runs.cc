#include "diagnose/fleet/faulty_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/format.h"
#include "diagnose/fleet/assessment.h"
#include "diagnose/nccl/comparison.h"

namespace podplan::diagnose {
namespace {

// Of the faster of two runs, which are too few to have a scatter.
constexpr double kLeastOfAPair = 0.8;

std::string OwnFault(const Judged& judged, const hardware::System* system) {
  const std::vector<Finding>& findings = judged.diagnosis.findings;
  const auto in_log = [](const Finding& finding) {
    return finding.fault() && !IsAboutSpeed(finding) && finding.code != "high_latency";
  };
  if (const auto found = std::ranges::find_if(findings, in_log); found != findings.end()) {
    return fmt::format("its log shows a fault, {}", found->code);
  }
  const Run& run = judged.run;
  const int nics = run.clues.FewestNics();
  const bool on_all_gpus = system != nullptr && run.nodes > 1 && run.ranks == *run.nodes * system->gpus_per_node;
  if (!on_all_gpus || nics == 0 || nics >= system->nics_per_node) return "";
  return fmt::format("a host lists {} where {} has {}", Counted(nics, "NIC"), system->name, system->nics_per_node);
}

// Where some runs bear the system out, those on the same kind of link that fall short of it are at fault.
void BlameStragglers(const std::vector<Judged>& runs, std::vector<std::string>& faults) {
  std::array<bool, 2> borne_out{};  // Inside a node, and between nodes.
  for (const auto& [run, diagnosis] : runs)
    borne_out[run.SpansNodes() ? 1 : 0] |= diagnosis.verdict() == Verdict::kHealthy;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const auto& [run, diagnosis] = runs[at];
    if (!faults[at].empty() || diagnosis.verdict() != Verdict::kDegraded || !borne_out[run.SpansNodes() ? 1 : 0])
      continue;
    faults[at] = "it is far slower than the system, which other runs keep up with";
  }
}

}  // namespace

std::vector<std::string> FaultsOf(const std::vector<Run>& runs, const hardware::System* system,
                                  const evidence::Constants& constants, const Troubleshooting& troubleshooting) {
  const Reference reference({}, system != nullptr ? std::optional(*system) : std::nullopt, &constants);
  const Assessment fleet = Assess({.pile = JudgeEach({runs}, reference, troubleshooting)});
  std::vector<std::string> faults;
  faults.reserve(runs.size());
  for (const Judged& judged : fleet.pile.runs) faults.push_back(OwnFault(judged, system));
  std::vector<const LoggedFault*> of_host(fleet.site.hosts());
  for (const Suspect& suspect : fleet.now.suspects) {
    for (const LoggedFault& logged : suspect.logged) of_host[logged.host] = &logged;
  }
  for (const Trial& trial : fleet.now.trials.trials) {
    std::string& fault = faults[trial.run - fleet.pile.runs.data()];
    for (const End& end : trial.ends) {
      if (!fault.empty() || trial.ends.size() == 1 || of_host[end.host] == nullptr) continue;
      fault = fmt::format("{} {}", fleet.site.NameOf(end.host), of_host[end.host]->text);
    }
    if (fault.empty() && (trial.slow || trial.speed < kLeastOfAPair)) {
      fault = fmt::format("it is {:.0f}% slower than other runs of its test", 100 * (1 - trial.speed));
    }
  }
  BlameStragglers(fleet.pile.runs, faults);
  return faults;
}

}  // namespace podplan::diagnose
