#include "plan/serving/rivals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/text.h"
#include "plan/serving/contest.h"
#include "plan/serving/gates.h"
#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

using serving::ServingSplit;

std::string MissedTargets(const ServingPlan& plan, const Aim& aim) {
  std::vector<std::string> misses;
  for (const Target& target : kTargets) {
    const std::optional<Seconds> limit = aim.*target.limit;
    if (!limit || plan.Reached(target) <= *limit) continue;
    misses.push_back(
        fmt::format("a {} of {} misses the {} target", target.name, Format(plan.Reached(target)), Format(*limit)));
  }
  return Join(misses, ", and ");
}

// Where some member of `family` holds a request: the target or the load that none can meet.
std::optional<Rival> LoadObstacle(ServingSearch& search, const Aim& aim, const PlanFamily& family) {
  Aim untimed{.goal = Goal::kLatency, .concurrency = aim.concurrency, .requests_per_s = aim.requests_per_s};
  if (!aim.has_load()) untimed.concurrency = 1;
  if (const auto quickest = search.Best(untimed, family); quickest && !quickest->Meets(aim)) {
    return Rival{Label(*quickest), Loss::kTarget,
                 MissedTargets(*quickest, aim) + (aim.has_load() ? "" : ", even for one user")};
  }
  const auto fullest = search.Best({}, family);
  if (!fullest) return std::nullopt;
  if (aim.requests_per_s) {
    return Rival{Label(*fullest), Loss::kTarget,
                 fmt::format("has headroom for at most {} of the {} requests a second",
                             FormatNumber(fullest->requests_per_s), FormatNumber(*aim.requests_per_s))};
  }
  if (!aim.concurrency) return Rival{Label(*fullest), Loss::kTarget, "meets the targets only when almost idle"};
  return Rival{Label(*fullest), Loss::kMemory,
               fmt::format("cannot keep {} running without a queue", Counted(*aim.concurrency, "user"))};
}

// Where no member does: the least memory that a legal one needs, or else the rule that the first breaks.
std::optional<Rival> SplitObstacle(ServingSearch& search, const PlanFamily& family) {
  const ServingJob& job = search.job();
  std::optional<Rival> rival;
  std::optional<Bytes> least;
  for (const ServingSplit& split : search.splits()) {
    Mode mode = job.mode.value_or(Mode::kAggregated);
    if (!job.mode && family && !family(split, mode)) mode = Mode::kDisaggregated;
    if (family && !family(split, mode)) continue;
    if (const std::string_view rule = BrokenRule(search.setup(), split, RoleOfPool(mode)); !rule.empty()) {
      if (!rival) rival = {Label(split), Loss::kRule, std::string(rule)};
      continue;
    }
    const serving::ServingMemory memory = search.ReplicaOf(split, RoleOfPool(mode)).Memory(1, job.workload.longest());
    if (memory.fits()) {
      const bool pools = mode == Mode::kDisaggregated;
      return Rival{Label(split) + (pools ? " decode" : ""), Loss::kMemory,
                   pools ? "leaves no GPUs on which a prefill pool would run" : "too few GPUs for that many replicas"};
    }
    if (least && *least <= memory.total()) continue;
    least = memory.total();
    rival = {Label(split), Loss::kMemory,
             fmt::format("does not fit: one request needs {} of {} a GPU, {} of it weights", Format(memory.total()),
                         Format(memory.capacity), Format(memory.weights))};
  }
  return rival;
}

// A rival may be ahead, within the tie, of a choice that has the better evidence or is simpler to run.
std::string Margin(const ServingPlan& rival, const ServingPlan& best, Goal goal) {
  const double ratio = rival.score / best.score;
  const bool ahead = ratio > 1;
  switch (goal) {
    case Goal::kThroughput:
      return FormatPercent(std::abs(1 - ratio)) + (ahead ? " more throughput" : " less throughput");
    case Goal::kCost:
      return FormatPercent(std::abs(1 / ratio - 1)) + (ahead ? " less cost" : " more cost");
    case Goal::kGpus:
      if (rival.gpus() > best.gpus()) return Counted(rival.gpus() - best.gpus(), "more GPU");
      break;
    case Goal::kLatency:
      break;
  }
  if (rival.latency < best.latency) return fmt::format("{} quicker a request", Format(best.latency - rival.latency));
  return fmt::format("{} slower a request", Format(rival.latency - best.latency));
}

