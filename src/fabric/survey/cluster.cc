#include "fabric/survey/cluster.h"

#include <fmt/core.h>

#include <set>

#include "base/format.h"
#include "fabric/graph.h"
#include "fabric/survey/tiers.h"

namespace podplan::fabric {
namespace {

// Sums of equal rates differ in their last bits.
constexpr double kRounding = 1e-9;

std::string TierName(int tier) {
  constexpr const char* kNames[] = {"leaf", "spine", "core"};
  return tier < std::ssize(kNames) ? kNames[tier] : fmt::format("tier{}", tier + 1);
}

std::string NameOf(const Cluster& cluster, const Cluster::End& end) {
  if (end.at_switch) return fmt::format("{} port {}", cluster.switches[end.index].name, end.port);
  return cluster.hosts[end.index].name + (end.port.empty() ? "" : " " + end.port);
}

std::vector<Leaf> Leaves(const Cluster& cluster, const std::vector<int>& tier_of) {
  std::vector<Leaf> all(cluster.switches.size(), {.down = Bandwidth(), .up = Bandwidth()});
  const auto add = [](int& cables, std::optional<Bandwidth>& total, std::optional<Bandwidth> rate) {
    ++cables;
    total = total && rate ? std::optional(*total + *rate) : std::nullopt;
  };
  for (const auto& [a, b, rate] : cluster.cables) {
    if (b.at_switch && a.index != b.index) {
      for (const int end : {a.index, b.index}) add(all[end].cables_up, all[end].up, rate);
    } else if (a.at_switch && !b.at_switch) {
      add(all[a.index].cables_down, all[a.index].down, rate);
    }
  }
  std::vector<Leaf> leaves;
  for (int index = 0; index < std::ssize(all); ++index) {
    if (tier_of[index] != 0) continue;
    Leaf& leaf = leaves.emplace_back(all[index]);
    leaf.index = index;
    if (!cluster.physical || !cluster.switches[index].described) leaf.down = leaf.up = std::nullopt;
  }
  return leaves;
}

void FindParts(const Cluster& cluster, std::vector<Finding>& findings) {
  const std::vector<int> part_of = ConnectedParts(cluster);
  Finding finding{.code = "disconnected"};
  for (std::size_t at = 0; at < part_of.size(); ++at) {
    if (part_of[at] == std::ssize(finding.subjects)) finding.subjects.push_back(cluster.switches[at].name);
  }
  if (finding.subjects.size() < 2) return;
  std::vector<std::set<int>> hosts(finding.subjects.size());
  for (const auto& [a, b, rate] : cluster.cables) {
    if (a.at_switch && !b.at_switch) hosts[part_of[a.index]].insert(b.index);
  }
  std::vector<std::string> parts;
  bool planes = true;
  for (const std::set<int>& members : hosts) {
    parts.push_back(fmt::format("{} ({})", finding.subjects[parts.size()], Counted(std::ssize(members), "node")));
    planes = planes && members.size() == cluster.hosts.size();
  }
  finding.message =
      fmt::format("The switches fall into {} parts that nothing joins, those with {}. {}", parts.size(), Some(parts),
                  planes ? "Each reaches every node, as rails or planes do." : "A job cannot span them.");
  findings.push_back(std::move(finding));
}

// A cable's peers are those between the same two tiers.
void FindSlowCables(const Cluster& cluster, ClusterSurvey& survey) {
  const auto tier = [&](const Cluster::End& end) { return end.at_switch ? survey.tier_of[end.index] : -1; };
  std::map<std::pair<int, int>, std::vector<const Cluster::Cable*>> peers;
  for (const Cluster::Cable& cable : cluster.cables) {
    const bool loopback = cable.b.at_switch && cable.a.index == cable.b.index;
    if (cable.rate && !loopback) peers[std::minmax({tier(cable.a), tier(cable.b)})].push_back(&cable);
  }
  for (const auto& [tiers, cables] : peers) {
    std::vector<Bandwidth> rates;
    for (const Cluster::Cable* cable : cables) rates.push_back(cable->rate.value_or(Bandwidth()));
    const Bandwidth usual = Usual(rates);
    std::map<Bandwidth, std::vector<std::string>> slow;
    for (std::size_t i = 0; i < cables.size(); ++i) {
      if (rates[i] < usual)
        slow[rates[i]].push_back(NameOf(cluster, cables[i]->b) + " to " + NameOf(cluster, cables[i]->a));
    }
    for (const auto& [rate, names] : slow) {
      survey.findings.push_back(
          {"slow_link",
           fmt::format("{} {} at {}, where others like {} run at {}: {}.", Counted(std::ssize(names), "cable"),
                       names.size() == 1 ? "runs" : "run", Gigabits(rate), names.size() == 1 ? "it" : "them",
                       Gigabits(usual), Some(names, 3)),
           names});
    }
  }
}

// The members with less than the amount that most of them have, least first, and that amount.
std::pair<std::vector<std::pair<int, std::string>>, int> ShortOfMost(std::vector<std::pair<int, std::string>> members) {
  std::vector<int> amounts;
  amounts.reserve(members.size());
  for (const auto& member : members) amounts.push_back(member.first);
  const int usual = Usual(amounts);
  const bool majority = 2 * std::ranges::count(amounts, usual) > std::ssize(amounts);
  std::erase_if(members, [&](const auto& member) { return !majority || member.first >= usual; });
  std::ranges::stable_sort(members, {}, &std::pair<int, std::string>::first);
  return {members, usual};
}

// "2 leaves have fewer than the usual 8 uplinks: a (6) and b (7)."
void AddShort(const char* code, const std::vector<std::pair<int, std::string>>& members, const std::string& who,
              const std::string& than, std::vector<Finding>& findings) {
  if (members.empty()) return;
  Finding finding{.code = code};
  std::vector<std::string> labels;
  for (const auto& [amount, name] : members) {
    finding.subjects.push_back(name);
    labels.push_back(fmt::format("{} ({})", name, amount));
  }
  finding.message =
      fmt::format("{} {} fewer than {}: {}.", who, members.size() == 1 ? "has" : "have", than, Some(labels));
  findings.push_back(std::move(finding));
}

void FindMissingCables(const Cluster& cluster, ClusterSurvey& survey) {
  std::vector<std::pair<int, std::string>> uplinks, ports;
  for (const Leaf& leaf : survey.leaves) {
    const Cluster::Switch& at = cluster.switches[leaf.index];
    if (at.described && leaf.cables_down > 0) uplinks.emplace_back(leaf.cables_up, at.name);
  }
  const auto [leaves, usual_uplinks] = ShortOfMost(uplinks);
  AddShort("few_uplinks", leaves, Counted(std::ssize(leaves), "leaf", "leaves"),
           "the usual " + Counted(usual_uplinks, "uplink"), survey.findings);

  const std::vector<int> cables = cluster.HostPorts();
  for (std::size_t host = 0; host < cables.size(); ++host) {
    if (cluster.hosts[host].named) ports.emplace_back(cables[host], cluster.hosts[host].name);
  }
  const auto [hosts, usual_ports] = ShortOfMost(ports);
  AddShort("few_nics", hosts, Counted(std::ssize(hosts), "node"), "the usual " + Counted(usual_ports, "cabled port"),
           survey.findings);
}

void FindOversubscribed(const Cluster& cluster, ClusterSurvey& survey) {
  std::vector<std::pair<double, std::string>> over;
  for (const Leaf& leaf : survey.leaves) {
    const double ratio = leaf.oversubscription().value_or(0);
    if (ratio > 1 + kRounding) over.emplace_back(ratio, cluster.switches[leaf.index].name);
  }
  if (over.empty()) return;
  std::ranges::stable_sort(over, std::greater(), &std::pair<double, std::string>::first);
  Finding finding{.code = "oversubscribed"};
  std::vector<std::string> labels;
  for (const auto& [ratio, name] : over) {
    finding.subjects.push_back(name);
    labels.push_back(fmt::format("{} ({}:1)", name, FormatNumber(ratio)));
  }
  finding.message = fmt::format("{} of {} can take in more from the nodes than the uplinks carry: {}.", over.size(),
                                Counted(std::ssize(survey.leaves), "leaf", "leaves"), Some(labels));
  survey.findings.push_back(std::move(finding));
}

// Where every node is under several switches, those are rails, and meant.
void FindRepeatedNodes(const Cluster& cluster, std::vector<Finding>& findings) {
  std::vector<int> switches(cluster.hosts.size()), blocks(cluster.hosts.size());
  for (const Cluster::Cable& cable : cluster.cables) {
    if (!cable.b.at_switch) ++switches[cable.b.index];
  }
  for (const Cluster::Block& block : cluster.blocks) {
    for (const int host : block.hosts) ++blocks[host];
  }
  const int usual = std::max(1, Usual(switches));
  std::vector<std::string> names;
  for (std::size_t host = 0; host < cluster.hosts.size(); ++host) {
    if (switches[host] > usual || blocks[host] > 1) names.push_back(cluster.hosts[host].name);
  }
  if (names.empty()) return;
  findings.push_back({"repeated_node",
                      fmt::format("{} {} listed under more {} than the other nodes.", Some(names),
                                  names.size() == 1 ? "is" : "are", cluster.blocks.empty() ? "switches" : "blocks"),
                      names});
}

void FindSmallBlocks(const Cluster& cluster, std::vector<Finding>& findings) {
  const int usual = UsualBlock(cluster);
  const int least = cluster.base_block.value_or(usual);
  std::vector<std::pair<int, std::string>> small;
  for (const auto& [name, hosts] : cluster.blocks) {
    if (std::ssize(hosts) < least) small.emplace_back(hosts.size(), name);
  }
  AddShort("small_block", small, Counted(std::ssize(small), "block"),
           cluster.base_block ? fmt::format("the {} of BlockSizes", Counted(least, "node"))
                              : "the usual " + Counted(least, "node"),
           findings);
}

}  // namespace

std::optional<int> Cluster::NamedHosts() const {
  const auto named = std::ranges::count(hosts, true, &Host::named);
  return named > 0 ? std::optional<int>(named) : std::nullopt;
}

std::vector<int> Cluster::HostPorts() const {
  std::vector<int> ports(hosts.size());
  for (const auto& [a, b, rate] : cables) {
    if (!a.at_switch) ++ports[a.index];
    if (!b.at_switch) ++ports[b.index];
  }
  return ports;
}

ClusterSurvey Survey(const Cluster& cluster) {
  ClusterSurvey survey{.tier_of = Tiers(cluster)};
  for (const int tier : survey.tier_of) {
    while (std::ssize(survey.tiers) <= tier) survey.tiers.push_back(TierName(static_cast<int>(survey.tiers.size())));
    survey.switches.resize(survey.tiers.size());
    survey.switches[tier] += 1;
  }
  survey.leaves = Leaves(cluster, survey.tier_of);
  FindParts(cluster, survey.findings);
  if (cluster.physical) {
    FindSlowCables(cluster, survey);
    FindMissingCables(cluster, survey);
    FindOversubscribed(cluster, survey);
  } else {
    FindRepeatedNodes(cluster, survey.findings);
    FindSmallBlocks(cluster, survey.findings);
  }
  return survey;
}

int UsualBlock(const Cluster& cluster) {
  std::vector<int> sizes;
  for (const Cluster::Block& block : cluster.blocks) {
    if (!block.hosts.empty()) sizes.push_back(static_cast<int>(block.hosts.size()));
  }
  return Usual(sizes);
}

}  // namespace podplan::fabric
