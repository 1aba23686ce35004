#include "plan/serving/benchmarks.h"

#include <algorithm>
#include <cmath>

namespace podplan::plan {
namespace {

constexpr double kOverload = 1.5;
// Long enough that the start and the end of a run do not rule its means.
constexpr double kRequestsForEachUser = 10;
constexpr double kMostBenchmarkRequests = 1e6;

}  // namespace

std::vector<Benchmark> BenchmarksOf(const ServingQuestion& question, const ServingPlan& plan) {
  if (plan.mode == Mode::kDecode || plan.mode == Mode::kPrefill) return {};
  ServingQuestion pinned{PinnedTo(question.job, plan, /*replicas=*/true)};
  pinned.job.spare = 0;
  pinned.job.settings.max_seqs = (plan.admitted + plan.pool.split.attention_dp - 1) / plan.pool.split.attention_dp;
  serving::Workload& workload = pinned.job.workload;
  const double uncached = workload.Uncached(workload.input) / workload.input;
  workload = {.input = workload.input, .output = workload.output};

  std::vector<Benchmark> benchmarks;
  const auto add = [&](const char* purpose, const Aim& load, double users) {
    const double requests = std::min(kMostBenchmarkRequests, kRequestsForEachUser * std::ceil(users));
    pinned.aim = load;
    workload.requests = requests;
    if (const std::optional<RatedPlan> predicted = Price(pinned))
      benchmarks.push_back({purpose, load, static_cast<int>(requests), *predicted});
  };
  const auto users = [](double count) {
    return Aim{.concurrency = static_cast<int>(std::min(kMostBenchmarkRequests, std::ceil(count)))};
  };
  const bool alone = plan.loop == serving::Loop::kClosed && plan.concurrency <= 1;
  add("One user", users(1), 1);
  if (alone) {
    add("A few users", users(4), 4);
    add("More users", users(16), 16);
  } else {
    const bool stream = plan.loop == serving::Loop::kOpen;
    // Random prompts hit no cache, so at the planned rate they would swamp a plan that counts on one.
    add(stream && uncached < 1 ? "The planned prefill work" : "The planned load",
        stream ? Aim{.requests_per_s = plan.requests_per_s * uncached} : users(plan.concurrency), plan.concurrency);
    // Users, unlike a rate, give steady figures past saturation.
    const double more = std::max(2.0, kOverload * plan.concurrency);
    add("Past the plan", users(more), more);
  }
  return benchmarks;
}

}  // namespace podplan::plan
