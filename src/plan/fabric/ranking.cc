#include "plan/fabric/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/arithmetic.h"
#include "plan/serving/confidence.h"
#include "plan/serving/drafts.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"
#include "training/layer_shape.h"

namespace podplan::plan {
namespace {

constexpr int kSplitsRanked = 8;

// Training has dozens of splits within a few percent of its best, and a network slows them much alike. Where it slows
// the ranked ones by less than this, no other is looked for.
constexpr double kSlowdownWithoutSearch = 0.1;

Ranking AlwaysFails(const PlanSummary& summary) {
  return [summary](const hardware::System& /*system*/, int /*gpus*/) { return Repriced{{summary}}; };
}

ServingJob ServingOn(ServingJob job, const Aim& aim, const hardware::System& system, int gpus) {
  job.system = system;
  job.gpus = gpus;
  return WithBestLength(std::move(job), aim);
}

JobFigures ServingFigures(ServingSearch& search, const Aim& aim, const std::optional<ServingPlan>& plan) {
  if (!plan) {
    const std::optional<Rival> limit = Obstacle(search, aim);
    return {{.obstacle =
                 limit ? fmt::format("with {}, {}", limit->split, limit->reason) : "no split has the pinned sizes"}};
  }
  const serving::Workload& workload = search.job().workload;
  const double tokens_per_s = plan->requests_per_s * workload.output;
  const Confidence confidence = ConfidenceIn(search.setup(), workload, *plan);
  return {{"", Label(*plan), plan->gpus(), tokens_per_s, tokens_per_s, confidence.basis, confidence.tpot},
          plan->rates.tpot,
          plan->ttft};
}

JobFigures FastestPlan(const ServingQuestion& question, const hardware::System& system, int gpus) {
  ServingSearch search(ServingOn(question.job, question.aim, system, gpus));
  return ServingFigures(search, question.aim, search.Best(question.aim));
}

// A split serves no more for each GPU on fewer of them.
Ranking RankingOf(const ServingQuestion& question, const hardware::System& system, int ranked_on) {
  ServingSearch search(ServingOn(question.job, question.aim, system, ranked_on));
  const std::vector<ServingPlan> plans = search.Rank(question.aim, {.count = kSplitsRanked});
  if (plans.empty()) return AlwaysFails(ServingFigures(search, question.aim, std::nullopt));
  return [&question, plans, ranked_on, job = search.job()](const hardware::System& site, int gpus) {
    const auto most = [&](const ServingPlan& plan) {
      return plan.requests_per_s * job.workload.output * gpus / ranked_on;
    };
    Repriced best{{{.obstacle = "none of its best splits meets the targets"}},
                  plans.size() < kSplitsRanked ? 0 : most(plans.back())};
    for (const ServingPlan& plan : plans) {
      if (best.figures.score >= most(plan)) break;
      ServingSearch pinned(ServingOn(PinnedTo(job, plan, /*replicas=*/false), question.aim, site, gpus));
      const std::optional<ServingPlan> found = pinned.Best(question.aim);
      if (found && found->requests_per_s * job.workload.output > best.figures.score) {
        best.figures = ServingFigures(pinned, question.aim, found);
      }
    }
    return best;
  };
}

// In a cluster of a set size, the spare nodes are those of `gpus` that a split leaves idle, unless the user fixed their
// number.
RunLength WithSpares(RunLength run, const hardware::System& system, int gpus, const training::TrainingSplit& split) {
  if (run.reliability && !run.reliability->spare_nodes) {
    run.reliability->spare_nodes = std::max(0, system.Nodes(gpus) - PlacementOf(system, split).nodes);
  }
  return run;
}

// Those that a split may take.
int UsableGpus(const RunLength& run, const hardware::System& system, int gpus) {
  const int spares = run.reliability ? run.reliability->spare_nodes.value_or(0) : 0;
  return gpus - std::min(spares, system.Nodes(gpus) - 1) * system.gpus_per_node;
}

// A split's pace, with the waits for repairs that its spare nodes among `gpus` leave.
Seconds PaceWithRepairs(const PricedSplit& priced, const training::Setting& setting, const RunLength& asked, int gpus) {
  const RunLength run = WithSpares(asked, setting.system, gpus, priced.split);
  if (!run.reliability || !run.tokens) return priced.pace;
  const training::Allocation allocation{.gpus = priced.split.gpus(),
                                        .nodes = PlacementOf(setting.system, priced.split).nodes,
                                        .checkpoint = CheckpointSize(setting)};
  return priced.pace /
         GoodputOf(*run.reliability, allocation, priced.step() * (*run.tokens / setting.job.tokens())).whole;
}

// With TP, CP and PP pinned, the search gives DP exactly the other GPUs. Here it takes as many as the batch allows.
void FitDataParallelism(TrainingQuestion& question, int gpus) {
  TrainingPins& pins = question.pins;
  if (!pins.fix_shape() || pins.dp) return;
  for (const int dp : Divisors(std::max(1, question.job.global_batch / pins.micro_batch.value_or(1)))) {
    if (dp <= gpus / *pins.tp / *pins.cp / *pins.pp) pins.dp = dp;
  }
}

struct Shortlist {
  PlanSummary first;              // Of the search on all the GPUs, which says why if nothing is kept.
  std::vector<PricedSplit> kept;  // The quickest pace first.
  Seconds unlisted;               // No other split has a quicker pace, with its waits for repairs.
};

// The quickest split may leave too few nodes spare. So the search is repeated on fewer GPUs than that one takes, until
// it finds only splits that would lose even without waiting. As in `train`, one with memory to spare comes first.
Shortlist ShortlistOf(const TrainingQuestion& asked, const hardware::System& system, int gpus, int shapes) {
  constexpr double kNegligibleWait = 1.002;
  const Seconds never(std::numeric_limits<double>::infinity());
  const bool picks_spares = asked.run.reliability && !asked.run.reliability->spare_nodes;
  training::StepModel model(SettingOf(asked, system));
  Shortlist list{.unlisted = never};
  Seconds best = never;
  for (int working = UsableGpus(asked.run, system, gpus); working > 0;) {
    TrainingQuestion question = asked;
    FitDataParallelism(question, working);
    TrainingOutcome outcome = BestPlan(question, model, working, shapes);
    if (list.kept.empty()) list.first = outcome.summary;
    if (!outcome.summary.works()) break;
    std::vector<PricedSplit>& kept = outcome.kept;
    // A short list ends where the search stopped looking, at half again the best.
    const Seconds unlisted = std::ssize(outcome.plans) < shapes
                                 ? 1.5 * kept.front().pace
                                 : std::max(kept.back().pace, (1 + kSlowdownWithoutSearch) * kept.front().pace);
    if (outcome.plans.front().roomy) std::erase_if(kept, [](const PricedSplit& priced) { return !priced.roomy; });
    list.kept.insert(list.kept.end(), kept.begin(), kept.end());
    for (const PricedSplit& priced : kept) {
      if (priced.pace < best) best = std::min(best, PaceWithRepairs(priced, model.setting(), asked.run, gpus));
    }
    const PricedSplit& quickest = kept.front();
    const double waiting = PaceWithRepairs(quickest, model.setting(), asked.run, gpus) / quickest.pace;
    const int taken = PlacementOf(system, quickest.split).fewest_gpus;
    const bool last = !picks_spares || best <= quickest.pace * kNegligibleWait || taken > working;
    list.unlisted = std::min(list.unlisted, last && picks_spares ? unlisted : unlisted * waiting);
    if (last) break;
    working = (system.Nodes(taken) - 1) * system.gpus_per_node;
  }
  std::ranges::stable_sort(list.kept, {}, &PricedSplit::pace);
  return list;
}

Ranking RankingOf(const TrainingQuestion& asked, const hardware::System& system, int ranked_on,
                  int shapes = kSplitsRanked) {
  Shortlist list = ShortlistOf(asked, system, ranked_on, shapes);
  if (list.kept.empty()) return AlwaysFails(list.first);
  return [&asked, list = std::move(list), ranked_on](const hardware::System& site, int gpus) {
    const int usable = UsableGpus(asked.run, site, gpus);
    training::StepModel model(SettingOf(asked, site));
    std::optional<PricedSplit> best;
    Seconds best_pace;
    for (const PricedSplit& ranked : list.kept) {
      if (best && best_pace <= ranked.pace) break;
      if (gpus < ranked_on && PlacementOf(site, ranked.split).fewest_gpus > usable) continue;
      PricedSplit priced{ranked.split, model.Price(ranked.split), {}, ranked.roomy};
      priced.pace = ranked.pace * (priced.step() / ranked.step());
      const Seconds pace = PaceWithRepairs(priced, model.setting(), asked.run, gpus);
      if (best && best_pace <= pace) continue;
      best = priced;
      best_pace = pace;
    }
    if (!best) {
      return Repriced{{{.obstacle = "none of its best splits is small enough"}},
                      asked.job.tokens() / list.unlisted.value()};
    }
    const TrainingPlan plan = Completed(*best, model.setting(), WithSpares(asked.run, site, gpus, best->split));
    const JobFigures figures{SummaryOf(plan), {}, {}, plan.step(), plan.mfu, plan.run};
    return Repriced{figures, figures.score * (best_pace / list.unlisted)};
  };
}

JobFigures FastestPlan(const TrainingQuestion& question, const hardware::System& system, int gpus) {
  return RankingOf(question, system, gpus, /*shapes=*/1)(system, gpus).figures;
}

}  // namespace

JobFigures BestFigures(const ModelJob& job, const hardware::System& system, int gpus) {
  return std::visit([&](const auto& question) { return FastestPlan(question, system, gpus); }, job);
}

Ranking RankSplits(const ModelJob& job, const hardware::System& system, int gpus) {
  return std::visit([&](const auto& question) { return RankingOf(question, system, gpus); }, job);
}

}  // namespace podplan::plan
