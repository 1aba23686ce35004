// Training runs: their step times, and their peak memory where that was recorded.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/shape.h"
#include "plan/training/search.h"
#include "refit/problem.h"
#include "refit/table.h"

namespace podplan::refit {
namespace {

// Small models swept over splits show what launches cost, but they are many and noisy.
constexpr std::string_view kSweep = "vtrain";
constexpr double kSweepWeight = 0.04;

struct TrainingRun {
  std::shared_ptr<const model::Model> model;
  std::shared_ptr<const hardware::System> system;
  training::TrainingJob job;
  std::vector<training::TrainingSplit> splits;  // A source does not say how CP exchanged, so the quickest way counts.
  bool memory = false;
};

model::Model ModelOfShape(const Row& row) {
  const bool gpt = row.Text("mlp") == "gelu";
  model::Model model{.name = fmt::format("{} x {}", row.Text("layers"), row.Text("hidden")),
                     .hidden = row.Int("hidden"),
                     .vocab = row.Int("vocab"),
                     .tied_embeddings = gpt};
  const int head_dim = model.hidden / row.Int("heads");
  for (int layer = 0; layer < row.Int("layers"); ++layer) {
    model.AddLayer(
        {model::Lower(model::Attention{row.Int("heads"), row.Int("kv_heads"), head_dim, head_dim}, model.hidden),
         model::Lower(model::Mlp{row.Int("ffn"), !gpt}, model.hidden)});
  }
  return model;
}

TrainingRun ReadRun(const Row& row, const std::string& folder) {
  const io::DiskFiles files;
  const std::string& config = row.Text("model");
  TrainingRun run{.model = std::make_shared<model::Model>(
                      config.empty() ? ModelOfShape(row) : io::LoadModel(folder + "/models/" + config, files)),
                  .system = std::make_shared<hardware::System>(io::LoadSystem(row.Text("system"), {}, files)),
                  .job = {.framework = training::kFrameworks.Parse(row.Text("framework"), "framework"),
                          .precision = training::kPrecisions.Parse(row.Text("precision"), "precision"),
                          .gpus = row.Int("gpus"),
                          .seq = row.Int("seq"),
                          .global_batch = row.Int("global_batch")},
                  .memory = !row.Text("memory_gb").empty()};
  const plan::TrainingPins pins{.tp = row.Int("tp"),
                                .cp = row.Int("cp"),
                                .pp = row.Int("pp"),
                                .ep = row.Int("ep"),
                                .virtual_stages = row.Int("virtual_stages"),
                                .micro_batch = row.Int("micro_batch"),
                                .zero = row.Int("zero"),
                                .recompute = training::kRecomputes.Parse(row.Text("recompute"), "recompute"),
                                .sequence_parallel = row.Text("sequence_parallel") == "on"};
  const training::Setting setting{*run.model, *run.system, run.job};
  const plan::TrainingSpace space = plan::EnumerateLeniently(setting, pins);
  run.splits = space.families.at(0).options;
  for (training::TrainingSplit& split : run.splits) {
    split.micro_batch = *pins.micro_batch;
    split.virtual_stages = *pins.virtual_stages;
  }
  return run;
}

// Runs of one shape are one model, whatever it is called; a model cut down to fewer layers keeps its width.
std::string GroupOf(const model::Model& model) {
  return fmt::format("{} wide, {} experts", model.hidden, model.experts());
}

void AddCases(const Row& row, const TrainingRun& run, std::vector<Case>& cases) {
  const bool sweep = row.Text("source").starts_with(kSweep);
  Case step{.metric = sweep                      ? "small_step"
                      : run.model->has_experts() ? "expert_step"
                                                 : "step",
            .measured = row.Number("step_s"),
            .weight = sweep ? kSweepWeight : 1,
            .group = GroupOf(*run.model),
            .labels = {{"source", row.Text("source")},
                       {"system", row.Text("system")},
                       {"precision", row.Text("precision")},
                       {"model", GroupOf(*run.model)}}};
  cases.push_back(step);
  if (run.memory) cases.push_back({"memory", row.Number("memory_gb") * 1e9, 0, step.group, step.labels});
}

std::vector<double> Predict(const std::vector<TrainingRun>& runs, const evidence::Constants& constants) {
  const evidence::Constants& collective = io::Calibration("collective");
  std::vector<double> predicted;
  for (const TrainingRun& run : runs) {
    training::StepModel model({*run.model, *run.system, run.job, &constants, &collective});
    std::vector<training::Estimate> estimates;
    for (const training::TrainingSplit& split : run.splits) estimates.push_back(model.Price(split));
    const training::Estimate& best = *std::ranges::min_element(estimates, plan::Better);
    predicted.push_back(best.time.total().value());
    if (run.memory) predicted.push_back(best.memory.allocated().value());
  }
  return predicted;
}

}  // namespace

Problem TrainingProblem(const std::string& folder) {
  Problem problem;
  std::vector<TrainingRun> runs;
  for (const Row& row : ReadTable(folder + "/measured/training.csv")) {
    if (row.Text("fits") != "yes") continue;
    AddCases(row, runs.emplace_back(ReadRun(row, folder)), problem.cases);
  }
  problem.predict = [runs](const evidence::Constants& constants) { return Predict(runs, constants); };
  return problem;
}

}  // namespace podplan::refit
