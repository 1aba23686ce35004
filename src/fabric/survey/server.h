// The inside of a real server, as far as a topology file shows it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "fabric/survey/finding.h"
#include "hardware/gpu.h"

namespace podplan::fabric {

// From a GPU to another device over PCIe, nearest first, under nvidia-smi's names.
enum class Path { kOneSwitch, kSwitches, kHostBridge, kSameSocket, kOtherSocket, kOtherNode };
inline constexpr EnumNames<Path, 6> kPaths{"path", {"PIX", "PXB", "PHB", "NODE", "SYS", "NET"}};

struct Server {
  struct Gpu {
    std::string name;
    int links = 0;                   // NVLink or xGMI, wherever they lead.
    bool switched = false;           // They lead to switches.
    std::vector<int> peer_links;     // For each GPU, those that lead straight to it.
    std::vector<Path> peer_paths;    // For each GPU; kOtherNode for itself and where links hide the path.
    std::vector<Path> paths;         // For each NIC.
    bool coherent_cpu_link = false;  // NVLink-C2C.
    std::optional<Bandwidth> pcie;
    std::optional<Bandwidth> to_cpu;  // The slowest PCIe link on the way.
  };
  struct Nic {
    std::string name;
    std::optional<Bandwidth> rate;  // Of its ports together.
    std::optional<Bandwidth> pcie;
  };

  int nodes = 1;  // More in the dump of a multi-node NVLink domain.
  std::vector<Gpu> gpus;
  std::vector<Nic> nics;
  bool links_known = true;
  std::string link_name = "NVLink";
  hardware::Vendor vendor = hardware::Vendor::kUnknown;
  std::string architecture;  // "sm90", "gfx942", or empty.
  std::optional<int> pci_switches;
};

enum class Wiring { kUnknown, kPcie, kSwitch, kMesh, kPartialMesh };
inline constexpr EnumNames<Wiring, 5> kWirings{"wiring", {"unknown", "pcie", "switch", "mesh", "partial_mesh"}};

struct ServerSurvey {
  Wiring wiring = Wiring::kUnknown;
  std::vector<std::vector<int>> groups;        // GPUs that reach each other without PCIe.
  std::vector<std::vector<int>> nearest_nics;  // For each GPU.
  // The NICs that carry the GPUs' traffic: those near a GPU or, if none is, each GPU's nearest.
  std::vector<int> serving_nics;
  std::vector<Finding> findings;
};

ServerSurvey Survey(const Server& server);

// The indices of the nearest within the node.
std::vector<int> Nearest(const std::vector<Path>& paths);

// Whether NCCL uses GPUDirect RDMA between them by default.
bool IsNear(const Server::Gpu& gpu, int nic);

}  // namespace podplan::fabric
