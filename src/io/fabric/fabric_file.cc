#include "io/fabric/fabric_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "base/format.h"
#include "base/text.h"
#include "fabric/name_list.h"
#include "io/field.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

using fabric::Graph;

constexpr int kFabricFormat = 1;
constexpr int kMostHostGpus = 4096;
constexpr std::size_t kMostLinksInRow = 1024;

std::string CheckedName(std::string name, const Field& field) {
  if (!fabric::IsName(name)) {
    field.Fail(fmt::format("{} is not a name", Quoted(name)),
               fmt::format("Use letters, digits, '-', '_' and '.', up to {} bytes", fabric::kLongestName));
  }
  return name;
}

std::vector<std::string> Names(const Field& field, std::int64_t most) {
  std::vector<std::string> names = fabric::ExpandNames(field.Text(), field.Where(), most);
  if (names.empty()) field.Fail("names nothing");
  return names;
}

std::vector<Field> Rows(const Field& field) { return field ? field.Items() : std::vector<Field>(); }

class FabricReader {
 public:
  Graph Read(const Field& root, const std::string& file) {
    if (!root["format"] || !root["hosts"]) {
      root.Fail("is not a fabric file: it needs the keys format and hosts",
                "Make one with `podplan fabric design -o` or `podplan fabric import -o`");
    }
    if (root["format"].Int(1, 1'000'000) > kFabricFormat) {
      root["format"].Fail(fmt::format("is newer than this podplan's {}", kFabricFormat), "Upgrade podplan");
    }
    root.AllowOnly({"format", "name", "link", "scale_up", "hosts", "tiers", "switches", "links"});
    graph_.name = fabric::ToName(root["name"] ? root["name"].Text() : std::filesystem::path(file).stem().string());
    if (root["link"]) graph_.link = root["link"].Choice(hardware::kLinks);
    if (const Field field = root["scale_up"]) {
      field.AllowOnly({"gpus", "bandwidth"});
      graph_.scale_up = {field["gpus"].Int(1, kMostGpus), field["bandwidth"].Quantity<Bandwidth>()};
    }
    for (const Field& row : Rows(root["hosts"])) ReadHosts(row);
    if (graph_.hosts.empty()) root["hosts"].Fail("needs at least one host");
    for (const Field& tier : Rows(root["tiers"])) ReadTier(tier);
    for (const Field& row : Rows(root["switches"])) ReadSwitches(row);
    used_ports_.resize(graph_.vertices());
    for (const Field& row : root["links"].Items()) ReadLinks(row);
    return std::move(graph_);
  }

 private:
  using Index = std::unordered_map<std::string, int>;

  static void Register(Index& index, const std::string& name, int value, const Field& field) {
    if (!index.emplace(CheckedName(name, field), value).second) {
      field.Fail(fmt::format("{} is listed twice", Quoted(name)));
    }
  }

  void ReadHosts(const Field& row) {
    row.AllowOnly({"names", "gpus"});
    const int gpus = row["gpus"].Int(1, kMostHostGpus);
    const Field field = row["names"];
    for (std::string& name : Names(field, kMostGpus)) {
      if (graph_.gpus() + gpus > kMostGpus) row.Fail("goes past the limit of " + Counted(kMostGpus, "GPU"));
      Register(hosts_, name, static_cast<int>(graph_.hosts.size()), field);
      graph_.AddHost(std::move(name), gpus);
    }
  }

  void ReadTier(const Field& field) {
    if (graph_.tiers.size() == fabric::kMostTiers) {
      field.Fail("goes past the limit of " + Counted(fabric::kMostTiers, "tier"));
    }
    Register(tiers_, field.Text(), static_cast<int>(graph_.tiers.size()), field);
    graph_.tiers.push_back(field.Text());
  }

  void ReadSwitches(const Field& row) {
    row.AllowOnly({"names", "tier", "ports", "group"});
    const auto tier = tiers_.find(row["tier"].Text());
    if (tier == tiers_.end()) row["tier"].Fail("is not among the tiers", Suggest(row["tier"].Text(), graph_.tiers));
    fabric::Switch added{.tier = tier->second};
    if (row["ports"]) added.ports = row["ports"].Int(1, fabric::kMostPorts);
    if (row["group"]) added.group = row["group"].Int(0, fabric::kMostSwitches);
    const Field field = row["names"];
    for (std::string& name : Names(field, fabric::kMostSwitches - std::ssize(graph_.switches))) {
      Register(switches_, name, graph_.vertices(), field);
      added.name = std::move(name);
      graph_.AddSwitch(added);
    }
  }

  int Vertex(const std::string& name, const Field& field) const {
    const std::size_t slash = name.find('/');
    const Index& index = slash == name.npos ? switches_ : hosts_;
    const auto found = index.find(name.substr(0, slash));
    if (found == index.end()) {
      field.Fail(fmt::format("{} is not a listed switch or GPU", Quoted(name)), "A GPU is written HOST/INDEX");
    }
    if (slash == name.npos) return found->second;
    const fabric::Host& host = graph_.hosts[found->second];
    const std::string number = name.substr(slash + 1);
    const bool digits = !number.empty() && number.size() < 9 && number.find_first_not_of("0123456789") == number.npos;
    if (!digits || std::stoi(number) >= host.gpus) {
      field.Fail(fmt::format("there is no GPU {}; that host's run from 0 to {}", Quoted(name), host.gpus - 1));
    }
    return host.first_gpu + std::stoi(number);
  }

