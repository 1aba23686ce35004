// The results of the fabric commands, and their views.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/fabric/inputs.h"
#include "commands/view.h"
#include "fabric/design.h"
#include "fabric/parts.h"
#include "plan/fabric/choice.h"
#include "simulate/loads.h"

namespace podplan::commands {

struct PricedDesign {
  const fabric::Design& design;
  fabric::Parts parts;
  fabric::Bill bill;
  GraphChart drawing;
  std::vector<std::string> written;
};

Document DesignView(const fabric::DesignRequest& request, const PricedDesign& priced);
Document ImpossibleView(const fabric::DesignRequest& request, const fabric::Impossible& impossible);

struct SimulationResult {
  std::string system;
  simulate::Routing routing = simulate::Routing::kSpray;
  simulate::Placement placement = simulate::Placement::kPacked;
  simulate::LinkModel link;
  evidence::Basis basis = evidence::Basis::kIdeal;
  std::int64_t failed_cables = 0;
  std::vector<std::string> failed_switches;
  std::vector<simulate::Job> jobs;
  simulate::Simulation run;
  Seconds intact;  // The time without the failures.
  simulate::Loads loads;
  GraphChart drawing;
};

Document SimulationView(const SimulationResult& result);

struct FabricComparison {
  std::string system;
  int gpus = 0;
  std::string currency;
  double most_slowdown = 0;
  std::optional<plan::ModelJob> job;  // The workload, or else
  std::vector<Traffic> traffic;       // each of these by itself,
  int copies = 1;                     // as this many jobs at once.
  plan::CaseChoice cases;
  bool damaged = false;  // By the failures that the user named.
  plan::FabricChoice choice;
};

Document ComparisonView(const FabricComparison& result);

// `currency` may be empty.
std::string Money(double amount, const std::string& currency);

std::string RoutingNote(simulate::Routing routing, simulate::Placement placement);

inline constexpr const char* kTextbookNote =
    "Collectives run as textbook rounds, one after another. NCCL overlaps its steps and splits them over channels; "
    "for its time, use `podplan collective --fabric`.";

// Slowdowns below this print as 0%.
inline constexpr double kNoSlowdown = 5e-4;

}  // namespace podplan::commands
