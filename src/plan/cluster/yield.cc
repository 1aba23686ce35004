#include "plan/cluster/yield.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/format.h"
#include "plan/cluster/first_true.h"

namespace podplan::plan {
namespace {

// Hands `nodes` to the jobs that have no need, one at a time, by Webster's method with a first node for each. More
// nodes therefore never leave a job with fewer.
void ShareByWeight(int nodes, std::span<const Claim> claims, std::vector<int>& held) {
  const auto priority = [&](std::size_t job) {
    if (claims[job].need) return 0.0;
    return held[job] == 0 ? std::numeric_limits<double>::max() : claims[job].weight / (held[job] + 0.5);
  };
  for (int given = 0; given < nodes; ++given) {
    std::size_t next = 0;
    for (std::size_t job = 1; job < claims.size(); ++job) next = priority(job) > priority(next) ? job : next;
    if (claims[next].need) return;
    held[next] += 1;
  }
}

}  // namespace

const JobFigures& JobYield::worst() const {
  return std::ranges::min_element(cases, {}, [](const auto& each) { return each.second.score; })->second;
}

Contender Yield::AsContender() const {
  Contender contender{.score = score, .spread = spread};
  for (const JobYield& job : jobs) contender.basis = std::max(contender.basis, job.worst().basis);
  return contender;
}

JobMix::JobMix(const std::vector<ClusterJob>& jobs, const hardware::System& system)
    : perfect_{{Strain::kPacked, {{WithPerfectNetwork(system)}}}}, node_(system.gpus_per_node) {
  for (const ClusterJob& job : jobs) {
    names_.push_back(job.name);
    planners_.emplace_back(job.job, system);
  }
}

JobYield JobMix::JobOn(std::size_t job, std::span<const FabricCase> cases, int gpus, Effort effort) {
  JobPlanner& planner = planners_[job];
  const Planner best = [&](const hardware::System& system, int most) { return planner.Best(system, most, effort); };
  JobYield yield{gpus};
  for (const FabricCase& each : cases)
    yield.cases.emplace_back(each.strain, FiguresIn(each, planner.job(), gpus, best));
  return yield;
}

// The count for a perfect network is the least that could do, and a good first guess.
std::optional<int> JobMix::FewestNodes(std::size_t job, std::span<const FabricCase> cases, double need, int most,
                                       Effort effort) {
  const auto meets = [&](std::span<const FabricCase> in) {
    return [=, this](int nodes) { return JobOn(job, in, nodes * node_, effort).worst().score >= need; };
  };
  const std::optional<int> least = FirstTrue(1, most, 1, meets(perfect_));
  return least ? FirstTrue(*least, most, *least, meets(cases)) : std::nullopt;
}

Yield JobMix::Total(std::vector<JobYield> jobs, std::span<const Claim> claims) const {
  const bool only_needs = AllHaveNeeds(claims);
  double logs = 0;
  double weights = 0;
  evidence::Spread spread;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const JobFigures& worst = jobs[job].worst();
    if (worst.score <= 0) {
      return {fmt::format("{} has no plan on {}: {}", names_[job], Counted(jobs[job].gpus, "GPU"), worst.obstacle)};
    }
    if (claims[job].need && !only_needs) continue;
    logs += claims[job].weight * std::log(worst.score);
    weights += claims[job].weight;
    spread = {std::min(spread.low, worst.spread.low), std::max(spread.high, worst.spread.high)};
  }
  const double throughput = std::exp(logs / weights);
  return {.jobs = std::move(jobs), .throughput = throughput, .score = only_needs ? 1 : throughput, .spread = spread};
}

Yield JobMix::On(std::span<const FabricCase> cases, int gpus, std::span<const Claim> claims, Effort effort) {
  std::vector<int> held(claims.size());
  int left = gpus / node_;
  for (std::size_t job = 0; job < claims.size(); ++job) {
    const std::optional<double> need = claims[job].need;
    if (!need) continue;
    const std::optional<int> nodes = FewestNodes(job, cases, *need, left, effort);
    if (!nodes) {
      const JobFigures most = JobOn(job, cases, std::max(1, left) * node_, effort).worst();
      const std::string falls_short = fmt::format("it reaches {} of the {} tokens a second that it needs",
                                                  FormatNumber(most.score), FormatNumber(*need));
      return {fmt::format("{} falls short on {}: {}", names_[job], Counted(left * node_, "GPU"),
                          most.works() ? falls_short : most.obstacle)};
    }
    held[job] = *nodes;
    left -= *nodes;
  }
  ShareByWeight(left, claims, held);
  if (std::ranges::count(held, 0) > 0)
    return {fmt::format("{} are too few to give each job a node", Counted(gpus, "GPU"))};
  std::vector<JobYield> jobs;
  for (std::size_t job = 0; job < claims.size(); ++job) jobs.push_back(JobOn(job, cases, held[job] * node_, effort));
  return Total(std::move(jobs), claims);
}

Yield JobMix::On(std::span<const FabricCase> cases, const Yield& allotted, std::span<const Claim> claims) {
  std::vector<JobYield> jobs;
  for (const JobYield& job : allotted.jobs) jobs.push_back(JobOn(jobs.size(), cases, job.gpus, Effort::kExact));
  return Total(std::move(jobs), claims);
}

}  // namespace podplan::plan
