// The vocabulary of views. A view words and arranges a typed result; it decides nothing.
#pragma once

#include <fmt/core.h>

#include "base/format.h"
#include "report/document.h"

namespace podplan::commands {

using report::Document;

using report::Bullets, report::Code, report::Facts, report::Heading, report::Paragraph;

using report::Cell, report::Count, report::Entry, report::Percent, report::Ratio, report::Table, report::Times;

using report::Axis, report::BarChart, report::Chart, report::GraphChart, report::HeatMap, report::LineChart,
    report::Timeline, report::Unit;

}  // namespace podplan::commands
