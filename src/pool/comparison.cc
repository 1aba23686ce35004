#include "pool/comparison.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <tuple>

namespace podplan::pool {

std::vector<int> Comparison::WorstOff(std::size_t most) const {
  std::vector<int> order(trace.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto badness = [&](int job) {
    return std::tuple(std::max(Fate::kRunning, with.jobs[job].fate), with.jobs[job].waited,
                      std::max(Fate::kRunning, without.jobs[job].fate), without.jobs[job].waited, -job);
  };
  const auto listed = static_cast<std::ptrdiff_t>(std::min(most, order.size()));
  std::ranges::partial_sort(order, order.begin() + listed, std::greater(), badness);
  order.resize(listed);
  return order;
}

Comparison CompareReplays(Pool pool, Trace trace, const ReplayOptions& options) {
  Comparison both{.pool = std::move(pool), .trace = std::move(trace), .options = options};
  both.events = both.trace.events.size() + both.trace.regions.size();
  both.violations = RemoveViolations(both.pool, both.trace);
  auto without = std::async(std::launch::async, [&] {
    return Replay(both.pool, both.trace,
                  {.pooling = false, .max_wait = options.max_wait, .read_every = options.read_every});
  });
  both.with = Replay(both.pool, both.trace, options);
  both.without = without.get();
  return both;
}

}  // namespace podplan::pool