// What holds `rival` back when it is given the requests that `best` has.
std::string Cause(ServingSearch& search, const ServingPlan& rival, const ServingPlan& best, const Aim& aim) {
  if (BetterPlan(rival, best)) return "a tie, which goes to the better evidence and the simpler plan";
  if (!rival.decodes()) return "";
  if (rival.prefill && !best.prefill) {
    return fmt::format("{} of its {} GPUs only prefill", FormatNumber(rival.prefill->pool.gpus()),
                       FormatNumber(rival.gpus()));
  }
  const int idle = search.job().gpus - rival.pool.replicas * rival.pool.split.gpus() -
                   (rival.prefill ? rival.prefill->pool.gpus() : 0);
  if (aim.goal == Goal::kThroughput && !aim.has_load() &&
      rival.requests_per_s / (search.job().gpus - idle) > best.requests_per_s / best.gpus()) {
    return fmt::format("it leaves {} idle", Counted(idle, "GPU"));
  }
  const Decoder decoder(search.ReplicaOf(rival.pool.split, RoleOfPool(rival.mode)), search.job().workload);
  const double share = aim.saves_gpus() ? static_cast<double>(rival.gpus()) / best.gpus() : 1;
  const double running = std::max(1.0, best.running * best.pool.replicas * share / rival.pool.replicas);
  if (rival.peak >= decoder.slots() && decoder.slots() < running * std::sqrt(rival.score / best.score)) {
    return fmt::format("room for only {} a replica", Counted(decoder.slots(), "request"));  // Half the gap or more.
  }
  const serving::ServingRates rates = decoder.At(std::min<double>(running, decoder.slots()), best.loop);
  if (rates.tpot <= best.tpot && rival.ttft > best.ttft) {
    return fmt::format("+{} to the first token", Format(rival.ttft - best.ttft));
  }
  // Interruptions hold a pass of every kind of work, so they are named beside the largest other part.
  std::vector<Part<Seconds>> parts = TimeParts(rates);
  parts.back().amount = {};
  std::string cause = LargestIncrease(TimeParts(best.rates), parts);
  const Seconds interruption = rates.interruption - best.rates.interruption;
  if (interruption <= std::max(Seconds(), rates.tpot - best.tpot) / 4) return cause;
  return fmt::format("{}{}+{} of prefill interruptions", cause, cause.empty() ? "" : ", ", Format(interruption));
}

std::vector<PlanFamily> PlainFamilies(const ServingJob& job) {
  std::vector<PlanFamily> families;
  const Mode plain_mode = job.mode.value_or(Mode::kAggregated);
  for (int tp = 1; tp <= std::max(16, 2 * job.system.gpus_per_node); tp *= 2) {
    families.emplace_back(
        [=](const ServingSplit& split, Mode mode) { return mode == plain_mode && split == ServingSplit{.tp = tp}; });
  }
  return families;
}

std::vector<PlanFamily> OppositeFamilies(const ServingPlan& best) {
  std::vector<PlanFamily> families;
  for (const auto size : {&ServingSplit::pp, &ServingSplit::attention_dp, &ServingSplit::ep, &ServingSplit::cp}) {
    families.emplace_back([&best, size](const ServingSplit& split, Mode mode) {
      return mode == best.mode && (split.*size > 1) != (best.pool.split.*size > 1);
    });
  }
  families.emplace_back([&best](const ServingSplit&, Mode mode) { return mode != best.mode; });
  return families;
}

}  // namespace

std::optional<Rival> Obstacle(ServingSearch& search, const Aim& aim, const PlanFamily& family) {
  const std::optional<Rival> rival = LoadObstacle(search, aim, family);
  return rival ? rival : SplitObstacle(search, family);
}

std::vector<Rival> Rivals(ServingSearch& search, const Aim& aim, const std::optional<ServingPlan>& best) {
  const auto rival_of = [&](const PlanFamily& family) -> std::optional<Rival> {
    if (best && family(best->pool.split, best->mode)) return std::nullopt;
    const auto plan = best ? search.Best(aim, family) : std::nullopt;
    if (!plan) return Obstacle(search, aim, family);
    const std::string cause = Cause(search, *plan, *best, aim);
    return Rival{Label(*plan), Loss::kSlower, Margin(*plan, *best, aim.goal) + (cause.empty() ? "" : ": " + cause)};
  };

  std::vector<Rival> rivals;
  for (const PlanFamily& family : PlainFamilies(search.job())) {
    const std::optional<Rival> rival = rival_of(family);
    if (!rival) continue;
    // That a size lacks memory says the same of all smaller ones.
    if (!rivals.empty() && rivals.back().loss == Loss::kMemory && rival->loss == Loss::kMemory) rivals.pop_back();
    rivals.push_back(*rival);
  }
  for (const PlanFamily& family : best ? OppositeFamilies(*best) : std::vector<PlanFamily>()) {
    const std::optional<Rival> rival = rival_of(family);
    // A choice that the engine lacks altogether was never obvious.
    if (!rival || rival->loss == Loss::kRule) continue;
    if (std::ranges::find(rivals, rival->split, &Rival::split) == rivals.end()) rivals.push_back(*rival);
  }
  return rivals;
}

}  // namespace podplan::plan
