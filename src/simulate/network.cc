#include "simulate/network.h"

#include <algorithm>
#include <numeric>

namespace podplan::simulate {

Network::Network(const fabric::Graph& graph, LinkModels models)
    : graph_(graph),
      models_(models),
      gpus_(graph.gpus()),
      domain_(graph.scale_up ? graph.scale_up->gpus : 1),
      first_port_(graph.vertices() + 1),
      relay_index_(graph.vertices(), -1),
      throughputs_(graph.vertices()) {
  for (int vertex = gpus_; vertex < graph.vertices(); ++vertex) relay_index_[vertex] = relays_++;
  for (const fabric::Link& link : graph.links) {
    for (const int end : {link.a, link.b}) {
      first_port_[end + 1] += link.cables;
      if (link.a < gpus_ && link.b < gpus_ && relay_index_[end] < 0) relay_index_[end] = relays_++;
    }
  }
  std::partial_sum(first_port_.begin(), first_port_.end(), first_port_.begin());
  ports_.resize(first_port_.back());
  std::vector<int> next = first_port_;
  for (const fabric::Link& link : graph.links) {
    for (int cable = 0; cable < link.cables; ++cable) {
      ports_[next[link.a]++] = {cable_arcs_++, link.b};
      ports_[next[link.b]++] = {cable_arcs_++, link.a};
    }
    capacities_.resize(cable_arcs_, link.rate.value() * models.fabric.efficiency);
    for (const int end : {link.a, link.b}) throughputs_[end] += link.cables * capacities_.back();
  }
  if (graph.scale_up) {
    capacities_.resize(ScaleUpOut(gpus_), graph.scale_up->bandwidth.value() * models.scale_up.efficiency);
  }
}

Seconds Network::Latency(int cables) const {
  if (cables == 0) return models_.scale_up.latency;
  const int shortest = graph_.switches.empty() ? 1 : graph_.has_nic_tier() ? 4 : 2;
  return models_.fabric.latency + std::max(0, cables - shortest) * models_.fabric.hop;
}

}  // namespace podplan::simulate
