// Traces of requests, as CSV or JSON Lines. docs/replay.md lists the columns that are understood.
#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "serving/replay/trace.h"

namespace podplan::io {

inline constexpr std::size_t kMostTraceRequests = 5'000'000;
inline constexpr std::size_t kMostTraceBlocks = 40'000'000;

enum class TimeUnit { kSeconds, kMilliseconds, kMicroseconds, kNanoseconds };
inline constexpr EnumNames<TimeUnit, 4> kTimeUnits{"time unit", {"s", "ms", "us", "ns"}};

// What a file may leave unsaid.
struct TrafficHints {
  std::optional<TimeUnit> time_unit;
  std::optional<int> block_tokens;
};

// Whether a file that begins with `start` names an arrival time and both lengths.
bool LooksLikeTraffic(std::string_view start);

// Throws InputError with the line of a bad row. `progress` may be empty, and gets the share of a file that has been
// read.
serving::Trace ParseTraffic(std::istream& in, const std::string& name, const TrafficHints& hints,
                            std::vector<std::string>& warnings, const std::function<void(double)>& progress = {});

}  // namespace podplan::io
