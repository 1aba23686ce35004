// What `fabric compare` runs on each fabric: collectives, a serving job or a training job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "evidence/basis.h"
#include "fabric/graph.h"
#include "hardware/system.h"

namespace podplan::commands {

struct Score {
  std::string failure;        // Why the workload cannot run. If set, nothing else is.
  std::vector<double> costs;  // Lower is better. The slowdown is the worst ratio to the best fabric's.
  Value figures = Value::Object();
  evidence::Basis basis = evidence::Basis::kIdeal;
};

struct FabricWorkload {
  Value description;  // kind: "collectives", "serve" or "train"; and what was asked of it.
  // On `gpus` of the graph's GPUs. It refers to the arguments that the workload was read from.
  std::function<Score(const fabric::Graph& graph, int gpus)> run;
};

std::vector<Option> FabricWorkloadOptions();

// --model asks for serving or, with --global-batch, training. Throws InputError for an option of another workload.
// It will be run on `fabrics` fabrics.
FabricWorkload ReadFabricWorkload(const Args& args, const Context& context, const hardware::System& system, int fabrics,
                                  std::vector<std::string>& warnings);

}  // namespace podplan::commands
