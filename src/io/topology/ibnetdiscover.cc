// The output of ibnetdiscover: a record for each device with a line for each cabled port (also with -g and -f), or
// with -p a line for each port.
#include <fmt/core.h>
#include <re2/re2.h>

#include <cstring>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/topology/topology_file.h"

namespace podplan::io {
namespace {

using fabric::Cluster;

enum class IbKind { kSwitch, kAdapter, kRouter };

struct IbDevice {
  std::string id;
  IbKind kind = IbKind::kAdapter;
  std::string description;
  std::optional<int> ports;
  bool described = false;
};

struct IbPort {
  int device = 0;
  int number = 0;

  bool operator==(const IbPort&) const = default;
  bool operator<(const IbPort& other) const {
    return std::pair(device, number) < std::pair(other.device, other.number);
  }
};

// "4xNDR" or "4x NDR" as a data rate, which is the signalling rate less the line code.
std::optional<Bandwidth> RateOf(std::string_view text) {
  static const RE2 rate(R"(\b(1|2|4|8|12)x ?(FDR10|[SDQFEHNX]DR)\b)");
  static const std::map<std::string, double> lane_gigabits = {
      {"SDR", 2},  {"DDR", 4},  {"QDR", 8},   {"FDR10", 10}, {"FDR", 14.0625 * 64 / 66},
      {"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200}};
  int lanes = 0;
  std::string generation;
  if (!RE2::PartialMatch(text, rate, &lanes, &generation)) return std::nullopt;
  return GBps(lanes * lane_gigabits.at(generation) / 8);
}

// What firmware and fresh installs call a device until somebody names it.
bool IsFactoryName(const std::string& description) {
  static const RE2 factory(
      R"((?i)^$|Mellanox Technologies|^(MT\d{4,5}|ConnectX\S*|QLogic|InfiniPath|localhost(\.\S*)?|ubuntu|\(none\)|@|HCA-\d+|mlx\d_\d+)( |$))");
  return RE2::PartialMatch(description, factory);
}

bool IsSharpNode(const IbDevice& device) { return device.description.find("Aggregation Node") != std::string::npos; }

// A managed switch describes itself as "MF0;name:model/U1", and a chip of a director as "MF0;name:model/L01/U1".
std::string SwitchName(const IbDevice& device) {
  static const RE2 managed(R"(MF\d+;([^:]+):[^/]*(?:/(.*?))??(?:/U1)?)");
  std::string name;
  std::string chip;
  if (RE2::FullMatch(device.description, managed, &name, &chip)) return chip.empty() ? name : name + "-" + chip;
  return IsFactoryName(device.description) ? device.id : device.description;
}

// node2 before node10.
bool InOrder(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

// The devices and cables as the file lists them.
class IbListing {
 public:
  IbListing(std::string_view text, const std::string& name) : text_(text), name_(name) {
    while (!text.empty()) {
      line_ = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line_.size() + 1));
      ++number_;
      ReadLine();
    }
  }

  std::vector<IbDevice> devices;
  std::map<std::pair<IbPort, IbPort>, std::optional<Bandwidth>>
      cables;  // At the lower of the rates that its ends report.
  int disagreements = 0;
  UnreadLines unread;

 private:
  [[noreturn]] void Fail(const std::string& problem) const {
    throw InputError(PlaceOf(text_, line_.data() - text_.data(), name_), problem,
                     "Import the whole output of one run of ibnetdiscover");
  }

  void ReadLine() {
    static const RE2 header(R"re(\b(Switch|Ca|Hca|Rt) +(\d{1,3}) +"([^"]+)"(?: *# *"(.*)")?)re");
    static const RE2 port(R"re(\[(\d{1,3})\](?:\[ext \d+\]|\(\w+\))? *"([^"]+)" *\[(\d{1,3})\]([^"]*"(.*)")?(.*))re");
    static const RE2 row(R"(\b(SW|CA|RT) +\d+ +(\d{1,3}) +0x([0-9a-fA-F]+) +(.*))");
    static const RE2 broken(R"(^ *(\[\d+\]|(Switch|Ca|Rt|SW|CA|RT) +\d))");
    static const RE2 identity(R"(\b(vendid|devid|\w+guid)=0x|^ *(Non-Chassis Nodes|Chassis \d|Hostname:|DR path))");
    if (Trim(line_).starts_with('#')) return;
    std::string kind, id, description, rest;
    int number = 0;
    int far_number = 0;
    if (RE2::PartialMatch(line_, port, &number, &id, &far_number, static_cast<void*>(nullptr), &description, &rest)) {
      if (!record_) Fail("lists a port before any Switch or Ca line");
      const IbKind far_kind = id.starts_with("S-")   ? IbKind::kSwitch
                              : id.starts_with("R-") ? IbKind::kRouter
                                                     : IbKind::kAdapter;
      AddCable({*record_, number}, {Find(id, far_kind, description), far_number}, RateOf(rest));
    } else if (RE2::PartialMatch(line_, header, &kind, &number, &id, &description)) {
      record_ = Find(id, KindOf(kind), description);
      IbDevice& device = devices[*record_];
      device = {id, KindOf(kind), device.description, number, true};
    } else if (RE2::PartialMatch(line_, row, &kind, &number, &id, &rest)) {
      ReadRow(KindOf(kind), number, id, rest);
    } else if (RE2::PartialMatch(line_, broken)) {
      Fail(fmt::format("{} is cut short or garbled", Quoted(Trim(line_))));
    } else if (!RE2::PartialMatch(line_, identity)) {
      unread.Add(number_, line_);
    }
  }

  void ReadRow(IbKind kind, int number, const std::string& guid, const std::string& rest) {
    static const RE2 cabled(R"((.*?) - +(SW|CA|RT) +\d+ +(\d{1,3}) +0x([0-9a-fA-F]+) +\( *'(.*)' - '(.*)' *\))");
    static const RE2 open(R"(^[^'(]*'(.*)')");
    const auto find = [&](IbKind of, const std::string& hex, const std::string& description) {
      return Find((of == IbKind::kSwitch ? "S-" : "H-") + Lower(hex), of, description);
    };
    std::string rate, far_kind, far_guid, description, far_description;
    int far_number = 0;
    const bool is_cabled =
        RE2::PartialMatch(rest, cabled, &rate, &far_kind, &far_number, &far_guid, &description, &far_description);
    if (!is_cabled && !RE2::PartialMatch(rest, open, &description)) {
      Fail(fmt::format("{} is cut short or garbled", Quoted(Trim(line_))));
    }
    const int device = find(kind, guid, description);
    devices[device].described = true;
    if (is_cabled)
      AddCable({device, number}, {find(KindOf(far_kind), far_guid, far_description), far_number}, RateOf(rate));
  }

  static IbKind KindOf(const std::string& word) {
    return word.starts_with('S') ? IbKind::kSwitch : word.starts_with('R') ? IbKind::kRouter : IbKind::kAdapter;
  }

  int Find(const std::string& id, IbKind kind, const std::string& description) {
    const auto [at, added] = index_.emplace(id, devices.size());
    if (added) devices.push_back({id, kind});
    if (devices.size() > kMostClusterNames) Fail("goes past the limit of " + Counted(kMostClusterNames, "device"));
    if (std::string& known = devices[at->second].description; known.empty()) known = Trim(description);
    return at->second;
  }

  void AddCable(IbPort a, IbPort b, std::optional<Bandwidth> rate) {
    for (const auto& [end, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (far_end_.emplace(end, other).first->second != other) {
        Fail(fmt::format("port {} of {} is cabled to two places", end.number, Quoted(devices[end.device].id)));
      }
    }
    std::optional<Bandwidth>& known = cables.emplace(std::minmax(a, b), rate).first->second;
    if (known && rate && *known != *rate) ++disagreements;
    if (rate) known = std::min(*rate, known.value_or(*rate));
  }

  std::string_view text_;
  const std::string& name_;
  std::string_view line_;
  std::int64_t number_ = 0;
  std::optional<int> record_;
  std::unordered_map<std::string, int> index_;
  std::map<IbPort, IbPort> far_end_;
};

// Adds the hosts and switches in order of name. Returns where each device went; SHARP nodes and routers go nowhere.
std::vector<std::optional<Cluster::End>> AddDevices(const std::vector<IbDevice>& devices, Cluster& cluster) {
  std::vector<std::string> names;
  std::unordered_map<std::string, int> switches_called;
  for (const IbDevice& device : devices) {
    if (device.kind == IbKind::kSwitch) {
      ++switches_called[names.emplace_back(SwitchName(device))];
    } else {
      names.push_back(IsFactoryName(device.description) ? device.id
                                                        : device.description.substr(0, device.description.find(' ')));
    }
  }
  std::vector<int> order(devices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, InOrder, [&](int at) -> const std::string& { return names[at]; });

  std::vector<std::optional<Cluster::End>> ends(devices.size());
  std::set<std::string> adapters;
  for (const int at : order) {
    const IbDevice& device = devices[at];
    const std::string& name = names[at];
    if (device.kind == IbKind::kSwitch) {
      ends[at] = {true, static_cast<int>(cluster.switches.size())};
      cluster.switches.push_back(
          {switches_called[name] > 1 ? name + "-" + device.id : name, device.ports, device.described});
    } else if (device.kind == IbKind::kAdapter && !IsSharpNode(device)) {
      const bool named = !IsFactoryName(device.description);
      if (cluster.hosts.empty() || cluster.hosts.back().name != name) cluster.hosts.push_back({name, named});
      ends[at] = {false, static_cast<int>(cluster.hosts.size()) - 1,
                  named ? std::string(Trim(std::string_view(device.description).substr(name.size()))) : ""};
      // With -p each port of an adapter has a GUID of its own, and only the description tells that they are one.
      adapters.insert(named && !device.ports && !ends[at]->port.empty() ? device.description : device.id);
    }
  }
  cluster.adapters = static_cast<int>(adapters.size());
  return ends;
}

void AddCables(const IbListing& listing, const std::vector<std::optional<Cluster::End>>& ends, Cluster& cluster) {
  for (const auto& [ports, rate] : listing.cables) {
    std::vector<Cluster::End> placed;
    for (const IbPort& port : {ports.first, ports.second}) {
      const std::optional<Cluster::End>& end = ends[port.device];
      if (!end) continue;
      placed.push_back(*end);
      if (!end->at_switch) continue;
      placed.back().port = std::to_string(port.number);
      std::optional<int>& count = cluster.switches[end->index].ports;
      if (count && (port.number < 1 || port.number > *count)) count.reset();
    }
    if (placed.size() < 2) continue;
    if (!placed[0].at_switch) std::swap(placed[0], placed[1]);
    cluster.cables.push_back({placed[0], placed[1], rate});
  }
  std::ranges::stable_sort(cluster.cables, [](const Cluster::Cable& x, const Cluster::Cable& y) {
    const auto from = [](const Cluster::Cable& cable) { return std::pair(cable.b.at_switch, cable.b.index); };
    return from(x) != from(y) ? from(x) < from(y) : InOrder(x.b.port, y.b.port);
  });
}

std::vector<std::string> IbWarnings(const IbListing& listing, const Cluster& cluster) {
  std::vector<std::string> warnings;
  const auto warn = [&](std::ptrdiff_t count, std::string_view what) {
    if (count > 0) warnings.push_back(fmt::format("{}: {}.", what, FormatNumber(static_cast<double>(count))));
  };
  warn(std::ranges::count(cluster.switches, false, &Cluster::Switch::described),
       "The file is incomplete. Switches that appear only as the far end of a cable");
  warn(std::ranges::count(cluster.hosts, false, &Cluster::Host::named),
       "Adapters whose description names no host, which count on their leaf but not as nodes");
  warn(std::ranges::count_if(cluster.cables, [](const Cluster::Cable& cable) { return !cable.rate; }),
       "Cables with no known rate");
  warn(listing.disagreements, "Cables whose ends report different rates, taken at the lower");
  warn(std::ranges::count(listing.devices, IbKind::kRouter, &IbDevice::kind), "Routers, left out with their cables");
  listing.unread.Warn(warnings);
  return warnings;
}

}  // namespace

TopologyFile ParseIbnetdiscover(std::string_view text, const std::string& name) {
  const IbListing listing(text, name);
  Cluster cluster;
  AddCables(listing, AddDevices(listing.devices, cluster), cluster);
  if (cluster.cables.empty()) throw InputError(name, "lists no cable", "Import the whole output of ibnetdiscover");
  std::vector<std::string> warnings = IbWarnings(listing, cluster);
  return {TopologyFormat::kIbnetdiscover, std::move(cluster), std::move(warnings)};
}

}  // namespace podplan::io
