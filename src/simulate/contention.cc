#include "simulate/contention.h"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "flow/max_min.h"

namespace podplan::simulate {
namespace {

constexpr double kFewestSlices = 4;
constexpr std::size_t kMostUses = 1 << 26;
constexpr double kNever = std::numeric_limits<double>::infinity();

// Spraying loads many arcs in lockstep, such as all of a leaf's uplinks, and one of those can stand for the rest. Arcs
// are in lockstep if they are equally full when every flow has a rate drawn at random.
std::vector<bool> ArcsThatMatter(const Network& network, Router& router, const std::vector<Job>& jobs) {
  ArcLoads loads(network);
  std::uint64_t draws = 0;
  for (const Job& job : jobs) {
    const Script script(job);
    for (int phase = 0; phase < script.phases(); ++phase) {
      script.ForEachBatch(phase, [&](std::vector<Flow>& flows) {
        for (Flow& flow : flows) flow.amount = static_cast<double>(Mix(0, draws++) | 1);
        router.Plan(flows);
        router.Carry(flows, loads);
      });
    }
  }
  std::vector<bool> matters(network.capacities().size());
  std::unordered_set<double> seen;
  loads.Drain([&](int arc, double amount) { matters[arc] = seen.insert(amount / network.capacities()[arc]).second; });
  return matters;
}

// Where one job has got to.
struct Runner {
  const std::vector<RoundTime>& times;
  Script script;
  int phase = -1;
  int rounds_left = 0;  // In the phase, after those now running.
  int rounds_now = 0;
  double wakes = 0;  // When those start to send or, once it is done, when the job ended.
  bool done = false;
  std::vector<flow::Use> uses;
  std::vector<flow::Path> paths;  // Of the phase's flows, into `uses`.
  std::vector<flow::Path> sending;
  std::vector<double> left;  // Bytes, for each of `sending`.
};

class Race {
 public:
  Race(const Network& network, Router& router, const std::vector<Job>& jobs,
       const std::vector<std::vector<RoundTime>>& rounds, const Options& options)
      : router_(router),
        options_(options),
        matters_(ArcsThatMatter(network, router, jobs)),
        loads_(network),
        solver_(network.capacities()) {
    double phases = 0;
    double flows_at_once = 0;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const Job& job = jobs[index];
      runners_.push_back({rounds[index], Script(job)});
      const auto own_phases = static_cast<double>(rounds[index].size());
      phases += own_phases;
      flows_at_once += CountFlows(job) / own_phases;
      for (int phase = 0; phase < std::ssize(rounds[index]); ++phase) {
        all_work_ += rounds[index][phase].size.value() * runners_.back().script.Rounds(phase);
      }
    }
    slices_ = static_cast<int>(std::clamp(options.flow_budget / (phases * flows_at_once), kFewestSlices, 1e9));
  }

  SharedRun Run() {
    for (Runner& runner : runners_) QueueRounds(runner);
    while (!std::ranges::all_of(runners_, &Runner::done)) {
      Step();
      if (options_.progress) options_.progress(Progress());
    }
    for (const Runner& runner : runners_) result_.ends.emplace_back(runner.wakes);
    return result_;
  }

 private:
  void RoutePhase(Runner& runner) {
    uses_held_ -= runner.uses.size();
    runner.uses.clear();
    std::vector<std::size_t> ends;
    runner.script.ForEachBatch(runner.phase, [&](std::vector<Flow>& flows) {
      router_.Plan(flows);
      for (const Flow& flow : flows) {
        router_.Carry({&flow, 1}, loads_);
        loads_.Drain([&](int arc, double share) {
          if (matters_[arc]) runner.uses.push_back({arc, static_cast<float>(share)});
        });
        ends.push_back(runner.uses.size());
        if (uses_held_ + runner.uses.size() > kMostUses) {
          throw InputError("--jobs", "these jobs' flows cross too many links to follow at once",
                           "Use fewer ranks, or --routing ecmp");
        }
      }
    });
    uses_held_ += runner.uses.size();
    runner.paths.clear();
    std::size_t first = 0;
    for (const std::size_t end : ends) {
      runner.paths.push_back(std::span(runner.uses).subspan(first, end - first));
      first = end;
    }
  }

