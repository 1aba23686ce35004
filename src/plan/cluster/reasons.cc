#include "plan/cluster/reasons.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace podplan::plan {
namespace {

constexpr double kFrontCosts[] = {0.25, 0.5, 2};  // Of the choice's.
constexpr std::size_t kOptionsResized = 2;
constexpr int kLongerContext = 4;
constexpr double kLargestSizeStep = 2.25;  // A job's next size may be twice its last, and need more spare nodes.

bool SameMachine(const Cluster& a, const Cluster& b) { return a.purchase.machine.Name() == b.purchase.machine.Name(); }

// Down to three digits, and below `price`.
double JustUnder(double price) {
  const double step = std::pow(10, std::floor(std::log10(price)) - 2);
  return (std::ceil(price / step) - 1) * step;
}

// The price at which the best other system would win. It must afford a cluster that beats the choice's machine, which
// may have given up the slowdown that is allowed, by that much again or, where the cheapest is sought, cost less.
std::optional<ClusterFlip> PriceFlip(const ClusterQuestion& question, Market& market,
                                     const std::vector<Cluster>& options) {
  const Cluster& choice = options.front();
  const auto name_of = [](const Cluster& one) { return one.purchase.machine.system.name; };
  const auto rival = std::ranges::find_if(options, [&](const Cluster& one) { return name_of(one) != name_of(choice); });
  if (rival == options.end() || !rival->purchase.machine.offer.gpu_price) return std::nullopt;
  std::optional<Cluster> winner = *rival;
  double spend = choice.purchase.cost + choice.purchase.electricity - rival->purchase.electricity;
  if (!question.HasOnlyNeeds()) {
    if (!question.limits.budget) return std::nullopt;
    spend = *question.limits.budget;
    const double score = choice.yield.score * std::pow(1 + question.most_slowdown, 2) * (1 + 1e-9);
    const double growth = score / rival->yield.score;
    const Limits limits{.power = question.limits.power,
                        .gpus = static_cast<int>(
                            std::min<double>(question.limits.gpus, kLargestSizeStep * growth * rival->purchase.gpus))};
    winner = market.SearchOf(*rival).Cheapest(limits, question.Claims(), score,
                                              static_cast<int>(growth * rival->purchase.gpus));
  }
  if (!winner) return std::nullopt;
  const Purchase& purchase = winner->purchase;
  const double most = purchase.machine.offer.gpu_price.value() - (purchase.cost - spend) / purchase.gpus;
  if (most <= 0) return std::nullopt;
  market.SetGpuPrice(name_of(*rival), JustUnder(most));
  const Cluster then = market.Best(question.limits, question.Claims()).front();
  market.SetGpuPrice(name_of(*rival), rival->purchase.machine.offer.gpu_price.value());
  if (name_of(then) != name_of(*rival)) return std::nullopt;
  std::vector<std::string> prices;
  for (const Offer& offer : question.offers) {
    prices.push_back(
        fmt::format("{:.10g}", offer.system.name == name_of(*rival) ? JustUnder(most) : offer.gpu_price.value()));
  }
  return ClusterFlip{fmt::format("{} at {} a GPU", name_of(*rival), FormatNumber(JustUnder(most))),
                     "--gpu-price " + Join(prices, ","), then.purchase};
}

// The other limit may favour another machine. Only one that does more for each unit of it is worth the search.
std::optional<ClusterFlip> LimitFlip(const ClusterQuestion& question, Market& market,
                                     const std::vector<Cluster>& options) {
  Limits limits = question.limits;
  if (!limits.budget || !limits.power || question.HasOnlyNeeds()) return std::nullopt;
  const Cluster& choice = options.front();
  const bool short_of_power = choice.purchase.watts / *limits.power > choice.purchase.cost / *limits.budget;
  const auto thrift = [&](const Cluster& one) {
    return one.yield.score / (short_of_power ? one.purchase.cost : one.purchase.watts.value());
  };
  if (SameMachine(*std::ranges::max_element(options, {}, thrift), choice)) return std::nullopt;
  *limits.power *= short_of_power ? 2 : 1;
  *limits.budget *= short_of_power ? 1 : 2;
  const std::vector<Cluster> best = market.Best(limits, question.Claims());
  if (SameMachine(best.front(), choice)) return std::nullopt;
  if (short_of_power)
    return ClusterFlip{"twice the power", fmt::format("--power {:.10g}kW", *limits.power / Watts(1000)),
                       best.front().purchase};
  return ClusterFlip{"twice the budget", fmt::format("--budget {:.15g}", *limits.budget), best.front().purchase};
}

// Returns the flag that asks for the same.
std::string LengthenContext(ModelJob& job) {
  if (auto* training = std::get_if<TrainingQuestion>(&job))
    return fmt::format("--seq {}", training->job.seq *= kLongerContext);
  serving::Workload& workload = std::get<ServingQuestion>(job).job.workload;
  std::string flags = fmt::format("--input {:.0f}", workload.input *= kLongerContext);
  if (workload.input_p95) flags += fmt::format(" --input-p95 {:.0f}", *workload.input_p95 *= kLongerContext);
  return flags;
}

// With several machines, the search runs again only if their order changes at their present sizes on perfect networks.
std::optional<ClusterFlip> ContextFlip(ClusterQuestion question, const std::vector<Cluster>& options,
                                       const std::function<void()>& tick) {
  std::string flags;
  for (ClusterJob& job : question.jobs) flags = LengthenContext(job.job);
  const std::vector<Claim> claims = question.Claims();
  const Cluster& choice = options.front();
  Market market(question, tick);
  if (options.size() > 1) {
    std::vector<double> merit(options.size());
    tbb::parallel_for(std::size_t{0}, options.size(), [&](std::size_t index) {
      JobMix& mix = market.SearchOf(options[index]).mix();
      const double price = question.HasOnlyNeeds() ? std::max(1.0, options[index].purchase.cost) : 1;
      merit[index] = mix.On(mix.perfect(), options[index].yield, claims).throughput / price;
    });
    if (std::ranges::max_element(merit) == merit.begin()) return std::nullopt;
  }
  const std::vector<Cluster> best = market.Best(question.limits, claims);
  if (best.empty()) return std::nullopt;
  const bool same_network = best.front().purchase.NetworkName() == choice.purchase.NetworkName();
  if (SameMachine(best.front(), choice) && (same_network || options.size() > 1)) return std::nullopt;
  return ClusterFlip{fmt::format("{} times the context", kLongerContext), question.jobs.size() == 1 ? flags : "",
                     best.front().purchase};
}

}  // namespace

