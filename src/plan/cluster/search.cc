#include "plan/cluster/search.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "plan/cluster/first_true.h"

namespace podplan::plan {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

}  // namespace

std::vector<FabricCase> CasesOf(const Purchase& purchase, CaseChoice choice) {
  const hardware::System& system = purchase.machine.system;
  if (!purchase.network) return {{Strain::kPacked, {{system}}}};
  return CasesOn(system, WiringOf(purchase), choice);
}

std::pair<double, double> Burden(const Purchase& purchase) {
  return {purchase.machine.offer.gpu_price ? purchase.cost + purchase.electricity : 0, purchase.watts.value()};
}

ClusterSearch::ClusterSearch(const ClusterQuestion& question, Machine machine, std::function<void()> tick)
    : question_(question),
      machine_(std::move(machine)),
      tick_(std::move(tick)),
      networks_(NetworksFor(question, machine_)),
      mix_(question.jobs, machine_.system) {
  if (RackObstacle(machine_, question.facility).empty()) sizes_ = SizesOf(machine_, kMostClusterGpus);
}

// Empty too where an earlier network gives the same cluster, because it has no uplinks to taper or no network at all.
std::optional<Purchase> ClusterSearch::PurchaseOf(int network, int size) const {
  std::optional<Purchase> purchase = Build(question_, machine_, networks_[network], sizes_[size]);
  if (!purchase) return std::nullopt;
  const bool repeats = purchase->network ? purchase->network_parts.switch_cables == 0 &&
                                               networks_[network].taper != question_.tapers.front()
                                         : network > 0;
  return repeats ? std::nullopt : purchase;
}

Watts ClusterSearch::ServersPower(int gpus) const {
  return machine_.system.power.value().node * machine_.system.Nodes(gpus) * question_.facility.pue;
}

std::pair<double, double> ClusterSearch::ServersBurden(int size) const {
  const Watts power = ServersPower(sizes_[size]);
  const std::optional<double> price = machine_.offer.gpu_price;
  return {price ? sizes_[size] * *price + question_.tenure.Electricity(power) : 0, power.value()};
}

// The last size whose servers alone are within the limits; -1 if none is.
int ClusterSearch::MostSize(const Limits& limits) const {
  const auto within = [&](int gpus) {
    const double cost = gpus * machine_.offer.gpu_price.value_or(0);
    return gpus <= limits.gpus && cost <= limits.budget.value_or(cost) &&
           ServersPower(gpus) <= limits.power.value_or(ServersPower(gpus));
  };
  return static_cast<int>(std::ranges::partition_point(sizes_, within) - sizes_.begin()) - 1;
}

std::optional<ClusterSearch::Candidate> ClusterSearch::Within(const Limits& limits, int network, int size) const {
  const std::optional<Purchase> purchase = PurchaseOf(network, size);
  if (!purchase || BrokenLimit(*purchase, limits)) return std::nullopt;
  return Candidate{network, size, Burden(*purchase), Stage::kUnseen, kUnbounded};
}

std::optional<ClusterSearch::Candidate> ClusterSearch::LargestWithin(const Limits& limits, int network,
                                                                     int most_size) const {
  for (int size = most_size; size >= 0; --size) {
    if (const std::optional<Candidate> candidate = Within(limits, network, size)) return candidate;
  }
  return std::nullopt;
}

// Takes the candidate to its next stage. Its bound never rises, so the order of the search cannot change a score.
Yield ClusterSearch::Refine(Candidate& candidate, const std::vector<Claim>& claims) {
  if (tick_) tick_();
  candidate.stage = static_cast<Stage>(static_cast<int>(candidate.stage) + 1);
  const std::vector<FabricCase>* cases = &mix_.perfect();
  if (candidate.stage > Stage::kPerfect) {
    CaseChoice choice = question_.cases;
    const bool all = choice.only || candidate.stage > Stage::kScattered;
    if (!all) choice.only = simulate::Placement::kScattered;
    const auto [at, added] = cases_.try_emplace({candidate.network, candidate.size, all});
    if (added) at->second = CasesOf(PurchaseOf(candidate.network, candidate.size).value(), choice);
    cases = &at->second;
  }
  Yield yield = mix_.On(*cases, sizes_[candidate.size], claims,
                        candidate.stage == Stage::kExact ? Effort::kExact : Effort::kBound);
  yield.score = candidate.bound =
      candidate.stage == Stage::kPerfect ? yield.score : std::min(candidate.bound, yield.score);
  return yield;
}

