// What a fabric is built from, and what that draws and costs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/graph.h"

namespace podplan::fabric {

struct TierParts {
  std::string name;
  int switches = 0;
  std::int64_t cables_down = 0;    // To lower tiers and to nodes.
  std::int64_t cables_across = 0;  // Within the tier.
  std::int64_t cables_up = 0;
  std::int64_t spare_ports = 0;  // On switches whose port count is known.
};

struct PartTotals {
  int switches = 0;
  std::int64_t gpu_cables = 0;  // With a GPU, or a NIC that GPUs share, at either end.
  std::int64_t switch_cables = 0;

  std::int64_t cables() const { return gpu_cables + switch_cables; }
  bool operator==(const PartTotals&) const = default;
};

// NICs, and their links to the GPUs that share them, belong to the nodes and are not counted.
struct Parts : PartTotals {
  std::vector<TierParts> tiers;
  std::int64_t spare_ports = 0;
};

Parts CountParts(const Graph& graph);

// An entry of a catalogue. A cable's figures include the optics at both its ends, unless the catalogue lists those.
struct Product {
  enum class Use { kAny, kGpu, kSwitch };

  std::string name;
  Bandwidth port;
  int ports = 0;          // Of a switch.
  Use use = Use::kAny;    // Of a cable or an optic: to a GPU, or between switches.
  bool scale_up = false;  // For supernodes and tori rather than networks.
  std::optional<Watts> watts;
  std::optional<double> price;
  std::string note;

  bool RunsAt(Bandwidth rate) const;
};
inline constexpr EnumNames<Product::Use, 3> kCableUses{"use", {"any", "gpu", "switch"}};

// Where several products would do, the first is taken.
struct Catalogue {
  std::string currency;
  std::vector<Product> switches;
  std::vector<Product> cables;
  std::vector<Product> optics;
};

struct Bill {
  struct Line {
    std::string part;  // "switches", "GPU cables", "switch cables", "GPU optics", "switch optics".
    std::int64_t count = 0;
    std::optional<Product> product;
    std::optional<Watts> watts;
    std::optional<double> cost;
  };
  std::vector<Line> lines;
  std::optional<Watts> watts;  // These two are empty unless every line has one.
  std::optional<double> cost;
  std::string currency;
};

// The one kind of port that a designed fabric has.
struct PortKind {
  std::optional<Bandwidth> rate;  // Empty for a fabric of mixed rates, which no product matches.
  bool scale_up = false;
};

Bill PriceParts(const PartTotals& parts, PortKind port, const std::optional<Product>& switch_product,
                const Catalogue& catalogue);

// `chosen` is the switch to use, or null for the first with the fabric's port count and rate.
Bill PriceParts(const Graph& graph, const Catalogue& catalogue, const Product* chosen);

}  // namespace podplan::fabric
