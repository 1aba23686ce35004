#include <fmt/core.h>

#include <map>
#include <memory>

#include "base/error.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/measured/predictors.h"
#include "commands/train/question.h"
#include "plan/training/best_plan.h"
#include "training/evidence.h"

namespace podplan::commands {
namespace {

using TrainingFigure = double (*)(const training::Estimate&);

const std::map<std::string, TrainingFigure>& TrainingFiguresByName() {
  static const std::map<std::string, TrainingFigure> kFigures = {
      {"step_s", [](const training::Estimate& estimate) { return estimate.time.total().value(); }},
      {"memory_bytes", [](const training::Estimate& estimate) { return estimate.memory.allocated().value(); }}};
  return kFigures;
}

fit::MeasuredRun TrainingRun(const Args& flags, const Context& context, std::vector<fit::Figure> measured) {
  std::vector<std::string> warnings;
  const auto question =
      std::make_shared<const plan::TrainingQuestion>(ReadTrainingQuestion(flags, LoadModel(flags, context, warnings)));
  const auto system = std::make_shared<const hardware::System>(LoadSystem(flags, context));
  const int gpus = flags.Get<int>("gpus");
  const plan::TrainingOutcome outcome = plan::BestPlan(*question, *system, gpus, /*shapes=*/1);
  if (outcome.no_split) throw InputError(outcome.no_split->flag, outcome.no_split->reason);
  const plan::TrainingPlan& plan = outcome.plans.front();
  const training::Setting setting = plan::SettingOf(*question, *system);

  std::vector<TrainingFigure> figures;
  for (const fit::Figure& figure : measured) figures.push_back(TrainingFiguresByName().at(figure.name));
  // `setting` refers to the question and the system, so they are kept with it.
  const auto predict = [question, system, setting, split = plan.split, figures](const evidence::Constants& constants) {
    training::Setting tried = setting;
    tried.constants = &constants;
    const training::Estimate estimate = training::StepModel(tried).Price(split);
    std::vector<double> predicted;
    for (const TrainingFigure figure : figures) predicted.push_back(figure(estimate));
    return predicted;
  };
  return {.figures = std::move(measured),
          .situation = SituationOf(setting, plan.split, plan.estimate.time),
          .predict = predict,
          .labels = {{"shape", fmt::format("{} wide, {} experts", question->model.hidden, question->model.experts())}}};
}

}  // namespace

const Predictor& TrainingPredictor() {
  static const Predictor kPredictor = [] {
    Predictor predictor{.command = TrainCommands().front(), .run = TrainingRun};
    for (const auto& [name, figure] : TrainingFiguresByName()) predictor.figures.push_back(name);
    return predictor;
  }();
  return kPredictor;
}

}  // namespace podplan::commands
