// The answer of `podplan collective`, as JSON and as a report.
#pragma once

#include "base/value.h"
#include "collective/comparison.h"
#include "report/document.h"

namespace podplan::commands {

Value CollectiveJson(const collective::Question& question, const collective::Comparison& comparison);
report::Document CollectiveView(const collective::Question& question, const collective::Comparison& comparison);

}  // namespace podplan::commands
