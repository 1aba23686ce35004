#include "io/traffic/timestamp.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <string>

namespace podplan::io {

std::optional<Seconds> ParseTimestamp(std::string_view text) {
  static const RE2 pattern(
      R"((\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d):(\d\d):(\d\d(?:\.\d{1,12})?) ?(|Z|UTC|[+-]\d\d(?::?\d\d)?))");
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  int hour = 0;
  int minute = 0;
  double second = 0;
  std::string zone;
  if (!RE2::FullMatch({text.data(), text.size()}, pattern, &year, &month, &day, &hour, &minute, &second, &zone)) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
  if (!date.ok() || hour > 23 || minute > 59 || second >= 61) return std::nullopt;
  if (zone.starts_with('+') || zone.starts_with('-')) {
    const int ahead =
        60 * std::stoi(zone.substr(1, 2)) + (zone.size() > 3 ? std::stoi(zone.substr(zone.size() - 2)) : 0);
    minute -= zone.front() == '+' ? ahead : -ahead;
  }
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return Seconds(((days * 24 + hour) * 60 + minute) * 60 + second);
}

}  // namespace podplan::io
