// A made-up cluster with planted faults, which writes the logs that a plan of tests would give on it.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "diagnose/fleet/plan.h"
#include "support/nccl_log.h"

namespace podplan::test {

struct FakeCluster {
  int groups = 4;
  int per_group = 4;
  int gpus = 4;                // And as many NICs.
  bool leaf_per_rail = false;  // Otherwise each group of hosts has one leaf.
  double noise = 0.005;
  // The speed of each faulty part, by the name that podplan gives it: "h3", "h3/nic1", "rail2", "leaf1". The uplinks of
  // a leaf are "leaf1/up".
  std::map<std::string, double> faults;
  Random random{1};

  int hosts() const { return groups * per_group; }
  int leaves() const { return leaf_per_rail ? groups * gpus : groups; }
  int LeafOf(int host, int rail) const { return leaf_per_rail ? host / per_group * gpus + rail : host / per_group; }
  static std::string Host(int host) { return fmt::format("h{}", host); }

  diagnose::Wiring Wiring() const {
    diagnose::Wiring wiring;
    for (int leaf = 0; leaf < leaves(); ++leaf) {
      wiring.switches.push_back({.name = fmt::format("leaf{}", leaf), .tier = "leaf", .parent = leaves()});
    }
    wiring.switches.push_back({.name = "spine", .tier = "spine", .height = 1});
    for (int host = 0; host < hosts(); ++host) {
      wiring.hosts.push_back({.name = Host(host), .rails = leaf_per_rail ? gpus : 1});
      for (int rail = 0; rail < wiring.hosts.back().rails; ++rail) {
        wiring.hosts.back().ports.push_back({.rail = rail, .leaf = LeafOf(host, rail)});
      }
    }
    return wiring;
  }

  // For a cluster with one leaf to each group.
  std::string SlurmTopology() const {
    std::string text = fmt::format("SwitchName=spine Switches=leaf[0-{}]\n", groups - 1);
    for (int leaf = 0; leaf < groups; ++leaf) {
      text += fmt::format("SwitchName=leaf{} Nodes=h[{}-{}]\n", leaf, leaf * per_group, (leaf + 1) * per_group - 1);
    }
    return text;
  }

  double SpeedOf(const std::string& part) const { return faults.contains(part) ? faults.at(part) : 1; }

  // Traffic on one rail goes at the pace of the slowest part that it passes.
  double SpeedOnRail(const std::vector<int>& hosts, int rail) const {
    const bool routed = hosts.front() / per_group != hosts.back() / per_group;
    double speed = std::min(SpeedOf(fmt::format("rail{}", rail)), routed ? SpeedOf("spine") : 1);
    for (const int host : hosts) {
      const std::string leaf = fmt::format("leaf{}", LeafOf(host, rail));
      speed = std::min({speed, SpeedOf(Host(host)), SpeedOf(fmt::format("h{}/nic{}", host, rail)), SpeedOf(leaf),
                        routed ? SpeedOf(leaf + "/up") : 1});
    }
    return speed;
  }

  // One log for each run. A speed of 0 hangs.
  std::vector<std::string> Logs(const diagnose::TestPlan& plan) {
    std::vector<std::string> logs;
    for (const std::vector<diagnose::PlannedRun>& round : plan.rounds) {
      for (const diagnose::PlannedRun& run : round) {
        NcclLog log{.hosts = {}, .per_node = run.per_rail() ? 1 : gpus, .first = kGiB, .last = 2 * kGiB};
        for (const int host : run.hosts) log.hosts.push_back(Host(host));
        const auto add = [&](double good_gb, double speed) {
          log.busbw_gb = good_gb * speed * (1 + noise * random.Normal());
          logs.push_back(speed > 0 ? log.Text() : log.Header());
        };
        double slowest = 1;
        for (int rail = 0; rail < gpus && run.hosts.size() > 1; ++rail) {
          slowest = std::min(slowest, SpeedOnRail(run.hosts, rail));
          log.first_device = run.per_rail() ? rail : 0;
          if (run.per_rail()) add(48, SpeedOnRail(run.hosts, rail));
        }
        if (!run.per_rail()) add(run.hosts.size() > 1 ? 48.0 * gpus : 360, slowest);
      }
    }
    return logs;
  }
};

}  // namespace podplan::test
