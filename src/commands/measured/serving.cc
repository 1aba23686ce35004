#include <algorithm>
#include <map>
#include <memory>

#include "base/arithmetic.h"
#include "base/error.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/measured/predictors.h"
#include "commands/serve/job.h"
#include "plan/serving/deployment.h"
#include "plan/serving/situation.h"

namespace podplan::commands {
namespace {

using ServingFigure = double (*)(const plan::ServingPlan&, const serving::Workload&);

const std::map<std::string, ServingFigure>& ServingFigures() {
  using Plan = const plan::ServingPlan&;
  using Load = const serving::Workload&;
  static const std::map<std::string, ServingFigure> kFigures = {
      {"tpot_s", [](Plan plan, Load) { return plan.rates.tpot.value(); }},
      {"ttft_s", [](Plan plan, Load) { return plan.ttft.value(); }},
      {"tokens_per_s", [](Plan plan, Load load) { return plan.requests_per_s * load.output; }}};
  return kFigures;
}

// One deployment under one load, priced again and again with other constants.
class Repricer {
 public:
  Repricer(const plan::ServingQuestion& question, const plan::ServingPlan& plan)
      : question_(question),
        plan_(plan),
        setup_(serving::MakeServingSetup(question.job.model, question.job.system, question.job.engine,
                                         question.job.serving_constants, question.job.collective_constants)),
        communicators_(setup_),
        paths_(setup_.system, question.job.pool_constants) {}

  const serving::ServingSetup& setup() const { return setup_; }
  const serving::Workload& workload() const { return question_.job.workload; }

  plan::ServingPlan With(const evidence::Constants& constants) {
    setup_.constants = serving::ReadServingConstants(constants, setup_.engine, setup_.system.gpu().generation);
    if (!question_.job.opening_burst) setup_.constants.burst_share = 0;
    plan::Decoder decoder({communicators_, plan_.pool.split}, workload(), plan_.mode());
    const int replicas = plan_.pool.replicas;
    const int users = question_.aim.concurrency ? CeilDiv(*question_.aim.concurrency, replicas) : plan_.most_users;
    if (!plan_.prefill) return plan::Deployment(decoder, replicas).Under(question_.aim, users);
    const plan::Pool& pool = plan_.prefill->pool;
    const plan::Prefiller prefiller({communicators_, pool.split}, workload());
    return plan::Deployment(decoder, replicas, prefiller, pool.replicas, paths_).Under(question_.aim, users);
  }

 private:
  plan::ServingQuestion question_;
  plan::ServingPlan plan_;
  serving::ServingSetup setup_;
  serving::Communicators communicators_;
  plan::KvPaths paths_;
};

fit::MeasuredRun ServingRun(const Args& flags, const Context& context, std::vector<fit::Figure> measured) {
  std::vector<std::string> warnings;
  plan::ServingQuestion question = ReadServingQuestion(flags, context, warnings);
  question.job.system = LoadSystem(flags, context);
  question.job.gpus = flags.Get<int>("gpus");
  std::optional<plan::RatedPlan> plan = plan::Price(question);
  if (!plan) plan = plan::BestPlan(question, question.job.system, question.job.gpus).plan;
  if (!plan) throw InputError("--tp", "no deployment fits these flags", "Give the whole split");

  const auto repricer = std::make_shared<Repricer>(question, *plan);
  std::vector<ServingFigure> figures;
  for (const fit::Figure& figure : measured) figures.push_back(ServingFigures().at(figure.name));
  return {.figures = std::move(measured),
          .situation = plan::SituationOf(repricer->setup(), repricer->workload(), *plan),
          .predict = [repricer, figures](const evidence::Constants& constants) {
            const plan::ServingPlan priced = repricer->With(constants);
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
