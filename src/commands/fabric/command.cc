#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/json.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "fabric/tree.h"
#include "io/fabric/fabric_export.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

Value SplitJson(int radix, int down, Bandwidth port) {
  const fabric::PortSplit split{down, radix - down};
  const bool uplinks = split.up > 0;
  return Value::Object({{"down", split.down},
                        {"up", split.up},
                        {"down_bytes_per_s", split.down * port},
                        {"up_bytes_per_s", split.up * port},
                        {"oversubscription", uplinks ? Value(split.oversubscription()) : Value()},
                        {"two_tier_gpus", uplinks ? Value(down * radix) : Value()}});
}

Answer Switch(const Args& args, const Context& /*context*/) {
  const int radix = args.Get<int>("radix");
  const auto port = args.Get<Bandwidth>("port");
  const int down = args.Find<int>("down").value_or(radix / 2);
  if (down > radix) throw InputError("--down", fmt::format("{} is more than the switch's {} ports", down, radix));
  Value splits = Value::Array();
  for (int each = 1; each <= radix; ++each) {
    if (each == down || (!args.Given("down") && each < radix)) splits.Append(SplitJson(radix, each, port));
  }
  Value result = SplitJson(radix, down, port);
  result.Add("radix", radix);
  result.Add("port_bytes_per_s", port);
  result.Add("splits", std::move(splits));
  result.Add("basis", evidence::kBases[evidence::Basis::kIdeal]);
  return {result};
}

struct Export {
  const char* option;
  const char* help;
  std::string (*write)(const fabric::Graph& graph);
};

constexpr Export kExports[] = {
    {"save", "Write a fabric file, to simulate or to name in a system file", io::WriteFabric},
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
    tiers.Append(
        Value::Object({{"name", design.graph.tiers[tier]},
                       {"switches", counted.switches},
                       {"links_down", counted.cables_down},
                       {"links_across", counted.cables_across},
                       {"links_up", counted.cables_up},
                       {"spare_ports", counted.spare_ports},
                       {"oversubscription", tier < design.tapers.size() ? Value(design.tapers[tier]) : Value()}}));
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

void AddDesign(Value& result, const fabric::Design& design, const Shop& shop) {
  const fabric::Graph& graph = design.graph;
  const fabric::Parts parts = CountParts(graph);
  const fabric::Bill bill = shop.Price(graph);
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
                     {"currency", shop.Currency()},
                     {"drawing", Drawing(graph)}});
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
  const hardware::System system = LoadSystem(args, context);
  const fabric::DesignRequest request = ReadDesignRequest(
      args, context, system, shop, args.Get("topology", fabric::kTopologies), args.Get<double>("oversubscription"));
  const auto outcome = MakeDesign(request);
  const auto* design = std::get_if<fabric::Design>(&outcome);
  Answer answer{.result = Value::Object({{"feasible", design != nullptr},
                                         {"topology", fabric::kTopologies[request.topology]},
                                         {"gpus", request.gpus},
                                         {"gpus_per_node", request.gpus_per_node},
                                         {"dims", request.dims.empty() ? Value() : Value(request.dims)},
                                         {"radix", request.dims.empty() ? Value(request.radix) : Value()},
                                         {"port_bytes_per_s", request.port},
                                         {"basis", evidence::kBases[evidence::Basis::kIdeal]}}),
                .negative = design == nullptr};
  if (design == nullptr) {
    const auto& impossible = std::get<fabric::Impossible>(outcome);
    answer.result.Add("reason", impossible.reason);
    answer.result.Add("nearest", Value::Array(impossible.nearest, ChangesJson));
    return answer;
  }
  WarnOfSharedNics(args, system, answer.warnings);
  WarnOfUnusedTapers(request, *design, answer.warnings);
  AddDesign(answer.result, *design, shop);
  answer.result.Add("written", WriteExports(args, context, design->graph));
  return answer;
}

Command SwitchCommand() {
  return {
      "fabric switch",
      "How a switch's ports divide, and the oversubscription that follows",
      {{.name = "radix",
        .type = Type::kInteger,
        .help = "Ports on the switch",
        .least = 2,
        .most = fabric::kLargestRadix,
        .required = true},
       {.name = "down",
        .type = Type::kInteger,
        .help = "Ports that face the GPUs; without it, every split is listed",
        .most = fabric::kLargestRadix},
       {.name = "port", .type = Type::kBandwidth, .help = "Rate of a port, such as 400Gb/s", .required = true}},
      {"podplan fabric switch --radix 64 --down 48 --port 400Gb/s", "podplan fabric switch --radix 32 --port 25GB/s"},
      Switch};
}

Command DesignCommand() {
  Command command{"fabric design",
                  "Wire a network or a supernode, and list its parts",
                  Concatenated({DesignOptions(/*several=*/false), FabricSystemOptions()}),
                  {"podplan fabric design --topology rail --gpus 1024 --radix 64 --port 400Gb/s --oversubscription 2 "
                   "-o rail.yaml",
                   "podplan fabric design --topology supernode --gpus 72 --gpus-per-node 4 --links-per-gpu 18 "
                   "--switch nvswitch-4",
                   "podplan fabric design --topology torus --dims 4x4x4 --port 50GB/s"},
                  Design};
  for (const Export& format : kExports) command.options.push_back({format.option, Type::kOutput, format.help});
  return command;
}

}  // namespace

std::vector<Command> FabricCommands() {
  return {SwitchCommand(), DesignCommand(), FabricSimulateCommand(), FabricCompareCommand()};
}

}  // namespace podplan::commands
