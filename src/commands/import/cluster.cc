#include <fmt/core.h>

#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/fabric/drawing.h"
#include "commands/fabric/inputs.h"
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
  const bool any_named = cluster.NamedHosts().has_value();
  std::vector<int> hosts;
  for (int host = 0; host < std::ssize(cluster.hosts); ++host) {
    if (cluster.hosts[host].named == any_named) hosts.push_back(host);
  }
  return hosts;
}

// A login or storage node, with a quarter of the usual ports or fewer, would set the pace of every job.
std::vector<int> LikelyGpuHosts(const Cluster& cluster, std::vector<std::string>& warnings) {
  std::vector<int> hosts = KnownHosts(cluster);
  if (!cluster.physical) return hosts;
  const std::vector<int> ports = cluster.HostPorts();
  std::vector<int> weighted;  // Each host's count once for each port, since small hosts may be the more numerous.
  for (const int host : hosts) weighted.insert(weighted.end(), ports[host], ports[host]);
  const int usual = fabric::Usual(weighted);
  const auto small = [&](int host) { return 4 * ports[host] <= usual; };
  std::vector<std::string> names;
  for (const int host : hosts) {
    if (small(host)) names.push_back(cluster.hosts[host].name);
  }
  if (!names.empty()) {
    warnings.push_back(
        fmt::format("Not saved, as having far fewer than the {} of a GPU node: {}. --nodes names those to save.",
                    Counted(usual, "cabled port"), fabric::Some(names)));
  }
  std::erase_if(hosts, small);
  return hosts;
}

std::vector<int> ChosenHosts(const Cluster& cluster, const Args& args, std::vector<std::string>& warnings) {
  if (!args.Given("nodes")) return LikelyGpuHosts(cluster, warnings);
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
    tiers.Append(Value::Object({{"name", survey.tiers[tier]}, {"switches", survey.switches[tier]}}));
  }
  return tiers;
}

std::vector<LeafRow> LeafRows(const Cluster& cluster, const ClusterSurvey& survey) {
  std::vector<int> nodes(cluster.switches.size());
  std::vector<int> last(cluster.switches.size(), -1);  // A host's cables follow one another.
  for (const auto& [a, b, rate] : cluster.cables) {
    if (a.at_switch && !b.at_switch && std::exchange(last[a.index], b.index) != b.index) {
      nodes[a.index] += cluster.hosts[b.index].named ? 1 : 0;
    }
  }
  const bool named = cluster.NamedHosts().has_value();
  std::vector<LeafRow> rows;
  for (const fabric::Leaf& leaf : survey.leaves) {
    const Cluster::Switch& at = cluster.switches[leaf.index];
    LeafRow row{.name = at.name, .down = leaf.down, .up = leaf.up, .oversubscription = leaf.oversubscription()};
    if (named) row.nodes = nodes[leaf.index];
    if (cluster.physical && at.described) {
      row.cables_down = leaf.cables_down;
      row.cables_up = leaf.cables_up;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Value LeafRowJson(const LeafRow& row) {
  return Value::Object({{"name", row.name},
                        {"nodes", row.nodes},
                        {"links_down", row.cables_down},
                        {"links_up", row.cables_up},
                        {"down_bytes_per_s", row.down},
                        {"up_bytes_per_s", row.up},
                        {"oversubscription", row.oversubscription}});
}

// One GPU a node, and rates that the drawing does not show.
std::optional<GraphChart> Sketch(const Cluster& cluster, const ClusterSurvey& survey) {
  if (cluster.switches.empty() || cluster.hosts.empty()) return std::nullopt;
  Cluster joins = cluster;
  joins.physical = true;
  return Drawing(ToGraph(joins, survey, {.hosts = KnownHosts(cluster), .port = GBps(1)}));
}

void SaveBlocks(const Cluster& cluster, const Args& args, const Context& context, Answer& answer) {
  hardware::System system = LoadBareSystem(args, context);
  const int nodes = UsualBlock(cluster);
  const std::string level = fabric::ApplyBlock(system, nodes);
  answer.warnings.push_back(fmt::format("The file does not say what joins a block. Its {} became the level {}.",
                                        Counted(nodes, "node"), Quoted(level)));
  SaveImportedSystem(std::move(system), args, context, answer);
}

void SaveFabric(const Cluster& cluster, const ClusterSurvey& survey, const Args& args, const Context& context,
                Answer& answer) {
  fabric::ClusterFacts facts{.hosts = ChosenHosts(cluster, args, answer.warnings),
                             .port = args.Find<Bandwidth>("port").value_or(Bandwidth()),
                             .oversubscription = args.List<double>("oversubscription")};
  if (facts.hosts.empty()) throw InputError(args.Get<std::string>("file"), "has no node to put in a fabric");
  if (!cluster.physical && facts.oversubscription.size() + 1 != survey.tiers.size()) {
    throw InputError(
        "--oversubscription",
        fmt::format("needs {}, one for each tier that has uplinks", Counted(std::ssize(survey.tiers) - 1, "ratio")),
        "List them leaves first, with 1 for non-blocking");
  }
  const hardware::System system = LoadBareSystem(args, context);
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
  if (!cluster.blocks.empty())
    answer.warnings.emplace_back("The file has switches and blocks; only the switches are saved.");
  if (!cluster.NamedHosts()) {
    answer.warnings.emplace_back("No adapter names its host, so each is saved as a node of its own.");
  }
  context.files.Write(args.Get<std::string>("save"), io::WriteFabric(graph));
  answer.result.Add(
      "saved",
      Value::Object({{"system", system.name}, {"gpus_per_node", facts.gpus_per_node}, {"nodes", graph.hosts.size()}}));
  answer.report.Add(
      Paragraph{fmt::format("Wrote {}, for --fabric: {} of {}.", args.Get<std::string>("save"),
                            Counted(std::ssize(graph.hosts), "node"), Counted(facts.gpus_per_node, "GPU"))});
  answer.report.assumptions.push_back(
      fmt::format("The link between a node's GPUs is that of {}. A node's NICs go to its GPUs in order.", system.name));
}

}  // namespace

void ImportCluster(const io::TopologyFile& file, const Args& args, const Context& context, Answer& answer) {
  const auto& cluster = std::get<Cluster>(file.content);
  const ClusterSurvey survey = Survey(cluster);
  const std::vector<LeafRow> leaves = LeafRows(cluster, survey);
  const std::optional<GraphChart> drawing = Sketch(cluster, survey);
  answer.report = ClusterView(file, survey, leaves, drawing);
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
  result.Add("gpus", Value());
  result.Add("nics", cluster.adapters);
  result.Add("nodes", cluster.NamedHosts());
  result.Add("switches", cluster.switches.size());
  result.Add("findings", SurveyFindingsJson(survey.findings));
  result.Add("links", cluster.physical ? Value(cluster.cables.size()) : Value());
  result.Add("tiers", SurveyTiersJson(survey));
  result.Add("leaves", Value::Array(leaves, LeafRowJson));
  result.Add("blocks", Value::Array(cluster.blocks, [](const Cluster::Block& block) {
               return Value::Object({{"name", block.name}, {"nodes", block.hosts.size()}});
             }));
  result.Add("drawing", drawing ? DrawingJson(*drawing) : Value());
  RequireAnswers(args, blocks ? "system" : "fabric", questions, optional, answer);
  if (!args.Given("save")) return;
  if (blocks) {
    SaveBlocks(cluster, args, context, answer);
  } else {
    SaveFabric(cluster, survey, args, context, answer);
  }
}

}  // namespace podplan::commands
