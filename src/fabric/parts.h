// What a fabric is built from, and what that draws and costs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/graph.h"

namespace podplan::fabric {

struct TierParts {
  int switches = 0;
  std::int64_t cables_down = 0;    // To lower tiers and to GPUs.
  std::int64_t cables_across = 0;  // Within the tier.
  std::int64_t cables_up = 0;
  std::int64_t spare_ports = 0;  // On switches whose port count is known.
};

struct Parts {
  std::vector<TierParts> tiers;
  int switches = 0;
  std::int64_t gpu_cables = 0;  // With a GPU at either end.
  std::int64_t switch_cables = 0;
  std::int64_t spare_ports = 0;

  std::int64_t cables() const { return gpu_cables + switch_cables; }
};

Parts CountParts(const Graph& graph);

// An entry of a catalogue. A cable's figures include the optics at both its ends.
struct Product {
  enum class Use { kAny, kGpu, kSwitch };

  std::string name;
  Bandwidth port;
  int ports = 0;          // Of a switch.
  Use use = Use::kAny;    // Of a cable: to a GPU, or between switches.
  bool scale_up = false;  // For supernodes and tori rather than networks.
  std::optional<double> watts;
  std::optional<double> price;
  std::string note;
};
inline constexpr EnumNames<Product::Use, 3> kCableUses{"use", {"any", "gpu", "switch"}};

// Where several products would do, the first is taken.
struct Catalogue {
  std::string currency;
  std::vector<Product> switches;
  std::vector<Product> cables;
};

struct Bill {
  struct Line {
    std::string part;  // "switches", "GPU cables", "switch cables".
    std::int64_t count = 0;
    std::optional<Product> product;
    std::optional<double> watts, cost;
  };
  std::vector<Line> lines;
  std::optional<double> watts, cost;  // Empty unless every line has one.
  std::string currency;
};

// `chosen` is the switch to use, or null for the first with the fabric's port count and rate.
Bill PriceParts(const Graph& graph, const Catalogue& catalogue, const Product* chosen);

}  // namespace podplan::fabric