  // Sets the job waiting out the latency of its next rounds.
  void QueueRounds(Runner& runner) {
    runner.wakes = now_;
    if (runner.rounds_left == 0) {
      runner.done = ++runner.phase == std::ssize(runner.times);
      if (runner.done) return;
      runner.rounds_left = runner.script.Rounds(runner.phase);
      RoutePhase(runner);
    }
    runner.rounds_now = std::min(runner.rounds_left, CeilDiv(runner.script.Rounds(runner.phase), slices_));
    runner.rounds_left -= runner.rounds_now;
    runner.wakes += runner.rounds_now * runner.times[runner.phase].latency.value();
    result_.merged_rounds = std::max(result_.merged_rounds, runner.rounds_now);
  }

  static double SizeNow(const Runner& runner) { return runner.rounds_now * runner.times[runner.phase].size.value(); }

  double Progress() const {
    double work = finished_work_;
    for (const Runner& runner : runners_) {
      if (!runner.left.empty()) work += SizeNow(runner) - std::ranges::max(runner.left);
    }
    return work / all_work_;
  }

  // When to solve again: as a job wakes or ends its round, or else as flows end.
  double NextEvent(const std::vector<double>& rates) const {
    double hard = kNever;
    double first_flow = kNever;
    double least_gap = kNever;
    auto rate = rates.begin();
    for (const Runner& runner : runners_) {
      if (runner.done) continue;
      double last_flow = 0;
      for (const double left : runner.left) {
        const double time = left / *rate++;
        first_flow = std::min(first_flow, time);
        last_flow = std::max(last_flow, time);
      }
      hard = std::min(hard, runner.left.empty() ? runner.wakes - now_ : last_flow);
      if (runner.left.empty()) continue;
      least_gap =
          std::min(least_gap, options_.resolve_share * runner.rounds_now * runner.times[runner.phase].transfer.value());
    }
    return std::min(hard, std::max(first_flow, least_gap));
  }

  void Step() {
    active_.clear();
    for (Runner& runner : runners_) {
      if (!runner.done && runner.left.empty() && runner.wakes <= now_ * (1 + 1e-12)) {
        runner.sending = runner.paths;
        runner.left.assign(runner.paths.size(), SizeNow(runner));
      }
      active_.insert(active_.end(), runner.sending.begin(), runner.sending.end());
    }
    const std::vector<double>& rates = solver_.Solve(active_);
    const double elapsed = NextEvent(rates);
    now_ += elapsed;
    auto rate = rates.begin();
    for (Runner& runner : runners_) {
      if (runner.left.empty()) continue;
      const double negligible = 1e-9 * SizeNow(runner);
      std::size_t kept = 0;
      for (std::size_t flow = 0; flow < runner.left.size(); ++flow) {
        runner.left[kept] = runner.left[flow] - *rate++ * elapsed;
        runner.sending[kept] = runner.sending[flow];
        if (runner.left[kept] > negligible) ++kept;
      }
      runner.left.resize(kept);
      runner.sending.resize(kept);
      if (kept > 0) continue;
      finished_work_ += SizeNow(runner);
      QueueRounds(runner);
    }
  }

  Router& router_;
  const Options& options_;
  std::vector<bool> matters_;
  ArcLoads loads_;
  flow::MaxMinSolver solver_;
  std::vector<Runner> runners_;
  std::vector<flow::Path> active_;
  std::size_t uses_held_ = 0;
  int slices_ = 1;  // The most pieces that a phase is run in.
  double now_ = 0;
  double all_work_ = 0;
  double finished_work_ = 0;
  SharedRun result_;
};

}  // namespace

SharedRun RunTogether(const Network& network, Router& router, const std::vector<Job>& jobs,
                      const std::vector<std::vector<RoundTime>>& rounds, const Options& options) {
  return Race(network, router, jobs, rounds, options).Run();
}

}  // namespace podplan::simulate