// Each network starts from its largest size. Fewer GPUs are never faster on a perfect network, so a size's bound there
// also stands for all the smaller ones.
std::optional<Cluster> ClusterSearch::Fastest(const Limits& limits, const std::vector<Claim>& claims) {
  const auto later = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.bound, a.stage, b.burden, b.network) < std::tie(b.bound, b.stage, a.burden, a.network);
  };
  std::priority_queue<Candidate, std::vector<Candidate>, decltype(later)> open(later);
  for (int network = 0; network < std::ssize(networks_); ++network) {
    if (const auto first = LargestWithin(limits, network, MostSize(limits))) open.push(*first);
  }
  std::optional<Cluster> best;
  while (!open.empty() && open.top().bound > (best ? best->yield.score : 0)) {
    Candidate candidate = open.top();
    open.pop();
    Yield yield = Refine(candidate, claims);
    if (candidate.stage == Stage::kPerfect) {
      if (auto smaller = LargestWithin(limits, candidate.network, candidate.size - 1)) {
        smaller->bound = candidate.bound;
        open.push(*smaller);
      }
    }
    if (candidate.stage != Stage::kExact) {
      open.push(candidate);
    } else if (yield.score > (best ? best->yield.score : 0)) {
      best = {PurchaseOf(candidate.network, candidate.size).value(), std::move(yield)};
    }
  }
  return best;
}

// Each network starts from the smallest size that would do on a perfect one. More GPUs can take fewer switches, so the
// burden of a size's servers alone stands for all the larger ones.
std::optional<Cluster> ClusterSearch::Cheapest(const Limits& limits, const std::vector<Claim>& claims, double score,
                                               int near) {
  const auto could_do = [&](int size) {
    if (tick_) tick_();
    const double bound = mix_.On(mix_.perfect(), sizes_[size], claims, Effort::kBound).score;
    return bound > 0 && bound >= score;
  };
  const auto guess = static_cast<int>(std::ranges::lower_bound(sizes_, near) - sizes_.begin());
  const int most = MostSize(limits);
  const auto later = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.burden, a.size, a.network) > std::tie(b.burden, b.size, b.network);
  };
  std::priority_queue<Candidate, std::vector<Candidate>, decltype(later)> open(later);
  int unopened = FirstTrue(0, most, guess, could_do).value_or(most + 1);
  while (unopened <= most || !open.empty()) {
    if (unopened <= most && (open.empty() || ServersBurden(unopened) <= open.top().burden)) {
      for (int network = 0; network < std::ssize(networks_); ++network) {
        if (const auto candidate = Within(limits, network, unopened)) open.push(*candidate);
      }
      ++unopened;
      continue;
    }
    Candidate candidate = open.top();
    open.pop();
    Yield yield;
    do {
      yield = Refine(candidate, claims);
    } while (yield.score > 0 && yield.score >= score && candidate.stage != Stage::kExact);
    if (yield.score > 0 && yield.score >= score)
      return Cluster{PurchaseOf(candidate.network, candidate.size).value(), std::move(yield)};
  }
  return std::nullopt;
}

std::optional<Cluster> ClusterSearch::Resized(const Purchase& purchase, int gpus, const std::vector<Claim>& claims) {
  if (tick_) tick_();
  const int size = MostSize({.gpus = gpus});
  if (size < 0) return std::nullopt;
  std::optional<Purchase> resized =
      Build(question_, machine_, purchase.network.value_or(networks_.front()), sizes_[size]);
  if (!resized) return std::nullopt;
  Yield yield = mix_.On(CasesOf(*resized, question_.cases), resized->gpus, claims, Effort::kExact);
  return yield.score > 0 ? std::optional(Cluster{*std::move(resized), std::move(yield)}) : std::nullopt;
}

std::string ClusterSearch::Obstacle(int gpus, const std::vector<Claim>& claims) {
  if (sizes_.empty()) return RackObstacle(machine_, question_.facility);
  const int most = std::max(0, MostSize({.gpus = gpus}));
  const std::string obstacle = mix_.On(mix_.perfect(), sizes_[most], claims, Effort::kExact).obstacle;
  return obstacle.empty() ? "the jobs do not hold up in every case on any of its networks" : obstacle;
}

std::pair<int, Limit> ClusterSearch::Ceiling(const Purchase& purchase, const Limits& limits) const {
  int gpus = purchase.gpus;
  for (auto size = std::ranges::upper_bound(sizes_, gpus); size != sizes_.end(); gpus = *size++) {
    const std::optional<Purchase> larger =
        Build(question_, machine_, purchase.network.value_or(networks_.front()), *size);
    if (!larger) return {gpus, Limit::kNetwork};
    if (const std::optional<Limit> broken = BrokenLimit(*larger, limits)) return {gpus, *broken};
  }
  return {gpus, machine_.system.levels.back().scale_up() ? Limit::kNetwork : Limit::kGpus};
}

}  // namespace podplan::plan