// Only the fastest at each cost is kept. A slower system's cluster would otherwise fill the gap between two samples.
std::vector<FrontPoint> FrontOf(const ClusterQuestion& question, Market& market, const std::vector<Cluster>& options) {
  const Cluster& choice = options.front();
  if (!choice.purchase.machine.offer.gpu_price) return {};
  std::vector<Claim> claims = question.Claims();
  const bool only_needs = question.HasOnlyNeeds();
  const evidence::Spread spread = choice.yield.AsContender().spread;
  const auto ties = [&](const Cluster& one) {
    return !only_needs && Tied(one.yield.throughput, choice.yield.throughput, spread);
  };
  std::vector<Cluster> points;
  std::ranges::copy_if(options, std::back_inserter(points), ties);
  if (only_needs) {  // More money could not then buy more, so the front is that of the choice's machine run flat out.
    for (Claim& claim : claims) claim.need.reset();
    points.push_back(market.SearchOf(choice).Resized(choice.purchase, choice.purchase.gpus, claims).value_or(choice));
  }
  for (const double share : kFrontCosts) {
    std::vector<Cluster> resized(only_needs ? 1 : std::min(options.size(), kOptionsResized));
    tbb::parallel_for(std::size_t{0}, resized.size(), [&](std::size_t index) {
      const Purchase& own = options[index].purchase;
      const double gpus = std::min<double>(question.limits.gpus, own.gpus * share * choice.purchase.cost / own.cost);
      resized[index] = market.SearchOf(options[index]).Resized(own, static_cast<int>(gpus), claims).value_or(Cluster());
    });
    const Cluster& fastest =
        *std::ranges::max_element(resized, {}, [](const Cluster& one) { return one.yield.throughput; });
    if (fastest.yield.throughput > 0) points.push_back(fastest);
  }
  std::ranges::stable_sort(points, {},
                           [](const Cluster& one) { return std::pair(one.purchase.cost, -one.yield.throughput); });
  std::vector<FrontPoint> front;
  for (const Cluster& point : points) {
    if (!front.empty() && point.yield.throughput <= front.back().cluster.yield.throughput) continue;
    front.push_back({point, ties(point)});
  }
  return front;
}

