#include "commands/serve/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "commands/inputs.h"
#include "plan/serving/search.h"

namespace podplan::commands {
namespace {

Option LengthOption(const char* name, const char* help, const char* fallback = "") {
  return {.name = name, .type = Type::kInteger, .help = help, .fallback = fallback, .most = kMostTokens};
}

std::optional<double> ReadP95(const Args& args, const std::string& name) {
  const auto p95 = args.Find<double>(name + "-p95");
  if (const auto mean = args.Get<double>(name); p95 && *p95 < mean) {
    throw InputError(fmt::format("--{}-p95", name), fmt::format("is below the mean of {} tokens", FormatNumber(mean)),
                     fmt::format("Raise it, or lower --{}", name));
  }
  return p95;
}

}  // namespace

std::vector<Option> ServingOptions() {
  return {EngineOption(),
          WeightsOption(),
          KvOption(),
          LengthOption("input", "Mean tokens in a prompt", "2000"),
          LengthOption("output", "Mean tokens in a reply", "500"),
          LengthOption("input-p95", "95th percentile of the prompts, which sizes the KV cache"),
          LengthOption("output-p95", "95th percentile of the replies, which sizes the KV cache"),
          {.name = "ttft", .type = Type::kTime, .help = "Target for the mean time to first token, as in 2s"},
          {.name = "tpot", .type = Type::kTime, .help = "Target for the mean time per output token, as in 30ms"}};
}

plan::ServingJob ReadServingJob(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  plan::ServingJob job{.model = LoadServedModel(args, context, warnings),
                       .engine = args.Get("engine", serving::kEngines),
                       .workload = {args.Get<double>("input"), args.Get<double>("output"), ReadP95(args, "input"),
                                    ReadP95(args, "output")},
                       .serving_constants = ConstantsUnlessIdeal(args, "serving"),
                       .collective_constants = ConstantsUnlessIdeal(args, "collective"),
                       .pool_constants = ConstantsUnlessIdeal(args, "pool")};
  WarnOfLongContext(job.model, job.workload.longest(), warnings);
  return job;
}

plan::Aim ReadTargets(const Args& args) {
  return {.ttft = args.Find<Seconds>("ttft"), .tpot = args.Find<Seconds>("tpot")};
}

Confidence ConfidenceIn(const plan::ServingPlan& plan, const serving::ServingSetup& setup) {
  const serving::Replica replica(setup, plan.pool.split);
  std::vector<std::string_view> unmeasured = replica.Unmeasured();
  if (plan.prefill && replica.basis() != evidence::Basis::kIdeal)
    unmeasured.emplace_back("separate prefill and decode pools");
  const evidence::Basis basis = unmeasured.empty() ? replica.basis() : evidence::Basis::kExtrapolated;
  return {basis,
          setup.constants.tpot_spreads.For(basis),
          setup.constants.ttft_spreads.For(basis),
          {unmeasured.begin(), unmeasured.end()}};
}

std::optional<ServingSummary> BestServing(plan::ServingJob job, const plan::Aim& aim, const hardware::System& system,
                                          int gpus) {
  job.system = system;
  job.gpus = gpus;
  plan::ServingSearch search(std::move(job));
  const std::optional<plan::ServingPlan> plan = search.Best(aim);
  if (!plan) return std::nullopt;
  return ServingSummary{plan::Label(*plan), plan->requests_per_s * search.job().workload.output, plan->rates.tpot,
                        plan->ttft, ConfidenceIn(*plan, search.setup())};
}

}  // namespace podplan::commands
