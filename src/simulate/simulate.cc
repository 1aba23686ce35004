#include "simulate/simulate.h"

#include <algorithm>
#include <utility>

#include "simulate/bound.h"
#include "simulate/contention.h"

namespace podplan::simulate {
namespace {

// Times each job as if it were alone, which needs no solver. A round's flows start together, and those on one arc
// are equal. Max-min sharing never gives a flow less than an even part of its most crowded arc, so all are done by the
// time the busiest arc has carried its load; and no sharing could finish sooner.
class SoloRuns {
 public:
  SoloRuns(const Network& network, Router& router, Simulation& result, std::function<void(double flows)> progress)
      : network_(network),
        router_(router),
        result_(result),
        progress_(std::move(progress)),
        bound_(network),
        loads_(network),
        last_user_(network.capacities().size()) {
    result.carried.resize(network.capacities().size());
  }

  std::vector<RoundTime> Run(const Job& job) {
    const Script script(job);
    std::vector<RoundTime> rounds;
    JobTime time;
    CutBound::Tightest longest;
    for (int phase = 0; phase < script.phases(); ++phase) {
      const int count = script.Rounds(phase);
      const RoundTime& round = rounds.emplace_back(TimeRound(job, script, phase));
      if (result_.unreachable) return {};
      CutBound::Tightest tightest = bound_.EndRound(round.size, count);
      tightest.time *= count;
      time.rounds += count;
      time.startup += count * round.latency;
      time.alone += count * (round.latency + round.transfer);
      time.lower_bound += count * round.latency + tightest.time;
      if (tightest.time > longest.time) longest = tightest;
    }
    time.time = time.alone;
    result_.jobs.push_back(time);
    RaiseBound({time.lower_bound, longest.cut});
    RaiseBound(bound_.Total());
    return rounds;
  }

 private:
  RoundTime TimeRound(const Job& job, const Script& script, int phase) {
    RoundTime round;
    int longest_path = 0;
    round.size = script.ForEachBatch(phase, [&](std::vector<Flow>& flows) {
      if (!result_.unreachable) result_.unreachable = router_.Plan(flows);
      if (result_.unreachable) return;
      longest_path = std::max(longest_path, router_.longest_path());
      router_.Carry(flows, loads_);
      bound_.Add(flows);
      result_.flows += std::ssize(flows);
      progress_(static_cast<double>(result_.flows));
    });
    loads_.Drain([&](int arc, double flows) {
      round.transfer = std::max(round.transfer, flows * round.size / Bandwidth(network_.capacities()[arc]));
      result_.carried[arc] += flows * round.size * script.Rounds(phase);
      const Job* other = std::exchange(last_user_[arc], &job);
      if (other != nullptr && other != &job) result_.shared = true;
    });
    round.latency = network_.Latency(longest_path);
    return round;
  }

  void RaiseBound(const CutBound::Tightest& tightest) {
    if (tightest.time <= result_.lower_bound) return;
    result_.lower_bound = tightest.time;
    result_.tightest_cut = tightest.cut;
  }

  const Network& network_;
  Router& router_;
  Simulation& result_;
  std::function<void(double flows)> progress_;
  CutBound bound_;
  ArcLoads loads_;
  std::vector<const Job*> last_user_;  // Of each arc.
};

// A time that meets its floor is summed in another order, and may miss it in the last digits. Any larger shortfall is a
// bug, and is left for the tests to find.
Seconds Settled(Seconds time, Seconds floor) { return time < floor && time > floor * (1 - 1e-6) ? floor : time; }

}  // namespace

Simulation Simulate(const Network& network, const std::vector<Job>& jobs, const Options& options) {
  double flows = 0;
  for (const Job& job : jobs) flows += CountFlows(job);
  const double solo_share = jobs.size() == 1 ? 1 : 0.1;  // Of the work, roughly.
  const auto report = [&](double done) {
    if (options.progress) options.progress(done);
  };
  Router router(network, options.routing, options.seed);
  Simulation result;
  SoloRuns solo(network, router, result, [&](double routed) { report(solo_share * std::min(1.0, routed / flows)); });
  std::vector<std::vector<RoundTime>> rounds;
  for (const Job& job : jobs) {
    rounds.push_back(solo.Run(job));
    if (result.unreachable) return {.unreachable = result.unreachable};
  }
  if (result.shared) {
    Options together = options;
    if (options.progress) together.progress = [&](double done) { report(solo_share + (1 - solo_share) * done); };
    const SharedRun shared = RunTogether(network, router, jobs, rounds, together);
    for (std::size_t job = 0; job < jobs.size(); ++job) result.jobs[job].time = shared.ends[job];
    result.merged_rounds = shared.merged_rounds;
  }
  for (JobTime& job : result.jobs) {
    job.alone = Settled(job.alone, job.lower_bound);
    job.time = Settled(job.time, job.alone);
  }
  result.time = Settled(std::ranges::max(result.jobs, {}, &JobTime::time).time, result.lower_bound);
  return result;
}

}  // namespace podplan::simulate
