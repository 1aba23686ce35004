#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/fabric/inputs.h"
#include "commands/inputs.h"
#include "io/fabric/parts_file.h"

namespace podplan::commands {
namespace {

using fabric::Topology;

constexpr std::size_t kMostDimensions = 8;

bool Uses(Topology topology, std::string_view option) {
  if (option == "dims") return topology == Topology::kTorus;
  if (option == "planes" || option == "links-per-gpu") {
    return topology == Topology::kMultiPlane || topology == Topology::kSupernode;
  }
  if (option == "radix" || option == "switch") return topology != Topology::kTorus;
  return topology < (option == "spine-oversubscription" ? Topology::kSupernode : Topology::kTorus);
}

// The three whole dimensions that are nearest to a cube.
std::vector<int> NearestCube(int gpus) {
  std::vector<int> best = {1, 1, gpus};
  for (const int x : Divisors(gpus)) {
    for (const int y : Divisors(gpus / x)) {
      const int z = gpus / x / y;
      if (x + y + z < best[0] + best[1] + best[2]) best = {x, y, z};
    }
  }
  return best;
}

void ReadTorus(const Args& args, fabric::DesignRequest& request) {
  if (!args.Given("dims") && args.Given("gpus")) {
    request.dims = NearestCube(request.gpus = args.Get<int>("gpus"));
    return;
  }
  const auto typed = args.Get<std::string>("dims");
  std::string text = Lower(Normalize(typed));
  for (const std::string_view times : {"×", "*", ","}) {
    for (std::size_t at = 0; (at = text.find(times, at)) != text.npos;) text.replace(at, times.size(), "x");
  }
  std::int64_t gpus = 1;
  for (const std::string_view length : Split(text, 'x')) {
    request.dims.push_back(static_cast<int>(ParseInteger(length, "--dims", 1, kMostGpus)));
    gpus *= request.dims.back();
    if (gpus > kMostGpus || request.dims.size() > kMostDimensions) {
      throw InputError("--dims", fmt::format("{} is past the limit of {} in {} dimensions", Quoted(typed),
                                             Counted(kMostGpus, "GPU"), kMostDimensions));
    }
  }
  request.gpus = static_cast<int>(gpus);
  if (gpus < 2 || args.Find<int>("gpus").value_or(request.gpus) != gpus) {
    throw InputError("--dims", fmt::format("{} holds {}", Quoted(typed), Counted(request.gpus, "GPU")),
                     gpus < 2 ? "A torus needs at least two" : "Make --gpus agree, or leave it out");
  }
}

Bandwidth ReadPort(const Args& args, const hardware::System& system, Topology topology) {
  const bool network = topology != Topology::kSupernode && topology != Topology::kTorus;
  const auto nic = std::ranges::find_if_not(system.levels, &hardware::Level::scale_up);
  if (args.Given("port") || !network || nic == system.levels.end()) return args.Get<Bandwidth>("port");
  return nic->bandwidth / (topology == Topology::kMultiPlane ? args.Find<int>("links-per-gpu").value_or(1) : 1);
}

// A node of another size than the system's is taken to be a whole scale-up domain.
std::optional<fabric::ScaleUp> ScaleUpOf(const hardware::System& system, int gpus_per_node) {
  const hardware::Level& level = system.levels[system.LevelSpanning(system.ScaleUpGpus())];
  if (!level.scale_up()) return std::nullopt;
  return fabric::ScaleUp{gpus_per_node == system.gpus_per_node ? system.ScaleUpGpus() : gpus_per_node, level.tapered()};
}

}  // namespace

std::vector<Option> Concatenated(const std::vector<std::vector<Option>>& lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Option> FabricSystemOptions() {
  Option system = SystemOption(/*required=*/false);
  system.help = "A preset or system file, for what a fabric leaves out: the node, its links and their latencies";
  system.fallback = "hgx-h100";
  return {system, SetOption()};
}

std::vector<Option> DesignOptions(bool several) {
  const auto whole = [](const char* name, const char* help, double least, double most, const char* fallback = "") {
    return Option{name, Type::kInteger, help, fallback, least, most};
  };
  return {
      {.name = "topology",
       .type = Type::kChoice,
       .help = several ? "Topologies to compare" : "How to wire the GPUs",
       .fallback = "fat-tree",
       .choices = fabric::kTopologies.All(),
       .list = several},
      whole("gpus", "GPUs to join", 2, kMostGpus),
      whole("gpus-per-node", "GPUs in a node; by default the system's, or 1 in a torus", 1, 4096),
      whole("radix", "Ports on a switch", 3, fabric::kLargestRadix, "64"),
      {"port", Type::kBandwidth, "Rate of a port, such as 400Gb/s; for a network, by default the system's NIC's"},
      {"switch", Type::kText, "A switch in the catalogue, such as quantum-2, in place of --radix and --port"},
      {.name = "oversubscription",
       .type = Type::kNumber,
       .help = several ? "Tapers at the leaves to compare, such as 1,2,3" : "Taper at the leaves, such as 2 or 2:1",
       .fallback = "1",
       .most = fabric::kLargestRadix,
       .list = several},
      {"spine-oversubscription", Type::kNumber, "Taper at the spines of three tiers", "1", 1, fabric::kLargestRadix},
      whole("tiers", "Tiers of switches; by default the fewest that fit", 1, 3),
      whole("links-per-gpu", "Links from each GPU of a supernode or a multi-plane network", 1, 256),
      whole("planes", "Planes of a multi-plane network, or switches that a supernode's GPU is linked to", 1, 256),
      {"dims", Type::kText, "Dimensions of a torus, such as 4x4x8"},
      {.name = "catalogue",
       .type = Type::kInput,
       .help = "A file of your switches and cables, with their prices and power",
       .takes = {FileKind::kParts}}};
}

void RefuseUnusedDesignOptions(const Args& args) {
  const std::vector<std::string> topologies = args.List<std::string>("topology");
  for (const std::string option :
       {"radix", "switch", "oversubscription", "spine-oversubscription", "tiers", "links-per-gpu", "planes", "dims"}) {
    const auto uses = [&](const std::string& name) {
      return Uses(fabric::kTopologies.Parse(name, "--topology"), option);
    };
    if (args.Given(option) && std::ranges::none_of(topologies, uses)) {
      throw InputError("--" + option, "does not apply to " + Join(topologies, " or "),
                       "Leave it out, or choose another --topology");
    }
  }
}

Shop::Shop(const Args& args, const Context& context)
    : catalogue(io::LoadCatalogue(args.Find<std::string>("catalogue"), context.files)) {
  if (!args.Given("switch")) return;
  args.Exclude("radix", "switch");
  args.Exclude("port", "switch");
  std::vector<std::string> names;
  names.reserve(catalogue.switches.size());
  for (const fabric::Product& product : catalogue.switches) names.push_back(product.name);
  chosen = catalogue.switches[IndexOfName(args.Get<std::string>("switch"), names, "--switch", "switch")];
  if (chosen->ports < 3 || chosen->ports > fabric::kLargestRadix) {
    throw InputError("--switch", fmt::format("a design needs from 3 to {} ports", FormatNumber(fabric::kLargestRadix)));
  }
}

fabric::Bill Shop::Price(const fabric::Graph& graph) const {
  return PriceParts(graph, catalogue, chosen ? &*chosen : nullptr);
}

fabric::DesignRequest ReadDesignRequest(const Args& args, const Context& context, const hardware::System& system,
                                        const Shop& shop, Topology topology, double taper) {
  const bool torus = topology == Topology::kTorus;
  fabric::DesignRequest request{
      .topology = topology,
      .gpus_per_node = args.Find<int>("gpus-per-node").value_or(torus ? 1 : system.gpus_per_node),
      .radix = shop.chosen ? shop.chosen->ports : args.Get<int>("radix"),
      .port = shop.chosen ? shop.chosen->port : ReadPort(args, system, topology)};
  if (torus) {
    ReadTorus(args, request);
  } else {
    request.gpus = args.Get<int>("gpus");
  }
  if (Uses(topology, "oversubscription")) request.leaf_taper = taper;
  if (Uses(topology, "spine-oversubscription")) request.spine_taper = args.Get<double>("spine-oversubscription");
  if (Uses(topology, "tiers")) request.tiers = args.Find<int>("tiers");
  if (Uses(topology, "planes")) request.planes = args.Find<int>("planes");
  if (topology == Topology::kSupernode || (topology == Topology::kMultiPlane && args.Given("links-per-gpu"))) {
    request.gpu_links = args.Get<int>("links-per-gpu");
  }
  request.scale_up = ScaleUpOf(system, request.gpus_per_node);
  context.LimitWork(static_cast<double>(request.gpus) * request.gpu_links, 1 << 18, "GPU links", "--gpus");
  return request;
}

void WarnOfSharedNics(const Args& args, const hardware::System& system, std::vector<std::string>& warnings) {
  if (args.Given("port") || args.Given("switch") || system.nics_per_node >= system.gpus_per_node) return;
  warnings.push_back(fmt::format(
      "{} has {} for {}, but a design cables every GPU, here at its share of the NICs. For the real part counts, give "
      "the NICs as --gpus and --gpus-per-node, and their rate as --port.",
      system.name, Counted(system.nics_per_node, "NIC"), Counted(system.gpus_per_node, "GPU")));
}

void WarnOfUnusedTapers(const fabric::DesignRequest& request, const fabric::Design& design,
                        std::vector<std::string>& warnings) {
  const auto warn = [&](std::string_view option, std::string_view tiers) {
    std::string warning = fmt::format("{} GPUs fit in {} of {}, so {} has no effect; --tiers adds a tier.",
                                      FormatNumber(request.gpus), tiers, fabric::kTopologies[request.topology], option);
    if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(std::move(warning));
  };
  const std::string tiers = Counted(static_cast<double>(design.graph.tiers.size()), "tier");
  if (request.leaf_taper > 1 && design.tapers.empty()) warn("--oversubscription", tiers);
  if (request.spine_taper > 1 && design.tapers.size() < 2) warn("--spine-oversubscription", tiers);
}

}  // namespace podplan::commands
