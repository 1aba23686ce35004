#include "plan/fabric/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "plan/serving/confidence.h"
#include "plan/serving/drafts.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"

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

// A run that allows for failures needs spare nodes, and in a cluster of a set size they come out of the job's own. By
// default they cover the nodes under repair: their mean count, and one deviation more. Returns the GPUs that are left.
int SetAsideSpares(RunLength& run, const hardware::System& system, int gpus) {
  if (!run.reliability) return gpus;
  training::Reliability& reliability = *run.reliability;
  const double under_repair = gpus * (reliability.repair / reliability.mtbf.value_or(training::kUsualMtbf));
  const double wanted = reliability.spare_nodes ? *reliability.spare_nodes : under_repair + std::sqrt(under_repair);
  reliability.spare_nodes = static_cast<int>(std::min(wanted, system.Nodes(gpus) - 1.0));
  return gpus - *reliability.spare_nodes * system.gpus_per_node;
}

// With TP, CP and PP pinned, the search gives DP exactly the other GPUs. Here it takes as many as the batch allows.
void FitDataParallelism(TrainingQuestion& question, int gpus) {
  TrainingPins& pins = question.pins;
  if (!pins.fix_shape() || pins.dp) return;
  for (const int dp : Divisors(std::max(1, question.job.global_batch / pins.micro_batch.value_or(1)))) {
    if (dp <= gpus / *pins.tp / *pins.cp / *pins.pp) pins.dp = dp;
  }
}

// As in `train`, a split with memory to spare comes before any without.
Ranking RankingOf(const TrainingQuestion& asked, const hardware::System& system, int ranked_on,
                  int shapes = kSplitsRanked) {
  TrainingQuestion question = asked;
  const int working = SetAsideSpares(question.run, system, ranked_on);
  FitDataParallelism(question, working);
  TrainingOutcome outcome = BestPlan(question, system, working, shapes);
  if (!outcome.summary.works()) return AlwaysFails(outcome.summary);
  std::vector<PricedSplit>& kept = outcome.kept;
  // A short list ends where the search stopped looking, at half again the best.
  const Seconds unlisted = std::ssize(outcome.plans) < shapes
                               ? 1.5 * kept.front().pace
                               : std::max(kept.back().pace, (1 + kSlowdownWithoutSearch) * kept.front().pace);
  const TrainingPlan& lead = outcome.plans.front();
  if (lead.roomy) std::erase_if(kept, [](const PricedSplit& priced) { return !priced.roomy; });

  return [&asked, kept = std::move(kept), ranked_on, unlisted](const hardware::System& site, int gpus) {
    RunLength run = asked.run;
    const int usable = SetAsideSpares(run, site, gpus);
    training::StepModel model(SettingOf(asked, site));
    std::optional<PricedSplit> best;
    for (const PricedSplit& ranked : kept) {
      if (best && best->pace <= ranked.pace) break;
      if (gpus < ranked_on && PlacementOf(site, ranked.split).fewest_gpus > usable) continue;
      PricedSplit priced{ranked.split, model.Price(ranked.split), {}, ranked.roomy};
      priced.pace = ranked.pace * (priced.step() / ranked.step());
      if (!best || priced.pace < best->pace) best = priced;
    }
    if (!best)
      return Repriced{{{.obstacle = "none of its best splits is small enough"}}, asked.job.tokens() / unlisted.value()};
    const TrainingPlan plan = Completed(*best, model.setting(), run);
    const JobFigures figures{SummaryOf(plan), {}, {}, plan.step(), plan.mfu};
    return Repriced{figures, figures.score * (best->pace / unlisted)};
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
