// The cheapest of several fabrics that is fast enough in every trial.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "fabric/parts.h"
#include "plan/fabric/model_job.h"

namespace podplan::plan {

// A collective, or a model's job in one case.
struct Trial {
  std::string name;                // Trials of one name are set against each other.
  JobFigures figures;              // Of a collective, only the obstacle, the basis and the score, which is 1 / time.
  std::optional<double> slowdown;  // Against the fastest fabric in this trial; empty where it cannot run.
};

struct FabricEntry {
  std::string name;
  std::optional<fabric::Graph> graph;  // None for a design that is impossible,
  std::string impossible;              // for this reason.
  fabric::Parts parts;
  fabric::Bill bill;
  std::vector<Trial> trials;
  std::optional<double> slowdown;  // The worst of them; empty if it fails one that another fabric passes.

  // Why it has no slowdown.
  std::string Obstacle() const;
};

struct FabricChoice {
  std::vector<FabricEntry> fabrics;
  bool priced = false;                  // If not, fewer switches and then fewer cables count as cheaper.
  std::optional<std::size_t> fastest;   // The least slowdown.
  std::optional<std::size_t> cheapest;  // Of those within the slowdown allowed.
  std::vector<std::string> hopeless;    // Trials that every fabric fails, and so count against none.
};

// The job's own best plan on `gpus` of the fabric, in each case.
std::vector<Trial> ModelTrials(const ModelJob& job, const hardware::System& system, const fabric::Graph& graph,
                               int gpus, CaseChoice cases);

// `fabrics` have their trials, and no slowdowns yet.
FabricChoice ChooseFabric(std::vector<FabricEntry> fabrics, double most_slowdown);

}  // namespace podplan::plan
