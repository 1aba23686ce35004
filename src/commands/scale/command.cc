#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/quantity.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/scale/measured_reductions.h"
#include "commands/scale/result.h"
#include "commands/serving_inputs.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

constexpr int kDefaultContext = 8192;

serving::ScaleJob ReadJob(const Args& args, const model::Model& model, std::vector<std::string>& warnings) {
  const int fallback = std::min(kDefaultContext, model.max_context.value_or(kDefaultContext));
  const serving::ScaleJob job{.phase = args.Get("phase", serving::kPhases),
                              .sequences = static_cast<double>(args.Get<int>("batch")),
                              .tokens = static_cast<double>(args.Find<int>("context").value_or(fallback))};
  WarnOfLongContext(model, job.tokens, warnings);
  return job;
}

plan::ScaleQuestion ReadScaleQuestion(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  args.Exclude("engine", "ideal");
  const model::Model model = LoadServedModel(args, context, warnings);
  plan::ScaleQuestion question{.setup = ServingSetupOf(args, model, LoadSystem(args, context)),
                               .job = ReadJob(args, model, warnings)};
  for (const int tp : args.List<int>("tp")) {
    RequireTp(model, tp);
    question.sizes.insert(tp);
  }
  question.measured = LoadMeasuredReductions(args, context, question.setup.system,
                                             serving::ReductionSize(question.setup, question.job), warnings);
  return question;
}

// The same question's setup under each other engine that would serve the model in the same formats.
std::vector<serving::ServingSetup> OtherEngines(const Args& args, const serving::ServingSetup& setup) {
  std::vector<serving::ServingSetup> others;
  for (std::size_t index = 0; index < serving::kEngines.names.size() && !args.Flag("ideal"); ++index) {
    const auto engine = static_cast<serving::Engine>(index);
    const bool same_kv = !args.Given("weights") || TraitsOf(engine).converts_kv == TraitsOf(setup.engine).converts_kv;
    if (engine == setup.engine || !same_kv) continue;
    others.push_back(serving::MakeServingSetup(setup.model, setup.system, engine, ConstantsUnlessIdeal(args, "serving"),
                                               setup.collective_constants));
  }
  return others;
}

void WarnOfMeasurements(const ScaleResult& result, std::vector<std::string>& warnings) {
  const std::vector<plan::ScaleRow>& rows = result.sweep.rows;
  for (const auto& [tp, run] : result.question.measured) {
    const auto row = std::ranges::find(rows, tp, &plan::ScaleRow::tp);
    if (row == rows.end()) {
      warnings.push_back(fmt::format("The run at {} is not used: the sweep has no TP{}.", run.source, tp));
    } else if (!row->measured) {
      warnings.push_back(
          fmt::format("The run at {} is not used: it times NCCL at {}, and {}'s own all-reduce takes {}.", run.source,
                      Format(run.time), TraitsOf(result.question.setup.engine).title, Format(row->reduction.time())));
    }
  }
  if (result.ideal() && std::ranges::any_of(rows, &plan::ScaleRow::measured)) {
    warnings.emplace_back("This sets measured reductions beside ideal figures, which flatters the unmeasured rows.");
  }
}

Answer RunScale(const Args& args, const Context& context) {
  Answer answer;
  ScaleResult result{.question = ReadScaleQuestion(args, context, answer.warnings)};
  result.sweep = plan::SweepTp(result.question);
  if (result.best() != nullptr) result.levers = plan::Levers(result.question, *result.best());
  result.flips = plan::Flips(result.question, result.sweep, OtherEngines(args, result.question.setup));
  WarnOfMeasurements(result, answer.warnings);

  answer.result = ScaleJson(result);
  answer.report = ScaleView(result);
  answer.negative = result.best() == nullptr;
  for (const plan::ScaleFlip& flip : result.flips.value_or(std::vector<plan::ScaleFlip>())) {
    answer.steps.push_back({.label = "Try " + flip.change, .command = "scale", .changes = flip.options});
  }
  return answer;
}

}  // namespace

std::vector<Command> ScaleCommands() {
  return {
      {.name = "scale",
       .summary = "Does spreading a model over more GPUs pay?",
       .options =
           {ModelOption(),
            SystemOption(),
            {.name = "context",
             .type = Type::kInteger,
             .help = "Tokens in each sequence; by default 8192, or the model's limit if that is less",
             .most = kMostTokens},
            {.name = "batch", .type = Type::kInteger, .help = "Sequences in the step", .fallback = "1", .most = 1e6},
            {.name = "tp",
             .type = Type::kInteger,
             .help = "Tensor-parallel sizes to compare; by default doublings to just past the scale-up domain",
             .most = kMostGpus,
             .list = true},
            {.name = "phase",
             .type = Type::kChoice,
             .help = "Time one more token for each sequence, or reading them whole",
             .fallback = "decode",
             .choices = serving::kPhases.All()},
            EngineOption(),
            WeightsOption(),
            KvOption(),
            {.name = "measured",
             .type = Type::kInput,
             .help = "An all_reduce_perf log, or a TP size and its all-reduce's time as in 16=32.74us, to replace the "
                     "model's",
             .list = true,
             .takes = {FileKind::kNcclLog}},
            {.name = "round-up",
             .type = Type::kFlag,
             .help = "Read the log at the next size up rather than between two sizes"},
            SetOption(),
            FabricOption(),
            IdealOption()},
       .examples = {"podplan scale --model Qwen/Qwen3-32B --system hgx-h100 --context 131064",
                    "podplan scale --model deepseek-ai/DeepSeek-V3 --system gb200-nvl72 --batch 64 --engine sglang",
                    "podplan scale --model meta-llama/Llama-3.1-70B --system hgx-h200 --phase prefill --tp 2,4,8,16"},
       .run = RunScale,
       .featured = {"batch", "context", "set"}}};
}

}  // namespace podplan::commands
