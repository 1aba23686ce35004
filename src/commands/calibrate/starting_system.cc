#include "commands/calibrate/starting_system.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "diagnose/nccl/samples.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

// No PCIe 5 box passes this in busbw, and every NVLink or mesh node does.
constexpr Bandwidth kFastestPcie = GBps(64);
// A sweep that ends below this does not show how fast its links are.
constexpr Bytes kShowsBandwidth = MiB(32);

// Two more switches on the path: 3.7 us against 2.8 on InfiniBand, in table 5 of the DeepSeek-V3 hardware paper.
constexpr double kAcrossLeaves = 1.3;

// A leaf holds from 4 nodes, on all their NICs, to 32 on one rail, and a scheduler seldom packs a job under the fewest.
constexpr int kMostOnUnknownLeaf = 16;

// The best busbw at the end of a long sweep inside a node, on `least` to `most` ranks.
std::optional<Bandwidth> Plateau(const std::vector<diagnose::Run>& runs, int least, int most) {
  std::optional<Bandwidth> fastest;
  for (const diagnose::Run& run : runs) {
    const diagnose::Point last = Curve(run).back();
    if (run.SpansNodes() || run.ranks < least || run.ranks > most || last.size < kShowsBandwidth) continue;
    fastest = std::max(fastest, std::optional(run.Busbw(last.size, last.time)));
  }
  return fastest;
}

bool OnPcie(const std::vector<diagnose::Run>& runs, const std::string& gpu) {
  const std::optional<Bandwidth> fastest = Plateau(runs, 2, kMostGpus);
  return fastest ? *fastest < kFastestPcie : HasCaseless(gpu, "pcie");
}

// On a mesh of four or more, a pair has at most a third of the links.
bool OnMesh(const std::vector<diagnose::Run>& runs) {
  const std::optional<Bandwidth> pair = Plateau(runs, 2, 2);
  const std::optional<Bandwidth> more = Plateau(runs, 4, kMostGpus);
  return pair && more && *pair < *more / 2;
}

}  // namespace

hardware::System StartingSystem(const std::vector<diagnose::Run>& runs, const std::string& gpu,
                                std::optional<int> gpus_per_node, std::vector<std::string>& warnings) {
  const std::optional<std::string> preset = io::PresetWithGpu(gpu);
  hardware::System system = io::PresetSystem(preset.value_or(OnPcie(runs, gpu) ? "pcie-l40s" : "hgx-h100"));
  // Where a node is one GPU, the preset's first level is already the network.
  const bool lone = !system.levels.front().scale_up();
  hardware::Level inside = lone ? hardware::Level{.gpus = 1} : system.levels.front();
  hardware::Level leaf = system.levels[lone ? 0 : 1];
  const int domains_on_leaf = std::min(kMostOnUnknownLeaf, *leaf.gpus / *inside.gpus);
  if (!preset) {
    system.gpu_spec.reset();
    system.host.reset();
    system.basis = evidence::Basis::kExtrapolated;
  }

  if (!gpus_per_node) gpus_per_node = MostPerNode(runs);
  if (!gpus_per_node) {
    warnings.push_back(
        fmt::format("The logs do not list their hosts, so nodes are taken to have {} GPUs; if they do not, "
                    "give --gpus-per-node.",
                    system.gpus_per_node));
  }
  // A domain of several nodes keeps its size, and its nodes theirs.
  if (gpus_per_node && !lone && inside.gpus == system.gpus_per_node) {
    inside.gpus = system.gpus_per_node = system.nics_per_node = *gpus_per_node;
  } else if (gpus_per_node > system.gpus_per_node) {
    system.gpus_per_node = system.nics_per_node = *gpus_per_node;
  }
  if (inside.link == hardware::Link::kSwitch && OnMesh(runs)) {
    inside.link = hardware::Link::kMesh;
    inside.switch_reduction = false;
  }
  inside.calibrated_up_to = leaf.calibrated_up_to = 0;
  leaf.link = hardware::Link::kNetwork;
  hardware::Level spine = leaf;
  spine.name = "spine";
  spine.gpus.reset();
  spine.latency *= kAcrossLeaves;
  leaf.gpus = domains_on_leaf * *inside.gpus;
  system.levels = inside.gpus == 1 ? std::vector{leaf, spine} : std::vector{inside, leaf, spine};
  return system;
}

}  // namespace podplan::commands
