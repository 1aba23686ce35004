// Whether a fleet can be accepted, and which of its parts stand in the way.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/fleet/drift.h"
#include "diagnose/fleet/logged.h"
#include "diagnose/fleet/standing.h"

namespace podplan::diagnose {

struct FleetQuestion {
  Pile pile;
  Pile baseline;                             // May be empty.
  Wiring wiring;                             // The same.
  std::vector<std::string> hosts;            // Those that should have been tested, besides the wiring's.
  const hardware::System* system = nullptr;  // May be null.
  std::optional<double> tolerance;           // By default from the scatter of each test.
};

// From best to worst. kUnknown: no part lags the others, but all may share a fault. kIncomplete: some were not tested.
enum class Acceptance { kHealthy, kUnknown, kIncomplete, kDegraded, kFailed };
inline constexpr EnumNames<Acceptance, 5> kAcceptances{"verdict",
                                                       {"healthy", "unknown", "incomplete", "degraded", "failed"}};

// Points into itself, so it can be moved but not copied.
struct Assessment {
  Pile pile;
  Pile baseline;
  Site site;
  Examination now;
  std::vector<Digest> findings;
  std::optional<std::vector<Change>> changes;  // Empty without a baseline of the same hosts.
  std::vector<std::string> warnings;

  Assessment() = default;
  Assessment(Assessment&&) = default;
  Assessment& operator=(Assessment&&) = default;

  // The tests in which the whole fleet is slow, against the baseline or the system.
  std::vector<const Test*> Shortfalls() const;

  Acceptance verdict() const;
};

// May be empty. Is told the share of a task that is done.
using Progress = std::function<void(std::string_view task, double done)>;

// Judges each run by itself. The result points into `reference`.
Pile JudgeEach(LinkTests tests, const Reference& reference, const Troubleshooting& troubleshooting,
               const Progress& progress = {});

Assessment Assess(FleetQuestion question);

}  // namespace podplan::diagnose
