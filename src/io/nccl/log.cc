#include "io/nccl/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <istream>
#include <iterator>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/lines.h"
#include "io/nccl/hccl.h"
#include "io/nccl/json.h"
#include "io/nccl/knowledge.h"
#include "io/nccl/probes.h"
#include "io/nccl/text.h"

namespace podplan::io {
namespace {

constexpr Bytes kLargestJson = MiB(64);

std::string WholeJson(LineReader& lines, const std::string& name) {
  std::string text;
  for (diagnose::Line last = 1; const auto line = lines.Next(); last = lines.number()) {
    (text += lines.number() == last ? "" : "\n") += *line;
    if (Bytes(static_cast<double>(text.size())) > kLargestJson) {
      throw InputError(name, fmt::format("is larger than the limit of {} for a JSON file", Format(kLargestJson)),
                       "Give what the run printed instead");
    }
  }
  return text;
}

diagnose::Run ReadJson(LineReader& lines, const std::string& name) {
  diagnose::Transcript transcript = ParseNcclJson(WholeJson(lines, name), name);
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

std::vector<diagnose::Run> ReadNcclText(LogLines& lines, const std::string& name) {
  lines.MendWrapping();
  HostSorter sorter(name);
  // A long list of ranks, whose lines are short, may be all that could be seen from the start.
  constexpr int kLongList = 256;
  for (int ranks = 0; const auto line = lines.Next();) {
    sorter.Read(*line, lines.number());
    if (Has(*line, "Rank ")) {
      ++ranks;
    } else if (std::exchange(ranks, 0) > kLongList) {
      lines.MendWrapping();
    }
  }
  return sorter.Finish();
}

}  // namespace

diagnose::LinkTests ReadLinkTests(std::istream& in, const std::string& name) {
  LineReader reader(in, name);
  const std::string_view start = reader.ahead();
  if (Trim(start).empty() && start.size() < LineReader::kLongestLine) {
    throw InputError(name, "is empty", "Check that the job ran, and where its output went");
  }
  LogLines lines(reader);
  diagnose::LinkTests tests;
  if (IsNcclJson(start)) {
    tests.runs = {ReadJson(reader, name)};
  } else if (IsNvbandwidthJson(start)) {
    tests.probes = {ParseNvbandwidthJson(WholeJson(reader, name), name)};
  } else if (IsProbeLog(start)) {
    tests.probes = ReadProbeLog(lines, name);
  } else {
    tests.runs = IsHcclLog(start) ? ReadHcclLog(lines, name) : ReadNcclText(lines, name);
    if (tests.runs.empty()) throw InputError(name, "holds no table of hccl_test");
  }
  for (diagnose::Run& run : tests.runs) run.family = FamilyOfGpu(run.gpu);
  return tests;
}

std::vector<diagnose::Run> ReadNcclLog(std::istream& in, const std::string& name) {
  diagnose::LinkTests tests = ReadLinkTests(in, name);
  if (tests.runs.empty())
    throw InputError(name, "is a test of a NIC or of copies, not of a collective", "Give it to podplan fleet");
  return std::move(tests.runs);
}

}  // namespace podplan::io
