#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/names.h"
#include "base/quantity.h"
#include "io/field.h"
#include "io/files.h"
#include "io/json.h"
#include "refit/score.h"

namespace podplan::refit {
namespace {

constexpr std::string_view kUsage = R"(Usage: podplan-refit FAMILY FOLDER [score | cases | fit [FOLDS] | without LABEL]

Run it from the project's root. FAMILY is collective, serving or training; FOLDER holds the measurements.
  score    Prints the errors of the constants as they stand. This is the default.
  cases    Prints every case with its prediction, separated by tabs.
  fit      Refits data/calibration/FAMILY.json from its priors, rewrites it and prints the errors. It also refits without
           each of FOLDS folds of groups (default 10) and stores the ranges; 0 skips that and keeps the old ranges.
  without  Refits without each value of LABEL in turn, such as each model, and prints the errors. Writes nothing.
)";

constexpr int kMostFolds = 1000;

double Rounded(double value) { return std::stod(fmt::format("{:.4g}", value)); }

// A constant with a `prior` is fitted; the rest are facts, or ranges that this tool derives.
std::vector<Parameter> ReadParameters(const io::Field& constants) {
  std::vector<Parameter> parameters;
  for (const std::string& name : constants.Keys()) {
    const io::Field entry = constants[name];
    entry.AllowOnly({"value", "prior", "spread", "least", "most", "note"});
    if (!entry["prior"]) continue;
    fit::Unknown unknown{entry["prior"].Number(1e-30, 1e30), entry["spread"].Number(1e-3, 10)};
    if (entry["least"]) unknown.least = entry["least"].Number(1e-30, unknown.prior);
    if (entry["most"]) unknown.most = entry["most"].Number(unknown.prior, 1e30);
    parameters.push_back({name, unknown});
  }
  return parameters;
}

void StoreRanges(const Problem& problem, const LeftOut& left_out, Value& stored) {
  for (const auto& [metric, range] : Ranges(problem, left_out)) {
    const auto entry = [](double value, std::string_view percentile) {
      const std::string note = fmt::format("{} percentile of measured / predicted, for cases left out", percentile);
      return Value::Object({{"value", Rounded(value)}, {"note", note}});
    };
    stored.Set(metric + ".range_low", entry(range.low, "10th"));
    stored.Set(metric + ".range_high", entry(range.high, "90th"));
  }
}

void GroupBy(const std::string& label, Problem& problem) {
  for (Case& one : problem.cases) {
    if (!one.labels.contains(label)) {
      std::vector<std::string> labels;
      for (const auto& [name, value] : one.labels) labels.push_back(name);
      throw InputError("LABEL", "not every case has it", Suggest(label, labels));
    }
    one.group = one.labels[label];
  }
}

void PrintCases(const Problem& problem, const std::vector<double>& predicted) {
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    const Case& one = problem.cases[i];
    fmt::print("{}\t{:.6g}\t{:.6g}\t{}", one.metric, one.measured, predicted[i], one.group);
    for (const auto& [label, value] : one.labels) fmt::print("\t{}", value);
    fmt::print("\n");
  }
}

void Run(const std::vector<std::string>& words) {
  const std::vector<std::string> families = {"collective", "serving", "training"};
  const std::size_t family = IndexOfName(words[0], families, "FAMILY", "family");
  const std::vector<std::string> actions = {"score", "fit", "cases", "without"};
  const std::string& action = actions[words.size() > 2 ? IndexOfName(words[2], actions, "action", "action") : 0];
  if (words.size() > 3 ? action == "score" || action == "cases" : action == "without") {
    throw InputError(action, "has the wrong number of arguments", "Run podplan-refit alone to see its usage");
  }

  const std::string path = "data/calibration/" + families[family] + ".json";
  Value file = io::ParseJson(io::DiskFiles().Read(path, MiB(1)), path);
  const std::vector<Parameter> parameters = ReadParameters(io::Field(file, path)["constants"]);
  Value& stored = *file.Find("constants");
  evidence::Constants constants;
  for (const auto& [name, entry] : stored.members()) constants.Set(name, entry["value"].number());
  Problem problem = std::array{CollectiveProblem, ServingProblem, TrainingProblem}[family](words[1]);
  if (action == "cases") return PrintCases(problem, problem.predict(constants));

  std::optional<LeftOut> left_out;
  evidence::Constants priors = constants;
  for (const Parameter& parameter : parameters) priors.Set(parameter.name, parameter.unknown.prior);
  if (action == "without") {
    GroupBy(words[3], problem);
    left_out = PredictLeftOut(problem, parameters, priors, kMostFolds);
  } else if (action == "fit") {
    const auto folds = static_cast<int>(words.size() > 3 ? ParseInteger(words[3], "FOLDS", 0, kMostFolds) : 10);
    if (folds > 0) {
      left_out = PredictLeftOut(problem, parameters, priors, folds);
      StoreRanges(problem, *left_out, stored);
    }
    constants = Fit(problem, parameters, Weights(problem), priors);
    for (const Parameter& parameter : parameters) {
      constants.Set(parameter.name, Rounded(constants.Get(parameter.name)));
      stored.Find(parameter.name)->Set("value", constants.Get(parameter.name));
    }
    io::DiskFiles().Write(path, io::WriteJson(file) + "\n");
  }
  fmt::print("{}", ErrorTable(problem, problem.predict(constants), left_out));
}

}  // namespace
}  // namespace podplan::refit

int main(int argc, char** argv) {
  if (argc < 3 || argc > 5) {
    fmt::print(stderr, "{}", podplan::refit::kUsage);
    return 2;
  }
  try {
    podplan::refit::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 2;
  }
}
