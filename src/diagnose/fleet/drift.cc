#include "diagnose/fleet/drift.h"

#include <algorithm>
#include <map>

#include "diagnose/fleet/wording.h"

namespace podplan::diagnose {
namespace {

using RecordsByPart = std::map<int, const Record*>;

RecordsByPart ByPart(const Examination& examination) {
  RecordsByPart records;
  for (const Record& record : examination.records) records[record.part] = &record;
  return records;
}

// Hosts, switches and domains have the same numbers in both examinations, so a part is followed through those that it
// lies in.
std::vector<int> Anchors(const Examination& examination, const Suspect& suspect, const Site& site) {
  const Part& part = examination.PartOf(suspect);
  if (part.kind == PartKind::kSwitchRail) return {site.hosts() + *part.at};
  return part.at ? std::vector{suspect.part} : part.hosts;
}

bool AllStand(const std::vector<int>& anchors, const RecordsByPart& records, bool (*holds)(const Record&)) {
  return std::ranges::all_of(anchors, [&](int part) { return records.contains(part) && holds(*records.at(part)); });
}

bool WasTried(const Record& record) { return record.trials > 0; }

}  // namespace

std::vector<Change> Changes(const Examination& earlier, const Examination& now, const Site& site) {
  const RecordsByPart then = ByPart(earlier);
  const RecordsByPart today = ByPart(now);
  std::map<std::string, const Suspect*> unmatched;
  for (const Suspect& suspect : earlier.suspects) unmatched[NameOf(suspect, earlier)] = &suspect;
  std::vector<Change> changes;
  for (const Suspect& suspect : now.suspects) {
    Change change{.name = NameOf(suspect, now), .loss = suspect.loss};
    const std::vector<int> anchors = Anchors(now, suspect, site);
    // Further tests may have narrowed a host's fault down to its NIC.
    const auto old = unmatched.extract(change.name);
    const Suspect* before = old ? old.mapped() : nullptr;
    if (before == nullptr && anchors.size() == 1 && then.contains(anchors[0]) && then.at(anchors[0])->suspect) {
      before = &earlier.suspects[*then.at(anchors[0])->suspect];
      unmatched.erase(NameOf(*before, earlier));
    }
    if (before != nullptr) {
      change.loss_before = before->loss;
      const double tolerance =
          suspect.trials.empty() ? 0 : now.trials.tests[now.trials.trials[suspect.trials[0]].test].tolerance;
      change.drift = suspect.loss > before->loss + tolerance ? Drift::kWorse : Drift::kUnchanged;
    } else {
      change.drift = AllStand(anchors, then, WasTried) ? Drift::kWorse : Drift::kNew;
    }
    changes.push_back(std::move(change));
  }
  for (const auto& [name, suspect] : unmatched) {
    const bool passes = AllStand(Anchors(earlier, *suspect, site), today,
                                 [](const Record& record) { return record.standing == Standing::kPassed; });
    changes.push_back({passes ? Drift::kMended : Drift::kNotRetested, name, suspect->loss});
  }
  std::vector<int> added;
  for (const Record& record : now.records) {
    const bool fresh = record.part < site.hosts() && !AllStand({record.part}, then, WasTried);
    if (fresh && WasTried(record) && !record.suspect) added.push_back(record.part);
  }
  if (!added.empty()) changes.push_back({Drift::kNew, site.Names(added)});
  std::ranges::stable_sort(changes, {}, &Change::drift);
  return changes;
}

}  // namespace podplan::diagnose