std::vector<ClusterFlip> FlipsOf(const ClusterQuestion& question, Market& market, const std::vector<Cluster>& options,
                                 const std::function<void()>& tick) {
  std::vector<ClusterFlip> flips;
  for (const std::optional<ClusterFlip>& flip :
       {PriceFlip(question, market, options), LimitFlip(question, market, options),
        ContextFlip(question, options, tick)}) {
    if (flip) flips.push_back(*flip);
  }
  return flips;
}

std::vector<DomainStep> DomainStepsOf(const ClusterQuestion& question, const Cluster& choice) {
  const Purchase& chosen = choice.purchase;
  std::set<int> domains(std::begin(kDomainSteps), std::end(kDomainSteps));
  domains.insert(chosen.machine.domain());
  std::vector<DomainStep> steps;
  for (const int domain : domains) {
    if (CanHaveDomain(chosen.machine.offer.system, domain)) steps.push_back({domain});
    if (domain >= chosen.gpus) break;
  }
  const std::vector<Claim> claims = question.Claims();
  tbb::parallel_for(std::size_t{0}, steps.size(), [&](std::size_t index) {
    DomainStep& step = steps[index];
    step.throughput = choice.yield.throughput;
    if (step.domain == chosen.machine.domain() && (!chosen.network || chosen.network->taper == 1)) return;
    Purchase changed = chosen;
    changed.machine.system = WithScaleUpDomain(chosen.machine.offer.system, step.domain);
    if (!changed.network) changed.network = NetworksFor(question, changed.machine).front();
    // Rails that meet only in the domains need whole domains, which the same GPUs may not fill.
    if (changed.network->topology == fabric::Topology::kRailOnly && chosen.gpus % step.domain != 0) {
      changed.network->topology = fabric::Topology::kRail;
    }
    Network untapered = *changed.network;
    untapered.taper = 1;
    std::optional<Purchase> built = Build(question, changed.machine, untapered, chosen.gpus);
    if (!built) built = Build(question, changed.machine, *changed.network, chosen.gpus);
    step.throughput = built ? JobMix(question.jobs, changed.machine.system)
                                  .On(CasesOf(*built, question.cases), choice.yield, claims)
                                  .throughput
                            : 0;
  });
  double best_smaller = 0;
  for (DomainStep& step : steps) {
    for (const DomainStep& smaller : steps) {  // A domain can always be run as equal smaller ones.
      if (step.domain % smaller.domain == 0) step.throughput = std::max(step.throughput, smaller.throughput);
    }
    const double before = std::exchange(best_smaller, std::max(best_smaller, step.throughput));
    if (before <= 0 || step.throughput <= 0) continue;
    step.gain = step.throughput / before - 1;
    const double price = chosen.cost / chosen.gpus / choice.yield.throughput;  // For each GPU, of a unit of throughput.
    if (chosen.machine.offer.gpu_price) step.worth = std::max(0.0, step.throughput - before) * price;
  }
  return steps;
}

}  // namespace podplan::plan
