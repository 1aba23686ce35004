// Slurm's topology.conf for the tree and block plugins, and what `scontrol show topology` prints of it.
#include <fmt/core.h>
#include <re2/re2.h>

#include <cstdint>
#include <unordered_map>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "fabric/graph.h"
#include "fabric/name_list.h"
#include "io/topology/topology_file.h"

namespace podplan::io {
namespace {

using fabric::Cluster;

// A node or a switch may be listed many times.
constexpr std::int64_t kMostListed = 1 << 20;

// A line without its comment and with its continuations.
struct SlurmEntry {
  std::string where;
  std::map<std::string, std::string> values;  // By lower-case key.

  bool Has(const std::string& key) const { return values.contains(key); }
  std::string operator[](const std::string& key) const { return Has(key) ? values.at(key) : ""; }
};

// A value runs up to the next key, so a list may have spaces after its commas.
SlurmEntry ReadSlurmEntry(std::string_view line, std::string where) {
  static const RE2 next_key(R"((.*?)\b([A-Za-z]+) *=)");
  static const std::vector<std::string> keys = {"SwitchName", "Switches",        "Nodes",     "LinkSpeed",
                                                "Level",      "BlockName",       "BlockSize", "BlockSizes",
                                                "BlockIndex", "AggregatedBlock", "RingName"};
  SlurmEntry entry{std::move(where)};
  std::string* value = nullptr;
  const auto set = [&](std::string_view text) {
    if (value == nullptr) return;
    *value = Trim(text);
    std::erase(*value, '"');
    if (*value == "(null)") value->clear();
  };
  re2::StringPiece rest(line);
  for (std::string before, key; RE2::Consume(&rest, next_key, &before, &key);) {
    set(before);
    const auto [at, added] = entry.values.emplace(Lower(keys[IndexOfName(key, keys, entry.where, "key")]), "");
    if (!added) throw InputError(entry.where, fmt::format("gives {} twice", key), "Write one switch or block a line");
    value = &at->second;
  }
  set({rest.data(), rest.size()});
  return entry;
}

class SlurmReader {
 public:
  explicit SlurmReader(const std::string& name) : name_(name) { cluster_.physical = false; }

