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
#include "commands/serve/job.h"
#include "fabric/for_system.h"
#include "io/fabric/parts_file.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

using fabric::Topology;

constexpr std::size_t kMostDimensions = 8;

bool Uses(Topology topology, std::string_view option) {
  if (option == "dims") return topology == Topology::kTorus;
  if (option == "planes" || option == "links-per-gpu") {
    return topology == Topology::kMultiPlane || topology == Topology::kSupernode;
  }
  if (option == "nics-per-node") return topology != Topology::kSupernode && topology != Topology::kTorus;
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

// A node of another size than the system's has a NIC for each GPU, and is taken to be a whole scale-up domain.
void ReadNetwork(const Args& args, const hardware::System& system, fabric::DesignRequest& request) {
  const fabric::DesignRequest usual = fabric::NetworkFor(system);
  const bool own_node = request.gpus_per_node == system.gpus_per_node;
  request.scale_up = usual.scale_up;
  if (request.scale_up && !own_node) request.scale_up->gpus = request.gpus_per_node;
  if (request.topology == Topology::kMultiPlane && args.Given("links-per-gpu")) {
    args.Exclude("nics-per-node", "links-per-gpu");
    request.gpu_links = args.Get<int>("links-per-gpu");
  } else {
    request.nics_per_node = args.Find<int>("nics-per-node");
    if (!request.nics_per_node && own_node) request.nics_per_node = usual.nics_per_node;
  }
  if (request.port > Bandwidth()) return;
  request.port = usual.port > Bandwidth() ? usual.port : args.Get<Bandwidth>("port");
  if (request.gpu_links > 1)
    request.port *= 1.0 * usual.nics_per_node.value_or(1) / system.gpus_per_node / request.gpu_links;
}

// What the options leave out makes up the scale-up bandwidth of the system's GPU.
void ReadScaleUpLinks(const Args& args, const hardware::System& system, fabric::DesignRequest& request) {
  const hardware::Level& inside = system.levels.front();
  std::optional<int> links = args.Find<int>("links-per-gpu");
  if (request.topology == Topology::kTorus) {
    links = 2 * std::ranges::count_if(request.dims, [](int length) { return length > 1; });
  }
  if (request.port == Bandwidth() && inside.scale_up()) {
    const std::optional<Bandwidth> own_link = system.gpu_spec ? io::GpuLinkRate(system.gpu().generation) : std::nullopt;
    request.port = links ? inside.bandwidth / *links : own_link.value_or(Bandwidth());
  }
  if (request.port == Bandwidth()) request.port = args.Get<Bandwidth>("port");
  if (request.topology == Topology::kTorus) return;
  const auto filling =
      static_cast<int>(std::clamp<double>(std::round(inside.bandwidth / request.port), 1, fabric::kMostGpuLinks));
  request.gpu_links = links || !inside.scale_up() ? args.Get<int>("links-per-gpu") : filling;
}

}  // namespace

