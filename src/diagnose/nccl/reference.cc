#include "diagnose/nccl/reference.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/statistics.h"
#include "diagnose/nccl/log_findings.h"

namespace podplan::diagnose {
namespace {

constexpr evidence::Spread kRepeatSpread{0.95, 1.05};  // Drawn round a baseline; verdicts do not use it.

// The tests that a run may be; one blank where nothing is known.
std::vector<std::string> TestsOf(const Run& run) {
  if (!run.test.empty() || run.candidates.empty()) return {run.test};
  std::vector<std::string> tests;
  tests.reserve(run.candidates.size());
  for (const collective::Op op : run.candidates) tests.emplace_back(collective::kOps[op]);
  return tests;
}

}  // namespace

Reference::Reference(const std::vector<Run>& baselines, std::optional<hardware::System> system,
                     const evidence::Constants* constants)
    : system_(std::move(system)), constants_(constants) {
  if (system_ && system_->ScaleUpGpus() > system_->gpus_per_node) {
    unlinked_ = WithScaleUpDomain(*system_, system_->gpus_per_node);
  }
  for (const Run& run : baselines) {
    if (WhyVoid(run)) continue;
    for (const std::string& test : TestsOf(run)) {
      Baseline& baseline = baselines_[{test, run.ranks.value_or(0), run.nodes.value_or(0)}];
      if (baseline.file.empty()) baseline.first = run;
      baseline.file = baseline.file.empty() || baseline.file == run.file ? run.file : "the baselines";
      for (const Finding& path : TransportFindings(run)) baseline.accepted.insert(path.code);
      for (const Point& point : SteadyCurve(run)) baseline.times[point.size].push_back(point.time.value());
    }
  }
  for (auto& [shape, baseline] : baselines_) {
    for (const auto& [size, times] : baseline.times) baseline.curve.push_back({size, Seconds(Median(times))});
  }
}

Reference::Match Reference::For(const Run& run) const {
  Match match;
  for (const std::string& test : TestsOf(run)) {
    if (auto expectation = FromBaseline(run, test)) match.expectations.push_back(std::move(*expectation));
  }
  if (match.expectations.empty() && system_) return FromSystem(run);
  if (match.expectations.empty() && !baselines_.empty()) {
    match.obstacle = "No baseline has the same collective, ranks and nodes, and any of the same sizes.";
  }
  return match;
}

std::optional<Expectation> Reference::FromBaseline(const Run& run, const std::string& test) const {
  const int ranks = run.ranks.value_or(0);
  const int nodes = run.nodes.value_or(0);
  // A count that either log omits is taken to be the other's.
  const auto agree = [](int one, int other) { return one == other || one == 0 || other == 0; };
  auto found = baselines_.find({test, ranks, nodes});
  if (found == baselines_.end()) {
    found = std::ranges::find_if(baselines_, [&](const auto& entry) {
      const auto& [its_test, its_ranks, its_nodes] = entry.first;
      return agree(ranks, its_ranks) && agree(nodes, its_nodes) && its_test == test;
    });
  }
  if (found == baselines_.end()) return std::nullopt;
  const Baseline& baseline = found->second;
  const auto time = [&baseline](Bytes size) { return TimeAt(baseline.curve, size); };
  if (std::ranges::none_of(run.points, [&](const Point& point) { return time(point.size).has_value(); })) {
    return std::nullopt;
  }
  return Expectation{.name = baseline.file,
                     .test = test,
                     .spreads = {kRepeatSpread, kRepeatSpread},
                     .time = time,
                     .accepted = baseline.accepted,
                     .baseline = &baseline.first};
}

const collective::Communicator& Reference::CommunicatorFor(const hardware::System& system,
                                                           collective::Group group) const {
  const std::tuple key(&system, group.ranks, group.stride, group.per_node);
  return communicators_.try_emplace(key, system, group, collective::Library::kNccl, constants_).first->second;
}

Reference::Match Reference::FromSystem(const Run& run) const {
  const hardware::System& system = unlinked_ && run.clues.IsSet("NCCL_MNNVL_ENABLE=0") ? *unlinked_ : *system_;
  if (run.candidates.empty())
    return {{},
            run.test.empty() ? "The log does not show which collective it ran; name it with --collective."
                             : "There is no model of this test; compare it with a --baseline."};
  if (!run.ranks) return {{}, "The log does not show how many ranks there were; give --ranks."};
  const int per_node = run.nodes ? CeilDiv(*run.ranks, *run.nodes) : system.gpus_per_node;
  if (per_node > system.gpus_per_node) {
    return {{}, fmt::format("The run has {} GPUs a node, and {} has {}.", per_node, system.name, system.gpus_per_node)};
  }
  collective::Group group{.ranks = *run.ranks, .stride = run.stride};
  if (run.groups == 1 && run.nodes > 1 && per_node < system.gpus_per_node) group.per_node = per_node;
  const double spanned = run.nodes ? (*run.nodes - 1.0) * system.gpus_per_node + per_node : 0;
  if (std::max(spanned, 1.0 * group.ranks * group.stride) > system.MostGpus()) {
    return {{}, fmt::format("The run is larger than the {} of {}.", Counted(system.MostGpus(), "GPU"), system.name)};
  }
  const collective::Communicator& communicator = CommunicatorFor(system, group);
  Match match;
  for (const collective::Op op : run.candidates) {
    const auto time = [&communicator, op](Bytes size) { return std::optional(communicator.Price(op, size).time()); };
    const auto ring_time = [&communicator, op](Bytes size) {
      std::vector<collective::Cost> rings = communicator.Choices(op, size);
      std::erase_if(rings, [](const collective::Cost& cost) { return cost.algorithm != "ring"; });
      return (rings.empty() ? communicator.Price(op, size) : std::ranges::min(rings, {}, &collective::Cost::time))
          .time();
    };
    const evidence::Confidence confidence =
        Judge(constants_, SituationOf(system, group, collective::Library::kNccl, op));
    match.expectations.push_back({system.name, std::string(collective::kOps[op]), confidence.basis,
                                  collective::SpreadsOf(confidence), time, &system, ring_time});
    if (run.OnlyRings()) {
      match.expectations.back().name += " with NCCL_ALGO=Ring";
      match.expectations.back().time = ring_time;
    }
  }
  return match;
}

}  // namespace podplan::diagnose
