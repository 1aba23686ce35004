#include <fmt/core.h>

#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/fabric/json.h"
#include "commands/import/import.h"
#include "fabric/name_list.h"
#include "fabric/survey/cluster_graph.h"
#include "fabric/survey/surveyed_system.h"
#include "io/fabric/fabric_file.h"
#include "io/topology/topology_file.h"

namespace podplan::commands {
namespace {

using fabric::Cluster;
using fabric::ClusterSurvey;

// Those with names or, if none has one, all.
std::vector<int> KnownHosts(const Cluster& cluster) {
  const bool any_named = std::ranges::any_of(cluster.hosts, &Cluster::Host::named);
  std::vector<int> hosts;
  for (int host = 0; host < std::ssize(cluster.hosts); ++host) {
    if (cluster.hosts[host].named == any_named) hosts.push_back(host);
  }
  return hosts;
}

std::vector<int> ChosenHosts(const Cluster& cluster, const Args& args) {
  if (!args.Given("nodes")) return KnownHosts(cluster);
  std::unordered_map<std::string_view, int> unchosen;
  for (int host = 0; host < std::ssize(cluster.hosts); ++host) unchosen.emplace(cluster.hosts[host].name, host);
  std::vector<int> hosts;
  for (const std::string& name :
       fabric::ExpandNames(args.Get<std::string>("nodes"), "--nodes", io::kMostClusterNames)) {
    const auto found = unchosen.extract(name);
    if (!found) throw InputError("--nodes", fmt::format("{} is not in the file, or is named twice", Quoted(name)));
    hosts.push_back(found.mapped());
  }
  return hosts;
}

Value SurveyTiersJson(const ClusterSurvey& survey) {
  Value tiers = Value::Array();
  for (int tier = 0; tier < std::ssize(survey.tiers); ++tier) {
    tiers.Append(Value::Object({{"name", survey.tiers[tier]}, {"switches", std::ranges::count(survey.tier_of, tier)}}));
  }
  return tiers;
}

Value LeavesJson(const Cluster& cluster, const ClusterSurvey& survey) {
  std::vector<int> nodes(cluster.switches.size());
  std::vector<int> last(cluster.switches.size(), -1);  // A host's cables follow one another.
  for (const auto& [a, b, rate] : cluster.cables) {
    if (a.at_switch && !b.at_switch && std::exchange(last[a.index], b.index) != b.index) {
      nodes[a.index] += cluster.hosts[b.index].named ? 1 : 0;
    }
  }
  const bool named = std::ranges::any_of(cluster.hosts, &Cluster::Host::named);
  return Value::Array(survey.leaves, [&](const fabric::Leaf& leaf) {
    const bool counted = cluster.physical && cluster.switches[leaf.index].described;
    return Value::Object({{"name", cluster.switches[leaf.index].name},
                          {"nodes", named ? Value(nodes[leaf.index]) : Value()},
                          {"links_down", counted ? Value(leaf.cables_down) : Value()},
                          {"links_up", counted ? Value(leaf.cables_up) : Value()},
                          {"down_bytes_per_s", leaf.down},
                          {"up_bytes_per_s", leaf.up},
                          {"oversubscription", leaf.oversubscription()}});
  });
}

// One GPU a node, and rates that the drawing does not show.
Value Sketch(const Cluster& cluster, const ClusterSurvey& survey) {
  if (cluster.switches.empty() || cluster.hosts.empty()) return {};
  Cluster joins = cluster;
  joins.physical = true;
  return Drawing(ToGraph(joins, survey, {.hosts = KnownHosts(cluster), .port = GBps(1)}));
}

void SaveBlocks(const Cluster& cluster, const Args& args, const Context& context, Answer& answer) {
  hardware::System system = ImportBase(args, context);
  const int nodes = UsualBlock(cluster);
  const std::string level = fabric::ApplyBlock(system, nodes);
  answer.warnings.push_back(fmt::format("The file does not say what joins a block. Its {} became the level {}.",
                                        Counted(nodes, "node"), Quoted(level)));
  SaveImportedSystem(std::move(system), args, context, answer);
}

void SaveFabric(const Cluster& cluster, const ClusterSurvey& survey, const Args& args, const Context& context,
                Answer& answer) {
  fabric::ClusterFacts facts{.hosts = ChosenHosts(cluster, args),
                             .port = args.Find<Bandwidth>("port").value_or(Bandwidth()),
                             .oversubscription = args.List<double>("oversubscription")};
  if (facts.hosts.empty()) throw InputError(args.Get<std::string>("file"), "has no node to put in a fabric");
  if (!cluster.physical && facts.oversubscription.size() + 1 != survey.tiers.size()) {
    throw InputError(
        "--oversubscription",
        fmt::format("needs {}, one for each tier that has uplinks", Counted(std::ssize(survey.tiers) - 1, "ratio")),
        "List them leaves first, with 1 for non-blocking");
  }
  const hardware::System system = ImportBase(args, context);
  facts.gpus_per_node = args.Find<int>("gpus-per-node").value_or(system.gpus_per_node);
  facts.nics_per_node = args.Find<int>("nics-per-node")
                            .value_or(std::max(1, system.nics_per_node * facts.gpus_per_node / system.gpus_per_node));
  fabric::Graph graph = ToGraph(cluster, survey, facts);
  graph.name = SavedName(args);
  if (cluster.physical) graph.link = hardware::Link::kInfiniband;
  if (const hardware::Level& inside = system.levels.front(); inside.scale_up() && inside.gpus > 1) {
    const bool spans_nodes = inside.gpus > system.gpus_per_node && facts.gpus_per_node == system.gpus_per_node;
    const int gpus = spans_nodes ? *inside.gpus : std::gcd(facts.gpus_per_node, *inside.gpus);
    if (gpus > 1) graph.scale_up = {gpus, inside.bandwidth};
    if (spans_nodes) {
      const int nodes = gpus / facts.gpus_per_node;
      answer.warnings.push_back(fmt::format(
          "Each {} in a row are taken to share a scale-up domain; --nodes sets the order.", Counted(nodes, "node")));
    }
  }
  if (!std::ranges::any_of(cluster.hosts, &Cluster::Host::named)) {
    answer.warnings.emplace_back("No adapter names its host, so each is saved as a node of its own.");
  }
  context.files.Write(args.Get<std::string>("save"), io::WriteFabric(graph));
  answer.result.Add(
      "saved",
      Value::Object({{"system", system.name}, {"gpus_per_node", facts.gpus_per_node}, {"nodes", graph.hosts.size()}}));
}

}  // namespace

void ImportCluster(const Cluster& cluster, const Args& args, const Context& context, Answer& answer) {
  const ClusterSurvey survey = Survey(cluster);
  const bool blocks = cluster.switches.empty() && !cluster.blocks.empty();
  std::vector<OpenQuestion> questions = {{"system", "what is inside a node", blocks ? "gb200-nvl72" : "hgx-h100"}};
  std::vector<std::string> optional;
  if (!blocks) optional = {"gpus-per-node", "nodes"};
  if (std::ranges::any_of(cluster.cables, [](const Cluster::Cable& cable) { return !cable.rate; })) {
    questions.push_back({"port", cluster.physical ? "the rate of every cable" : "the rate of a NIC", "400Gb/s"});
  }
  if (!cluster.physical && !blocks) optional.emplace_back("nics-per-node");
  if (!cluster.physical && survey.tiers.size() > 1) {
    questions.push_back({"oversubscription", "the oversubscription",
                         Join(std::vector<std::string>(survey.tiers.size() - 1, "1"), ",")});
  }

  Value& result = answer.result;
  const auto named = std::ranges::count(cluster.hosts, true, &Cluster::Host::named);
  result.Add("gpus", Value());
  result.Add("nics", cluster.adapters);
  result.Add("nodes", named > 0 ? Value(named) : Value());
  result.Add("switches", cluster.switches.size());
  result.Add("findings", SurveyFindingsJson(survey.findings));
  result.Add("links", cluster.physical ? Value(cluster.cables.size()) : Value());
  result.Add("tiers", SurveyTiersJson(survey));
  result.Add("leaves", LeavesJson(cluster, survey));
  result.Add("blocks", Value::Array(cluster.blocks, [](const Cluster::Block& block) {
               return Value::Object({{"name", block.name}, {"nodes", block.hosts.size()}});
             }));
  result.Add("drawing", Sketch(cluster, survey));
  result.Add("saves", blocks ? "system" : "fabric");
  result.Add("needs", RequireAnswers(args, questions, optional));
  if (!args.Given("save")) return;
  if (blocks) {
    SaveBlocks(cluster, args, context, answer);
  } else {
    SaveFabric(cluster, survey, args, context, answer);
  }
}

}  // namespace podplan::commands
