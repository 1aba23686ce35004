// The topology XML of NCCL and RCCL: a dump (NCCL_TOPO_DUMP_FILE), or a cloud's skeleton of PCI devices
// (NCCL_TOPO_FILE).
#include <fmt/core.h>
#include <re2/re2.h>

#include <pugixml.hpp>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/topology/topology_file.h"

namespace podplan::io {
namespace {

using fabric::Path;
using fabric::Server;

constexpr std::size_t kDeepestBridges = 32;
constexpr int kMostLinks = 1024;
constexpr double kMostPortMegabits = 1e7;  // Some network plugins report their speed in another unit.
constexpr std::string_view kNvSwitchClass = "0x068000";
constexpr std::string_view kCpuLinkClass = "0x068001";

// Where a device sits.
struct Seat {
  std::string_view host;
  pugi::xml_node cpu;
  std::vector<pugi::xml_node> bridges;  // From the CPU down.
  std::optional<Bandwidth> to_cpu;
};

struct PciDevice {
  pugi::xml_node element;  // <pci>, or a <nic> that is on no PCI bus.
  Seat seat;
};

// PCIe 1 and 2 carry 8 bits in 10, and 3 to 5 carry 128 in 130; 6 is taken to do as well.
std::optional<Bandwidth> PcieRate(pugi::xml_node pci) {
  const double transfers = pci.attribute("link_speed").as_double();
  const int lanes = pci.attribute("link_width").as_int();
  if (!(transfers >= 2.5 && transfers <= 256) || lanes < 1 || lanes > 32) return std::nullopt;
  return GBps(transfers * lanes / 8 * (transfers < 8 ? 0.8 : 128.0 / 130));
}

std::string BusId(pugi::xml_node pci) { return Lower(pci.attribute("busid").value()); }

// A processing accelerator or a display controller, but not the board's own video chip.
bool IsPciGpu(pugi::xml_node pci) {
  const std::string_view kind = pci.attribute("class").value();
  const std::string vendor = Lower(pci.attribute("vendor").as_string("0x10de"));
  const bool video = kind.starts_with("0x0300") && vendor != "0x10de" && vendor != "0x1002";
  return pci.child("gpu") || ((kind.starts_with("0x03") || kind.starts_with("0x12")) && !video && !pci.child("pci"));
}

bool IsPciNic(pugi::xml_node pci) {
  return pci.child("nic") || std::string_view(pci.attribute("class").value()).starts_with("0x02");
}

// NCCL lists every interface that its sockets could use, and those on no PCI bus include what containers and tunnels
// add.
bool IsVirtualInterface(std::string_view name) {
  static const RE2 software(
      R"((br|veth|docker|virbr|vnet|cni|cali|flannel|cilium|lxc|lxd|kube|podman|tun|tap|vxlan|wg|tailscale|dummy|nodelocaldns)([^a-z].*|[0-9a-f]{6,}.*|l\d+|br\d+)?|lo)");
  return RE2::FullMatch(name, software);
}

hardware::Vendor VendorOf(pugi::xml_node pci) {
  const pugi::xml_node gpu = pci.child("gpu");
  const std::string vendor = Lower(pci.attribute("vendor").value());
  if (vendor == "0x1002" || gpu.child("xgmi") || gpu.attribute("gcn")) return hardware::Vendor::kAmd;
  return vendor == "0x10de" || gpu.child("nvlink") ? hardware::Vendor::kNvidia : hardware::Vendor::kUnknown;
}

Path PathBetween(const Seat& a, const Seat& b) {
  if (a.host != b.host) return Path::kOtherNode;
  if (a.cpu != b.cpu) return Path::kOtherSocket;
  if (a.bridges.empty() || b.bridges.empty() || a.bridges.front() != b.bridges.front()) return Path::kHostBridge;
  return a.bridges.back() == b.bridges.back() ? Path::kOneSwitch : Path::kSwitches;
}

class NcclXmlReader {
 public:
  NcclXmlReader(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  TopologyFile Read() {
    const pugi::xml_parse_result parsed = document_.load_buffer(
        text_.data(), text_.size(), pugi::parse_default | pugi::parse_fragment, pugi::encoding_utf8);
    if (!parsed) {
      throw InputError(PlaceOf(text_, parsed.offset, name_), "is not valid XML: " + Lower(parsed.description()),
                       "Check that the file is whole");
    }
    const pugi::xml_node system = document_.child("system");
    if (system.next_sibling("system")) warnings_.emplace_back("The file holds several systems; this is the first.");
    for (const pugi::xml_node cpu : system.children("cpu")) Walk(cpu, {cpu.attribute("host_hash").value(), cpu});
    if (gpus_.empty()) {
      throw InputError(name_, "has no <gpu> element and no PCI device of a GPU's class",
                       "Have NCCL complete the file, with NCCL_TOPO_DUMP_FILE=topo.xml");
    }
    for (const PciDevice& gpu : gpus_) {
      if (std::ranges::count(hosts_, gpu.seat.host) == 0) hosts_.push_back(gpu.seat.host);
    }
    server_.nodes = static_cast<int>(hosts_.size());
    server_.pci_switches = bridges_;
    server_.vendor = VendorOf(gpus_.front().element);
    RefuseStrays(system);
    AddNics();
    AddGpus();
    return {TopologyFormat::kNcclXml, std::move(server_), std::move(warnings_)};
  }

 private:
  [[noreturn]] void Fail(pugi::xml_node at, const std::string& problem) const {
    throw InputError(PlaceOf(text_, at.offset_debug(), name_), problem);
  }

  void Walk(pugi::xml_node parent, const Seat& seat) {
    if (seat.bridges.size() > kDeepestBridges) Fail(parent, fmt::format("nests more than {} bridges", kDeepestBridges));
    if (seat.bridges.empty()) {
      for (const pugi::xml_node nic : parent.children("nic")) Keep(nics_, {nic, seat});
    }
    for (const pugi::xml_node pci : parent.children("pci")) {
      Seat inner = seat;
      if (const auto rate = PcieRate(pci)) inner.to_cpu = std::min(*rate, seat.to_cpu.value_or(*rate));
      if (IsPciGpu(pci)) {
        Keep(gpus_, {pci, inner});
      } else if (IsPciNic(pci)) {
        Keep(nics_, {pci, inner});
      }
      if (!pci.child("pci")) continue;
      ++bridges_;
      inner.bridges.push_back(pci);
      Walk(pci, inner);
    }
  }

  void RefuseStrays(pugi::xml_node system) const {
    for (const pugi::xpath_node& found : system.select_nodes(".//gpu | .//nic")) {
      const pugi::xml_node element = found.node();
      const bool gpu = std::string_view(element.name()) == "gpu";
      const auto holds = [&](const PciDevice& device) {
        const pugi::xml_node first = device.element.child(element.name());
        // A GPU is listed again for each further rank or partition on it.
        const bool again = gpu && element.parent() == device.element &&
                           element.attribute("dev").as_int() == first.attribute("dev").as_int();
        return device.element == element || first == element || again;
      };
      if (std::ranges::none_of(gpu ? gpus_ : nics_, holds)) {
        Fail(element, fmt::format("has a <{}> that is not the one device of a <pci> under a <cpu>", element.name()));
      }
    }
  }

  void Keep(std::vector<PciDevice>& devices, PciDevice device) const {
    if (gpus_.size() + nics_.size() == kMostServerDevices) {
      Fail(device.element, "goes past the limit of " + Counted(kMostServerDevices, "device"));
    }
    devices.push_back(std::move(device));
  }

  std::string Named(const Seat& seat, const std::string& device) const {
    if (hosts_.size() == 1) return device;
    return fmt::format("node{}/{}", std::ranges::find(hosts_, seat.host) - hosts_.begin(), device);
  }

  static pugi::xml_object_range<pugi::xml_named_node_iterator> Ports(const PciDevice& nic) {
    return (nic.element.child("nic") ? nic.element.child("nic") : nic.element).children("net");
  }

  // The functions of one PCI device are one NIC. NCCL also lists ports that it has fused, as "a+b", beside their parts.
  void AddNics() {
    std::set<std::pair<std::string_view, std::string_view>> listed;
    for (const PciDevice& nic : nics_) {
      for (const pugi::xml_node port : Ports(nic)) listed.emplace(nic.seat.host, port.attribute("name").value());
    }
    std::map<std::pair<pugi::xml_node, std::string>, std::size_t> index;
    std::vector<std::string> left_out;
    for (const PciDevice& device : nics_) {
      std::map<std::string, double> ports;
      for (const pugi::xml_node port : Ports(device)) {
        const std::string_view name = port.attribute("name").value();
        const std::size_t plus = name.find('+');
        if (plus != name.npos && listed.contains({device.seat.host, name.substr(0, plus)})) continue;
        if (BusId(device.element).empty() && IsVirtualInterface(name)) {
          left_out.push_back(Printable(name));
          continue;
        }
        ports.emplace(name.empty() ? fmt::format("net{}", port.attribute("dev").value()) : Printable(name),
                      port.attribute("speed").as_int());
      }
      if (ports.empty() && Ports(device).begin() != Ports(device).end()) continue;
      const std::string bus = BusId(device.element);
      const std::string slot = bus.empty() ? std::to_string(index.size()) : bus.substr(0, bus.rfind('.'));
      const auto [at, added] = index.emplace(std::pair(device.element.parent(), slot), server_.nics.size());
      if (added) {
        server_.nics.push_back({.pcie = PcieRate(device.element)});
        nic_seats_.push_back(device.seat);
      }
      Server::Nic& nic = server_.nics[at->second];
      for (const auto& [name, megabits] : ports) {
        nic.name += nic.name.empty() ? Named(device.seat, name) : "+" + name;
        if (megabits > kMostPortMegabits) {
          warnings_.push_back(fmt::format("No port is as fast as the file says of {}, so its rate is left out.", name));
        } else if (megabits > 0) {
          nic.rate = nic.rate.value_or(Bandwidth()) + GBps(megabits / 8000);
        }
      }
      if (nic.name.empty()) nic.name = fmt::format("NIC{}", at->second);
    }
    if (!left_out.empty())
      warnings_.push_back(fmt::format("Virtual interfaces are not counted as NICs: {}.", fabric::Some(left_out)));
  }

  void AddGpus() {
    const auto order = [&](const PciDevice& gpu) {
      return std::pair(std::ranges::find(hosts_, gpu.seat.host),
                       gpu.element.child("gpu").attribute("dev").as_int(kMostServerDevices));
    };
    std::ranges::stable_sort(gpus_, {}, order);
    std::map<std::pair<std::string_view, std::string>, int> by_bus;
    for (int index = 0; index < std::ssize(gpus_); ++index) {
      by_bus.emplace(std::pair(gpus_[index].seat.host, BusId(gpus_[index].element)), index);
    }
    for (const auto& [pci, seat] : gpus_) {
      const pugi::xml_node element = pci.child("gpu");
      const int index = static_cast<int>(server_.gpus.size());
      Server::Gpu gpu{.name = Named(seat, fmt::format("GPU{}", element.attribute("dev").as_int(index))),
                      .peer_links = std::vector<int>(gpus_.size()),
                      .coherent_cpu_link = !element.child("c2c").empty(),
                      .pcie = PcieRate(pci),
                      .to_cpu = PcieRate(pci) ? seat.to_cpu : std::nullopt};
      for (const Seat& nic : nic_seats_) gpu.paths.push_back(PathBetween(seat, nic));
      for (const PciDevice& peer : gpus_) {
        gpu.peer_paths.push_back(peer.element == pci ? Path::kOtherNode : PathBetween(seat, peer.seat));
      }
      for (const pugi::xml_node link : element.children()) {
        const auto peer = by_bus.find({seat.host, Lower(link.attribute("target").value())});
        AddLink(gpu, index, link, peer == by_bus.end() ? std::nullopt : std::optional(peer->second));
      }
      if (element.attribute("sm")) {
        const std::string gcn = Printable(element.attribute("gcn").value());
        server_.architecture = gcn.empty() ? fmt::format("sm{}", element.attribute("sm").as_int())
                                           : (gcn.starts_with("gfx") ? "" : "gfx") + gcn.substr(0, gcn.find(':'));
      }
      server_.gpus.push_back(std::move(gpu));
    }
    const bool linked = std::ranges::any_of(server_.gpus, [](const Server::Gpu& gpu) { return gpu.links > 0; });
    // NCCL adds the links to a hand-written file when it runs. Only in a dump does their absence mean that there are
    // none.
    const bool dumped = !server_.architecture.empty() && !gpus_.front().element.attribute("device").empty();
    server_.links_known = linked || (dumped && !self_linked_);
    if (self_linked_) warnings_.emplace_back("Some NVLinks name their own GPU as the far end, and are left out.");
  }

  void AddLink(Server::Gpu& gpu, int index, pugi::xml_node link, std::optional<int> peer) {
    const std::string_view kind = link.name();
    const std::string_view target = link.attribute("tclass").value();
    if ((kind != "nvlink" && kind != "xgmi") || target == kCpuLinkClass) return;
    const int count = link.attribute("count").as_int(-1);
    if (count < 0 || count > kMostLinks - gpu.links) {
      Fail(link, fmt::format("{} is not a count of links", Quoted(link.attribute("count").value())));
    }
    if (peer == index && target != kNvSwitchClass) {
      self_linked_ = true;
      return;
    }
    if (kind == "xgmi") server_.link_name = "xGMI";
    gpu.links += count;
    if (target == kNvSwitchClass) {
      gpu.switched = gpu.switched || count > 0;
    } else if (peer) {
      gpu.peer_links[*peer] += count;
    }
  }

  std::string_view text_;
  const std::string& name_;
  pugi::xml_document document_;
  std::vector<PciDevice> gpus_, nics_;
  std::vector<Seat> nic_seats_;
  std::vector<std::string_view> hosts_;
  int bridges_ = 0;
  bool self_linked_ = false;
  Server server_;
  std::vector<std::string> warnings_;
};

}  // namespace

TopologyFile ParseNcclXml(std::string_view text, const std::string& name) { return NcclXmlReader(text, name).Read(); }

}  // namespace podplan::io
