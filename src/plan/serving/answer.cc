#include "plan/serving/answer.h"

#include <algorithm>

#include "plan/serving/changes.h"
#include "plan/serving/gates.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"
#include "plan/serving/situation.h"
#include "plan/serving/splits.h"
#include "serving/situation.h"

namespace podplan::plan {
namespace {

constexpr std::size_t kPlansListed = 8;

Confidence ConfidenceIn(const ServingPlan& plan, const ServingSearch& search) {
  const evidence::Confidence confidence =
      serving::ConfidenceIn(search.setup(), SituationOf(search.setup(), search.job().workload, plan));
  return {confidence, confidence.Of("tpot_s"), confidence.Of("ttft_s")};
}

RatedPlan Rate(const ServingQuestion& question, const ServingSearch& search, const ServingPlan& plan) {
  RatedPlan rated{plan, ConfidenceIn(plan, search), plan.requests_per_s * question.job.workload.output};
  const double millions_an_hour = rated.tokens_per_s * 3600 / 1e6;
  if (question.price) rated.cost_per_million_tokens = *question.price * plan.gpus() / millions_an_hour;
  return rated;
}

std::int64_t KvRoom(const ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const auto room = [&](const Pool& pool, double tokens) {
    return serving::Replica(search.setup(), pool.split).MostSequences(tokens) * std::int64_t{pool.replicas};
  };
  if (plan.prefill && room(plan.prefill->pool, workload.longest_input()) == 0) return 0;
  return room(plan.pool, workload.longest());
}

std::string Refusal(const serving::ServingSetup& setup, const ServingPlan& plan) {
  std::string rule(BrokenRule(setup, plan.pool.split, RoleOfDecoder(plan.mode())));
  if (rule.empty() && plan.prefill) rule = BrokenRule(setup, plan.prefill->pool.split, Role::kPrefill);
  return rule;
}

ListedPlan Review(const ServingQuestion& question, const ServingSearch& search, const ServingPlan& plan) {
  ListedPlan listed{Rate(question, search, plan)};
  listed.memory = MemoryOf(search, plan);
  listed.kv_room = KvRoom(search, plan);
  listed.refusal = Refusal(search.setup(), plan);
  listed.meets_targets = plan.Meets(question.aim);
  listed.gates = GatesOf(search, plan);
  return listed;
}

// Where the goal is to save GPUs, on those that the best plan takes.
std::vector<RatedPlan> RatedFront(const ServingQuestion& question, ServingSearch& search,
                                  const std::optional<ServingPlan>& best) {
  std::optional<ServingSearch> smaller;
  if (question.aim.saves_gpus() && question.aim.has_load()) {
    if (!best) return {};
    ServingJob job = question.job;
    job.gpus = best->gpus();
    smaller.emplace(std::move(job));
  }
  std::vector<RatedPlan> front;
  for (const ServingPlan& plan : Front(smaller ? *smaller : search, question.aim)) {
    front.push_back(Rate(question, search, plan));
  }
  return front;
}

}  // namespace

ServingAnswer Answer(const ServingQuestion& question) {
  const Aim& aim = question.aim;
  ServingSearch search(question.job);
  std::vector<ServingPlan> plans = search.Rank(aim, kPlansListed);
  const bool feasible = !plans.empty();
  if (const auto estimate = feasible ? std::nullopt : search.Estimate(aim)) plans = {*estimate};
  const std::optional<ServingPlan> best = plans.empty() ? std::nullopt : std::optional(plans.front());
  const evidence::Spread spread = best ? ConfidenceIn(*best, search).tpot : evidence::Spread();

  ServingAnswer answer{.setup = std::make_shared<serving::ServingSetup>(search.setup()),
                       .evaluated = std::max<std::int64_t>(search.evaluated(), std::ssize(search.splits())),
                       .tie_margin = TieMargin(spread)};
  for (const ServingPlan& plan : plans) {
    answer.plans.push_back(Review(question, search, plan));
    answer.plans.back().tie = answer.plans.size() > 1 && Tied(plan.score, plans.front().score, spread);
  }
  if (!best) answer.limit = Obstacle(search, aim);
  if (feasible || !best) answer.rivals = Rivals(search, aim, best);
  if (feasible && search.splits().size() > 1) answer.flips = Flips(search, aim, plans.front());
  if (!answer.works()) answer.remedies = Remedies(search, aim);
  answer.front = RatedFront(question, search, best);
  return answer;
}

ServingOutcome BestPlan(const ServingQuestion& question, const hardware::System& system, int gpus) {
  ServingJob job = question.job;
  job.system = system;
  job.gpus = gpus;
  ServingSearch search(std::move(job));
  const std::optional<ServingPlan> best = search.Best(question.aim);
  if (!best) {
    ServingOutcome outcome{.limit = Obstacle(search, question.aim)};
    outcome.summary = outcome.limit ? PlanSummary{outcome.limit->reason, outcome.limit->split}
                                    : PlanSummary{"no split has the pinned sizes"};
    if (const auto estimate = search.Estimate(question.aim)) outcome.plan = Rate(question, search, *estimate);
    return outcome;
  }
  const RatedPlan plan = Rate(question, search, *best);
  return {.summary = {.split = Label(plan),
                      .gpus = plan.gpus(),
                      .score = plan.score / (question.aim.goal == Goal::kCost ? question.price.value_or(1) : 1),
                      .tokens_per_s = plan.tokens_per_s,
                      .basis = plan.confidence.basis,
                      .spread = plan.confidence.tpot},
          .plan = plan};
}

std::optional<RatedPlan> Price(const ServingQuestion& question) {
  const ServingSearch search(question.job);
  const std::optional<ServingPlan> plan = search.Estimate(question.aim);
  return plan ? std::optional(Rate(question, search, *plan)) : std::nullopt;
}

ServingComparison CompareHardware(std::span<const ServingQuestion> questions) {
  ServingComparison comparison;
  std::vector<Contender> contenders;
  for (const ServingQuestion& question : questions) {
    comparison.outcomes.push_back(BestPlan(question, question.job.system, question.job.gpus));
    contenders.push_back(comparison.outcomes.back().summary.AsContender());
  }
  comparison.ranks = Compare(contenders);
  return comparison;
}

}  // namespace podplan::plan
