#include "plan/cluster/answer.h"

#include <algorithm>
#include <atomic>

#include "plan/cluster/market.h"
#include "plan/cluster/reasons.h"

namespace podplan::plan {
namespace {

std::vector<MachineShortfall> ShortfallsOf(const ClusterQuestion& question, Market& market,
                                           const std::vector<Cluster>& options) {
  std::vector<MachineShortfall> shortfalls;
  for (ClusterSearch& search : market.searches()) {
    const std::string name = search.machine().Name();
    if (std::ranges::any_of(options, [&](const Cluster& one) { return one.purchase.machine.Name() == name; })) continue;
    MachineShortfall& shortfall = shortfalls.emplace_back(MachineShortfall{name});
    if (const std::optional<Cluster> least = search.Cheapest({}, question.Claims(), 0)) {
      shortfall.least = least->purchase;
    } else {
      shortfall.reason = search.Obstacle(question.limits.gpus, question.Claims());
    }
  }
  std::ranges::stable_sort(shortfalls, {}, [&](const MachineShortfall& one) {
    return std::pair(!one.least, one.least ? TightestLimit(*one.least, question.limits).first : 0);
  });
  return shortfalls;
}

// Where the cheapest is sought, an error in speed is the same error in the GPUs to buy.
bool TiesWith(const ClusterQuestion& question, const Cluster& one, const Cluster& choice) {
  const auto merit = [&](const Cluster& cluster) {
    Contender contender = cluster.yield.AsContender();
    const auto [cost, watts] = Burden(cluster.purchase);
    if (question.HasOnlyNeeds()) contender.score = 1 / (cost > 0 ? cost : watts);
    return contender;
  };
  const Contender both[] = {merit(choice), merit(one)};
  return Compare(both).tie[1];
}

}  // namespace

ClusterAnswer Answer(const ClusterQuestion& question) {
  std::atomic<double> done = 0;
  const std::function<void()> tick = [&] {
    if (question.progress) question.progress(done);
  };
  Market market(question, tick);
  const std::vector<Cluster> options = market.Best(question.limits, question.Claims());
  ClusterAnswer answer{.shortfalls = ShortfallsOf(question, market, options)};
  if (options.empty()) return answer;

  const Cluster& choice = options.front();
  for (const Cluster& option : options) {
    answer.options.push_back(
        {option, &option != &choice && TiesWith(question, option, choice), OwnershipOf(question, option)});
  }
  std::tie(answer.most_gpus, answer.binds) = market.SearchOf(choice).Ceiling(choice.purchase, question.limits);
  // A job's sizes come in steps of up to a doubling, so only beyond that does it show that more GPUs would not help.
  if (question.HasOnlyNeeds() || answer.most_gpus >= 2 * choice.purchase.gpus) answer.binds = Limit::kWorkload;
  done = 0.5;
  answer.front = FrontOf(question, market, options);
  done = 0.7;
  answer.flips = FlipsOf(question, market, options, tick);
  done = 0.9;
  tick();
  answer.domains = DomainStepsOf(question, choice);
  return answer;
}

}  // namespace podplan::plan
