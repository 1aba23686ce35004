#include "io/nccl/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <istream>
#include <iterator>
#include <map>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/lines.h"
#include "io/nccl/json.h"
#include "io/nccl/text.h"

namespace podplan::io {
namespace {

constexpr Bytes kLargestJson = MiB(64);

diagnose::Run ReadJson(LineReader& lines, const std::string& name) {
  std::string text;
  for (diagnose::Line last = 1; const auto line = lines.Next(); last = lines.number()) {
    (text += lines.number() == last ? "" : "\n") += *line;
    if (Bytes(static_cast<double>(text.size())) > kLargestJson) {
      throw InputError(name, fmt::format("is larger than the limit of {} for a JSON file", Format(kLargestJson)),
                       "Give what the run printed instead");
    }
  }
  diagnose::Transcript transcript = ParseNcclJson(text, name);
  transcript.run.file = name;
  return Identify(std::move(transcript));
}

// pdsh and clush run a command on many hosts at once, and start each line with "HOST: ". Each host gets a parser.
class HostSorter {
 public:
  explicit HostSorter(const std::string& name) : tally_{name} { current_ = &parsers_.emplace_back(tally_); }

  void Read(std::string_view text, diagnose::Line line) {
    const std::string_view label = text.substr(0, text.find(' '));
    if (label.ends_with(':') && std::isalpha(static_cast<unsigned char>(label.front())) != 0) {
      if (const auto known = by_label_.find(label); known != by_label_.end()) {
        current_ = known->second;
      } else if (label.size() <= diagnose::kLongestName && StartsOutput(Trim(text.substr(label.size())))) {
        if (!by_label_.empty()) current_ = &parsers_.emplace_back(tally_);
        by_label_.emplace(label, current_);
      }
    }
    current_->Read(text, line);
  }

  std::vector<diagnose::Run> Finish() {
    std::vector<diagnose::Run> runs;
    for (TextParser& parser : parsers_) std::ranges::move(parser.Finish(), std::back_inserter(runs));
    if (runs.empty()) parsers_.front().FailForLackOfOutput();
    if (parsers_.size() > 1) std::ranges::stable_sort(runs, {}, &diagnose::Run::line);
    return runs;
  }

 private:
  static bool StartsOutput(std::string_view text) {
    return text.starts_with("# nThread") || text.starts_with("# Collective test starting");
  }

  FileTally tally_;
  std::deque<TextParser> parsers_;
  std::map<std::string, TextParser*, std::less<>> by_label_;
  TextParser* current_;  // Lines without a label stay with it.
};

}  // namespace

std::vector<diagnose::Run> ReadNcclLog(std::istream& in, const std::string& name) {
  LineReader lines(in, name);
  if (Trim(lines.ahead()).empty() && lines.ahead().size() < LineReader::kLongestLine) {
    throw InputError(name, "is empty", "Check that the job ran, and where its output went");
  }
  if (IsNcclJson(lines.ahead())) return {ReadJson(lines, name)};
  HostSorter sorter(name);
  while (const auto line = lines.Next()) {
    // Web pages turn spaces into no-break spaces, whose first byte this is.
    if (Has(*line, "\x1b") || Has(*line, "\xC2")) {
      sorter.Read(Normalize(WithoutAnsiCodes(*line)), lines.number());
    } else {
      sorter.Read(*line, lines.number());
    }
  }
  return sorter.Finish();
}

}  // namespace podplan::io
