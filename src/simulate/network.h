// A fabric as one-way arcs: two for each cable, and two for each GPU's scale-up link.
#pragma once

#include <span>
#include <vector>

#include "fabric/graph.h"

namespace podplan::simulate {

// The share of its line rate that a link delivers, and the latency of a round that uses it through one switch.
struct LinkModel {
  double efficiency = 1;
  Seconds latency;
  Seconds hop;  // Added by each further switch.
};

struct LinkModels {
  LinkModel fabric, scale_up;
};

class Network {
 public:
  struct Port {
    int arc = 0;  // Outwards. The arc back is arc ^ 1.
    int peer = 0;
  };

  // `graph` must outlive it.
  Network(const fabric::Graph& graph, LinkModels models);

  const fabric::Graph& graph() const { return graph_; }
  const LinkModels& models() const { return models_; }
  int gpus() const { return gpus_; }

  // Of a round whose longest path has this many cables.
  Seconds Latency(int cables) const;

  // For each arc, in bytes a second. Arc 2c runs from `a` to `b` of cable c, counting through the graph's links.
  const std::vector<double>& capacities() const { return capacities_; }
  int cable_arcs() const { return cable_arcs_; }

  // GPUs in each scale-up domain; 1 if there are none.
  int domain() const { return domain_; }
  bool SameDomain(int a, int b) const { return a / domain_ == b / domain_; }
  int ScaleUpOut(int gpu) const { return cable_arcs_ + 2 * gpu; }
  int ScaleUpIn(int gpu) const { return ScaleUpOut(gpu) + 1; }

  std::span<const Port> Ports(int vertex) const {
    return std::span(ports_).subspan(first_port_[vertex], first_port_[vertex + 1] - first_port_[vertex]);
  }

  // Switches, and GPUs that are cabled to other GPUs, are numbered from 0. Any other vertex gives -1.
  int RelayIndex(int vertex) const { return relay_index_[vertex]; }
  int relays() const { return relays_; }

  // The sum of the capacities of its ports.
  double Throughput(int vertex) const { return throughputs_[vertex]; }

 private:
  const fabric::Graph& graph_;
  LinkModels models_;
  int gpus_;
  int domain_;
  int cable_arcs_ = 0;
  int relays_ = 0;
  std::vector<double> capacities_;
  std::vector<int> first_port_;
  std::vector<Port> ports_;
  std::vector<int> relay_index_;
  std::vector<double> throughputs_;
};

// Amounts on a few of many arcs.
class ArcLoads {
 public:
  explicit ArcLoads(const Network& network) : amounts_(network.capacities().size()) {}

  void Add(int arc, double amount) {
    if (amounts_[arc] == 0 && amount > 0) loaded_.push_back(arc);
    amounts_[arc] += amount;
  }

  // Calls visit(arc, amount) for each loaded arc, and clears it.
  template <typename Visit>
  void Drain(Visit visit) {
    for (const int arc : loaded_) {
      visit(arc, amounts_[arc]);
      amounts_[arc] = 0;
    }
    loaded_.clear();
  }

 private:
  std::vector<double> amounts_;
  std::vector<int> loaded_;
};

}  // namespace podplan::simulate
