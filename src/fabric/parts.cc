#include "fabric/parts.h"

#include <algorithm>
#include <cmath>

namespace podplan::fabric {
namespace {

template <typename Suits>
std::optional<Product> FirstFor(PortKind port, const std::vector<Product>& products, Suits suits) {
  for (const Product& product : products) {
    if (port.rate && product.RunsAt(*port.rate) && product.scale_up == port.scale_up && suits(product)) return product;
  }
  return std::nullopt;
}

void Add(Bill& bill, const std::string& part, std::int64_t count, const std::optional<Product>& product) {
  if (count == 0) return;
  Bill::Line line{part, count, product};
  if (product && product->watts) line.watts = *product->watts * static_cast<double>(count);
  if (product && product->price) line.cost = *product->price * static_cast<double>(count);
  bill.watts = bill.watts && line.watts ? std::optional(*bill.watts + *line.watts) : std::nullopt;
  bill.cost = bill.cost && line.cost ? std::optional(*bill.cost + *line.cost) : std::nullopt;
  bill.lines.push_back(std::move(line));
}

void AddCables(Bill& bill, Product::Use use, std::int64_t count, PortKind port, const Catalogue& catalogue) {
  const auto suits = [&](const Product& product) { return product.use == use || product.use == Product::Use::kAny; };
  const std::string end = use == Product::Use::kGpu ? "GPU" : "switch";
  std::optional<Product> cable = FirstFor(port, catalogue.cables, suits);
  std::optional<Product> optic = FirstFor(port, catalogue.optics, suits);
  if (cable && optic) {  // The power is the optics', whichever entry gives it.
    if (!optic->watts && cable->watts) optic->watts = *cable->watts / 2;
    cable->watts = Watts();
  }
  Add(bill, end + " cables", count, cable);
  if (optic) Add(bill, end + " optics", 2 * count, optic);
}

}  // namespace

bool Product::RunsAt(Bandwidth rate) const { return std::abs(rate / port - 1) < 1e-9; }

Parts CountParts(const Graph& graph) {
  const int first = graph.has_nic_tier() ? 1 : 0;
  const auto tier_of = [&](int vertex) { return graph.TierOf(vertex) - first; };  // Below 0 inside a node.
  Parts parts;
  for (int tier = first; tier < std::ssize(graph.tiers); ++tier) parts.tiers.push_back({graph.tiers[tier]});
  std::vector<int> used(graph.vertices());
  for (const Link& link : graph.links) {
    const auto [low, high] = std::minmax({tier_of(link.a), tier_of(link.b)});
    if (high < 0 && low != high) continue;  // From a GPU to its NIC.
    (low < 0 ? parts.gpu_cables : parts.switch_cables) += link.cables;
    if (high >= 0) (low == high ? parts.tiers[high].cables_across : parts.tiers[high].cables_down) += link.cables;
    if (low >= 0 && low != high) parts.tiers[low].cables_up += link.cables;
    used[link.a] += link.cables;
    used[link.b] += link.cables;
  }
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    if (tier_of(vertex) < 0) continue;
    const int spare = graph.SwitchAt(vertex).ports.value_or(used[vertex]) - used[vertex];
    parts.tiers[tier_of(vertex)].switches += 1;
    parts.tiers[tier_of(vertex)].spare_ports += spare;
    parts.switches += 1;
    parts.spare_ports += spare;
  }
  return parts;
}

Bill PriceParts(const PartTotals& parts, PortKind port, const std::optional<Product>& switch_product,
                const Catalogue& catalogue) {
  Bill bill{.watts = Watts(), .cost = 0, .currency = catalogue.currency};
  Add(bill, "switches", parts.switches, switch_product);
  AddCables(bill, Product::Use::kGpu, parts.gpu_cables, port, catalogue);
  AddCables(bill, Product::Use::kSwitch, parts.switch_cables, port, catalogue);
  return bill;
}

Bill PriceParts(const Graph& graph, const Catalogue& catalogue, const Product* chosen) {
  PortKind port{.scale_up = graph.is_scale_up()};
  const auto differ = [](const Link& a, const Link& b) { return a.rate != b.rate; };
  if (!graph.links.empty() && std::ranges::adjacent_find(graph.links, differ) == graph.links.end()) {
    port.rate = graph.links.front().rate;
  }
  const auto same_ports = [&](const Product& product) {
    return std::ranges::all_of(graph.switches, [&](const Switch& each) {
      return each.ports == product.ports || graph.tiers[each.tier] == kNicTier;
    });
  };
  return PriceParts(CountParts(graph), port,
                    chosen != nullptr ? *chosen : FirstFor(port, catalogue.switches, same_ports), catalogue);
}

}  // namespace podplan::fabric
