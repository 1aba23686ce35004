#include "plan/serving/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/format.h"

namespace podplan::plan {
namespace {

using model::NumberFormat;

constexpr int kFrontSteps = 9;
constexpr double kLongerBy = 4;

// A smaller gain is not worth a point on the front, or a change of plan.
constexpr double kWorthwhile = 1.05;

struct ChangedJob {
  std::string change;
  ServingJob job;
};

template <typename Edit>
ChangedJob Changed(std::string change, ServingJob job, Edit edit) {
  edit(job);
  return {std::move(change), std::move(job)};
}

std::vector<ChangedJob> FormatChanges(const ServingJob& job) {
  std::vector<ChangedJob> changes;
  const Bytes weight = model::BytesPerValue(model::MainFormat(job.model));
  const NumberFormat four_bits = job.system.gpu().fp4 ? NumberFormat::kNvfp4 : NumberFormat::kInt4;
  if (const NumberFormat smaller = weight > Bytes(1) ? NumberFormat::kFp8 : four_bits; weight >= Bytes(1)) {
    changes.push_back(Changed(fmt::format("{} weights", model::kNumberFormats[smaller]), job, [&](ServingJob& other) {
      other.model = serving::ServedModel(other.model, smaller, {}, other.engine);
    }));
  }
  if (job.model.kv != NumberFormat::kFp8) {
    changes.push_back(Changed("an fp8 KV cache", job, [](ServingJob& other) { other.model.kv = NumberFormat::kFp8; }));
  }
  return changes;
}

std::vector<ChangedJob> FlipChanges(const ServingJob& job, int gpus) {
  std::vector<ChangedJob> changes = FormatChanges(job);
  changes.push_back(Changed(fmt::format("prompts {} times as long", kLongerBy), job, [](ServingJob& other) {
    other.workload.input *= kLongerBy;
    if (other.workload.input_p95) *other.workload.input_p95 *= kLongerBy;
  }));
  for (const ChangedSystem& changed : HardwareChanges(job.system, gpus)) {
    changes.push_back(Changed(changed.change, job, [&](ServingJob& other) { other.system = changed.system; }));
  }
  return changes;
}

// Where the split and mode of `best` are clearly beaten.
void AddIfFlipped(ServingSearch& search, const Aim& aim, const ServingPlan& best, const std::string& change,
                  std::vector<Flip>& flips) {
  const std::optional<ServingPlan> winner = search.Best(aim);
  const std::optional<ServingPlan> kept = search.Best(aim, [&](const serving::ServingSplit& split, Mode mode) {
    return split == best.pool.split && mode == best.mode();
  });
  if (winner && (!kept || winner->score > kept->score * kWorthwhile)) flips.push_back({change, Label(*winner)});
}

// Up to the three digits that a report shows, so that the figure shown works.
double RoundUp(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 2);
  return std::ceil(value / unit - 1e-9) * unit;
}

// By the factor that each changes its input.
using RankedRemedies = std::multimap<double, Flip>;

// Eases an aim by the least factor that works, if any up to a million does. `ease` returns the change in words.
template <typename Ease>
void AddEasedAim(ServingSearch& search, const Aim& aim, Ease ease, RankedRemedies& remedies) {
  const auto attempt = [&](double factor) {
    Aim eased = aim;
    std::string change = ease(eased, factor);
    const std::optional<ServingPlan> plan = search.Best(eased);
    return plan ? std::optional(Flip{std::move(change), Label(*plan)}) : std::nullopt;
  };
  double fails = 1;
  double works = 1e6;
  std::optional<Flip> remedy = attempt(works);
  if (!remedy) return;
  while (works / fails > 1.002) {
    const double factor = std::sqrt(fails * works);
    const std::optional<Flip> flip = attempt(factor);
    (flip ? works : fails) = factor;
    if (flip) remedy = flip;
  }
  remedies.emplace(works, *remedy);
}

void AddEasedAims(ServingSearch& search, const Aim& aim, RankedRemedies& remedies) {
  const auto ease_tpot = [](Aim& eased, double factor) {
    eased.tpot = Seconds(RoundUp(eased.tpot->value() * factor));
    return "a TPOT target of " + Format(*eased.tpot);
  };
  const auto ease_ttft = [](Aim& eased, double factor) {
    eased.ttft = Seconds(RoundUp(eased.ttft->value() * factor));
    return "a TTFT target of " + Format(*eased.ttft);
  };
  const auto ease_both = [&](Aim& eased, double factor) {
    return ease_tpot(eased, factor) + " and " + ease_ttft(eased, factor);
  };
  const auto ease_load = [](Aim& eased, double factor) {
    if (eased.concurrency) {
      eased.concurrency = std::max(1, static_cast<int>(*eased.concurrency / factor));
      return Counted(*eased.concurrency, "user");
    }
    eased.requests_per_s = RoundUp(*eased.requests_per_s / factor);
    return Counted(*eased.requests_per_s, "request") + " a second";
  };
  if (aim.tpot) AddEasedAim(search, aim, ease_tpot, remedies);
  if (aim.ttft) AddEasedAim(search, aim, ease_ttft, remedies);
  if (aim.tpot && aim.ttft && remedies.empty()) AddEasedAim(search, aim, ease_both, remedies);
  if (aim.has_load()) AddEasedAim(search, aim, ease_load, remedies);
}

void AddMoreGpus(const ServingJob& job, Aim aim, RankedRemedies& remedies) {
  ServingJob larger = job;
  larger.gpus = std::min(kOpenBudget, job.system.MostGpus());
  if (larger.gpus <= job.gpus) return;
  aim.goal = Goal::kGpus;
  if (!aim.has_load()) aim.concurrency = 1;
  if (const auto plan = ServingSearch(larger).Best(aim); plan && plan->gpus() > job.gpus) {
    remedies.emplace(static_cast<double>(plan->gpus()) / job.gpus, Flip{Counted(plan->gpus(), "GPU"), Label(*plan)});
  }
}

}  // namespace