  TopologyFile Read(std::string_view text) {
    std::string joined;
    std::int64_t first = 1;
    for (std::int64_t number = 1; !text.empty(); ++number) {
      const std::string_view whole = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), whole.size() + 1));
      const std::string_view line = Trim(whole.substr(0, whole.find('#')));
      const bool continued = line.ends_with('\\');
      joined += line.substr(0, line.size() - (continued ? 1 : 0));
      if (continued && !text.empty()) continue;
      if (!joined.empty()) ReadLine(joined, first);
      joined.clear();
      first = number + 1;
    }
    JoinSwitches();
    unread_.Warn(warnings_);
    if (cluster_.hosts.empty()) throw InputError(name_, "lists no node", "Give a leaf switch or a block its Nodes=");
    const bool tree = !cluster_.switches.empty();
    return {tree ? TopologyFormat::kSlurmTree : TopologyFormat::kSlurmBlock, std::move(cluster_), std::move(warnings_)};
  }

 private:
  struct Parent {
    std::string where;
    std::vector<std::string> children;
  };

  // Prompts and fences may stand before and after the entries, but a stray line among them is a list cut in two.
  void ReadLine(const std::string& line, std::int64_t number) {
    const std::string where = fmt::format("{}:{}", name_, number);
    static const RE2 entry(R"((?i)\b(SwitchName|BlockName|RingName|BlockSizes|AggregatedBlock) *=)");
    static const RE2 part(R"((?i)\b(Nodes|Switches) *=|^[\w.,\[\]-]*[\d,\]][\w.,\[\]-]*$)");
    if (Lower(line).starts_with("include ")) {
      throw InputError(where, "includes another file", "Import the output of `scontrol show topology`");
    }
    if (RE2::PartialMatch(line, entry)) {
      Add(ReadSlurmEntry(line, where));
    } else if (RE2::PartialMatch(line, part) && (!cluster_.hosts.empty() || line.find('=') != line.npos)) {
      throw InputError(where, fmt::format("{} belongs to no SwitchName or BlockName", Quoted(line)),
                       "If the line above goes on here, end that line with a backslash");
    } else {
      unread_.Add(number, line);
    }
  }

  std::vector<std::string> Names(const SlurmEntry& entry, const std::string& key) {
    std::vector<std::string> names = fabric::ExpandNames(entry[key], entry.where, kMostClusterNames);
    listed_ += std::ssize(names);
    if (listed_ > kMostListed) throw InputError(entry.where, "goes past the limit of " + Counted(kMostListed, "name"));
    return names;
  }

  // Each once.
  std::vector<int> Hosts(const SlurmEntry& entry) {
    std::vector<int> hosts;
    for (std::string& name : Names(entry, "nodes")) {
      const auto [at, added] = hosts_.emplace(name, cluster_.hosts.size());
      if (added) cluster_.hosts.push_back({std::move(name)});
      hosts.push_back(at->second);
    }
    if (hosts_.size() > kMostClusterNames) {
      throw InputError(entry.where, "goes past the limit of " + Counted(kMostClusterNames, "node"));
    }
    std::ranges::sort(hosts);
    hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
    return hosts;
  }

  static void Register(std::unordered_map<std::string, int>& index, const std::string& name, const SlurmEntry& entry) {
    if (name.empty() || name.find_first_of(" [") != name.npos) {
      throw InputError(entry.where, fmt::format("{} is not one name", Quoted(name)));
    }
    if (!index.emplace(name, index.size()).second) {
      throw InputError(entry.where, fmt::format("{} is defined twice", Quoted(name)));
    }
    if (index.size() > kMostClusterNames) {
      throw InputError(entry.where, fmt::format("goes past the limit of {} switches or blocks", kMostClusterNames));
    }
  }

  void Add(const SlurmEntry& entry) {
    if (entry.Has("ringname")) throw InputError(entry.where, "rings are not read, only trees and blocks");
    const bool block = entry.Has("blockname");
    if (block && (entry.Has("switchname") || entry.Has("switches"))) {
      throw InputError(entry.where, "describes both a block and a switch", "Write one switch or block a line");
    }
    if (entry.Has("nodes") && !block && !entry.Has("switchname") && !entry.Has("aggregatedblock")) {
      throw InputError(entry.where, "lists nodes under no SwitchName or BlockName");
    }
    if (entry.Has("blocksizes")) {
      const std::string sizes = entry["blocksizes"];
      cluster_.base_block = ParseInteger(Split(sizes, ',').front(), entry.where + ": BlockSizes", 1, kMostClusterNames);
    }
    if (block && entry.Has("blocksize")) {  // As scontrol prints it.
      cluster_.base_block = ParseInteger(entry["blocksize"], entry.where + ": BlockSize", 1, kMostClusterNames);
    }
    if (block) {
      Register(blocks_, entry["blockname"], entry);
      cluster_.blocks.push_back({entry["blockname"], Hosts(entry)});
    } else if (entry.Has("switchname")) {
      const int index = static_cast<int>(cluster_.switches.size());
      Register(switches_, entry["switchname"], entry);
      cluster_.switches.push_back({entry["switchname"]});
      parents_.push_back({entry.where, Names(entry, "switches")});
      // scontrol repeats, on an upper switch, every node below it.
      if (entry.Has("level") && entry["level"] != "0") return;
      for (const int host : Hosts(entry)) cluster_.cables.push_back({{true, index}, {false, host}});
    }
  }

  void JoinSwitches() {
    std::vector<std::string> undefined;
    children_.resize(parents_.size());
    for (int parent = 0; parent < std::ssize(parents_); ++parent) {
      std::vector<int>& children = children_[parent];
      for (const std::string& name : parents_[parent].children) {
        if (const auto child = switches_.find(name); child != switches_.end()) {
          children.push_back(child->second);
        } else {
          undefined.push_back(name);
        }
      }
      std::ranges::sort(children);
      children.erase(std::unique(children.begin(), children.end()), children.end());
      for (const int child : children) cluster_.cables.push_back({{true, parent}, {true, child}});
    }
    for (int at = 0; at < std::ssize(parents_); ++at) Tier(at, 0);
    if (undefined.empty()) return;
    std::ranges::sort(undefined);
    undefined.erase(std::unique(undefined.begin(), undefined.end()), undefined.end());
    warnings_.push_back(fmt::format("No line defines {}; Slurm refuses such a file.", fabric::Some(undefined)));
  }

  int Tier(int at, int depth) {
    if (const std::optional<int> known = cluster_.switches[at].tier) return *known;
    int tier = 0;
    for (const int child : children_[at]) {
      tier = std::max(tier, depth < fabric::kMostTiers ? 1 + Tier(child, depth + 1) : depth);
    }
    // One tier is kept for NICs that GPUs share.
    if (tier + 1 >= fabric::kMostTiers) {
      throw InputError(parents_[at].where, fmt::format("the switches below {} loop, or run past {} tiers",
                                                       Quoted(cluster_.switches[at].name), fabric::kMostTiers - 1));
    }
    cluster_.switches[at].tier = tier;
    return tier;
  }

  const std::string& name_;
  Cluster cluster_;
  std::unordered_map<std::string, int> hosts_, switches_, blocks_;
  std::vector<Parent> parents_;  // For each switch.
  std::vector<std::vector<int>> children_;
  std::int64_t listed_ = 0;
  UnreadLines unread_;
  std::vector<std::string> warnings_;
};

}  // namespace

TopologyFile ParseSlurmTopology(std::string_view text, const std::string& name) { return SlurmReader(name).Read(text); }

}  // namespace podplan::io
