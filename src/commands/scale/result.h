// What `scale` found, and its two renderings.
#pragma once

#include <optional>
#include <vector>

#include "base/value.h"
#include "plan/scale/changes.h"
#include "plan/scale/sweep.h"
#include "report/document.h"

namespace podplan::commands {

struct ScaleResult {
  plan::ScaleQuestion question;
  plan::Sweep sweep;
  std::vector<plan::Lever> levers;  // Of the best row.
  std::optional<std::vector<plan::ScaleFlip>> flips;

  const plan::ScaleRow* best() const { return sweep.best ? &sweep.rows[*sweep.best] : nullptr; }
  bool ideal() const { return question.setup.calibration == nullptr; }
  std::string_view bound() const { return plan::BoundByReads(levers) ? "reads" : "compute"; }
};

// "--set leaf.latency=0.94us".
std::string FlagsOf(const plan::ScaleFlip& flip);

Value ScaleJson(const ScaleResult& result);
report::Document ScaleView(const ScaleResult& result);

}  // namespace podplan::commands
