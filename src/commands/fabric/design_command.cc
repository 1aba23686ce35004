#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands/fabric/drawing.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/views.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "io/fabric/fabric_export.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

struct Export {
  const char* option;
  const char* help;
  std::string (*write)(const fabric::Graph& graph);
};

constexpr Export kExports[] = {
    {"save", "Write a fabric file, to simulate or to plan on with --fabric", io::WriteFabric},
    {"cables", "Write the cable list, as CSV", io::WriteCableList},
    {"dot", "Write the graph for Graphviz", io::WriteGraphviz},
    {"slurm", "Write Slurm's topology.conf", io::WriteSlurmTopology}};

// Returns the paths written.
std::vector<std::string> WriteExports(const Args& args, const Context& context, const fabric::Graph& graph) {
  if (args.Given("slurm") && graph.switches.empty()) {
    throw InputError("--slurm", "Slurm's topology.conf describes a tree of switches, and a torus has none");
  }
  std::vector<std::string> written;
  for (const Export& format : kExports) {
    const auto path = args.Find<std::string>(format.option);
    if (!path) continue;
    if (std::ranges::count(written, *path) > 0) {
      throw InputError(fmt::format("--{}", format.option),
                       fmt::format("{} is named for another output", Quoted(*path)));
    }
    written.push_back(*path);
  }
  for (const Export& format : kExports) {
    if (const auto path = args.Find<std::string>(format.option)) context.files.Write(*path, format.write(graph));
  }
  return written;
}

Value TiersJson(const fabric::Design& design, const fabric::Parts& parts) {
  Value tiers = Value::Array();
  for (std::size_t tier = 0; tier < parts.tiers.size(); ++tier) {
    const fabric::TierParts& counted = parts.tiers[tier];
    tiers.Append(Value::Object({{"name", counted.name},
                                {"switches", counted.switches},
                                {"links_down", counted.cables_down},
                                {"links_across", counted.cables_across},
                                {"links_up", counted.cables_up},
                                {"spare_ports", counted.spare_ports},
                                {"oversubscription", design.TaperOf(tier)}}));
  }
  return tiers;
}

Value BillLineJson(const fabric::Bill::Line& line) {
  const bool noted = line.product && !line.product->note.empty();
  return Value::Object({{"part", line.part},
                        {"count", line.count},
                        {"product", line.product ? Value(line.product->name) : Value()},
                        {"power_watts", line.watts},
                        {"cost", line.cost},
                        {"note", noted ? Value(line.product->note) : Value()}});
}

void AddDesign(Value& result, const PricedDesign& priced) {
  const auto& [design, parts, bill, drawing, written] = priced;
  const fabric::Graph& graph = design.graph;
  const Value figures =
      Value::Object({{"nodes", graph.hosts.size()},
                     {"scale_up_gpus", graph.scale_up ? Value(graph.scale_up->gpus) : Value()},
                     {"scale_up_bytes_per_s", graph.scale_up ? Value(graph.scale_up->bandwidth) : Value()},
                     {"tiers", TiersJson(design, parts)},
                     {"switches", parts.switches},
                     {"links", parts.cables()},
                     {"gpu_links", parts.gpu_cables},
                     {"switch_links", parts.switch_cables},
                     {"spare_ports", parts.spare_ports},
                     {"gpu_bytes_per_s", design.gpu_bandwidth},
                     {"diameter_hops", design.diameter_hops},
                     {"bisection_bytes_per_s", design.bisection},
                     {"largest_gpus", design.largest_gpus},
                     {"parts", Value::Array(bill.lines, BillLineJson)},
                     {"power_watts", bill.watts},
                     {"cost", bill.cost},
                     {"currency", CurrencyJson(bill.currency)},
                     {"drawing", DrawingJson(drawing)},
                     {"written", written}});
  for (const auto& [key, figure] : figures.members()) result.Add(key, figure);
}

Value ChangesJson(const fabric::Impossible::Changes& changes) {
  Value options = Value::Object();
  for (const auto& [option, value] : changes) options.Add(option, value);
  return options;
}

Answer Design(const Args& args, const Context& context) {
  RefuseUnusedDesignOptions(args);
  const Shop shop(args, context);
  const hardware::System system = LoadBareSystem(args, context);
  const fabric::DesignRequest request = ReadDesignRequest(
      args, context, system, shop, args.Get("topology", fabric::kTopologies), args.Get<double>("oversubscription"));
  const auto outcome = MakeDesign(request);
  const auto* design = std::get_if<fabric::Design>(&outcome);
  Answer answer{.result = Value::Object({{"feasible", design != nullptr},
                                         {"topology", fabric::kTopologies[request.topology]},
                                         {"gpus", request.gpus},
                                         {"gpus_per_node", request.gpus_per_node},
                                         {"nics_per_node", request.nics_per_node},
                                         {"dims", request.dims.empty() ? Value() : Value(request.dims)},
                                         {"radix", request.dims.empty() ? Value(request.radix) : Value()},
                                         {"port_bytes_per_s", request.port},
                                         {"basis", evidence::kBases[evidence::Basis::kIdeal]}}),
                .negative = design == nullptr};
  if (design == nullptr) {
    const auto& impossible = std::get<fabric::Impossible>(outcome);
    answer.result.Add("reason", impossible.reason);
    answer.result.Add("nearest", Value::Array(impossible.nearest, ChangesJson));
    answer.report = ImpossibleView(request, impossible);
    return answer;
  }
  WarnOfUnusedTapers(request, *design, answer.warnings);
  const fabric::Graph& graph = design->graph;
  const PricedDesign priced{*design, CountParts(graph), shop.Price(graph), Drawing(graph),
                            WriteExports(args, context, graph)};
  AddDesign(answer.result, priced);
  answer.report = DesignView(request, priced);
  return answer;
}

Command DesignCommand() {
  Command command{"fabric design",
                  "Wire a network or a supernode, and list its parts",
                  Concatenated({FabricSystemOptions(), DesignOptions(/*several=*/false)}),
                  {"podplan fabric design --topology rail --gpus 1024 --radix 64 --port 400Gb/s --oversubscription 2 "
                   "-o rail.yaml",
                   "podplan fabric design --topology supernode --gpus 72 --gpus-per-node 4 --links-per-gpu 18 "
                   "--switch nvswitch-4",
                   "podplan fabric design --topology torus --dims 4x4x4 --port 50GB/s"},
                  Design,
                  {"topology", "gpus", "radix", "port", "oversubscription", "system", "save"}};
  for (const Export& format : kExports) {
    command.options.push_back({.name = format.option, .type = Type::kOutput, .help = format.help, .group = "Exports"});
    if (format.write == io::WriteFabric) command.options.back().suggested = "fabric.yaml";
  }
  return command;
}

}  // namespace

std::vector<Command> FabricCommands() {
  return {FabricSwitchCommand(), DesignCommand(), FabricSimulateCommand(), FabricCompareCommand()};
}

}  // namespace podplan::commands