std::vector<Option> Concatenated(const std::vector<std::vector<Option>>& lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

hardware::System LoadBareSystem(const Args& args, const Context& context) {
  return io::LoadSystem(args.Get<std::string>("system"), args.List<std::string>("set"), context.files);
}

std::vector<Option> FabricSystemOptions() {
  Option system = SystemOption(/*required=*/false);
  system.help = "A preset or system file, for what a fabric leaves out: the node, its links and their latencies";
  system.fallback = "hgx-h100";
  return {system, SetOption()};
}

Option CatalogueOption() {
  return {.name = "catalogue",
          .type = Type::kInput,
          .help = "A file of your switches, cables and optics, with their prices and power",
          .takes = {FileKind::kParts}};
}

std::vector<Option> DesignOptions(bool several) {
  const auto whole = [](const char* name, const char* help, double least, double most, const char* fallback = "") {
    return Option{name, Type::kInteger, help, fallback, least, most};
  };
  return InGroup(
      "Design",
      {{.name = "topology",
        .type = Type::kChoice,
        .help = several ? "Topologies to compare" : "How to wire the GPUs",
        .fallback = "fat-tree",
        .choices = fabric::kTopologies.All(),
        .list = several},
       whole("gpus", "GPUs to join", 2, kMostGpus),
       whole("gpus-per-node", "GPUs in a node; by default the system's, or 1 in a torus", 1, 4096),
       whole("nics-per-node", "NICs that a network cables in each node; by default the system's", 1, 4096),
       whole("radix", "Ports on a switch", 3, fabric::kLargestRadix, "64"),
       {.name = "port",
        .type = Type::kBandwidth,
        .help = "Rate of a port, such as 400Gb/s; by default that of the system's NIC or scale-up link",
        .implied_unit = "b/s"},
       {"switch", Type::kText, "A switch in the catalogue, such as quantum-2, in place of --radix and --port"},
       {.name = "oversubscription",
        .type = Type::kNumber,
        .help = several ? "Tapers at the leaves to compare, such as 1,2,3" : "Taper at the leaves, such as 2 or 2:1",
        .fallback = "1",
        .most = fabric::kLargestRadix,
        .list = several},
       {"spine-oversubscription", Type::kNumber, "Taper at the spines of three tiers", "1", 1, fabric::kLargestRadix},
       whole("tiers", "Tiers of switches; by default the fewest that fit", 1, 3),
       whole("links-per-gpu",
             "Links from each GPU of a supernode or a multi-plane network; by default a supernode's make up the "
             "system's bandwidth",
             1, fabric::kMostGpuLinks),
       whole("planes", "Planes of a multi-plane network, or switches that a supernode's GPU is linked to", 1, 256),
       {"dims", Type::kText, "Dimensions of a torus, such as 4x4x8"},
       CatalogueOption()});
}

void RefuseUnusedDesignOptions(const Args& args) {
  const std::vector<std::string> topologies = args.List<std::string>("topology");
  for (const std::string option : {"radix", "switch", "oversubscription", "spine-oversubscription", "tiers",
                                   "links-per-gpu", "planes", "dims", "nics-per-node"}) {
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
      .port = shop.chosen ? shop.chosen->port : args.Find<Bandwidth>("port").value_or(Bandwidth())};
  if (torus) {
    ReadTorus(args, request);
  } else {
    request.gpus = args.Get<int>("gpus");
  }
  if (Uses(topology, "oversubscription")) request.leaf_taper = taper;
  if (Uses(topology, "spine-oversubscription")) request.spine_taper = args.Get<double>("spine-oversubscription");
  if (Uses(topology, "tiers")) request.tiers = args.Find<int>("tiers");
  if (Uses(topology, "planes")) request.planes = args.Find<int>("planes");
  (Uses(topology, "nics-per-node") ? ReadNetwork : ReadScaleUpLinks)(args, system, request);
  context.LimitWork(static_cast<double>(request.gpus) * request.gpu_links, 1 << 20, "GPU links", "--gpus");
  return request;
}

void WarnOfUnusedTapers(const fabric::DesignRequest& request, const fabric::Design& design,
                        std::vector<std::string>& warnings) {
  const auto warn = [&](std::string_view option, std::string_view tiers) {
    std::string warning = fmt::format("{} GPUs fit in {} of {}, so {} has no effect; --tiers adds a tier.",
                                      FormatNumber(request.gpus), tiers, fabric::kTopologies[request.topology], option);
    if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(std::move(warning));
  };
  const std::string tiers = Counted(static_cast<double>(design.tapers.size()) + 1, "tier");
  if (request.leaf_taper > 1 && design.tapers.empty()) warn("--oversubscription", tiers);
  if (request.spine_taper > 1 && design.tapers.size() < 2) warn("--spine-oversubscription", tiers);
}

}  // namespace podplan::commands
