#include "plan/fabric/model_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/arithmetic.h"
#include "plan/serving/confidence.h"
#include "plan/serving/drafts.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"

namespace podplan::plan {
namespace {

JobFigures FiguresOn(const Site& site, const FabricCase& fabric_case, const ModelJob& job, int gpus,
                     const Planner& planner) {
  const hardware::System& system = site.system;
  const int node = system.gpus_per_node;
  const int domain = std::min(gpus, system.ScaleUpGpus());
  const int lost = node * static_cast<int>(std::ceil(site.stranded * gpus / node - 1e-6));
  const int piece = std::clamp(gpus - lost, domain, std::max(domain, system.MostGpus()));
  JobFigures figures = planner(system, piece);
  figures.failed_switch = site.failed;
  const auto* serving = std::get_if<ServingQuestion>(&job);
  if (serving == nullptr || serving->aim.has_load() || !figures.works()) return figures;

  double on_piece = figures.score;
  if (fabric_case.sound && site.slowed < 1) {
    on_piece = site.slowed * on_piece + (1 - site.slowed) * planner(*fabric_case.sound, piece).score;
  }
  const int pieces = std::max(1, (gpus - lost) / piece);
  const int lone_domains = (gpus - pieces * piece) / domain;
  const double tokens_per_s = pieces * on_piece + (lone_domains > 0 ? lone_domains * planner(system, domain).score : 0);
  figures.score = figures.tokens_per_s = tokens_per_s;
  return figures;
}

Ranking RankingOf(const ServingQuestion& question, const hardware::System& system, int gpus, int count) {
  ServingJob job = question.job;
  job.system = system;
  job.gpus = gpus;
  ServingSearch search(WithBestLength(std::move(job), question.aim));
  const std::vector<ServingPlan> plans =
      search.Rank(question.aim, {.count = static_cast<std::size_t>(std::max(1, count))});
  if (plans.empty()) {
    const std::optional<Rival> limit = Obstacle(search, question.aim);
    return {
        {{.obstacle = limit ? fmt::format("{} {}", limit->split, limit->reason) : "no split has the pinned sizes"}}};
  }
  const auto tokens_per_s = [&](const ServingPlan& plan) { return plan.requests_per_s * question.job.workload.output; };
  const ServingPlan& top = plans.front();
  const Confidence confidence = ConfidenceIn(search.setup(), question.job.workload, top);
  Ranking ranking{
      {{"", Label(top), top.gpus(), tokens_per_s(top), tokens_per_s(top), confidence.basis, confidence.tpot}}};
  ranking.best.tpot = top.rates.tpot;
  ranking.best.ttft = top.ttft;
  for (int index = 0; index < std::min<int>(count, std::ssize(plans)); ++index) {
    const ServingQuestion pinned{PinnedTo(search.job(), plans[index], /*replicas=*/false), question.aim};
    ranking.splits.push_back({pinned, tokens_per_s(plans[index])});
  }
  return ranking;
}

// A run that allows for failures needs spare nodes, and in a cluster of a set size they come out of the job's own. By
// default they cover the nodes under repair: their mean count, and one deviation more.
int SetAsideSpares(TrainingQuestion& question, const hardware::System& system, int gpus) {
  if (!question.run.reliability) return gpus;
  training::Reliability& reliability = *question.run.reliability;
  const double under_repair = gpus * (reliability.repair / reliability.mtbf.value_or(training::kUsualMtbf));
  const int wanted = reliability.spare_nodes.value_or(static_cast<int>(under_repair + std::sqrt(under_repair)));
  reliability.spare_nodes = std::min(wanted, system.Nodes(gpus) - 1);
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

Ranking RankingOf(const TrainingQuestion& asked, const hardware::System& system, int gpus, int count) {
  TrainingQuestion question = asked;
  const int working = SetAsideSpares(question, system, gpus);
  FitDataParallelism(question, working);
  TrainingOutcome outcome = BestPlan(question, system, working, std::max(1, count));
  if (!outcome.summary.works()) return {{outcome.summary}};
  std::vector<TrainingPlan>& plans = outcome.plans;
  if (outcome.quickest) plans.push_back(*std::move(outcome.quickest));
  const bool roomy = plans.front().roomy;
  std::erase_if(plans, [&](const TrainingPlan& plan) { return !plan.works() || (roomy && !plan.roomy); });
  std::ranges::stable_sort(plans, std::greater(), [](const TrainingPlan& plan) { return SummaryOf(plan).score; });
  Ranking ranking{{SummaryOf(plans.front())}};
  ranking.best.step = plans.front().step();
  ranking.best.mfu = plans.front().mfu;
  for (int index = 0; index < std::min<int>(count, std::ssize(plans)); ++index) {
    const training::TrainingSplit& split = plans[index].split;
    TrainingQuestion pinned = asked;
    TrainingPins& pins = pinned.pins;
    std::tie(pins.tp, pins.cp, pins.pp, pins.dp, pins.ep) = std::tie(split.tp, split.cp, split.pp, split.dp, split.ep);
    ranking.splits.push_back({std::move(pinned), SummaryOf(plans[index]).score});
  }
  return ranking;
}

}  // namespace

const model::Model& ModelOf(const ModelJob& job) {
  return IsServing(job) ? std::get<ServingQuestion>(job).job.model : std::get<TrainingQuestion>(job).model;
}

std::string Describe(const ModelJob& job) { return (IsServing(job) ? "serving " : "training ") + ModelOf(job).name; }

JobFigures BestFigures(const ModelJob& job, const hardware::System& system, int gpus) {
  return RankSplits(job, system, gpus, 0).best;
}

Ranking RankSplits(const ModelJob& job, const hardware::System& system, int gpus, int count) {
  Ranking ranking = std::visit([&](const auto& question) { return RankingOf(question, system, gpus, count); }, job);
  // A short list ends where the planner stopped looking, which for training is at two thirds of the best.
  if (!ranking.splits.empty()) {
    ranking.ceiling = std::ssize(ranking.splits) >= count ? ranking.splits.back().score : ranking.best.score / 1.5;
  }
  return ranking;
}

JobFigures FiguresIn(const FabricCase& fabric_case, const ModelJob& job, int gpus, const Planner& planner) {
  std::optional<JobFigures> worst;
  for (const Site& site : fabric_case.sites) {
    JobFigures figures = FiguresOn(site, fabric_case, job, gpus, planner);
    if (!worst || figures.score < worst->score) worst = std::move(figures);
  }
  return worst.value();
}

}  // namespace podplan::plan
