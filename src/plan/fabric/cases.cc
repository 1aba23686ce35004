#include "plan/fabric/cases.h"

#include "fabric/failures.h"
#include "fabric/reach.h"

namespace podplan::plan {
namespace {

Site SiteOn(const hardware::System& system, const fabric::Graph& graph, const fabric::FabricReach& reach,
            simulate::Conditions conditions) {
  Site site{OnFabric(system, graph, reach, conditions, graph.name)};
  for (const int host : reach.stranded) site.stranded += 1.0 * graph.hosts[host].gpus / graph.gpus();
  return site;
}

}  // namespace

std::vector<FabricCase> CasesOn(const hardware::System& system, const fabric::Graph& graph, CaseChoice choice) {
  using simulate::Placement;
  const fabric::FabricReach reach = ReachOf(graph);
  std::vector<FabricCase> cases;
  for (const Placement placement : {Placement::kPacked, Placement::kScattered}) {
    if (choice.only.value_or(placement) != placement) continue;
    cases.push_back({placement == Placement::kPacked ? Strain::kPacked : Strain::kScattered,
                     {SiteOn(system, graph, reach, {placement, choice.routing})}});
  }
  if (choice.only || graph.switches.size() - graph.shared_nics() < 2) return cases;
  FabricCase& failure = cases.emplace_back(FabricCase{Strain::kFailedSwitch, {}, cases.front().sites.front().system});
  for (const int vertex : MostCriticalSwitches(graph)) {
    const fabric::Graph damaged = WithoutSwitch(graph, vertex);
    const fabric::FabricReach left = ReachOf(damaged);
    Site& site = failure.sites.emplace_back(SiteOn(system, damaged, left, {Placement::kPacked, choice.routing}));
    site.failed = graph.NameOf(vertex);
    site.slowed = SlowedShare(reach, left);
  }
  return cases;
}

}  // namespace podplan::plan
