#include "io/nccl/headings.h"

#include <algorithm>
#include <cstdint>

#include "base/quantity.h"
#include "base/text.h"
#include "io/nccl/clues.h"

namespace podplan::io {
namespace {

using diagnose::kLongestName;

std::optional<int> IndexAfter(WordSpan words, std::string_view label) {
  const auto number = NumberIn(WordAfter(words, label));
  return number && *number < kMostGpus ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string Name(std::string_view text) { return Printable(text.substr(0, kLongestName)); }

// "NCCL_A=1", "-x NCCL_A='1'" or "--export=ALL,NCCL_A=1,NCCL_B=2"
void ReadCommandSettings(std::string_view text, diagnose::Line line, diagnose::Launch& launch) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (auto at = text.find("NCCL_"); at != std::string_view::npos; at = text.find("NCCL_", at + 1)) {
    if (at > 0 && kLetters.find(text[at - 1]) != std::string_view::npos) continue;
    const auto equals = text.find_first_not_of(kLetters, at);
    if (equals == std::string_view::npos || text[equals] != '=') continue;
    std::string_view value = text.substr(equals + 1, kLongestName);
    if (value.starts_with('"') || value.starts_with('\'')) value.remove_prefix(1);
    value = value.substr(0, std::min(value.find_first_of(" \t\"'`"), value.find(",NCCL_")));
    NoteSetting(launch.settings, text.substr(at, equals - at), value, line);
  }
}

}  // namespace

std::string_view WordAfter(WordSpan words, std::string_view label) {
  const auto found = std::ranges::find(words, label);
  return words.end() - found < 2 ? std::string_view() : found[1];
}

int LauncherRank(std::string_view text) {
  const auto tag = text.find("]<stdout>");
  const std::string_view label = tag == std::string_view::npos ? text.substr(0, text.find(": ")) : text.substr(0, tag);
  const auto rank = NumberIn(Trim(label.substr(label.rfind(',') + 1)));
  return rank && *rank < kMostGpus ? static_cast<int>(*rank) : 0;
}

std::optional<Header> AsHeader(WordSpan words) {
  const auto gpus = IndexAfter(words, "nGpus");
  if (!gpus) return std::nullopt;
  const std::int64_t all_gpus = std::int64_t{IndexAfter(words, "nThread").value_or(1)} * *gpus;
  const std::string_view step = WordAfter(words, "step:");
  return Header{static_cast<int>(std::min(all_gpus, kMostGpus)),
                {NumberIn(WordAfter(words, "minBytes")).value_or(0), NumberIn(WordAfter(words, "maxBytes")).value_or(0),
                 LeadingNumber(step).value_or(0), Has(step, "factor")}};
}

std::optional<RankLine> AsRankLine(WordSpan words) {
  const auto rank = IndexAfter(words, "Rank");
  const auto device = IndexAfter(words, "device");
  if (!rank || !device) return std::nullopt;
  const std::string_view host = WordAfter(words, "on");
  RankLine line{.rank = {.rank = *rank,
                         .group = IndexAfter(words, "Group").value_or(0),
                         .host = host == "device" ? "" : Name(host),
                         .device = *device},
                .pid = Name(WordAfter(words, "Pid"))};
  auto rest = std::ranges::find(words, "device") + 2;
  if (rest != words.end() && rest->starts_with('[')) line.rank.bus = Name(*rest++);
  if (line.pid.empty() && line.rank.bus.empty()) return std::nullopt;
  const auto remark = std::find_if(rest, words.end(), [](std::string_view word) { return word.starts_with('('); });
  line.gpu = Name(Join({rest, remark}, " "));
  return line;
}

void ReadCommandLine(std::string_view text, diagnose::Line line, diagnose::Launch& launch) {
  const std::vector<std::string_view> words = AllWords(text);
  const auto name = [&](std::string_view word) {
    if (std::string test = diagnose::TestNamedBy(word); !test.empty()) launch.tests.insert(std::move(test));
  };
  std::ranges::for_each(words, name);
  name(std::string(WordAfter(words, "-t")) + "_perf");  // Wrapper scripts take the name without its suffix.
  ReadCommandSettings(text, line, launch);
  launch.processes = IndexAfter(words, "-np").value_or(IndexAfter(words, "--np").value_or(0));
  const bool uncounted = launch.processes == 0 && HasAny(text, {"mpirun", "mpiexec", "srun"});
  launch.gpus = uncounted ? 0 : std::min(IndexAfter(words, "-g").value_or(0), diagnose::kMostGpusInProcess);
}

std::string LibraryIn(std::string_view text, WordSpan words) {
  if (Has(text, "rccl-tests: Version")) return "RCCL";
  if (constexpr std::string_view kCode = "nccl-library="; Has(text, kCode)) {
    const auto code = LeadingNumber(text.substr(text.find(kCode) + kCode.size()));
    return code && *code < 1e6 ? diagnose::NcclVersion(static_cast<int>(*code)) : "";
  }
  const std::string_view version = WordAfter(words, WordAfter(words, "version") == ":" ? ":" : "version");
  if (!Has(text, "CCL version") || !LeadingNumber(version)) return {};
  return (Has(text, "RCCL") ? "RCCL " : "NCCL ") + Name(version.substr(0, version.find_first_not_of("0123456789.")));
}

bool MarksElision(WordSpan words) {
  constexpr std::size_t kMostWords = 10;
  const auto marks = [](std::string_view word) {
    const std::string letters = Lower(word);
    return Has(letters, "truncated") || Has(letters, "omitted") || Has(letters, "snip") || word == "…" || word == "⋮" ||
           (Has(word, "..") && word.find_first_not_of("#.[]()<>") == std::string_view::npos);
  };
  return words.size() <= kMostWords && std::ranges::any_of(words, marks);
}

}  // namespace podplan::io
