#include "simulate/contention.h"

#include <algorithm>
#include <limits>

#include "base/arithmetic.h"
#include "base/error.h"
#include "simulate/path_finder.h"

namespace podplan::simulate {
namespace {

constexpr double kFewestSlices = 4;
constexpr std::size_t kMostUses = 1 << 26;
constexpr double kNever = std::numeric_limits<double>::infinity();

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
  std::vector<flow::Path>
      sending;               // Those of the running rounds, less any that had ended when the solver last started.
  std::vector<double> left;  // Bytes, for each of `sending`; 0 once it has ended.
  int unfinished = 0;
  int first_flow = 0;  // The solver's number for the first of `sending`.
};

class Race {
 public:
  Race(const Network& network, Router& router, const std::vector<Job>& jobs,
       const std::vector<std::vector<RoundTime>>& rounds, const Options& options)
      : router_(router),
        options_(options),
        finder_(network, router, jobs, options.routing),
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
    stale_ = true;
    std::vector<std::size_t> ends;
    runner.script.ForEachBatch(runner.phase, [&](std::vector<Flow>& flows) {
      router_.Plan(flows);
      for (const Flow& flow : flows) {
        finder_.Append(flow, runner.uses);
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
      if (runner.unfinished > 0) work += SizeNow(runner) - std::ranges::max(runner.left);
    }
    return work / all_work_;
  }

  // When to solve again: as a job wakes or ends its round, or else as flows end.
  double NextEvent(const std::vector<double>& rates) const {
    double hard = kNever;
    double first_flow = kNever;
    double least_gap = kNever;
    for (const Runner& runner : runners_) {
      if (runner.done) continue;
      if (runner.unfinished == 0) {
        hard = std::min(hard, runner.wakes - now_);
        continue;
      }
      double last_flow = 0;
      for (std::size_t flow = 0; flow < runner.left.size(); ++flow) {
        if (runner.left[flow] == 0) continue;
        const double time = runner.left[flow] / rates[runner.first_flow + flow];
        first_flow = std::min(first_flow, time);
        last_flow = std::max(last_flow, time);
      }
      hard = std::min(hard, last_flow);
      least_gap =
          std::min(least_gap, options_.resolve_share * runner.rounds_now * runner.times[runner.phase].transfer.value());
    }
    return std::min(hard, std::max(first_flow, least_gap));
  }

  // Gives the solver the flows that have not ended.
  void Restart() {
    active_.clear();
    for (Runner& runner : runners_) {
      std::size_t kept = 0;
      for (std::size_t flow = 0; flow < runner.left.size(); ++flow) {
        if (runner.left[flow] == 0) continue;
        runner.left[kept] = runner.left[flow];
        runner.sending[kept++] = runner.sending[flow];
      }
      runner.left.resize(kept);
      runner.sending.resize(kept);
      runner.first_flow = static_cast<int>(active_.size());
      active_.insert(active_.end(), runner.sending.begin(), runner.sending.end());
    }
    solver_.Start(active_);
    stale_ = false;
  }

  void Advance(Runner& runner, const std::vector<double>& rates, double elapsed) {
    const double negligible = 1e-9 * SizeNow(runner);
    for (int flow = 0; flow < std::ssize(runner.left); ++flow) {
      double& left = runner.left[flow];
      if (left == 0) continue;
      left -= rates[runner.first_flow + flow] * elapsed;
      if (left > negligible) continue;
      left = 0;
      runner.unfinished -= 1;
      solver_.Finish(runner.first_flow + flow);
    }
    if (runner.unfinished > 0) return;
    finished_work_ += SizeNow(runner);
    QueueRounds(runner);
  }

  void Step() {
    std::size_t unfinished = 0;
    for (Runner& runner : runners_) {
      if (!runner.done && runner.unfinished == 0 && runner.wakes <= now_ * (1 + 1e-12)) {
        runner.sending = runner.paths;
        runner.left.assign(runner.paths.size(), SizeNow(runner));
        runner.unfinished = static_cast<int>(runner.paths.size());
        stale_ = true;
      }
      unfinished += runner.unfinished;
    }
    if (stale_ || 2 * unfinished < active_.size()) Restart();
    const std::vector<double>& rates = solver_.Solve();
    const double elapsed = NextEvent(rates);
    now_ += elapsed;
    for (Runner& runner : runners_) {
      if (runner.unfinished > 0) Advance(runner, rates, elapsed);
    }
  }

  Router& router_;
  const Options& options_;
  PathFinder finder_;
  flow::MaxMinSolver solver_;
  std::vector<Runner> runners_;
  std::vector<flow::Path> active_;
  bool stale_ = true;  // Whether flows have started, or paths have moved, since the solver was given them.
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
