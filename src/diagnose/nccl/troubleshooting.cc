#include "diagnose/nccl/troubleshooting.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "diagnose/nccl/finding.h"
#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {
namespace {

bool HostsDifferIn(const Run& run, std::string HostClues::*what) {
  std::set<std::string_view> seen;
  for (const auto& [host, clues] : run.clues.by_host) seen.insert(clues.*what);
  seen.erase("");
  return seen.size() > 1;
}

// Whether the rows end before a rank's share of a message fills the largest packet that RDMA sends.
bool SmallRowsOnly(const Run& run) {
  constexpr Bytes kLargestPacket = KiB(4);
  constexpr int kMostShares = 16;  // Among more ranks, small messages go whole along a tree.
  return !run.points.empty() && run.points.back().size <= kLargestPacket * std::min(run.ranks.value_or(2), kMostShares);
}

using Circumstance = bool (*)(const Run&);

template <Clue kClue>
bool Shows(const Run& run) {
  return static_cast<bool>(run.clues[kClue]);
}

const std::map<std::string_view, Circumstance>& Circumstances() {
  static const std::map<std::string_view, Circumstance> circumstances = {
      {"one_node", [](const Run& run) { return run.nodes == 1; }},
      {"several_nodes", [](const Run& run) { return run.nodes > 1; }},
      {"many_nodes", [](const Run& run) { return run.nodes > 8; }},
      {"process_per_gpu", [](const Run& run) { return run.gpus_per_process == 1; }},
      {"all_to_all", [](const Run& run) { return run.op() == collective::Op::kAllToAll; }},
      {"no_rows", [](const Run& run) { return run.points.empty(); }},
      {"some_rows", [](const Run& run) { return !run.points.empty(); }},
      {"small_rows_only", SmallRowsOnly},
      {"killed", Shows<Clue::kKilled>},
      {"debug_lines", [](const Run& run) { return !run.clues.by_host.empty(); }},
      {"infiniband", Shows<Clue::kInfiniband>},
      {"roce", Shows<Clue::kRoce>},
      {"efa", Shows<Clue::kEfa>},
      {"slingshot", Shows<Clue::kSlingshot>},
      {"sockets", Shows<Clue::kViaSocket>},
      {"gpudirect", Shows<Clue::kViaGdr>},
      {"shared_memory", Shows<Clue::kViaSharedMemory>},
      {"far_nic", [](const Run& run) { return Has(run.clues[Clue::kGdrDisabled].text, "distance"); }},
      {"uneven_nics", [](const Run& run) { return run.clues.FewestNics() < run.clues.MostNics(); }},
      {"mixed_libraries", [](const Run& run) { return HostsDifferIn(run, &HostClues::library); }},
      {"mixed_networks", [](const Run& run) { return HostsDifferIn(run, &HostClues::network); }},
      {"old_library", [](const Run& run) { return run.NcclBefore(run.family.oldest_library); }},
      {"amd", [](const Run& run) { return run.OnAmd(); }},
      {"linked_gpus", [](const Run& run) { return run.family.linked; }},
      {"linked_hosts", [](const Run& run) { return run.family.linked_hosts; }},
      {"never_gpudirect", [](const Run& run) { return run.family.gpudirect == GpuDirect::kNever; }},
      {"split_port", [](const Run& run) { return run.family.devices_per_port > 1; }},
  };
  return circumstances;
}

// The first item of `conditions` that holds.
const std::string* Holding(const Conditions& conditions, const Run& run) {
  const auto found = std::ranges::find_if(conditions, [&](const std::string& item) {
    return std::ranges::all_of(Split(item, ' '), [&](std::string_view condition) { return Holds(condition, run); });
  });
  return found == conditions.end() ? nullptr : &*found;
}

std::vector<const Cause*> Ranked(const std::vector<Cause>& causes, const Run& run) {
  std::vector<const Cause*> ranked;
  for (const Cause& cause : causes) {
    if (cause.only.empty() || Holding(cause.only, run) != nullptr) ranked.push_back(&cause);
  }
  std::stable_partition(ranked.begin(), ranked.end(),
                        [&](const Cause* cause) { return Holding(cause->first, run) != nullptr; });
  return ranked;
}

// A setting that made a cause possible or likely is evidence for it.
void CiteSettings(const Cause& cause, const Run& run, Finding& finding) {
  for (const std::string* item : {Holding(cause.only, run), Holding(cause.first, run)}) {
    if (item == nullptr) continue;
    const auto setting = run.clues.settings.find(item->substr(0, item->find('=')));
    if (setting != run.clues.settings.end()) finding.evidence.push_back(setting->second);
  }
}

// Returns whether the check had a step to give. A rerun with a setting that the run already had is none.
bool TakeCheck(const Check& check, const Run& run, Finding& finding) {
  if (check.rerun && run.clues.IsSet(*check.rerun)) return false;
  finding.advice = check.advice;
  finding.command = check.rerun ? RerunCommand(run, *check.rerun) : check.command;
  return !finding.advice.empty() || !finding.command.empty();
}

// The usual causes and steps are NCCL's, apart from those of switches and groups. hccl_test has symptoms of its own.
void ForgetNccl(Finding& finding) {
  if (finding.error != nullptr || finding.symptom == "switch" || finding.symptom == "group") return;
  if (!finding.command.empty() || finding.fault()) finding.advice.clear();
  finding.command.clear();
  finding.causes.clear();
  const bool stalled = finding.symptom == "hang" || finding.symptom == "incomplete";
  finding.symptom = stalled                                 ? "hccl_hang"
                    : finding.verdict == Verdict::kFailed   ? "hccl_failed"
                    : finding.verdict == Verdict::kDegraded ? "hccl_slow"
                                                            : "";
}

}  // namespace

bool Holds(std::string_view condition, const Run& run) {
  constexpr std::string_view kBefore = "nccl<";
  if (condition.starts_with('!')) return !Holds(condition.substr(1), run);
  if (condition.starts_with(kBefore)) return run.NcclBefore(VersionCode(condition.substr(kBefore.size())));
  if (condition.starts_with("NCCL_")) return run.clues.IsSet(condition);
  const auto found = Circumstances().find(condition);
  if (found == Circumstances().end()) throw std::logic_error("no condition named " + std::string(condition));
  return found->second(run);
}

void Explain(const Run& run, const Troubleshooting& troubleshooting, Finding& finding) {
  if (run.OnAscend()) ForgetNccl(finding);
  const Explanation* explanation = finding.error;
  if (explanation == nullptr && !finding.symptom.empty()) {
    explanation = &troubleshooting.symptoms.at(std::string(finding.symptom));
  }
  std::vector<const Cause*> causes;
  if (explanation != nullptr) causes = Ranked(explanation->causes, run);
  if (finding.stopped_the_run) {
    const bool specific = finding.error != nullptr && !finding.error->vague && finding.error->role == Role::kRoot;
    const std::vector<const Cause*> shown = Ranked(troubleshooting.shown, run);
    causes.insert(specific ? causes.end() : causes.begin(), shown.begin(), shown.end());
  }
  for (const Cause* cause : causes) {
    if (std::ranges::count(finding.causes, cause->text) > 0) continue;
    finding.causes.push_back(cause->text);
    CiteSettings(*cause, run, finding);
  }
  if (!finding.advice.empty() || (!causes.empty() && TakeCheck(causes.front()->check, run, finding))) return;
  if (explanation != nullptr) TakeCheck(explanation->check, run, finding);
}

}  // namespace podplan::diagnose
