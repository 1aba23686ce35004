#include "io/traffic/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace podplan::io {
namespace {

// Where a file has several, the first of these is taken.
constexpr std::string_view kArrivalNames[] = {"arrival",   "arrivaltime", "arrivaltimestamp", "arrivedat", "timestamp",
                                              "starttime", "createdat",   "createdtime",      "time",      "ts"};
constexpr std::string_view kInputNames[] = {
    "inputtokens",   "inputlength",   "inputlen",   "inputtoks",        "prompttokens",    "promptlength", "promptlen",
    "contexttokens", "requesttokens", "promptsize", "numprefilltokens", "numprompttokens", "isl",          "input"};
constexpr std::string_view kOutputNames[] = {"outputtokens",
                                             "outputlength",
                                             "outputlen",
                                             "outputtoks",
                                             "completiontokens",
                                             "generatedtokens",
                                             "responsetokens",
                                             "tokensize",
                                             "numdecodetokens",
                                             "numoutputtokens",
                                             "osl",
                                             "output"};
constexpr std::string_view kBlockNames[] = {"hashids", "blockhashes"};

std::string Squashed(std::string_view name) {
  std::string letters = Lower(name);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

std::optional<std::size_t> FindColumn(const std::vector<std::string>& names, std::span<const std::string_view> wanted,
                                      std::string_view suffix = "") {
  for (const std::string_view name : wanted) {
    const auto found = std::ranges::find(names, std::string(name).append(suffix));
    if (found != names.end()) return found - names.begin();
  }
  return std::nullopt;
}

}  // namespace

TrafficColumns FindTrafficColumns(const std::vector<std::string>& names) {
  std::vector<std::string> squashed;
  std::ranges::transform(names, std::back_inserter(squashed), Squashed);
  TrafficColumns columns{.input = FindColumn(squashed, kInputNames),
                         .output = FindColumn(squashed, kOutputNames),
                         .blocks = FindColumn(squashed, kBlockNames)};
  for (std::size_t unit = 0; unit < kTimeUnits.names.size() && !columns.arrival; ++unit) {
    columns.arrival = FindColumn(squashed, kArrivalNames, kTimeUnits.names[unit]);
    if (columns.arrival) columns.named_unit = static_cast<TimeUnit>(unit);
  }
  if (!columns.arrival) columns.arrival = FindColumn(squashed, kArrivalNames);

  const auto has = [&](std::string_view name) { return std::ranges::find(squashed, name) != squashed.end(); };
  if (has("timestamp") && has("inputlength")) columns.usual_unit = TimeUnit::kMilliseconds;  // Mooncake.
  columns.may_be_fractional_ms = (has("timestamp") || has("createdtime")) && has("inputlength") && !has("chatid");
  if (has("requesttokens") || has("arrivedat")) columns.usual_unit = TimeUnit::kSeconds;  // BurstGPT, Vidur.
  return columns;
}

TrafficColumns RequireTrafficColumns(const std::vector<std::string>& names, const std::string& where) {
  const TrafficColumns columns = FindTrafficColumns(names);
  if (columns.found() == 3) return columns;
  if (!columns.arrival && std::ranges::count(names, "delay") > 0) {
    throw InputError(where, "is a turn of a session, with a delay and only its new tokens, which podplan cannot play",
                     "Give each turn its arrival time, and the length and ids of its whole prompt");
  }
  const std::string_view missing = !columns.input ? "prompt length" : !columns.output ? "reply length" : "arrival time";
  throw InputError(where,
                   names.empty() ? "is not a trace of requests"
                                 : fmt::format("has no {} among {}", missing, Quoted(Join(names, ", "))),
                   "Give CSV or JSON Lines with arrival_s, input_tokens and output_tokens");
}

}  // namespace podplan::io
