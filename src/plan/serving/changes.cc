#include "plan/serving/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/format.h"
#include "plan/serving/choice.h"
#include "plan/serving/splits.h"
#include "plan/what_if.h"

namespace podplan::plan {
namespace {

using model::NumberFormat;

constexpr int kFrontSteps = 9;
constexpr int kMostFurtherSteps = 6;
constexpr double kLongerBy = 4;

// Attention-DP groups pass in step, so all wait for the one with a prompt. A chunk this small keeps that wait short.
constexpr int kShortChunk = 512;

// A smaller gain is not worth a point on the front, or a change of plan.
constexpr double kWorthwhile = 1.05;

struct Change {
  std::string words;  // As Flip::change.
  std::string flags;

  Change And(const Change& other) const {
    return words.empty() ? other : Change{words + " and " + other.words, flags + " " + other.flags};
  }
};

struct ChangedJob {
  Change change;
  ServingJob job;
};

template <typename Edit>
ChangedJob Changed(Change change, ServingJob job, Edit edit) {
  edit(job);
  return {std::move(change), std::move(job)};
}

Change Retarget(Aim& aim, const Target& target, Seconds time) {
  const Seconds limit(RoundUp(time.value()));
  aim.*target.limit = limit;
  if (target.limit == &Aim::tpot) aim.tpot_assumed = false;
  return {fmt::format("a {} target of {}", target.name, Format(limit)),
          fmt::format("--{} {:.10g}ms", target.flag, limit / Milliseconds(1))};
}

std::vector<ChangedJob> FormatChanges(const ServingJob& job) {
  std::vector<ChangedJob> changes;
  const Bytes weight = model::BytesPerValue(model::MainFormat(job.model));
  const NumberFormat four_bits = job.system.gpu().fp4 ? NumberFormat::kNvfp4 : NumberFormat::kInt4;
  if (const NumberFormat smaller = weight > Bytes(1) ? NumberFormat::kFp8 : four_bits; weight >= Bytes(1)) {
    const model::Model served = serving::ServedModel(job.model, smaller, {}, job.engine);
    const std::string_view name = model::kNumberFormats[smaller];
    changes.push_back(Changed(
        {fmt::format("{} weights", name), fmt::format("--weights {} --kv {}", name, model::kNumberFormats[served.kv])},
        job, [&](ServingJob& other) { other.model = served; }));
  }
  if (job.model.kv != NumberFormat::kFp8) {
    changes.push_back(
        Changed({"an fp8 KV cache", "--kv fp8"}, job, [](ServingJob& other) { other.model.kv = NumberFormat::kFp8; }));
  }
  return changes;
}

ChangedJob WithLongerPrompts(ServingJob job) {
  serving::Workload& workload = job.workload;
  workload.input *= kLongerBy;
  std::string flags = fmt::format("--input {:.0f}", workload.input);
  if (workload.input_p95) flags += fmt::format(" --input-p95 {:.0f}", *workload.input_p95 *= kLongerBy);
  return {{fmt::format("prompts {} times as long", kLongerBy), flags}, std::move(job)};
}

std::optional<Flip> Lead(ServingSearch& search, const Aim& aim, const Change& change) {
  const Choice choice = Choose(search, aim);
  if (choice.candidates.empty()) return std::nullopt;
  return Flip{change.words, Label(choice.candidates.front().plan), change.flags};
}

void AddIfFlipped(ServingSearch& search, const Aim& aim, const ServingPlan& best, const Change& change,
                  std::vector<Flip>& flips) {
  const PlanFamily same = [&](const serving::ServingSplit& split, Mode mode) {
    return split == best.pool.split && mode == best.mode;
  };
  const std::optional<ServingPlan> kept = search.Best(aim, same);
  if (!search.AnyMeets(aim, kept ? kept->score * kWorthwhile : 0)) return;
  const Choice choice = Choose(search, aim);
  if (choice.candidates.empty()) return;
  const ServingPlan& lead = choice.candidates.front().plan;
  if (!same(lead.pool.split, lead.mode)) flips.push_back({change.words, Label(lead), change.flags});
}

// By the factor that each changes its input.
using RankedRemedies = std::multimap<double, Flip>;

// Eases an aim by the least factor that works, if any up to a million does. Returns whether one did.
template <typename Ease>
bool AddEasedAim(ServingSearch& search, const Aim& aim, Ease ease, RankedRemedies& remedies) {
  const auto works = [&](double factor) {
    Aim eased = aim;
    ease(eased, factor);
    return search.AnyMeets(eased);
  };
  double too_little = 1;
  double enough = 1e6;
  if (!works(enough)) return false;
  while (enough / too_little > 1.002) {
    const double factor = std::sqrt(too_little * enough);
    (works(factor) ? enough : too_little) = factor;
  }
  // At the very edge it takes a fleet of idle replicas, and a little more ease takes far fewer GPUs.
  const auto wasteful = [&](double factor) {
    Aim eased = aim;
    ease(eased, factor);
    const std::optional<ServingPlan> best = search.Best(eased);
    return best && best->mostly_idle();
  };
  for (int step = 0; step < kMostFurtherSteps && aim.saves_gpus() && wasteful(enough); ++step) enough *= kWorthwhile;
  Aim eased = aim;
  const Change change = ease(eased, enough);
  if (const std::optional<Flip> remedy = Lead(search, eased, change)) remedies.emplace(enough, *remedy);
  return true;
}

Change EaseLoad(Aim& aim, double factor) {
  if (aim.concurrency) {
    const int users = std::max(1, static_cast<int>(*aim.concurrency / factor));
    aim.concurrency = users;
    return {Counted(users, "user"), fmt::format("--concurrency {}", users)};
  }
  const double rate = RoundUp(std::max(kLeastRate, aim.requests_per_s.value_or(0) / factor));
  aim.requests_per_s = rate;
  return {Counted(rate, "request") + " a second", fmt::format("--rate {:.10g}", rate)};
}

void AddEasedAims(ServingSearch& search, const Aim& aim, RankedRemedies& remedies) {
  std::vector<Target> targets;
  for (const Target& target : kTargets) {
    if (aim.*target.limit && !(target.limit == &Aim::tpot && aim.tpot_assumed)) targets.push_back(target);
  }
  const auto ease = [](const std::vector<Target>& chosen) {
    return [chosen](Aim& eased, double factor) {
      Change change;
      for (const Target& target : chosen) {
        change = change.And(Retarget(eased, target, (eased.*target.limit).value_or(Seconds()) * factor));
      }
      return change;
    };
  };
  bool found = false;
  for (const Target& target : targets) found = AddEasedAim(search, aim, ease({target}), remedies) || found;
  if (!found && targets.size() > 1) AddEasedAim(search, aim, ease(targets), remedies);
  if (aim.has_load()) AddEasedAim(search, aim, EaseLoad, remedies);
}

void AddMoreGpus(ServingJob job, const Aim& aim, RankedRemedies& remedies) {
  const int given = job.gpus;
  job.gpus = std::min(kOpenBudget, job.system.MostGpus());
  if (job.gpus <= given) return;
  Aim fewest = aim;
  fewest.goal = Goal::kGpus;
  if (fewest.tpot_assumed) fewest.tpot.reset();
  if (!aim.has_load()) fewest.requests_per_s = kLeastRate;
  const std::optional<ServingPlan> least = ServingSearch(job).Best(fewest);
  if (!least || least->gpus() <= given) return;
  job.gpus = least->gpus();
  ServingSearch larger(job);
  if (const auto remedy = Lead(larger, aim, {Counted(job.gpus, "GPU"), fmt::format("--gpus {}", job.gpus)})) {
    remedies.emplace(static_cast<double>(job.gpus) / given, *remedy);
  }
}

}  // namespace

std::vector<ServingPlan> Front(ServingSearch& search, const Aim& aim) {
  const Goal goal = aim.goal == Goal::kCost && !aim.has_load() ? Goal::kCost : Goal::kThroughput;
  const Aim untimed{.goal = goal, .ttft = aim.ttft, .ttft_p99 = aim.ttft_p99};
  const auto quickest = search.Best({.goal = Goal::kLatency, .ttft = aim.ttft, .concurrency = 1});
  const auto fullest = search.Best(untimed);
  if (!quickest || !fullest || !fullest->decodes()) return {};
  const auto per_gpu = [](const ServingPlan& plan) { return plan.requests_per_s / plan.gpus(); };
  std::vector<ServingPlan> front;
  const auto add = [&](const ServingPlan& plan) {
    if (!front.empty() && per_gpu(plan) <= per_gpu(front.back()) * kWorthwhile) return;
    while (!front.empty() && front.back().tpot >= plan.tpot) front.pop_back();
    front.push_back(plan);
  };
  const double span = fullest->tpot / quickest->tpot;
  double score = 0;  // A looser target never scores less.
  for (int step = 1; step < kFrontSteps && span > 1; ++step) {
    Aim timed = untimed;
    timed.tpot = quickest->tpot * std::pow(span, (step - 0.5) / (kFrontSteps - 0.5));
    for (const ServingPlan& plan : search.Rank(timed, {.least_score = score})) {
      add(plan);
      score = plan.score;
    }
  }
  add(*fullest);
  return front;
}

std::vector<Flip> Flips(ServingSearch& search, const Aim& aim, const ServingPlan& best) {
  std::vector<Flip> flips;
  for (const Target& target : kTargets) {
    const auto retarget = [&](Seconds time) {
      Aim changed = aim;
      const Change change = Retarget(changed, target, time);
      AddIfFlipped(search, changed, best, change, flips);
    };
    if (const std::optional<Seconds> limit = aim.*target.limit) {
      retarget(*limit / 2);
      retarget(*limit * 2);
    } else if (!target.flag.ends_with("p99") && best.Reached(target) > Seconds()) {
      retarget(best.Reached(target) / 2);
    }
  }
  const ServingJob& job = search.job();
  std::vector<ChangedJob> changes = FormatChanges(job);
  changes.push_back(WithLongerPrompts(job));
  if (job.model.has_experts() && !job.settings.chunk_tokens &&
      job.mode.value_or(Mode::kAggregated) == Mode::kAggregated) {
    changes.push_back(
        Changed({fmt::format("chunks of {} tokens", kShortChunk), fmt::format("--chunk-tokens {}", kShortChunk)}, job,
                [](ServingJob& other) { other.settings.chunk_tokens = kShortChunk; }));
  }
  for (const ChangedSystem& changed : HardwareChanges(job.system, best.gpus())) {
    changes.push_back(
        Changed({changed.change, changed.flags}, job, [&](ServingJob& other) { other.system = changed.system; }));
  }
  for (ChangedJob& changed : changes) {
    ServingSearch other(std::move(changed.job));
    AddIfFlipped(other, aim, best, changed.change, flips);
  }
  return flips;
}

std::vector<Flip> Remedies(ServingSearch& search, const Aim& aim) {
  const ServingJob& job = search.job();
  RankedRemedies remedies;
  AddEasedAims(search, aim, remedies);
  AddMoreGpus(job, aim, remedies);

  const auto add = [&](double factor, const ChangedJob& changed) {
    ServingSearch other(changed.job);
    if (const std::optional<Flip> remedy = Lead(other, aim, changed.change)) remedies.emplace(factor, *remedy);
  };
  for (const ChangedJob& changed : FormatChanges(job)) add(2, changed);
  const bool phase = job.mode == Mode::kDecode || job.mode == Mode::kPrefill;
  if (job.pins != PoolPins() || (job.mode && !phase)) {
    add(1, Changed({"the pins removed", job.gpus == kOpenBudget ? "" : fmt::format("--gpus {}", job.gpus)}, job,
                   [&](ServingJob& other) {
                     other.pins = other.prefill_pins = {};
                     if (!phase) other.mode.reset();
                   }));
  }

  std::vector<Flip> flips;
  for (const auto& [factor, remedy] : remedies) flips.push_back(remedy);
  return flips;
}

}  // namespace podplan::plan
