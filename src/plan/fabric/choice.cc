#include "plan/fabric/choice.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "plan/compare.h"
#include "plan/fabric/ranking.h"

namespace podplan::plan {
namespace {

// Returns the names of the trials that no fabric can run.
std::vector<std::string> SetTrialSlowdowns(std::vector<FabricEntry>& fabrics) {
  std::map<std::string, std::vector<Trial*>> by_name;
  for (FabricEntry& entry : fabrics) {
    for (Trial& trial : entry.trials) by_name[trial.name].push_back(&trial);
  }
  std::vector<std::string> hopeless;
  for (const auto& [name, trials] : by_name) {
    std::vector<Contender> contenders;
    for (const Trial* trial : trials) contenders.push_back(trial->figures.AsContender());
    const Comparison comparison = Compare(contenders);
    for (std::size_t index = 0; index < trials.size(); ++index) trials[index]->slowdown = comparison.loss[index];
    if (!comparison.top) hopeless.push_back(name);
  }
  return hopeless;
}

// The first trial must run, whatever the other fabrics do.
std::optional<double> WorstSlowdown(const FabricEntry& entry, const std::vector<std::string>& hopeless) {
  if (entry.trials.empty() || !entry.trials.front().slowdown) return std::nullopt;
  double worst = 0;
  for (const Trial& trial : entry.trials) {
    if (!trial.slowdown && std::ranges::count(hopeless, trial.name) == 0) return std::nullopt;
    worst = std::max(worst, trial.slowdown.value_or(0));
  }
  return worst;
}

}  // namespace

std::string FabricEntry::Obstacle() const {
  const auto failed = std::ranges::find_if(trials, [](const Trial& trial) { return !trial.figures.works(); });
  if (failed == trials.end()) return impossible;
  if (failed == trials.begin()) return failed->figures.obstacle;
  const std::string& out = failed->figures.failed_switch;
  return (out.empty() ? failed->name : "without " + out) + ", " + failed->figures.obstacle;
}

std::vector<Trial> ModelTrials(const ModelJob& job, const hardware::System& system, const fabric::Graph& graph,
                               int gpus, CaseChoice cases) {
  const Planner planner = [&](const hardware::System& site, int most) { return BestFigures(job, site, most); };
  std::vector<Trial> trials;
  for (const FabricCase& fabric_case : CasesOn(system, graph, cases)) {
    trials.push_back({std::string(kStrains[fabric_case.strain]), FiguresIn(fabric_case, job, gpus, planner)});
  }
  return trials;
}

FabricChoice ChooseFabric(std::vector<FabricEntry> fabrics, double most_slowdown) {
  constexpr double kRounding = 1e-9;
  FabricChoice choice{.fabrics = std::move(fabrics)};
  std::vector<FabricEntry>& all = choice.fabrics;
  choice.priced = std::ranges::all_of(all, [](const FabricEntry& entry) { return !entry.graph || entry.bill.cost; });
  choice.hopeless = SetTrialSlowdowns(all);
  const auto price = [&](const FabricEntry& entry) {
    return std::tuple(choice.priced ? entry.bill.cost : 0, entry.parts.switches, entry.parts.cables(), entry.slowdown);
  };
  for (std::size_t index = 0; index < all.size(); ++index) {
    FabricEntry& entry = all[index];
    entry.slowdown = WorstSlowdown(entry, choice.hopeless);
    if (!entry.slowdown) continue;
    if (!choice.fastest || *entry.slowdown + kRounding < all[*choice.fastest].slowdown) choice.fastest = index;
    if (*entry.slowdown > most_slowdown + kRounding) continue;
    if (!choice.cheapest || price(entry) < price(all[*choice.cheapest])) choice.cheapest = index;
  }
  return choice;
}

}  // namespace podplan::plan