  std::vector<int> Vertices(const Field& field) const {
    std::vector<int> vertices;
    for (const std::string& name : Names(field, kMostGpus)) vertices.push_back(Vertex(name, field));
    return vertices;
  }

  void ReadLinks(const Field& row) {
    row.AllowOnly({"from", "to", "cables", "rate"});
    const std::vector<int> from = Vertices(row["from"]);
    const std::vector<int> to = Vertices(row["to"]);
    if (from.size() != 1 && from.size() != to.size()) {
      row.Fail(fmt::format("pairs {} names with {}", from.size(), to.size()),
               "Give one name in `from`, or as many as in `to`");
    }
    const int cables = row["cables"] ? row["cables"].Int(1, fabric::kMostPorts) : 1;
    const auto rate = ParseQuantity<Bandwidth>(WithImpliedUnit(row["rate"].Text(), "b/s"), row["rate"].Where());
    cables_ += cables * std::ssize(to);
    if (cables_ > fabric::kMostCables) row.Fail("goes past the limit of " + Counted(fabric::kMostCables, "cable"));
    for (std::size_t i = 0; i < to.size(); ++i) {
      const fabric::Link link{from[from.size() == 1 ? 0 : i], to[i], cables, rate};
      if (link.a == link.b) row.Fail(fmt::format("joins {} to itself", Quoted(graph_.NameOf(link.a))));
      Plug(link.a, cables, row);
      Plug(link.b, cables, row);
      graph_.links.push_back(link);
    }
  }

  void Plug(int vertex, int cables, const Field& row) {
    used_ports_[vertex] += cables;
    if (graph_.IsGpu(vertex)) return;
    if (const fabric::Switch& at = graph_.SwitchAt(vertex); at.ports && used_ports_[vertex] > *at.ports) {
      row.Fail(fmt::format("gives {} more cables than its {}", Quoted(at.name), Counted(*at.ports, "port")));
    }
  }

  Graph graph_;
  Index hosts_, tiers_, switches_;
  std::vector<int> used_ports_;
  std::int64_t cables_ = 0;
};

// One row for each run of items that `rest` describes alike.
template <typename Item, typename Rest>
std::string NamedRows(const std::vector<Item>& items, Rest rest) {
  std::string rows;
  for (std::size_t next = 0; next < items.size();) {
    const std::string shared = rest(items[next]);
    std::vector<std::string> names;
    for (; next < items.size() && rest(items[next]) == shared; ++next) names.push_back(items[next].name);
    rows += fmt::format("  - {{names: \"{}\", {}}}\n", fabric::CompressNames(names), shared);
  }
  return rows;
}

// A row is a star of links from one vertex, or else links that pair off.
std::string LinkRows(const Graph& graph) {
  const std::vector<fabric::Link>& links = graph.links;
  const auto alike = [&](std::size_t i, std::size_t j) {
    return j < links.size() && links[i].cables == links[j].cables && links[i].rate == links[j].rate;
  };
  const auto starts_star = [&](std::size_t i) { return alike(i, i + 1) && links[i].a == links[i + 1].a; };
  std::string rows;
  for (std::size_t start = 0, end = 0; start < links.size(); start = end) {
    const bool star = starts_star(start);
    std::vector<std::string> from, to;
    for (; alike(start, end) && end - start < kMostLinksInRow; ++end) {
      if (star ? links[end].a != links[start].a : starts_star(end)) break;
      if (!star || end == start) from.push_back(graph.NameOf(links[end].a));
      to.push_back(graph.NameOf(links[end].b));
    }
    const int cables = links[start].cables;
    rows += fmt::format("  - {{from: \"{}\", to: \"{}\", {}rate: {:.12g} Gb/s}}\n", fabric::CompressNames(from),
                        fabric::CompressNames(to), cables > 1 ? fmt::format("cables: {}, ", cables) : "",
                        links[start].rate / GBps(1) * 8);
  }
  return rows;
}

}  // namespace

Graph ParseFabric(std::string_view text, const std::string& name) {
  const Value tree = ParseYaml(text, name);
  return FabricReader().Read(Field(tree, name), name);
}

Graph LoadFabric(const std::string& path, const Files& files) { return ParseFabric(files.Read(path, MiB(64)), path); }

std::string WriteFabric(const Graph& graph) {
  std::string text = "# A podplan fabric. HOST/N is a GPU; rates are for one cable, per direction.\n";
  text += fmt::format("format: {}\nname: \"{}\"\nlink: {}\n", kFabricFormat, fabric::ToName(graph.name),
                      hardware::kLinks[graph.link]);
  if (graph.scale_up) {
    text += fmt::format("scale_up: {{gpus: {}, bandwidth: {:.12g} GB/s}}\n", graph.scale_up->gpus,
                        graph.scale_up->bandwidth / GBps(1));
  }
  text += "hosts:\n" + NamedRows(graph.hosts, [](const fabric::Host& h) { return fmt::format("gpus: {}", h.gpus); });
  if (!graph.switches.empty()) {
    text += fmt::format("tiers: [\"{}\"]\nswitches:\n", Join(graph.tiers, "\", \""));
    text += NamedRows(graph.switches, [&](const fabric::Switch& s) {
      return fmt::format("tier: \"{}\"{}{}", graph.tiers[s.tier], s.ports ? fmt::format(", ports: {}", *s.ports) : "",
                         s.group ? fmt::format(", group: {}", *s.group) : "");
    });
  }
  return text + (graph.links.empty() ? "links: []\n" : "links:\n" + LinkRows(graph));
}

}  // namespace podplan::io
