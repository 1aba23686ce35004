// ServeHeadline of commands/serve/result.h.
#include <algorithm>

#include "commands/plan_view.h"
#include "commands/serve/result.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

std::string Speeds(const plan::RatedPlan& plan) {
  if (!plan.decodes()) return Format(plan.ttft) + " to the first token";
  if (plan.mode == plan::Mode::kDecode) return Format(plan.tpot) + " a token";
  return fmt::format("{} a token and {} to the first", Format(plan.tpot), Format(plan.ttft));
}

// What the goal asked for.
std::string Achievement(plan::Goal goal, const plan::RatedPlan& plan) {
  switch (goal) {
    case plan::Goal::kCost:
      return "a million output tokens cost " + FormatNumber(plan.cost_per_million_tokens.value_or(0));
    case plan::Goal::kGpus:
      return "room for " + ShowLoad(plan);
    case plan::Goal::kLatency:
      return fmt::format("{} a request for {}", Format(plan.latency), ShowLoad(plan));
    case plan::Goal::kThroughput:
      break;
  }
  const double tokens_per_s = plan.decodes() ? plan.tokens_per_s : plan.prompt_tokens_per_s;
  return fmt::format("{} {} tokens/s a GPU for {}", FormatNumber(tokens_per_s / plan.gpus()),
                     plan.decodes() ? "output" : "prompt", ShowLoad(plan));
}

// The sizes of scale-up domain tried for the chosen system, smallest first, each with its place among the questions.
std::vector<std::pair<int, std::size_t>> DomainsTried(const ServeResult& result) {
  std::vector<std::pair<int, std::size_t>> domains;
  for (std::size_t index = 0; index < result.questions.size(); ++index) {
    const hardware::System& system = result.questions[index].job.system;
    if (system.name == result.question().job.system.name) domains.emplace_back(system.ScaleUpGpus(), index);
  }
  std::ranges::sort(domains);
  return domains;
}

bool ComparesDomains(const ServeResult& result) {
  const auto domains = DomainsTried(result);
  return domains.front().first != domains.back().first;
}

std::string Hardware(const ServeResult& result, int gpus) {
  const hardware::System& system = result.question().job.system;
  return fmt::format("{} of {}{}", Counted(gpus, "GPU"), system.name,
                     ComparesDomains(result) ? " in domains of " + FormatNumber(system.ScaleUpGpus()) : "");
}

// The smallest domain that the model cannot tell from the best.
std::string EnoughDomain(const ServeResult& result) {
  if (!ComparesDomains(result)) return "";
  const auto domains = DomainsTried(result);
  const int chosen = result.question().job.system.ScaleUpGpus();
  for (const auto& [size, index] : domains) {
    if (size < chosen && result.comparison.ranks.tie[index]) {
      return fmt::format(" Domains of {} are within the model's error of that.", FormatNumber(size));
    }
  }
  return chosen > domains.front().first ? " The smaller domains fall short by more than the model's error."
                                        : " Larger domains gain nothing.";
}

// With another system if there is one, or else with other plans.
std::string Tie(const ServeResult& result) {
  const plan::Comparison& ranks = result.comparison.ranks;
  for (std::size_t index = 0; index < ranks.tie.size(); ++index) {
    const std::string& system = result.questions[index].job.system.name;
    if (!ranks.tie[index] || system == result.question().job.system.name) continue;
    return fmt::format(" It is a tie with {}{}.", system,
                       index == ranks.top ? ", which is ahead on weaker evidence" : "");
  }
  const std::vector<plan::ListedPlan>& plans = result.answer.plans;
  if (!ranks.tie.empty() || plans.size() < 2 || !plans[1].tie) return "";
  const double lead = plans[1].score / plans[0].score - 1;
  if (lead < 0.001) return fmt::format(" It is a tie with {}.", Label(plans[1]));
  return fmt::format(" It is a tie with {}, which is predicted {} ahead but is {}.", Label(plans[1]),
                     FormatPercent(lead),
                     plans[1].confidence.basis > plans[0].confidence.basis ? "less proven" : "harder to run");
}

std::string Caution(const plan::RatedPlan& plan) {
  const evidence::Basis basis = plan.confidence.basis;
  if (plan.confidence.site_runs > 0) return fmt::format(" It is {}.", ShowBasis(plan.confidence));
  return basis <= evidence::Basis::kCalibrated ? "" : fmt::format(" These figures are {}.", evidence::kBases[basis]);
}

// Of a pinned plan that does not work.
std::string Fault(const plan::ListedPlan& plan) {
  if (plan.kv_room == 0) return "does not fit in memory";
  if (!plan.keeps_up) {
    return fmt::format("completes only {}, so its queue keeps growing", ShowLoad(plan));
  }
  if (!plan.fits()) {
    return fmt::format("has KV room for {} of the {}, so requests may queue: {}",
                       FormatNumber(static_cast<double>(plan.kv_room)), ShowLoad(plan), Speeds(plan));
  }
  if (!plan.meets_targets) return "misses the targets, at " + Speeds(plan);
  if (!plan.refusal.empty()) {
    return fmt::format("would give {}, but the engine would refuse it: {}", Speeds(plan), plan.refusal);
  }
  return fmt::format("carries {} at {}, but with no headroom for bursts", ShowLoad(plan), Speeds(plan));
}

}  // namespace

std::string ShowLoad(const plan::ServingPlan& plan) {
  return plan.loop == serving::Loop::kClosed ? Counted(plan.concurrency, "user")
                                             : Counted(plan.requests_per_s, "request") + " a second";
}

std::string ServeHeadline(const ServeResult& result) {
  const plan::ServingAnswer& answer = result.answer;
  const std::string fix =
      answer.remedies.empty() ? "" : fmt::format(" The smallest change that works: {}.", answer.remedies[0].change);
  if (answer.plans.empty()) {
    return fmt::format("No plan works on {}{}.{}", Hardware(result, result.question().job.gpus),
                       answer.limit ? fmt::format("; the nearest is {} ({})", answer.limit->split, answer.limit->reason)
                                    : ": no split has the pinned sizes",
                       fix);
  }
  const plan::ListedPlan& plan = answer.plans.front();
  const std::string what = fmt::format("{} on {}", Label(plan), Hardware(result, plan.gpus()));
  if (!plan.works()) return fmt::format("{} {}.{}", what, Fault(plan), fix);
  if (answer.aim.goal != result.question().aim.goal) {
    return fmt::format("No plan reaches the usual {} a token. The quickest is {}: {} for one user.{}",
                       Format(plan::kUsualTpot), what, Speeds(plan), Caution(plan));
  }
  return fmt::format("Run {}: {}, at {}.{}{}{}", what, Achievement(answer.aim.goal, plan), Speeds(plan), Tie(result),
                     Caution(plan), EnoughDomain(result));
}

}  // namespace podplan::commands