std::vector<ServingPlan> Front(ServingSearch& search, const Aim& aim) {
  const Goal goal = aim.goal == Goal::kCost && !aim.has_load() ? Goal::kCost : Goal::kThroughput;
  const auto quickest = search.Best({.goal = Goal::kLatency, .ttft = aim.ttft, .concurrency = 1});
  const auto fullest = search.Best({.goal = goal, .ttft = aim.ttft});
  if (!quickest || !fullest) return {};
  const auto per_gpu = [](const ServingPlan& plan) { return plan.requests_per_s / plan.gpus(); };
  std::vector<ServingPlan> front;
  const auto add = [&](const ServingPlan& plan) {
    if (!front.empty() && per_gpu(plan) <= per_gpu(front.back()) * kWorthwhile) return;
    while (!front.empty() && front.back().rates.tpot >= plan.rates.tpot) front.pop_back();
    front.push_back(plan);
  };
  const double span = fullest->rates.tpot / quickest->rates.tpot;
  for (int step = 0; step < kFrontSteps && span > 1; ++step) {
    const Seconds tpot = quickest->rates.tpot * std::pow(span, static_cast<double>(step) / kFrontSteps);
    if (const auto plan = search.Best({.goal = goal, .ttft = aim.ttft, .tpot = tpot})) add(*plan);
  }
  add(*fullest);
  return front;
}

std::vector<Flip> Flips(ServingSearch& search, const Aim& aim, const ServingPlan& best) {
  std::vector<Flip> flips;
  for (const auto& [name, target, reached] :
       {std::tuple{"TPOT", &Aim::tpot, best.rates.tpot}, {"TTFT", &Aim::ttft, best.ttft}}) {
    const auto retarget = [&, name = name, target = target](Seconds time) {
      Aim changed = aim;
      changed.*target = Seconds(RoundUp(time.value()));
      AddIfFlipped(search, changed, best, fmt::format("a {} target of {}", name, Format(*(changed.*target))), flips);
    };
    retarget((aim.*target).value_or(reached) / 2);
    if (aim.*target) retarget(*(aim.*target) * 2);
  }
  for (ChangedJob& changed : FlipChanges(search.job(), best.gpus())) {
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
    const auto plan = ServingSearch(changed.job).Best(aim);
    if (plan) remedies.emplace(factor, Flip{changed.change, Label(*plan)});
  };
  for (const ChangedJob& changed : FormatChanges(job)) add(2, changed);
  if (job.pins != PoolPins() || job.mode) {
    add(1, Changed("the pins removed", job, [](ServingJob& other) {
          other.pins = other.prefill_pins = {};
          other.mode.reset();
        }));
  }

  std::vector<Flip> flips;
  for (const auto& [factor, remedy] : remedies) flips.push_back(remedy);
  return flips;
}

}  // namespace podplan::plan
