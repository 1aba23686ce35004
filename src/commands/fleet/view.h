// The answer of `podplan fleet`, as JSON and as a report.
#pragma once

#include <optional>
#include <string>

#include "commands/command.h"
#include "commands/view.h"
#include "diagnose/fleet/assessment.h"
#include "diagnose/fleet/script.h"

namespace podplan::commands {

struct FleetResult {
  diagnose::Assessment assessment;
  std::optional<std::string> system;
  std::optional<diagnose::JobScript> follow_up;  // Empty if no run would settle anything.
  diagnose::Launcher launcher = diagnose::Launcher::kSlurm;
  std::optional<std::string> saved;
};

Value FleetJson(const FleetResult& result);
Document FleetView(const FleetResult& result);

// Each host's speed under its leaves, as a chart, and each switch with what is behind it, as a table.
Chart FleetMap(const diagnose::Assessment& assessment);
Table SwitchTable(const diagnose::Assessment& assessment);

// The leaves that a host, or a part of one, is under; empty for other parts.
std::string LeavesAbove(const diagnose::Part& part, const diagnose::Site& site);

// Where its slowest runs are, or the lines that give it away.
std::vector<std::string> EvidenceFor(const diagnose::Suspect& suspect, const diagnose::Examination& examination,
                                     std::size_t most);

void AddScriptJson(const diagnose::JobScript& script, const std::optional<std::string>& saved, Value& json);

Command NcclJobCommand();

}  // namespace podplan::commands
