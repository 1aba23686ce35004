#include "serving/replay/score.h"

#include <algorithm>
#include <utility>

#include "base/statistics.h"

namespace podplan::serving {
namespace {

constexpr int kMostStretches = 120;
constexpr int kRequestsPerStretch = 10;  // At least, on average.

// A completed request.
struct Served {
  const Request& request;
  const Outcome& outcome;

  Seconds ttft() const { return outcome.delays.ttft(); }
  Seconds queueing() const { return outcome.delays.queueing(); }
  Seconds latency() const { return ttft() + outcome.delays.generation(); }
  Seconds tpot() const { return outcome.delays.generation() / std::max(1, request.output - 1); }
};

Percentiles PercentilesOf(const std::vector<Served>& requests, Seconds (Served::*figure)() const) {
  if (requests.empty()) return {};
  std::vector<Seconds> times;
  times.reserve(requests.size());
  for (const Served& served : requests) times.push_back((served.*figure)());
  return {Mean(times), Median(times), Percentile(times, 0.9), Percentile(times, 0.99), std::ranges::max(times)};
}

// The mean delays of the requests whose `figure` is at least `least`, in all or for each token after the first.
Delays MeanOfSlowest(const std::vector<Served>& requests, Seconds (Served::*figure)() const, Seconds least,
                     bool per_token) {
  Delays sum;
  int count = 0;
  for (const Served& served : requests) {
    if ((served.*figure)() < least * (1 - 1e-12)) continue;
    sum.Add(served.outcome.delays, per_token ? 1.0 / (served.request.output - 1) : 1);
    ++count;
  }
  Delays mean;
  mean.Add(sum, 1.0 / std::max(1, count));
  return mean;
}

std::vector<Stretch> StretchesOf(const std::vector<Served>& requests, Seconds duration) {
  if (duration == Seconds()) return {};
  const int count = std::clamp(static_cast<int>(requests.size()) / kRequestsPerStretch, 1, kMostStretches);
  const Seconds length = duration / count;
  std::vector<Stretch> stretches(count);
  for (int index = 0; index < count; ++index) stretches[index].start = length * index;
  for (const Served& served : requests) {
    Stretch& stretch = stretches[std::min(count - 1, static_cast<int>(served.request.arrival / duration * count))];
    stretch.requests_per_s += 1 / length.value();
    stretch.worst_ttft = std::max(stretch.worst_ttft, served.ttft());
    stretch.worst_tpot = std::max(stretch.worst_tpot, served.tpot());
  }
  return stretches;
}

// The counts and shares.
ReplayScore Totals(const std::vector<Served>& requests, int offered, const ReplayTargets& targets) {
  ReplayScore score{.completed = static_cast<int>(requests.size())};
  score.refused = offered - score.completed;
  double input = 0;
  double output = 0;
  double within = 0;
  const auto meets = [](const LatencyTarget& target, Seconds time) { return time <= target.each().value_or(time); };
  for (const Served& served : requests) {
    input += served.request.input;
    output += served.request.output;
    score.end = std::max(score.end, served.request.arrival + served.latency());
    score.prefix_hit += served.outcome.cached;
    score.offload_hit += served.outcome.fetched;
    score.preemptions += served.outcome.preemptions;
    if (meets(targets.ttft, served.ttft()) && meets(targets.tpot, served.tpot()) &&
        meets(targets.queueing, served.queueing())) {
      ++within;
    }
  }
  score.within_target = within / offered;
  if (requests.empty()) return score;
  score.tokens_per_s = output / score.end.value();
  score.prefix_hit /= input;
  score.offload_hit /= input;
  return score;
}

}  // namespace

double LatencyTarget::Strain(const Percentiles& figures) const {
  return std::max(mean ? figures.mean / *mean : 0, p99 ? figures.p99 / *p99 : 0);
}

ReplayScore Score(const Trace& trace, Replayed replayed, const ReplayTargets& targets) {
  std::vector<Served> all;
  std::vector<Served> generating;
  for (std::size_t index = 0; index < trace.requests.size(); ++index) {
    const Served served{trace.requests[index], replayed.outcomes[index]};
    if (served.outcome.completed) all.push_back(served);
    if (served.outcome.completed && served.request.output > 1) generating.push_back(served);
  }
  ReplayScore score = Totals(all, static_cast<int>(trace.requests.size()), targets);
  score.ttft = PercentilesOf(all, &Served::ttft);
  score.queueing = PercentilesOf(all, &Served::queueing);
  score.latency = PercentilesOf(all, &Served::latency);
  score.tpot = PercentilesOf(generating, &Served::tpot);
  score.strain = std::max(
      {targets.ttft.Strain(score.ttft), targets.tpot.Strain(score.tpot), targets.queueing.Strain(score.queueing)});
  score.slowest_to_start = MeanOfSlowest(all, &Served::ttft, score.ttft.p99, /*per_token=*/false);
  score.slowest_to_generate = MeanOfSlowest(generating, &Served::tpot, score.tpot.p99, /*per_token=*/true);
  score.stretches = StretchesOf(all, trace.duration());
  score.samples = std::move(replayed.samples);
  return score;
}

}  // namespace podplan::serving
