#include "diagnose/nccl/finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "diagnose/nccl/transcript.h"

namespace podplan::diagnose {

void SortWorstFirst(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::verdict);
}

std::string Abridged(const std::vector<std::string>& names) {
  constexpr std::ptrdiff_t kMostNamed = 4;
  if (std::ssize(names) <= kMostNamed) return Join(names, ", ");
  return fmt::format("{} and {} more", Join({names.begin(), names.begin() + kMostNamed}, ", "),
                     std::ssize(names) - kMostNamed);
}

std::vector<Evidence> Seen(const Run& run, std::initializer_list<Clue> clues) {
  std::vector<Evidence> evidence;
  for (const Clue clue : clues) {
    const Sighting& sighting = run.clues[clue];
    const bool fresh = evidence.empty() || evidence.back().text != sighting.text;
    if (sighting && fresh) evidence.push_back(sighting);
  }
  return evidence;
}

Evidence RowEvidence(const Run& run, const Point& point) {
  return {point.line, fmt::format("{} took {}, {} busbw", Format(point.size), Format(point.time),
                                  Format(run.Busbw(point.size, point.time)))};
}

std::string RerunCommand(const Run& run, std::string_view settings) {
  const std::string variables = fmt::format("NCCL_DEBUG=INFO {}{}", settings, settings.empty() ? "" : " ");
  const std::string program = ProgramOf(run.test) + " -b 8 -e 8G -f 2";
  if (run.ranks > 1 && run.nodes == 1) return fmt::format("{}{} -g {}", variables, program, *run.ranks);
  std::string placement = run.ranks ? fmt::format(" -n {}", *run.ranks * run.groups) : "";
  if (run.nodes && run.groups == 1) placement += fmt::format(" -N {}", *run.nodes);
  if (run.hosts.size() == 2) placement += " -w " + ShellWord(Join(run.hosts, ","));
  return fmt::format("{}srun{} {} -g 1", variables, placement, program);
}

}  // namespace podplan::diagnose
