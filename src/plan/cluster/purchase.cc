#include "plan/cluster/purchase.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/arithmetic.h"
#include "base/format.h"
#include "fabric/for_system.h"

namespace podplan::plan {
namespace {

using fabric::Product;

// For a part with no figure: the most that any like it in the catalogue draws for its bandwidth.
Watts GuessedWatts(const std::vector<Product>& products, Bandwidth bandwidth) {
  Watts most;
  for (const Product& product : products) {
    if (product.watts) most = std::max(most, *product.watts * (bandwidth / product.port / std::max(1, product.ports)));
  }
  return most;
}

std::vector<PartLine> FabricLines(const fabric::PartTotals& totals, const Product& chip,
                                  const fabric::Catalogue& catalogue) {
  const fabric::Bill bill = PriceParts(totals, {chip.port, chip.scale_up}, chip, catalogue);
  std::vector<PartLine> lines;
  for (const fabric::Bill::Line& line : bill.lines) {
    const bool is_switch = line.part == "switches";
    const bool copper = chip.scale_up && line.part == "GPU cables";
    const Watts guess = copper      ? Watts()
                        : is_switch ? GuessedWatts(catalogue.switches, chip.ports * chip.port)
                                    : GuessedWatts(catalogue.cables, chip.port);
    const std::string kind = (is_switch ? fmt::format("{} × ", chip.ports) : "") + fabric::Gigabits(chip.port);
    lines.push_back({.part = (chip.scale_up ? "scale-up " : "") + line.part,
                     .count = line.count,
                     .product = line.product && !line.product->name.empty() ? line.product->name : kind,
                     .cost = line.cost,
                     .watts = line.watts.value_or(guess * static_cast<double>(line.count)),
                     .guessed = !line.watts});
  }
  return lines;
}

bool AllPriced(const std::vector<PartLine>& lines) {
  return std::ranges::all_of(lines, [](const PartLine& line) { return line.cost.has_value(); });
}

// What one domain takes beyond the servers: a supernode of the catalogue's scale-up switch, with a price if any has
// one.
std::vector<PartLine> DomainLines(const Machine& machine, const fabric::Catalogue& catalogue) {
  if (machine.domain() <= machine.offer.system.ScaleUpGpus()) return {};
  constexpr int kFewestUnderOneSwitch = 8;
  std::vector<PartLine> best;
  for (const Product& chip : catalogue.switches) {
    const double links = machine.system.levels.front().bandwidth / chip.port;
    if (!chip.scale_up || chip.ports > fabric::kLargestRadix || links < 1 || links > fabric::kMostGpuLinks) continue;
    const auto design =
        fabric::MakeDesign({.topology = fabric::Topology::kSupernode,
                            .gpus = machine.domain(),
                            .gpus_per_node = std::max(machine.system.gpus_per_node, kFewestUnderOneSwitch),
                            .radix = chip.ports,
                            .port = chip.port,
                            .gpu_links = static_cast<int>(std::ceil(links - 1e-6))});
    if (!std::holds_alternative<fabric::Design>(design)) continue;
    std::vector<PartLine> lines = FabricLines(CountParts(std::get<fabric::Design>(design).graph), chip, catalogue);
    if (best.empty() || (!AllPriced(best) && AllPriced(lines))) best = std::move(lines);
  }
  if (best.empty()) return {{.part = "scale-up fabrics", .count = 1, .guessed = true}};
  return best;
}

Machine MachineOf(const Offer& offer, int domain, const fabric::Catalogue& catalogue) {
  Machine machine{offer, WithScaleUpDomain(offer.system, domain)};
  machine.domain_parts = DomainLines(machine, catalogue);
  return machine;
}

std::vector<Product> ChipsFor(const ClusterQuestion& question, Bandwidth port) {
  std::vector<Product> fitting = question.catalogue.switches;
  std::erase_if(fitting, [&](const Product& chip) {
    return chip.scale_up || !chip.RunsAt(port) || chip.ports < 3 || chip.ports > fabric::kLargestRadix;
  });
  std::vector<Product> chips;
  for (const Product& chip : fitting) {
    const bool asked = std::ranges::count(question.switches, chip.name) > 0;
    const bool of_radix = question.radixes.empty() || std::ranges::count(question.radixes, chip.ports) > 0;
    if (question.switches.empty() ? chip.price && of_radix : asked) chips.push_back(chip);
  }
  for (const int radix : question.radixes) {
    if (std::ranges::count(chips, radix, &Product::ports) == 0) chips.push_back({.port = port, .ports = radix});
  }
  if (chips.empty()) chips.push_back({.port = port, .ports = kUsualRadix});
  return chips;
}

fabric::DesignRequest RequestOf(const Machine& machine, const Network& network, int gpus) {
  fabric::DesignRequest request = fabric::NetworkFor(machine.system);
  request.topology = network.topology;
  request.gpus = gpus;
  request.radix = network.chip.ports;
  request.leaf_taper = network.taper;
  return request;
}

Watts NodePower(const Machine& machine) { return machine.system.power.value().node; }

// The least that one rack must supply.
Watts LeastRack(const Machine& machine) {
  const int node = machine.system.gpus_per_node;
  return NodePower(machine) * machine.system.power.value().rack_gpus.value_or(node) / node;
}

void CountRacks(Purchase& purchase, const Facility& facility) {
  const Machine& machine = purchase.machine;
  const std::optional<int> rack_gpus = machine.system.power.value().rack_gpus;
  purchase.rack = facility.rack.value_or(rack_gpus ? LeastRack(machine) : std::max(kUsualRack, LeastRack(machine)));
  const int nodes_in_rack = std::max(1, static_cast<int>(purchase.rack / NodePower(machine) + 1e-6));
  purchase.server_racks = CeilDiv(purchase.gpus, rack_gpus.value_or(nodes_in_rack * machine.system.gpus_per_node));
  purchase.network_racks =
      static_cast<int>(std::ceil((purchase.it_watts - purchase.parts.front().watts) / purchase.rack));
}

}  // namespace

int Machine::unit() const { return std::max(domain(), system.gpus_per_node); }

std::string Machine::Name() const {
  return as_sold() ? system.name : fmt::format("{} in domains of {}", system.name, domain());
}

bool CanHaveDomain(const hardware::System& system, int gpus) {
  return system.levels.front().scale_up() && (gpus % system.gpus_per_node == 0 || system.gpus_per_node % gpus == 0);
}

std::vector<Machine> MachinesOf(const ClusterQuestion& question) {
  std::vector<Machine> machines;
  for (const Offer& offer : question.offers) {
    for (const int domain : question.domains) machines.push_back(MachineOf(offer, domain, question.catalogue));
    if (!question.domains.empty()) continue;
    machines.push_back({offer, offer.system});
    for (const int domain : kDomainSteps) {
      if (domain <= offer.system.ScaleUpGpus() || !CanHaveDomain(offer.system, domain)) continue;
      Machine larger = MachineOf(offer, domain, question.catalogue);
      if (AllPriced(larger.domain_parts)) machines.push_back(std::move(larger));
    }
  }
  return machines;
}

std::vector<Network> NetworksFor(const ClusterQuestion& question, const Machine& machine) {
  std::vector<Network> networks;
  for (const Product& chip : ChipsFor(question, fabric::NetworkFor(machine.system).port)) {
    for (const fabric::Topology topology : question.topologies) {
      for (const double taper : question.tapers) networks.push_back({topology, chip, taper});
    }
  }
  return networks;
}

std::vector<int> SizesOf(const Machine& machine, int most) {
  constexpr unsigned kStepsToDouble = 32;
  const bool networked = !machine.system.levels.back().scale_up();
  std::vector<int> sizes;
  for (unsigned units = 1; static_cast<int>(units) <= most / machine.unit() && (networked || units == 1);
       units += std::max(1U, std::bit_floor(units) / kStepsToDouble)) {
    sizes.push_back(static_cast<int>(units) * machine.unit());
  }
  return sizes;
}

std::string Purchase::NetworkName() const {
  if (!network) return "no network";
  if (network_parts.switches == 1) return "one switch";
  const std::string taper = network_parts.switch_cables > 0 ? fmt::format(" {}:1", FormatNumber(network->taper)) : "";
  return fmt::format("{}{}", fabric::kTopologies[network->topology], taper);
}

std::vector<std::string> Purchase::Unpriced() const {
  std::vector<std::string> names;
  for (const PartLine& line : parts) {
    if (!line.cost) names.push_back(line.part);
  }
  return names;
}

std::string RackObstacle(const Machine& machine, const Facility& facility) {
  if (!facility.rack || LeastRack(machine) <= *facility.rack * 1.001) return "";
  return fmt::format("{} draws {}, and a rack has {}", machine.system.power.value().rack_gpus ? "its rack" : "one node",
                     Format(LeastRack(machine)), Format(*facility.rack));
}

std::optional<Purchase> Build(const ClusterQuestion& question, const Machine& machine, const Network& network,
                              int gpus) {
  Purchase purchase{.machine = machine, .gpus = gpus};
  const int nodes = purchase.nodes();
  const std::optional<double> price = machine.offer.gpu_price;
  purchase.parts = {{.part = "servers",
                     .count = nodes,
                     .product = machine.system.name,
                     .cost = price ? std::optional(*price * gpus) : std::nullopt,
                     .watts = NodePower(machine) * nodes,
                     .guessed = machine.system.power.value().guessed}};
  for (PartLine line : machine.domain_parts) {
    const int domains = gpus / machine.domain();
    line.count *= domains;
    line.watts *= domains;
    if (line.cost) *line.cost *= domains;
    purchase.parts.push_back(std::move(line));
  }
  if (gpus > machine.unit()) {
    const std::optional<fabric::PartTotals> totals = CountTreeDesign(RequestOf(machine, network, gpus));
    if (!totals) return std::nullopt;
    purchase.network = network;
    purchase.network_parts = *totals;
    std::ranges::move(FabricLines(*totals, network.chip, question.catalogue), std::back_inserter(purchase.parts));
  }
  for (const PartLine& line : purchase.parts) {
    purchase.cost += line.cost.value_or(0);
    purchase.it_watts += line.watts;
  }
  purchase.watts = purchase.it_watts * question.facility.pue;
  purchase.electricity = question.tenure.Electricity(purchase.watts);
  CountRacks(purchase, question.facility);
  return purchase;
}

fabric::Graph WiringOf(const Purchase& purchase) {
  return std::get<fabric::Design>(MakeDesign(RequestOf(purchase.machine, purchase.network.value(), purchase.gpus)))
      .graph;
}

std::pair<double, Limit> TightestLimit(const Purchase& purchase, const Limits& limits) {
  return std::max({std::pair(limits.budget ? purchase.cost / *limits.budget : 0, Limit::kBudget),
                   std::pair(limits.power ? purchase.watts / *limits.power : 0, Limit::kPower),
                   std::pair(1.0 * purchase.gpus / limits.gpus, Limit::kGpus)});
}

std::optional<Limit> BrokenLimit(const Purchase& purchase, const Limits& limits) {
  const auto [share, limit] = TightestLimit(purchase, limits);
  return share > 1 ? std::optional(limit) : std::nullopt;
}

}  // namespace podplan::plan
