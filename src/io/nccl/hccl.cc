#include "io/nccl/hccl.h"

#include <algorithm>
#include <cctype>

#include "base/arithmetic.h"
#include "base/quantity.h"
#include "diagnose/nccl/transcript.h"
#include "io/nccl/clues.h"
#include "io/nccl/headings.h"
#include "io/nccl/text.h"

namespace podplan::io {
namespace {

constexpr std::string_view kHcclSettings = "the minbytes is";
constexpr std::string_view kHcclColumns = "data_size(Bytes)";

// "mpirun -n 16 ./bin/all_reduce_test -b 8K -e 64M -p 8", where -p is the NPUs of a node and a later -n the iterations.
std::optional<diagnose::Run> AsHcclCommand(WordSpan words) {
  const auto program = std::ranges::find_if(words, [](std::string_view word) { return word.ends_with("_test"); });
  if (program == words.end()) return std::nullopt;
  diagnose::Run run{.test = diagnose::TestNamedBy(std::string(program->substr(0, program->rfind('_'))) + "_perf")};
  if (run.test.empty()) return std::nullopt;
  const auto count = [](WordSpan among, std::string_view flag) {
    const auto number = NumberIn(WordAfter(among, flag));
    return number >= 1 && number <= kMostGpus ? std::optional(static_cast<int>(*number)) : std::nullopt;
  };
  const WordSpan launcher(words.begin(), program);
  run.ranks = count(launcher, "-n") ? count(launcher, "-n") : count(launcher, "-np");
  if (const auto per_node = count({program, words.end()}, "-p"); per_node && run.ranks) {
    run.nodes = CeilDiv(*run.ranks, *per_node);
  }
  if (const auto* op = std::ranges::find(collective::kOps.names, run.test); op != collective::kOps.names.end()) {
    run.candidates = {static_cast<collective::Op>(op - collective::kOps.names.begin())};
  }
  diagnose::Assume(run, std::nullopt, std::nullopt);
  return run;
}

// "8192 | 764.55 | 0.00998 | success". Some versions print GiB/s under the label GB/s, so only the time is kept.
std::optional<diagnose::Point> AsHcclRow(WordSpan words, diagnose::Line line) {
  if (words.size() < 4 || std::isalpha(static_cast<unsigned char>(words.back().front())) == 0) return std::nullopt;
  const WordSpan row = words.last(words.size() > 4 && NumberIn(words[words.size() - 5]) ? 5 : 4);
  const auto size = NumberIn(row[0]);
  const auto time = NumberIn(row[1]);
  if (!size || !time || *time < 0.005 || !NumberIn(row[2])) return std::nullopt;
  return diagnose::Point{
      .size = Bytes(*size), .time = Microseconds(*time), .wrong = row.back() == "failed" ? 1.0 : 0.0, .line = line};
}

}  // namespace

bool IsHcclLog(std::string_view start) { return HasAny(start, {kHcclSettings, kHcclColumns}); }

std::vector<diagnose::Run> ReadHcclLog(LogLines& lines, const std::string& name) {
  FileTally tally{name};
  std::vector<diagnose::Run> runs;
  diagnose::Run command;
  while (const auto text = lines.Next()) {
    const diagnose::Line line = lines.number();
    const LineWords words(*text);
    const bool settings = Has(*text, kHcclSettings);
    if (settings || (Has(*text, kHcclColumns) && (runs.empty() || !runs.back().points.empty()))) {
      tally.CountRun(line);
      diagnose::Run& run = runs.emplace_back(command);
      run.file = name;
      run.library = "HCCL";
      run.line = run.last_line = line;
    } else if (const auto row = runs.empty() ? std::nullopt : AsHcclRow(words.all(), line)) {
      tally.CountEntry(line);
      runs.back().points.push_back(*row);
      runs.back().last_line = line;
    } else if (auto next = Has(*text, "_test") ? AsHcclCommand(AllWords(*text)) : std::nullopt) {
      command = std::move(*next);
    } else if (!runs.empty() &&
               HasAny(*text, {"hccl interface return err", "acl interface return err", "This is an error in "})) {
      ReadErrorLine(*text, line, runs.back().clues);
    }
  }
  return runs;
}

}  // namespace podplan::io
