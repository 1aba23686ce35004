// The sections that the reports of `serve`, `train` and `scale` share. Each adds nothing where there is nothing to say.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/view.h"
#include "evidence/confidence.h"
#include "plan/gates.h"
#include "plan/reasons.h"

namespace podplan::commands {

// "12.5 ms (10.9 ms to 14.8 ms)"; the time alone where there is no range.
std::string ShowRange(Seconds time, evidence::Spread spread);

// ", which meets 5 s" only where the whole range does; otherwise its chance, or that it misses. Empty
// without a target.
std::string AgainstTarget(Seconds time, evidence::Spread spread, std::optional<Seconds> target);

// "calibrated", or "calibrated, and rests on 3 runs of your own".
std::string ShowBasis(const evidence::Confidence& confidence);

// "No measurement backs a, or b." for the first few things that make a plan extrapolated. AddUnmeasured has the rest.
std::string UnmeasuredWarning(const std::vector<std::string>& unmeasured);

// The `most` largest parts with their shares: "experts 41%, attention 22%, synchronisation 9%".
std::string LargestParts(std::vector<plan::Part<Seconds>> time, std::size_t most);

// These go to the details. Gates that a plan does not raise are left out.
void AddBreakdown(Document& document, const std::string& time_heading, const std::vector<plan::Part<Seconds>>& time,
                  const std::vector<plan::Part<Bytes>>& memory);
void AddGates(Document& document, const std::vector<plan::Gate>& gates);
void AddFlips(Document& document, const std::vector<plan::Flip>& flips);
void AddUnmeasured(Document& document, const std::vector<std::string>& unmeasured);

// The first `shown` go to the report, and the rest to the details.
void AddRivals(Document& document, const std::string& heading, const std::vector<plan::Rival>& rivals,
               std::size_t shown);

void AddRemedies(Document& document, const std::vector<plan::Flip>& remedies);

// A script of more than `most_lines` goes to the details, and the report says so.
void AddLaunch(Document& document, const std::string& script, int most_lines);

}  // namespace podplan::commands
