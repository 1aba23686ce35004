#include "commands/fabric/workload.h"

#include <fmt/core.h>

#include "base/error.h"
#include "commands/fabric/inputs.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "commands/train/question.h"
#include "plan/training/best_plan.h"
#include "simulate/levels.h"

namespace podplan::commands {
namespace {

void Refuse(const Args& args, const std::vector<Option>& options, std::string_view problem, std::string_view fix) {
  for (const Option& option : options) {
    if (option.name != "ideal" && args.Given(option.name)) throw InputError("--" + option.name, problem, fix);
  }
}

// Each entry runs by itself, as --jobs copies.
FabricWorkload Collectives(const Args& args, const Context& context, const hardware::System& system, int fabrics) {
  const std::vector<Traffic> traffic = ReadTraffic(args);
  const auto run = [&args, &context, &system, traffic, fabrics](const fabric::Graph& whole, int gpus) {
    const fabric::Graph graph = Damaged(args, whole);
    const simulate::Network network(graph, LinkModelsOf(args, system, graph));
    Score score{.basis = SimulationBasis(args)};
    for (const Traffic& entry : traffic) {
      const std::string task = fmt::format("Simulating {} on {}", collective::kOps[entry.op], graph.name);
      const simulate::Simulation result = RunJobs(args, context, network, PlaceTraffic(args, graph, gpus, {entry}),
                                                  task, fabrics * static_cast<int>(traffic.size()));
      if (result.unreachable) return Score{NoRoute(graph, *result.unreachable)};
      score.costs.push_back(result.time.value());
    }
    score.figures.Add("times_s", score.costs);
    return score;
  };
  const Value collectives = Value::Array(traffic, [](const Traffic& entry) {
    return Value::Object({{"collective", collective::kOps[entry.op]}, {"size_bytes", entry.size}});
  });
  return {Value::Object({{"kind", "collectives"},
                         {"collectives", collectives},
                         {"jobs", args.Get<int>("jobs")},
                         {"routing", args.Get<std::string>("routing")},
                         {"placement", args.Get<std::string>("placement")}}),
          run};
}

FabricWorkload Serving(const Args& args, const Context& context, const hardware::System& system,
                       std::vector<std::string>& warnings) {
  const plan::ServingQuestion question = ReadServingQuestion(args, context, warnings);
  const auto run = [&system, question](const fabric::Graph& graph, int gpus) {
    const auto [summary, best, limit] = plan::BestPlan(question, simulate::WithFabric(system, graph, graph.name), gpus);
    if (!summary.works()) return Score{"no serving plan fits and meets the targets"};
    return Score{.costs = {1 / summary.tokens_per_s},
                 .figures = Value::Object({{"split", summary.split},
                                           {"tokens_per_s", summary.tokens_per_s},
                                           {"tpot_s", best->rates.tpot},
                                           {"ttft_s", best->ttft}}),
                 .basis = summary.basis};
  };
  return {Value::Object({{"kind", "serve"}, {"model", question.job.model.name}}), run};
}

FabricWorkload Training(const Args& args, const Context& context, const hardware::System& system,
                        std::vector<std::string>& warnings) {
  const model::Model model = LoadModel(args, context, warnings);
  const auto run = [&system, question = ReadTrainingQuestion(args, model)](const fabric::Graph& graph, int gpus) {
    const plan::TrainingOutcome best = BestPlan(question, simulate::WithFabric(system, graph, graph.name), gpus);
    if (!best.summary.works()) return Score{best.summary.obstacle};
    const Seconds step = best.plans.front().step();
    return Score{.costs = {step.value()},
                 .figures = Value::Object({{"split", best.summary.split},
                                           {"step_s", step},
                                           {"mfu", best.mfu},
                                           {"tokens_per_s", best.summary.tokens_per_s}}),
                 .basis = best.summary.basis};
  };
  return {Value::Object({{"kind", "train"}, {"model", model.name}}), run};
}

std::vector<Option> CollectiveOptions() { return TrafficOptions("all_reduce,all_to_all"); }

}  // namespace

std::vector<Option> FabricWorkloadOptions() {
  Option model = ModelOption(/*required=*/false);
  model.help = "Compare by serving this model or, with --global-batch, by training it";
  return Concatenated({CollectiveOptions(), {model}, ServingOptions(), TrainingOptions(/*required=*/false)});
}

FabricWorkload ReadFabricWorkload(const Args& args, const Context& context, const hardware::System& system, int fabrics,
                                  std::vector<std::string>& warnings) {
  const std::vector<Option> training = TrainingOptions(/*required=*/false);
  if (!args.Given("model")) {
    Refuse(args, Concatenated({ServingOptions(), training}), "needs a model", "Add --model");
    return Collectives(args, context, system, fabrics);
  }
  Refuse(args, CollectiveOptions(), "applies to collectives, not to a model's job", "Leave out it or --model");
  context.LimitWork(fabrics, 12, "searches", "--model");
  if (!args.Given("global-batch")) {
    Refuse(args, training, "applies to training", "Add --global-batch");
    return Serving(args, context, system, warnings);
  }
  Refuse(args, ServingOptions(), "applies to serving", "Leave out it or --global-batch");
  return Training(args, context, system, warnings);
}

}  // namespace podplan::commands
