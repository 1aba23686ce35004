#include "diagnose/nccl/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/format.h"
#include "diagnose/nccl/log_findings.h"

namespace podplan::diagnose {
namespace {

bool HasFault(const std::vector<Finding>& findings) { return std::ranges::any_of(findings, &Finding::fault); }

Finding NotCompared(std::string why) {
  return {.code = "not_compared", .verdict = Verdict::kUnknown, .summary = std::move(why)};
}

// A run that could be several collectives is healthy if it would be as the fastest, and degraded if it would be as the
// slowest.
void CompareWithEach(const Run& run, const std::vector<Point>& curve, const std::vector<Expectation>& expectations,
                     Diagnosis& diagnosis) {
  std::vector<Comparison> comparisons;
  comparisons.reserve(expectations.size());
  for (const Expectation& expectation : expectations) comparisons.push_back(Compare(curve, expectation));
  std::ranges::stable_sort(comparisons, {}, [](const Comparison& each) { return each.top.slowdown(); });
  const Comparison& lenient = comparisons.front();
  const Comparison& strict = comparisons.back();
  const bool doubted = HasFault(ComparisonFindings(run, strict));
  diagnosis.comparison = doubted ? lenient : strict;
  std::vector<Finding> findings = ComparisonFindings(run, *diagnosis.comparison);
  if (doubted && !HasFault(findings)) {
    findings = {
        {.code = "ambiguous_test",
         .verdict = Verdict::kUnknown,
         .summary = fmt::format("The run is healthy if it is {} and degraded if it is {}, and the log does not say.",
                                lenient.expectation.test, strict.expectation.test),
         .advice = "Name it with --collective."}};
  }
  std::ranges::move(findings, std::back_inserter(diagnosis.findings));
}

// A slow path is no fault where it is the expected one, so long as it is as fast as it should be.
void ExcusePaths(Diagnosis& diagnosis) {
  const Expectation& expectation = diagnosis.comparison->expectation;
  if (std::ranges::count(diagnosis.findings, "low_bandwidth", &Finding::code) > 0) return;
  const bool without_rdma =
      expectation.system != nullptr && expectation.system->levels.back().link == hardware::Link::kNetwork;
  for (Finding& finding : diagnosis.findings) {
    if (finding.fault() &&
        (expectation.accepted.contains(finding.code) || (without_rdma && finding.code == "socket_fallback"))) {
      finding = {.code = finding.code,
                 .summary = fmt::format("{} That is as expected from {}.", finding.summary, expectation.name),
                 .evidence = finding.evidence};
    }
  }
}

// The profile, and what in it needs explaining. A system says how many nodes the ranks would fill.
void Describe(const Run& run, const std::vector<Point>& curve, Diagnosis& diagnosis) {
  const hardware::System* system = diagnosis.comparison ? diagnosis.comparison->expectation.system : nullptr;
  std::optional<Run> placed;
  if (system != nullptr && !run.nodes) {
    placed = run;
    placed->nodes = system->Nodes(*run.ranks * run.stride);
    diagnosis.findings.push_back(
        {.code = "nodes_assumed",
         .summary = fmt::format("The log does not show its nodes, so its ranks are taken to be on {} of {}.",
                                Counted(*placed->nodes, "node"), system->name)});
  }
  diagnosis.profile = ProfileOf(placed ? *placed : run, curve);
  if (HasFault(diagnosis.findings)) return;
  std::ranges::move(Surprises(placed ? *placed : run, *diagnosis.profile, system),
                    std::back_inserter(diagnosis.findings));
}

}  // namespace

Verdict Diagnosis::verdict() const {
  Verdict worst = comparison ? Verdict::kHealthy : Verdict::kUnknown;
  for (const Finding& finding : findings) worst = std::max(worst, finding.verdict);
  return worst;
}

Diagnosis Diagnose(const Run& run, const Reference& reference, const Troubleshooting& troubleshooting) {
  Diagnosis diagnosis{.findings = LogFindings(run)};
  if (WhyVoid(run)) {
    if (std::ranges::all_of(diagnosis.findings, &Finding::note)) {
      diagnosis.findings.push_back(NotCompared("The log has no timed rows to judge."));
    }
  } else {
    const std::vector<Point> curve = SteadyCurve(run);
    Reference::Match match = reference.For(run);
    if (!match.expectations.empty()) {
      CompareWithEach(run, curve, match.expectations, diagnosis);
      ExcusePaths(diagnosis);
    } else if (!match.obstacle.empty()) {
      diagnosis.findings.push_back(NotCompared(std::move(match.obstacle)));
    }
    Describe(run, curve, diagnosis);
  }
  for (Finding& finding : diagnosis.findings) Explain(run, troubleshooting, finding);
  SortWorstFirst(diagnosis.findings);
  return diagnosis;
}

std::string Summary(const Run& run, const Diagnosis& diagnosis) {
  if (!diagnosis.findings.empty() && diagnosis.findings.front().verdict != Verdict::kHealthy) {
    return diagnosis.findings.front().summary;
  }
  if (!diagnosis.comparison) {
    return fmt::format(
        "The log shows no fault, and busbw reaches {}{}. Add --system or --baseline to judge that speed.",
        Format(diagnosis.profile->plateau), diagnosis.profile->levelled ? "" : " at " + Format(Curve(run).back().size));
  }
  const auto summary_of = [&](std::string_view code) {
    const auto found = std::ranges::find(diagnosis.findings, code, &Finding::code);
    return found == diagnosis.findings.end() ? std::string() : found->summary;
  };
  std::string summary = summary_of("below_expected");
  if (summary.empty()) {
    const Range& top = diagnosis.comparison->top;
    summary = fmt::format("At {} busbw is {}, {} of the {} expected from {}.", Format(top.measured.size),
                          Format(run.Busbw(top.measured.size, top.measured.time)), FormatPercent(1 / top.slowdown()),
                          Format(run.Busbw(top.measured.size, top.expected)), diagnosis.comparison->expectation.name);
  }
  if (!summary_of("nvls_off").empty()) summary += " NVLS seems to be off.";
  if (!summary_of("high_latency").empty()) summary += " Smaller messages are slow.";
  return summary;
}

}  // namespace podplan::diagnose
