#include "diagnose/nccl/shortfall.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnose/nccl/log_findings.h"

namespace podplan::diagnose {
namespace {

constexpr double kSevere = 4;      // A slowdown beyond what sharing or throttling a link explains.
constexpr double kLeftOver = 1.3;  // A slowdown that the causes in the log leave, and that needs another.

// The NICs of a host that the run should have used; 0 if unknown.
int NicsExpected(const Run& run, const Expectation& expectation) {
  if (expectation.system == nullptr) return std::max(run.clues.MostNics(), expectation.baseline->clues.FewestNics());
  const int per_node = run.nodes ? *run.ranks * run.groups / *run.nodes : expectation.system->gpus_per_node;
  return std::min(per_node, expectation.system->nics_per_node);
}

// Returns the slowdown that they explain.
double AddMissingNics(const Run& run, const Expectation& expectation, Finding& finding) {
  const int found = run.clues.FewestNics();
  const int expected = NicsExpected(run, expectation);
  if (found == 0 || found >= expected) return 1;
  finding.evidence.push_back(run.clues.ShortestNicList());
  const auto chosen = run.clues.settings.find("NCCL_IB_HCA");
  if (chosen != run.clues.settings.end()) finding.evidence.push_back(chosen->second);
  finding.causes.push_back(
      fmt::format("NCCL found only {} of the {} NICs on a node: the others are {}.", found, expected,
                  chosen != run.clues.settings.end() ? "left out by NCCL_IB_HCA, or down"
                                                     : "down, hidden from the job, or left out by NCCL_IB_HCA"));
  finding.advice = "See which ports are active on that node.";
  finding.command = "ibv_devinfo | grep -E 'hca_id|state'";
  return 1.0 * expected / found;
}

// Without a list of NICs, a plateau at a simple fraction of the right one suggests how many work.
void AddIdleNics(const Run& run, const Comparison& comparison, Finding& finding) {
  const int nics = NicsExpected(run, comparison.expectation);
  const double working = std::round(nics / comparison.top.slowdown());
  finding.causes.push_back(
      working >= 1 && working < nics
          ? fmt::format("Only some NICs carry traffic: {} of {} would give this plateau.", working, nics)
          : "Only some NICs carry traffic.");
  finding.advice = "The table alone cannot tell these apart. Count the NICs that this command lists.";
  finding.command = RerunCommand(run);
}

// What was changed since the baseline is the first suspect.
void AddChanges(const Run& run, const Run& baseline, Finding& finding) {
  if (run.gpus_per_process == 1 && baseline.gpus_per_process > 1) {
    finding.causes.emplace_back(
        "The baseline ran as one process, and this as one for each GPU, which a launcher binds to cores that may be "
        "far "
        "from it. Give mpirun --bind-to none, or srun --cpu-bind=none.");
  }
  if (run.library != baseline.library && !run.library.empty() && !baseline.library.empty()) {
    finding.causes.push_back(fmt::format("This run used {}, and the baseline {}.", run.library, baseline.library));
  }
  if (baseline.clues.by_host.empty()) return;  // Without debug lines, its settings are unknown.
  std::vector<std::string> changed;
  for (const auto& [name, setting] : run.clues.settings) {
    if (!baseline.clues.IsSet(setting.text) && !name.starts_with("NCCL_DEBUG")) changed.push_back(setting.text);
  }
  if (!changed.empty()) finding.causes.push_back(fmt::format("The baseline did not have {}.", Abridged(changed)));
}

}  // namespace

bool CrossesNetwork(const Run& run, const hardware::System* system) {
  if (system != nullptr && run.nodes != 1 && (!run.nodes || system->ScaleUpGpus() > system->gpus_per_node)) {
    return run.ranks > system->ScaleUpGpus();
  }
  return run.SpansNodes();
}

bool LacksNics(const Run& run, const Expectation& expectation) {
  const int found = run.clues.FewestNics();
  return found > 0 && CrossesNetwork(run, expectation.system) && found < NicsExpected(run, expectation);
}

void ExplainLag(const Run& run, const Comparison& comparison, bool ring_like, Finding& finding) {
  finding.causes = {ring_like ? "NCCL ran a ring, and this is a ring's speed: NCCL_ALGO, or no NVLS."
                              : "Another version of NCCL or of its plugin, or other settings.",
                    CrossesNetwork(run, comparison.expectation.system)
                        ? "Other traffic, uneven routing, or one slow NIC."
                        : "A throttled GPU, or one link that is down."};
  finding.advice = "Compare it with a --baseline from the same cluster, or see what NCCL picks at each size.";
  finding.command = RerunCommand(run, "NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING");
}

void ExplainShortfall(const Run& run, const Comparison& comparison, Finding& finding) {
  const Expectation& expectation = comparison.expectation;
  const bool network = CrossesNetwork(run, expectation.system);
  for (const Finding& path : TransportFindings(run)) {
    if (path.fault() && !expectation.accepted.contains(path.code)) finding.causes.push_back(path.summary);
  }
  const bool slow_path = !finding.causes.empty();  // Its cost is unknown, so it may be the whole gap.
  const double left = comparison.top.slowdown() / (network ? AddMissingNics(run, expectation, finding) : 1);
  if (expectation.baseline != nullptr) AddChanges(run, *expectation.baseline, finding);
  if (slow_path) {
    finding.advice = "Put that right first, then run the test again.";
    finding.command = {};
    return;
  }
  if (!network) {
    finding.symptom = "slow_inside";
  } else if (left > kSevere) {
    finding.symptom = "far_too_slow";
  } else if (left > kLeftOver || !LacksNics(run, expectation)) {
    finding.symptom = "part_of_the_rate";
    if (run.clues.FewestNics() == 0 && !run.clues[Clue::kViaGdr]) AddIdleNics(run, comparison, finding);
  }
  if (expectation.system != nullptr && network) {
    finding.summary += " If the cluster has fewer or slower NICs by design, give them with --set.";
  }
}

}  // namespace podplan::diagnose
