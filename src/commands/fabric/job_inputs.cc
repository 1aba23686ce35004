#include "commands/fabric/job_inputs.h"

#include <algorithm>

#include "base/error.h"
#include "commands/fabric/inputs.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "commands/train/question.h"

namespace podplan::commands {
namespace {

std::vector<Option> ServingJobOptions(bool with_needs) {
  if (!with_needs) return Concatenated({ServingOptions(), ServingPinOptions()});
  return Concatenated(
      {ServingOptions(), Except(ServingLoadOptions(), {{"concurrency"}, {"requests"}}), ServingPinOptions()});
}

std::vector<Option> TrainingJobOptions(bool with_needs) {
  if (!with_needs) return Concatenated({TrainingOptions(/*required=*/false), TrainingPinOptions()});
  const Option deadline{.name = "deadline",
                        .type = Type::kTime,
                        .help = "Time in which to finish --tokens, such as 60d",
                        .group = "Whole run"};
  return Concatenated({TrainingOptions(/*required=*/false),
                       Except(TrainingRunOptions(), {{"price"}}),
                       {deadline},
                       TrainingPinOptions()});
}

}  // namespace

std::vector<Option> Except(std::vector<Option> options, const std::vector<Option>& others) {
  std::erase_if(options,
                [&](const Option& option) { return std::ranges::count(others, option.name, &Option::name) > 0; });
  return options;
}

void RefuseGiven(const Args& args, const std::vector<Option>& options, std::string_view problem, std::string_view fix) {
  for (const Option& option : options) {
    if (args.Declares(option.name) && args.Given(option.name)) throw InputError("--" + option.name, problem, fix);
  }
}

std::vector<Option> ModelJobOptions(bool with_needs) {
  std::vector<Option> serving = ServingJobOptions(with_needs);
  const std::vector<Option> training = TrainingJobOptions(with_needs);
  for (Option& option : serving) {  // A default for one kind of job would be a pin for the other.
    if (std::ranges::count(training, option.name, &Option::name) > 0) option.fallback.clear();
  }
  return Concatenated({serving, Except(training, serving)});
}

plan::ModelJob ReadModelJob(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  const std::vector<Option> serving = ServingJobOptions(/*with_needs=*/true);
  const std::vector<Option> training = TrainingJobOptions(/*with_needs=*/true);
  if (!args.Given("global-batch")) {
    RefuseGiven(args, Except(training, serving), "applies to training", "Add --global-batch");
    return ReadServingQuestion(args, context, warnings);
  }
  RefuseGiven(args, Except(serving, training), "applies to serving", "Leave out it or --global-batch");
  return ReadTrainingQuestion(args, LoadModel(args, context, warnings));
}

void AddJobFigures(Value& object, const plan::JobFigures& figures) {
  object.Add("split", figures.split);
  object.Add("tokens_per_s", figures.tokens_per_s);
  if (figures.step) {
    object.Add("step_s", figures.step);
    object.Add("mfu", figures.mfu);
  } else {
    object.Add("tpot_s", figures.tpot);
    object.Add("ttft_s", figures.ttft);
  }
}

}  // namespace podplan::commands
