// Closed-loop serving benchmarks with prefill and decode on the same GPUs: measured/serving.csv.
#include <fmt/core.h>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "refit/problem.h"
#include "refit/table.h"
#include "serving/batching.h"

namespace podplan::refit {
namespace {

// The loss is about |error| / 3% a case. The rows of one deployment share most of their error, so each counts for
// far less than an independent one; time to first token is the noisier figure.
constexpr double kTpotWeight = 0.1;
constexpr double kTtftWeight = 0.02;

struct Run {
  serving::Workload workload;
  double concurrency = 0;
  std::size_t first_case = 0;  // Time per output token and time to first token, and then both again for the engine.
};

// One model, system, engine, pair of formats and split.
struct Deployment {
  serving::ServingSetup setup;
  serving::ServingSplit split;
  std::vector<Run> runs;
};

Deployment ReadDeployment(const Row& row, const std::string& folder) {
  const io::DiskFiles files;
  const serving::Engine engine = serving::kEngines.Parse(row.Text("engine"), "engine");
  std::optional<model::NumberFormat> kv;
  if (row.Text("kv") != "auto") kv = model::kNumberFormats.Parse(row.Text("kv"), "kv");
  const model::Model model =
      serving::ServedModel(io::LoadModel(folder + "/models/" + row.Text("model"), files),
                           model::kNumberFormats.Parse(row.Text("weights"), "weights"), kv, engine);
  return {serving::MakeServingSetup(model, io::PresetSystem(row.Text("system")), engine, nullptr,
                                    &io::Calibration("collective")),
          {.tp = row.Int("tp"), .attention_dp = row.Int("attention_dp"), .ep = row.Int("ep")}};
}

// "deepseek-ai--DeepSeek-R1.json" as "DeepSeek-R1".
std::string ShortName(const std::string& file) {
  const std::size_t owner = file.find("--");
  const std::size_t start = owner == std::string::npos ? 0 : owner + 2;
  return file.substr(start, file.rfind(".json") - start);
}

void Predict(Deployment deployment, const evidence::Constants& constants, std::vector<double>& predicted) {
  serving::ServingSetup& setup = deployment.setup;
  setup.constants = serving::ReadServingConstants(constants, setup.engine, setup.system.gpu().generation);
  const serving::Replica replica(setup, deployment.split);
  for (const Run& run : deployment.runs) {
    const serving::ServingRates rates = serving::ServeAggregated(replica, run.workload, run.concurrency);
    predicted[run.first_case] = predicted[run.first_case + 2] = rates.tpot.value();
    predicted[run.first_case + 1] = predicted[run.first_case + 3] = rates.ttft.value();
  }
}

}  // namespace

Problem ServingProblem(const std::string& folder) {
  Problem problem;
  std::map<std::string, Deployment> deployments;
  for (const Row& row : ReadTable(folder + "/measured/serving.csv")) {
    const std::string model = ShortName(row.Text("model"));
    // Every split of a checkpoint on one system and engine is left out together: they share their kernels.
    const std::string group =
        fmt::format("{} {} {} {}", model, row.Text("system"), row.Text("engine"), row.Text("weights"));
    const std::string name =
        fmt::format("{} {} {} {} {}", group, row.Text("kv"), row.Text("tp"), row.Text("ep"), row.Text("attention_dp"));
    if (!deployments.contains(name)) deployments.emplace(name, ReadDeployment(row, folder));
    deployments.at(name).runs.push_back(
        {{row.Number("input"), row.Number("output")}, row.Number("concurrency"), problem.cases.size()});
    const std::map<std::string, std::string> labels = {
        {"model", model}, {"system", row.Text("system")}, {"engine", row.Text("engine")}};
    problem.cases.push_back({"tpot", row.Number("tpot_ms") / 1e3, kTpotWeight, group, labels});
    problem.cases.push_back({"ttft", row.Number("ttft_ms") / 1e3, kTtftWeight, group, labels});
    // Engines differ in how well they are predicted, so each gets ranges of its own.
    problem.cases.push_back({row.Text("engine") + ".tpot", row.Number("tpot_ms") / 1e3, 0, group, {}});
    problem.cases.push_back({row.Text("engine") + ".ttft", row.Number("ttft_ms") / 1e3, 0, group, {}});
  }
  problem.predict = [deployments, count = problem.cases.size()](const evidence::Constants& constants) {
    std::vector<double> predicted(count);
    for (const auto& [name, deployment] : deployments) Predict(deployment, constants, predicted);
    return predicted;
  };
  return problem;
}

}  // namespace podplan::refit
