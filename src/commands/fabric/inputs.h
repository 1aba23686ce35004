// The options that the fabric commands share, and what they describe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "fabric/design.h"
#include "fabric/parts.h"
#include "hardware/system.h"
#include "simulate/simulate.h"

namespace podplan::commands {

Command FabricSwitchCommand();
Command FabricSimulateCommand();
Command FabricCompareCommand();

std::vector<Option> Concatenated(const std::vector<std::vector<Option>>& lists);

// --system, with a default, and --set.
std::vector<Option> FabricSystemOptions();

// That system with its own levels, whatever fabric it names.
hardware::System LoadBareSystem(const Args& args, const Context& context);

Option CatalogueOption();

// With `several`, --topology and --oversubscription take lists.
std::vector<Option> DesignOptions(bool several);

// Throws InputError for a design option that none of the topologies asked for would use.
void RefuseUnusedDesignOptions(const Args& args);

// The catalogue, and the --switch chosen from it.
struct Shop {
  fabric::Catalogue catalogue;
  std::optional<fabric::Product> chosen;

  Shop(const Args& args, const Context& context);
  fabric::Bill Price(const fabric::Graph& graph) const;
};

inline Value CurrencyJson(const std::string& currency) { return currency.empty() ? Value() : Value(currency); }

// `system` gives what the options leave out: the node, its scale-up link, and the rate of a NIC.
fabric::DesignRequest ReadDesignRequest(const Args& args, const Context& context, const hardware::System& system,
                                        const Shop& shop, fabric::Topology topology, double taper);

// Adds a warning where the design has no tier for a taper to apply to.
void WarnOfUnusedTapers(const fabric::DesignRequest& request, const fabric::Design& design,
                        std::vector<std::string>& warnings);

// `collectives` is the default of --collective, or empty for none.
std::vector<Option> TrafficOptions(const std::string& collectives);

// One entry of --collective, with what the other lists say of it.
struct Traffic {
  collective::Op op = collective::Op::kAllToAll;
  Bytes size;
  std::optional<collective::Algorithm> algorithm;
  std::optional<int> ranks;

  std::string Name() const;  // "all_reduce of 1 GiB".
};

std::vector<Traffic> ReadTraffic(const Args& args);

// Throws InputError for a fabric with more cables than a simulation can hold in memory.
void RequireSimulable(const fabric::Graph& graph);

// `graph` without what --fail and --fail-cables name.
fabric::Graph Damaged(const Args& args, fabric::Graph graph);

// --jobs copies of each entry, side by side on the undamaged `graph`. Those without ranks share what the others leave
// of `gpus`.
std::vector<simulate::Job> PlaceTraffic(const Args& args, const fabric::Graph& graph, int gpus,
                                        const std::vector<Traffic>& traffic);

// The latencies of `system`, and the efficiencies of the calibrated model unless --ideal.
simulate::LinkModels LinkModelsOf(const Args& args, const hardware::System& system, const fabric::Graph& graph);

// With --routing and --seed, and progress shown as `task`. `runs` like it count towards the limit on work.
simulate::Simulation RunJobs(const Args& args, const Context& context, const simulate::Network& network,
                             const std::vector<simulate::Job>& jobs, const std::string& task, int runs = 1);

// No run on a loaded fabric went into the constants, so a simulation is never calibrated.
evidence::Basis SimulationBasis(const Args& args);

std::string NoRoute(const fabric::Graph& graph, const simulate::Flow& flow);

}  // namespace podplan::commands
