#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "base/quantity.h"
#include "io/calibration.h"
#include "io/files.h"
#include "io/json.h"
#include "refit/recipe.h"
#include "refit/score.h"

namespace podplan::refit {
namespace {

constexpr std::string_view kUsage = R"(Usage: podplan-refit FAMILY FOLDER [ACTION]

Run it from the project's root. FAMILY is collective, serving or training; tools/refit/FAMILY.yaml says which of the
measurements in FOLDER it is fitted to. The constants are read from data/calibration/FAMILY.json, as it is on disk.
  score           Prints the errors of the constants as they stand. This is the default.
  cases           Prints every figure with its prediction, separated by tabs.
  fit [FOLDS]     Refits the constants from their present values, and rewrites the file. It then refits without each of
                  FOLDS folds of groups (default 10), and writes the envelope and the ranges to data/evidence. With 0
                  folds it skips that.
  afresh [FOLDS]  The same, with every fit started from the priors. It takes about FOLDS times as long.
  record [FOLDS]  As fit, but leaves the constants' file alone.
  without LABEL   Refits without each value of LABEL in turn, such as each model, and prints the errors. Writes nothing.
)";

enum class Action { kScore, kCases, kFit, kAfresh, kRecord, kWithout };
constexpr EnumNames<Action, 6> kActions{"action", {"score", "cases", "fit", "afresh", "record", "without"}};

constexpr int kMostFolds = 1000;

struct Family {
  std::string name;
  Value file;
  std::vector<fit::Parameter> parameters;
  evidence::Constants constants;
  std::vector<fit::MeasuredRun> runs;

  std::string path() const { return "data/calibration/" + name + ".json"; }
};

Family Load(const std::string& name, const std::string& folder) {
  Family family{name};
  family.file = io::ParseJson(io::DiskFiles().Read(family.path(), MiB(1)), family.path());
  family.parameters = io::ParametersFromTree(io::Field(family.file, family.path())["constants"]);
  for (const auto& [key, entry] : family.file["constants"].members())
    family.constants.Set(key, entry["value"].number());
  std::vector<std::string> notes;
  family.runs = RunsOfRecipe("tools/refit/" + name + ".yaml", folder, notes);
  for (const std::string& note : notes) fmt::print(stderr, "{}\n", note);
  return family;
}

void GroupBy(const std::string& label, std::vector<fit::MeasuredRun>& runs) {
  for (fit::MeasuredRun& run : runs) {
    if (!run.labels.contains(label)) {
      std::vector<std::string> labels;
      for (const auto& [name, value] : run.labels) labels.push_back(name);
      throw InputError("LABEL", "is not one of the recipe's", Suggest(label, labels));
    }
    run.group = run.labels[label];
  }
}

void Refit(Family& family, Action action, int folds) {
  evidence::Constants start = family.constants;
  for (const auto& [name, unknown] : family.parameters) {
    start.Set(name,
              action == Action::kAfresh ? unknown.prior : std::clamp(start.Get(name), unknown.least, unknown.most));
  }
  const fit::ConstantsFit fit(family.runs, family.parameters, start);
  fmt::print(stderr, "Stopped after {} predictions, at a loss of {:.5g}: {}.\n", fit.solution().predictions,
             fit.solution().loss, fit::kStops[fit.solution().stop]);
  std::set<std::string> paces;
  for (const fit::MeasuredRun& run : family.runs) {
    if (run.pace.spread == 0 || !paces.insert(run.pace.name).second) continue;
    fmt::print(stderr, "The {} is {}.\n", run.pace.name, fit.constants().Get(run.pace.name));
  }
  if (action == Action::kFit || action == Action::kAfresh) {
    for (const auto& [name, unknown] : family.parameters) {
      family.file.Find("constants")->Find(name)->Set("value", fit.constants().Get(name));
    }
    io::DiskFiles().Write(family.path(), io::WriteJson(family.file) + "\n");
    family.constants = fit.constants();
  }
  Validation validation;
  if (folds > 0) {
    using Effort = fit::ConstantsFit::Effort;
    validation.left_out = fit.LeaveOut(folds, action == Action::kAfresh ? Effort::kAfresh : Effort::kQuick);
    validation.checked = fit::RecordOf(family.runs, validation.left_out);
  }
  if (folds > 0 && action != Action::kWithout) {
    io::DiskFiles().Write("data/evidence/" + family.name + ".json",
                          io::WriteJson(io::RecordToTree(validation.checked.record)) + "\n");
  }
  fmt::print("{}", ErrorTable(family.runs, Predict(family.runs, family.constants), folds > 0 ? &validation : nullptr));
}

void Run(const std::vector<std::string>& words) {
  const Action action = words.size() > 2 ? kActions.Parse(words[2], "ACTION") : Action::kScore;
  if (words.size() > 3 ? action <= Action::kCases : action == Action::kWithout) {
    throw InputError(words[2], "has the wrong number of arguments", "Run podplan-refit alone to see its usage");
  }
  Family family = Load(words[0], words[1]);
  if (action == Action::kScore) {
    fmt::print("{}", ErrorTable(family.runs, Predict(family.runs, family.constants), nullptr));
  } else if (action == Action::kCases) {
    fmt::print("{}", CaseTable(family.runs, Predict(family.runs, family.constants)));
  } else if (action == Action::kWithout) {
    GroupBy(words[3], family.runs);
    Refit(family, action, kMostFolds);
  } else {
    Refit(family, action, words.size() > 3 ? static_cast<int>(ParseInteger(words[3], "FOLDS", 0, kMostFolds)) : 10);
  }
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
