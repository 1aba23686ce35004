#include "fabric/parts.h"

#include <algorithm>
#include <cmath>

namespace podplan::fabric {
namespace {

// Products are matched by the one port count and rate that a designed fabric has. A mixed fabric matches none.
template <typename Suits>
std::optional<Product> FirstFor(const Graph& graph, const std::vector<Product>& products, Suits suits) {
  for (const Product& product : products) {
    const auto same_rate = [&](const Link& link) { return std::abs(link.rate / product.port - 1) < 1e-9; };
    if (product.scale_up == graph.is_scale_up() && suits(product) && std::ranges::all_of(graph.links, same_rate)) {
      return product;
    }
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

}  // namespace

Parts CountParts(const Graph& graph) {
  Parts parts{.tiers = std::vector<TierParts>(graph.tiers.size()), .switches = static_cast<int>(graph.switches.size())};
  std::vector<int> used(graph.vertices());
  for (const Link& link : graph.links) {
    const auto [low, high] = std::minmax({graph.TierOf(link.a), graph.TierOf(link.b)});
    (low < 0 ? parts.gpu_cables : parts.switch_cables) += link.cables;
    if (high >= 0) (low == high ? parts.tiers[high].cables_across : parts.tiers[high].cables_down) += link.cables;
    if (low >= 0 && low != high) parts.tiers[low].cables_up += link.cables;
    used[link.a] += link.cables;
    used[link.b] += link.cables;
  }
  for (int vertex = graph.gpus(); vertex < graph.vertices(); ++vertex) {
    const Switch& counted = graph.SwitchAt(vertex);
    const int spare = counted.ports.value_or(used[vertex]) - used[vertex];
    parts.tiers[counted.tier].switches += 1;
    parts.tiers[counted.tier].spare_ports += spare;
    parts.spare_ports += spare;
  }
  return parts;
}

Bill PriceParts(const Graph& graph, const Catalogue& catalogue, const Product* chosen) {
  const Parts parts = CountParts(graph);
  const auto same_ports = [&](const Product& product) {
    return std::ranges::all_of(graph.switches, [&](const Switch& s) { return s.ports == product.ports; });
  };
  const auto cable = [&](Product::Use use) {
    return FirstFor(graph, catalogue.cables,
                    [=](const Product& p) { return p.use == use || p.use == Product::Use::kAny; });
  };
  Bill bill{.watts = 0, .cost = 0, .currency = catalogue.currency};
  Add(bill, "switches", parts.switches, chosen != nullptr ? *chosen : FirstFor(graph, catalogue.switches, same_ports));
  Add(bill, "GPU cables", parts.gpu_cables, cable(Product::Use::kGpu));
  Add(bill, "switch cables", parts.switch_cables, cable(Product::Use::kSwitch));
  return bill;
}

}  // namespace podplan::fabric
