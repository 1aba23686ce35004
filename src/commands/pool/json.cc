#include "commands/pool/json.h"

#include <algorithm>

#include "commands/plan_json.h"
#include "pool/sharing.h"

namespace podplan::commands {
namespace {

Seconds LocalRead(Bytes bytes, const Reading& reading) { return reading.local ? bytes / *reading.local : Seconds(); }

// Null unless `known`, so that every row has the same keys.
Value If(bool known, Value value) { return known ? std::move(value) : Value(); }

Value LoanJson(const pool::Pool& pool, const pool::Loan& loan, const std::optional<pool::SharedRead>& shared,
               const Reading& reading) {
  const pool::Tier& tier = pool.tiers[loan.tier];
  const bool priced = tier.path.has_value();
  const pool::Path path = tier.path.value_or(pool::Path());
  const Seconds read = pool::ReadTime(loan.bytes, path, reading.window);
  const Seconds local = LocalRead(loan.bytes, reading);
  const pool::SharedRead together = shared.value_or(pool::SharedRead());
  const Seconds every = reading.every.value_or(Seconds(1));
  return Value::Object(
      {{"borrower", loan.borrower},
       {"lender", loan.lender},
       {"borrower_name", pool.nodes[loan.borrower].name},
       {"lender_name", pool.nodes[loan.lender].name},
       {"level", tier.name},
       {"bytes", loan.bytes},
       {"path_bytes_per_s", If(priced, path.bandwidth)},
       {"usable_bytes_per_s", If(priced, pool::Usable(path, reading.window))},
       {"read_s", If(priced, read)},
       {"in_flight_needed", If(path.round_trip > Seconds(), pool::InFlightNeeded(path, reading.transaction))},
       {"shared_read_s", If(priced, together.time)},
       {"bottleneck", If(priced, pool::kBottlenecks[together.bottleneck])},
       {"needed_bytes_per_s", If(reading.every.has_value(), loan.bytes / every)},
       {"keeps_up", If(priced && reading.every, pool::SlowdownOf(every, together.time).keeps_up())},
       {"remote_reads_s", If(priced, read * reading.reads)},
       {"fetch_once_s", If(priced && reading.local, read + local * reading.reads)},
       {"fetch_wins_from_reads", If(priced && reading.local, pool::ReadsUntilFetchWins(read, local))}});
}

// `read` is the time in which the node reads all its loans, if it has any and their paths are known.
Value NodeJson(const pool::Node& node, Bytes borrowed, Bytes lent, std::optional<Seconds> read,
               const Reading& reading) {
  const Bytes own = std::min(node.demand, node.capacity);
  const bool timed = read && reading.every;
  const auto slowdown =
      timed ? pool::SlowdownOf(*reading.every, *read, LocalRead(borrowed, reading)) : pool::Slowdown();
  return Value::Object({{"name", node.name},
                        {"kind", pool::kMemories[node.kind]},
                        {"capacity_bytes", node.capacity},
                        {"demand_bytes", node.demand},
                        {"reserve_bytes", node.reserve},
                        {"own_bytes", own},
                        {"borrowed_bytes", borrowed},
                        {"lent_bytes", lent},
                        {"used_bytes", own + lent},
                        {"free_bytes", node.capacity - own - lent},
                        {"unplaced_bytes", node.overflow() - borrowed},
                        {"read_s", read},
                        {"slowdown", If(timed, slowdown.overlapped)},
                        {"blocking_slowdown", If(timed, slowdown.blocking)}});
}

Value LevelsJson(const pool::Pool& pool, const std::vector<pool::Loan>& loans) {
  std::vector<Bytes> borrowed(pool.tiers.size());
  for (const pool::Loan& loan : loans) borrowed[loan.tier] += loan.bytes;
  Value levels = Value::Array();
  for (std::size_t index = 0; index < pool.tiers.size(); ++index) {
    const std::optional<pool::Path>& path = pool.tiers[index].path;
    levels.Append(Value::Object({{"name", pool.tiers[index].name},
                                 {"borrowed_bytes", borrowed[index]},
                                 {"path_bytes_per_s", path ? Value(path->bandwidth) : Value()},
                                 {"round_trip_s", path ? Value(path->round_trip) : Value()}}));
  }
  return levels;
}

}  // namespace

Value PlacementJson(const pool::Pool& pool, const pool::Placement& placement, const Reading& reading) {
  const auto shared = pool::ReadTogether(pool, placement.loans, reading.window);
  std::vector<std::optional<Seconds>> reads(pool.nodes.size(), Seconds());
  Value loans = Value::Array();
  for (std::size_t index = 0; index < shared.size(); ++index) {
    const pool::Loan& loan = placement.loans[index];
    loans.Append(LoanJson(pool, loan, shared[index], reading));
    std::optional<Seconds>& read = reads[loan.borrower];
    read = read && shared[index] ? std::optional(std::max(*read, shared[index]->time)) : std::nullopt;
  }
  Bytes capacity;
  Bytes demand;
  Bytes borrowed;
  Value nodes = Value::Array();
  for (std::size_t index = 0; index < pool.nodes.size(); ++index) {
    capacity += pool.nodes[index].capacity;
    demand += pool.nodes[index].demand;
    borrowed += placement.borrowed[index];
    if (placement.borrowed[index] == Bytes()) reads[index].reset();
    nodes.Append(NodeJson(pool.nodes[index], placement.borrowed[index], placement.lent[index], reads[index], reading));
  }
  const pool::Shortfall& shortfall = placement.shortfall;
  Value result = Value::Object({{"feasible", placement.feasible()},
                                {"capacity_bytes", capacity},
                                {"demand_bytes", demand},
                                {"borrowed_bytes", borrowed},
                                {"free_bytes", capacity - demand + shortfall.total()},
                                {"shortfall_bytes", shortfall.total()},
                                {"shortfall", Value::Object({{"memory_bytes", shortfall.memory},
                                                             {"reserves_bytes", shortfall.reserves},
                                                             {"permissions_bytes", shortfall.reach}})},
                                {"levels", LevelsJson(pool, placement.loans)}});
  result.Add("nodes", std::move(nodes));
  result.Add("loans", std::move(loans));
  return result;
}

Value ParkingJson(const pool::Pool& pool, const pool::Parking& parking, const serving::Replica& replica) {
  Value kv = Value::Object({{"model", replica.setup().model.name},
                            {"tp", replica.split().tp},
                            {"basis", evidence::kBases[replica.basis()]},
                            {"conversation_bytes", parking.conversation},
                            {"local_conversations", parking.local_conversations}});
  SetTime(kv, "recompute", parking.recompute, replica.ttft_spread());
  SetTime(kv, "step", parking.step, replica.tpot_spread());
  kv.Add("places", Value::Array(parking.places, [&](const pool::ParkingPlace& place) {
           return Value::Object(
               {{"level", pool.tiers[place.tier].name},
                {"room_bytes", place.room},
                {"conversations", place.conversations},
                {"resume_s", place.resume.time},
                {"bottleneck", pool::kBottlenecks[place.resume.bottleneck]},
                {"speedup_over_recompute", parking.recompute / place.resume.time},
                {"remote_step_s", place.slowdown ? Value(parking.step * place.slowdown->overlapped) : Value()},
                {"blocking_step_s", place.slowdown ? Value(parking.step * place.slowdown->blocking) : Value()}});
         }));
  return kv;
}

}  // namespace podplan::commands
