#include <span>

#include "commands/plan_json.h"
#include "commands/pool/result.h"

namespace podplan::commands {
namespace {

Value LoanJson(const pool::Pool& pool, const pool::LoanCost& cost) {
  const pool::Loan& loan = cost.loan;
  return Value::Object({{"borrower", loan.borrower},
                        {"lender", loan.lender},
                        {"borrower_name", pool.nodes[loan.borrower].name},
                        {"lender_name", pool.nodes[loan.lender].name},
                        {"level", pool.tiers[loan.tier].name},
                        {"bytes", loan.bytes},
                        {"path_bytes_per_s", cost.path},
                        {"usable_bytes_per_s", cost.usable},
                        {"read_s", cost.read},
                        {"in_flight_needed", cost.in_flight_needed},
                        {"shared_read_s", cost.shared_read},
                        {"bottleneck", cost.bottleneck},
                        {"needed_bytes_per_s", cost.needed},
                        {"keeps_up", cost.keeps_up},
                        {"remote_reads_s", cost.remote_reads},
                        {"fetch_once_s", cost.fetch_once},
                        {"fetch_wins_from_reads", cost.fetch_wins_from_reads}});
}

Value NodeJson(const pool::NodeUse& use) {
  return Value::Object({{"name", use.node->name},
                        {"kind", pool::kMemories[use.node->kind]},
                        {"capacity_bytes", use.node->capacity},
                        {"demand_bytes", use.node->demand},
                        {"reserve_bytes", use.node->reserve},
                        {"own_bytes", use.own()},
                        {"borrowed_bytes", use.borrowed},
                        {"lent_bytes", use.lent},
                        {"used_bytes", use.used()},
                        {"free_bytes", use.free()},
                        {"unplaced_bytes", use.unplaced()},
                        {"read_s", use.read},
                        {"slowdown", use.slowdown ? Value(use.slowdown->overlapped) : Value()},
                        {"blocking_slowdown", use.slowdown ? Value(use.slowdown->blocking) : Value()}});
}

Value TiersJson(const PoolResult& result) {
  Value levels = Value::Array();
  for (std::size_t index = 0; index < result.pool.tiers.size(); ++index) {
    const pool::Tier& tier = result.pool.tiers[index];
    levels.Append(Value::Object({{"name", tier.name},
                                 {"borrowed_bytes", result.placed.borrowed_on_tier[index]},
                                 {"path_bytes_per_s", tier.path ? Value(tier.path->bandwidth) : Value()},
                                 {"round_trip_s", tier.path ? Value(tier.path->round_trip) : Value()}}));
  }
  return levels;
}

Value ParkingJson(const pool::Pool& pool, const ParkedKv& kv) {
  const pool::Parking& parking = kv.parking;
  Value json = Value::Object({{"model", kv.model},
                              {"tp", kv.tp},
                              {"context", kv.context},
                              {"batch", kv.batch},
                              {"basis", evidence::kBases[kv.basis]},
                              {"conversation_bytes", parking.conversation},
                              {"copies", parking.copies},
                              {"local_conversations", parking.local_conversations}});
  SetTime(json, "recompute", parking.recompute, kv.recompute_spread);
  SetTime(json, "step", parking.step, kv.step_spread);
  json.Add("places", Value::Array(parking.places, [&](const pool::ParkingPlace& place) {
             return Value::Object({{"level", pool.tiers[place.tier].name},
                                   {"room_bytes", place.room},
                                   {"conversations", place.conversations},
                                   {"resume_s", place.resume.time},
                                   {"bottleneck", pool::kBottlenecks[place.resume.bottleneck]},
                                   {"speedup_over_recompute", parking.recompute / place.resume.time},
                                   {"remote_step_s", place.remote_step},
                                   {"blocking_step_s", place.blocking_step}});
           }));
  return json;
}

template <typename T>
std::span<const T> Listed(const std::vector<T>& all) {
  return std::span(all).first(std::min(all.size(), kMostReplayEntries));
}

Value ReplayedJson(const pool::Replayed& run) {
  Value fates = Value::Object();
  for (std::size_t fate = 0; fate < run.tally.fates.size(); ++fate)
    fates.Add(pool::kFates.names[fate], run.tally.fates[fate]);
  const auto moment = [](const pool::Usage& usage) {
    return Value::Object({{"time_s", usage.time},
                          {"used_bytes", usage.used},
                          {"borrowed_bytes", usage.borrowed},
                          {"stranded_bytes", usage.stranded}});
  };
  return Value::Object({{"admitted", run.tally.admitted},
                        {"fates", fates},
                        {"waited", run.tally.waited},
                        {"waited_as_lender", run.tally.waited_as_lender},
                        {"wait_s", run.tally.wait},
                        {"longest_wait_s", run.tally.longest_wait},
                        {"length_s", run.mean.time},
                        {"mean_used_bytes", run.mean.used},
                        {"mean_stranded_bytes", run.mean.stranded},
                        {"loans", run.loans},
                        {"most_borrowed_bytes", run.most_borrowed},
                        {"remote_traffic_bytes", run.remote_traffic},
                        {"history", Value::Array(run.history, moment)}});
}

}  // namespace

Value PoolJson(const PoolResult& result) {
  const pool::Assessment& placed = result.placed;
  const pool::Reading& reading = result.reading;
  Value json = Value::Object({{"feasible", placed.feasible()},
                              {"capacity_bytes", placed.capacity},
                              {"demand_bytes", placed.demand},
                              {"borrowed_bytes", placed.borrowed},
                              {"free_bytes", placed.free()},
                              {"shortfall_bytes", placed.shortfall.total()},
                              {"shortfall", Value::Object({{"memory_bytes", placed.shortfall.memory},
                                                           {"reserves_bytes", placed.shortfall.reserves},
                                                           {"permissions_bytes", placed.shortfall.reach}})},
                              {"levels", TiersJson(result)},
                              {"basis", evidence::kBases[result.basis]},
                              {"system", result.system},
                              {"transaction_bytes", reading.transaction},
                              {"in_flight", reading.window ? Value(reading.window->in_flight) : Value()},
                              {"read_every_s", reading.every},
                              {"reads", reading.reads}});
  json.Add("nodes", Value::Array(placed.nodes, NodeJson));
  json.Add("loans",
           Value::Array(placed.loans, [&](const pool::LoanCost& cost) { return LoanJson(result.pool, cost); }));
  if (result.kv) json.Add("kv", ParkingJson(result.pool, *result.kv));
  return json;
}

Value PoolReplayJson(const pool::Comparison& replays) {
  const pool::Trace& trace = replays.trace;
  const auto name = [&](int job) { return trace.jobs[job].name; };
  const auto job_json = [&](int job) {
    return Value::Object({{"name", name(job)},
                          {"node", replays.pool.nodes[trace.jobs[job].node].name},
                          {"fate", pool::kFates[replays.with.jobs[job].fate]},
                          {"wait_s", replays.with.jobs[job].waited},
                          {"most_borrowed_bytes", replays.with.jobs[job].most_borrowed},
                          {"unpooled_fate", pool::kFates[replays.without.jobs[job].fate]},
                          {"unpooled_wait_s", replays.without.jobs[job].waited}});
  };
  const auto failure_json = [&](const pool::Failure& failure) {
    return Value::Object({{"line", failure.event.line},
                          {"time_s", failure.event.time},
                          {"node", replays.pool.nodes[failure.event.subject].name},
                          {"own_jobs", Value::Array(failure.own_jobs, name)},
                          {"borrowers", Value::Array(failure.borrowers, name)}});
  };
  const auto violation_json = [&](const pool::Violation& violation) {
    return Value::Object({{"line", violation.event.line},
                          {"rule", pool::kRules[violation.rule]},
                          {"message", Describe(violation, trace)}});
  };
  return Value::Object({{"basis", evidence::kBases[evidence::Basis::kIdeal]},
                        {"node_count", replays.pool.nodes.size()},
                        {"job_count", trace.jobs.size()},
                        {"event_count", replays.events},
                        {"violation_count", replays.violations.size()},
                        {"max_wait_s", replays.options.max_wait},
                        {"read_every_s", replays.options.read_every},
                        {"pooled", ReplayedJson(replays.with)},
                        {"unpooled", ReplayedJson(replays.without)},
                        {"jobs", Value::Array(replays.WorstOff(kMostReplayEntries), job_json)},
                        {"failures", Value::Array(Listed(replays.with.failures), failure_json)},
                        {"violations", Value::Array(Listed(replays.violations), violation_json)}});
}

}  // namespace podplan::commands
