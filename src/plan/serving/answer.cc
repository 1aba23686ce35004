#include "plan/serving/answer.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/serving/changes.h"
#include "plan/serving/choice.h"
#include "plan/serving/gates.h"
#include "plan/serving/rivals.h"
#include "plan/serving/search.h"
#include "plan/serving/splits.h"
#include "serving/engines/rules.h"

namespace podplan::plan {
namespace {

constexpr std::size_t kPlansListed = 8;

RatedPlan Rate(const ServingQuestion& question, const ServingPlan& plan, Confidence confidence) {
  const serving::Workload& workload = question.job.workload;
  RatedPlan rated{plan, std::move(confidence), plan.requests_per_s * workload.output,
                  plan.requests_per_s * workload.input};
  const double millions_an_hour = rated.tokens_per_s * 3600 / 1e6;
  if (question.price) rated.cost_per_million_tokens = *question.price * plan.gpus() / millions_an_hour;
  return rated;
}

std::optional<RatedPlan> RatedEstimate(const ServingQuestion& question, ServingSearch& search) {
  const std::optional<ServingPlan> plan = search.Estimate(question.aim);
  return plan ? std::optional(Rate(question, *plan, ConfidenceIn(search.setup(), search.job().workload, *plan)))
              : std::nullopt;
}

std::int64_t KvRoomOf(ServingSearch& search, const ServingPlan& plan) {
  const serving::Workload& workload = search.job().workload;
  const auto prompts = [&](const Pool& pool) {
    return search.ReplicaOf(pool.split, Role::kPrefill).MostSequences(workload.longest_input());
  };
  if (plan.prefill && prompts(plan.prefill->pool) == 0) return 0;
  const int each = plan.decodes() ? serving::KvRoom(search.ReplicaOf(plan.pool.split, RoleOfPool(plan.mode)), workload)
                                  : prompts(plan.pool);
  return each * std::int64_t{plan.pool.replicas - search.job().spare};
}

ListedPlan Review(const RatedPlan& plan, const Aim& aim, ServingSearch& search) {
  const serving::Workload& workload = search.job().workload;
  const serving::Replica replica = search.ReplicaOf(plan.pool.split, RoleOfPool(plan.mode));
  ListedPlan listed{plan};
  listed.time = plan.decodes() ? TimeParts(plan.rates) : TimeParts(replica.Step(FullPrefillBatch(replica, workload)));
  listed.memory = MemoryOf(search, plan);
  listed.kernels = replica.kernels();
  listed.chunk_tokens = replica.chunk_tokens();
  listed.kv_tokens = workload.longest() * (listed.memory.kv_capacity / replica.Memory(1, workload.longest()).kv);
  listed.kv_room = KvRoomOf(search, plan);
  listed.refusal = Refusal(search.setup(), plan);
  listed.meets_targets = plan.Meets(aim);
  listed.gates = GatesOf(search, plan);
  return listed;
}

// A changed question might choose another length, so its flags keep this one.
void KeepDraftLength(const ServingJob& job, std::vector<Flip>& flips) {
  for (Flip& flip : flips) flip.flags += fmt::format(" --draft-tokens {}", job.settings.speculation.draft_tokens);
}

// Where the goal is to save GPUs, on those that the best plan takes.
std::vector<RatedPlan> RatedFront(const ServingQuestion& question, ServingSearch& search,
                                  const std::optional<ServingPlan>& best) {
  std::optional<ServingSearch> smaller;
  if (question.aim.saves_gpus() && question.aim.has_load()) {
    if (!best) return {};
    ServingJob job = search.job();
    job.gpus = best->gpus();
    smaller.emplace(std::move(job));
  }
  std::vector<RatedPlan> front;
  for (const ServingPlan& plan : Front(smaller ? *smaller : search, question.aim)) {
    front.push_back(Rate(question, plan, ConfidenceIn(search.setup(), search.job().workload, plan)));
  }
  return front;
}

}  // namespace

ServingAnswer Answer(const ServingQuestion& question) {
  std::vector<DraftLength> drafts = DraftLengths(question.job, question.aim);
  ServingSearch search(WithBestLength(question.job, drafts));
  const Choice choice = Choose(search, question.aim, kPlansListed);
  const Aim& aim = choice.aim;
  ServingAnswer answer{.setup = std::make_shared<serving::ServingSetup>(search.setup()),
                       .aim = aim,
                       .evaluated = std::max<std::int64_t>(search.evaluated(), std::ssize(search.splits())),
                       .tie_margin = choice.tie_margin,
                       .drafts = std::move(drafts)};
  for (const auto& [plan, confidence, tie] : choice.candidates) {
    answer.plans.push_back(Review(Rate(question, plan, confidence), aim, search));
    answer.plans.back().tie = tie;
  }
  const bool feasible = !answer.plans.empty();
  if (const auto estimate = feasible ? std::nullopt : RatedEstimate(question, search)) {
    answer.plans.push_back(Review(*estimate, aim, search));
  }
  std::optional<ServingPlan> best;
  if (!answer.plans.empty()) best = answer.plans.front();

  if (!best) answer.limit = Obstacle(search, aim);
  if (feasible || !best) answer.rivals = Rivals(search, aim, best);
  if (best && feasible && search.splits().size() > 1 && aim.goal == question.aim.goal) {
    answer.flips = Flips(search, aim, *best);
  }
  if (!answer.works()) answer.remedies = Remedies(search, aim);
  answer.front = RatedFront(question, search, best);
  if (!answer.drafts.empty()) {
    if (best && best->decodes()) answer.payoff = PayoffOf(search.job(), *best);
    if (answer.flips) KeepDraftLength(search.job(), *answer.flips);
    KeepDraftLength(search.job(), answer.remedies);
  }
  return answer;
}

ServingOutcome BestPlan(const ServingQuestion& question, const hardware::System& system, int gpus,
                        std::size_t runners_up) {
  ServingJob job = question.job;
  job.system = system;
  job.gpus = gpus;
  ServingSearch search(WithBestLength(std::move(job), question.aim));
  const Choice choice = Choose(search, question.aim, 1 + runners_up);
  if (choice.candidates.empty()) {
    ServingOutcome outcome{.plan = RatedEstimate(question, search), .limit = Obstacle(search, question.aim)};
    outcome.summary = outcome.limit ? PlanSummary{outcome.limit->reason, outcome.limit->split}
                                    : PlanSummary{"no split has the pinned sizes"};
    return outcome;
  }
  const RatedPlan plan = Rate(question, choice.candidates.front().plan, choice.candidates.front().confidence);
  // A plan that only comes nearest to the assumed TPOT is scored by the question's goal all the same.
  const double score = choice.aim.goal == question.aim.goal ? plan.score : plan.requests_per_s / gpus;
  ServingOutcome outcome{
      .summary = {.split = Label(plan),
                  .gpus = plan.gpus(),
                  .score = score / (question.aim.goal == Goal::kCost ? question.price.value_or(1) : 1),
                  .tokens_per_s = plan.tokens_per_s,
                  .basis = plan.confidence.basis,
                  .spread = plan.confidence.tpot},
      .plan = plan};
  for (const Candidate& other : std::span(choice.candidates).subspan(1)) outcome.runners_up.push_back(other.plan);
  return outcome;
}

std::optional<RatedPlan> Price(const ServingQuestion& question) {
  ServingSearch search(WithBestLength(question.job, question.aim));
  return RatedEstimate(question, search);
}

ServingComparison CompareHardware(std::span<const ServingQuestion> questions,
                                  const std::function<void(double)>& progress) {
  ServingComparison comparison;
  std::vector<Contender> contenders;
  for (const ServingQuestion& question : questions) {
    progress(static_cast<double>(contenders.size()) / static_cast<double>(questions.size()));
    comparison.outcomes.push_back(BestPlan(question, question.job.system, question.job.gpus));
    contenders.push_back(comparison.outcomes.back().summary.AsContender());
  }
  // The sizes of one system's domain share its evidence and most of its error, so the score alone picks among them.
  for (std::size_t one = 0; one < questions.size(); ++one) {
    for (std::size_t other = 0; other < questions.size(); ++other) {
      if (questions[one].job.system.name != questions[other].job.system.name) continue;
      contenders[one].basis = std::min(contenders[one].basis, contenders[other].basis);
    }
  }
  comparison.ranks = Compare(contenders);
  return comparison;
}

}  // namespace podplan::plan
