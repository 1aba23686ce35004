#include "pool/assessment.h"

namespace podplan::pool {
namespace {

Seconds LocalRead(Bytes bytes, const Reading& reading) { return reading.local ? bytes / *reading.local : Seconds(); }

LoanCost CostOf(const Loan& loan, const Tier& tier, const std::optional<SharedRead>& shared, const Reading& reading) {
  LoanCost cost{loan};
  if (reading.every) cost.needed = loan.bytes / *reading.every;
  if (!tier.path) return cost;
  const Seconds read = ReadTime(loan.bytes, *tier.path, reading.window);
  cost.path = tier.path->bandwidth;
  cost.usable = Usable(*tier.path, reading.window);
  cost.read = read;
  cost.shared_read = shared->time;
  cost.bottleneck = kBottlenecks[shared->bottleneck];
  cost.remote_reads = read * reading.reads;
  if (tier.path->round_trip > Seconds()) cost.in_flight_needed = InFlightNeeded(*tier.path, reading.transaction);
  if (reading.every) cost.keeps_up = SlowdownOf(*reading.every, shared->time).keeps_up();
  if (reading.local) {
    const Seconds local = LocalRead(loan.bytes, reading);
    cost.fetch_once = read + local * reading.reads;
    cost.fetch_wins_from_reads = ReadsUntilFetchWins(read, local);
  }
  return cost;
}

}  // namespace

Assessment Assess(const Pool& pool, const Placement& placement, const Reading& reading) {
  Assessment all{.borrowed_on_tier = std::vector<Bytes>(pool.tiers.size()), .shortfall = placement.shortfall};
  for (std::size_t index = 0; index < pool.nodes.size(); ++index) {
    NodeUse& use =
        all.nodes.emplace_back(NodeUse{&pool.nodes[index], placement.borrowed[index], placement.lent[index]});
    if (use.borrowed > Bytes()) use.read = Seconds();
    all.capacity += use.node->capacity;
    all.demand += use.node->demand;
    all.borrowed += use.borrowed;
  }
  const auto shared = ReadTogether(pool, placement.loans, reading.window);
  for (std::size_t index = 0; index < shared.size(); ++index) {
    const Loan& loan = placement.loans[index];
    all.loans.push_back(CostOf(loan, pool.tiers[loan.tier], shared[index], reading));
    all.borrowed_on_tier[loan.tier] += loan.bytes;
    std::optional<Seconds>& read = all.nodes[loan.borrower].read;
    read = read && shared[index] ? std::optional(std::max(*read, shared[index]->time)) : std::nullopt;
  }
  for (NodeUse& use : all.nodes) {
    if (use.read && reading.every)
      use.slowdown = SlowdownOf(*reading.every, *use.read, LocalRead(use.borrowed, reading));
  }
  return all;
}

}  // namespace podplan::pool
