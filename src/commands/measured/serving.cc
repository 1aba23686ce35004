#include <algorithm>
#include <map>
#include <memory>

#include "base/error.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/measured/predictors.h"
#include "commands/serve/job.h"
#include "plan/serving/repricer.h"

namespace podplan::commands {
namespace {

using ServingFigure = double (*)(const plan::ServingPlan&, const serving::Workload&);

const std::map<std::string, ServingFigure>& ServingFigures() {
  using Plan = const plan::ServingPlan&;
  using Load = const serving::Workload&;
  static const std::map<std::string, ServingFigure> kFigures = {
      {"tpot_s", [](Plan plan, Load) { return plan.tpot.value(); }},
      {"tpot_p99_s", [](Plan plan, Load) { return plan.tpot_p99.value(); }},
      {"ttft_p99_s", [](Plan plan, Load) { return plan.ttft_p99.value(); }},
      {"ttft_s", [](Plan plan, Load) { return plan.ttft.value(); }},
      {"tokens_per_s", [](Plan plan, Load load) { return plan.requests_per_s * load.output; }}};
  return kFigures;
}

fit::MeasuredRun ServingRun(const Args& flags, const Context& context, std::vector<fit::Figure> measured) {
  std::vector<std::string> warnings;
  plan::ServingQuestion question = ReadServingQuestion(flags, context, warnings);
  question.job.system = LoadSystem(flags, context);
  question.job.gpus = flags.Get<int>("gpus");
  question.job = plan::WithBestLength(question.job, question.aim);
  std::optional<plan::RatedPlan> plan = plan::Price(question);
  if (!plan) plan = plan::BestPlan(question, question.job.system, question.job.gpus).plan;
  if (!plan) throw InputError("--tp", "no deployment fits these flags", "Give the whole split");

  const auto repricer = std::make_shared<plan::Repricer>(question.job, question.aim, *plan);
  std::vector<ServingFigure> figures;
  for (const fit::Figure& figure : measured) figures.push_back(ServingFigures().at(figure.name));
  return {.figures = std::move(measured),
          .situation = plan::SituationOf(repricer->setup(), repricer->workload(), *plan),
          .predict = [repricer, figures](const evidence::Constants& constants) {
            const plan::ServingPlan priced = repricer->Price(constants);
            std::vector<double> predicted;
            for (const ServingFigure figure : figures) predicted.push_back(figure(priced, repricer->workload()));
            return predicted;
          }};
}

}  // namespace

const Predictor& ServingPredictor() {
  static const Predictor kPredictor = [] {
    Predictor predictor{.command = ServeCommands().front(), .run = ServingRun};
    for (const auto& [name, figure] : ServingFigures()) predictor.figures.push_back(name);
    return predictor;
  }();
  return kPredictor;
}

}  // namespace podplan::commands
