// A network as GPUs, switches and the cables between them, whether designed here or read from a cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "hardware/system.h"

namespace podplan::fabric {

inline constexpr int kMostSwitches = 1 << 20;
inline constexpr int kMostTiers = 16;
inline constexpr int kMostPorts = 1 << 16;
inline constexpr std::int64_t kMostCables = 1 << 24;
inline constexpr std::size_t kLongestName = 128;

inline constexpr std::string_view kNicTier = "nic";

struct Host {
  std::string name;
  int first_gpu = 0;
  int gpus = 1;
};

struct Switch {
  std::string name;
  int tier = 0;              // An index into Graph::tiers.
  std::optional<int> ports;  // Empty if unknown.
  std::optional<int> group;  // Switches of one tier that are closely joined to each other: a dragonfly's group.
};

// Parallel cables between two vertices. Each carries `rate` in each direction.
struct Link {
  int a = 0;  // By habit the upper end: files are shortest when a switch's links down follow one another.
  int b = 0;
  int cables = 1;
  Bandwidth rate;
};

// Each `gpus` neighbouring GPUs also share a non-blocking link, such as NVLink, that is no part of the fabric.
struct ScaleUp {
  int gpus = 1;
  Bandwidth bandwidth;  // For each GPU.
};

// Vertices are numbered: first the GPUs, host by host, then the switches. A GPU and its own NIC are one vertex; a NIC
// that several GPUs share is a switch of a lowest tier, kNicTier. Only a GPU that is cabled to another forwards
// traffic. Every name satisfies IsName(), and no two hosts, switches or tiers share one.
struct Graph {
  std::string name;
  hardware::Link link = hardware::Link::kNetwork;  // kSwitch for a scale-up fabric.
  std::optional<ScaleUp> scale_up;
  std::vector<Host> hosts;
  std::vector<std::string> tiers;  // From the GPUs up: "leaf", "spine".
  std::vector<Switch> switches;
  std::vector<Link> links;

  // Returns the vertex of its first GPU. Add every host before any switch.
  int AddHost(std::string host_name, int host_gpus);

  // Returns its vertex.
  int AddSwitch(Switch added);

  int gpus() const { return hosts.empty() ? 0 : hosts.back().first_gpu + hosts.back().gpus; }
  int vertices() const { return gpus() + static_cast<int>(switches.size()); }
  bool IsGpu(int vertex) const { return vertex < gpus(); }
  bool has_nic_tier() const { return !tiers.empty() && tiers.front() == kNicTier; }
  std::int64_t cables() const;
  std::size_t shared_nics() const;
  bool is_scale_up() const { return link < hardware::Link::kInfiniband; }

  const Host& HostOf(int gpu) const;
  const Switch& SwitchAt(int vertex) const { return switches[vertex - gpus()]; }

  // -1 for a GPU.
  int TierOf(int vertex) const { return IsGpu(vertex) ? -1 : SwitchAt(vertex).tier; }

  // "leaf3", or "node7/2" for a host's third GPU.
  std::string NameOf(int vertex) const;
};

// "48 switches (32 leaf, 16 spine)", from the tiers' names and the switches in each.
std::string SwitchesByTier(const std::vector<std::string>& tiers, const std::vector<int>& switches);

// A port's rate as datasheets give it: "400 Gb/s".
std::string Gigabits(Bandwidth rate);

// Letters of any script, digits, '-', '_' and '.', so that a name needs no quoting in any file that holds it.
bool IsName(std::string_view text);

// `text` with every other character replaced by '_', and cut to length.
std::string ToName(std::string_view text);

}  // namespace podplan::fabric
