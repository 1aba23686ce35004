#include "simulate/router.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/random.h"

namespace podplan::simulate {
namespace {

constexpr std::size_t kTableMemory = 256 << 20;
constexpr int kMostExitsTried = 128;

std::vector<int> FindTwins(const Network& network) {
  std::map<std::vector<std::pair<int, double>>, int> first_with;
  std::vector<int> twins;
  for (int gpu = 0; gpu < network.gpus(); ++gpu) {
    std::vector<std::pair<int, double>> cables;
    for (const auto [arc, peer] : network.Ports(gpu)) cables.emplace_back(peer, network.capacities()[arc]);
    twins.push_back(first_with.emplace(std::move(cables), gpu).first->second);
  }
  return twins;
}

}  // namespace

Router::Router(const Network& network, Routing routing, std::uint64_t seed)
    : network_(network),
      routing_(routing),
      seed_(seed),
      twins_(FindTwins(network)),
      order_(network.gpus()),
      tables_(network.gpus()),
      tables_left_(kTableMemory / (sizeof(RouteTable::Hop) * (1 + 2 * network.relays() + network.cable_arcs() / 2))),
      waiting_(network.graph().vertices()) {
  std::vector<int> gpus(network.gpus());
  std::iota(gpus.begin(), gpus.end(), 0);
  std::ranges::stable_sort(gpus, {}, [&](int gpu) { return twins_[gpu]; });
  for (int place = 0; place < network.gpus(); ++place) order_[gpus[place]] = place;
}

RouteTable& Router::TableFor(int gpu) {
  const int twin = twins_[gpu];
  if (!tables_[twin] && tables_left_ > 0) {
    --tables_left_;
    tables_[twin] = std::make_unique<RouteTable>(network_, twin);
  }
  if (tables_[twin]) return *tables_[twin];
  if (!spare_table_) spare_table_.emplace(network_, twin);
  if (std::exchange(spare_gpu_, twin) != twin) spare_table_->Restart(twin);
  return *spare_table_;
}

void Router::SortByExit(std::vector<Flow>& flows) const {
  std::vector<int> next(order_.size() + 1);
  for (const Flow& flow : flows) ++next[order_[flow.exit] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Flow> sorted(flows.size());
  for (const Flow& flow : flows) sorted[next[order_[flow.exit]]++] = flow;
  flows = std::move(sorted);
}

// Returns whether the exit can be reached.
bool Router::ChooseEntry(Flow& flow) {
  if (network_.SameDomain(flow.from, flow.to)) {
    flow.entry = flow.exit;
    return true;
  }
  RouteTable& table = TableFor(flow.exit);
  const int domain = network_.domain();
  const int on_rail = flow.from - flow.from % domain + flow.exit % domain;
  flow.entry = on_rail < network_.gpus() && table.Distance(on_rail) < table.Distance(flow.from) ? on_rail : flow.from;
  const int distance = table.Distance(flow.entry);
  if (distance == RouteTable::kUnreachable) return false;
  longest_path_ = std::max(longest_path_, distance);
  return true;
}

std::optional<Flow> Router::Plan(std::vector<Flow>& flows) {
  longest_path_ = 0;
  for (Flow& flow : flows) flow.exit = flow.to;
  SortByExit(flows);
  std::vector<Flow> stranded;
  std::size_t kept = 0;
  for (Flow flow : flows) {
    if (ChooseEntry(flow)) {
      flows[kept++] = flow;
    } else {
      stranded.push_back(flow);
    }
  }
  flows.resize(kept);
  for (Flow& flow : stranded) {
    const int first = flow.to - flow.to % network_.domain();
    const int size = std::min(network_.domain(), network_.gpus() - first);
    const std::uint64_t start = Mix(flow.from, flow.to) % size;
    int tried = 0;
    do {
      if (tried == std::min(size, kMostExitsTried)) return flow;
      flow.exit = first + static_cast<int>((start + tried++) % size);
    } while (!ChooseEntry(flow));
    flows.push_back(flow);
  }
  return std::nullopt;
}

void Router::Walk(int vertex, const Flow& flow, double amount, std::uint64_t hash, ArcLoads& loads) {
  RouteTable& table = TableFor(flow.exit);
  for (int distance = table.Distance(vertex); distance > 1; --distance) {
    const auto hops = table.NextHops(vertex);
    const RouteTable::Hop& hop = hops[Mix(hash, vertex) % hops.size()];
    loads.Add(hop.arc, amount);
    vertex = hop.peer;
  }
  const auto ports = network_.Ports(flow.exit);
  auto skip = Mix(hash, vertex) % std::ranges::count(ports, vertex, &Network::Port::peer);
  for (const auto [arc, peer] : ports) {
    if (peer == vertex && skip-- == 0) loads.Add(arc ^ 1, amount);
  }
}

void Router::Hash(const Flow& flow, ArcLoads& loads) {
  const std::uint64_t hash = Mix(Mix(Mix(0, seed_), flow.from), flow.to);
  if (network_.RelayIndex(flow.entry) >= 0) return Walk(flow.entry, flow, flow.amount, hash, loads);
  for (const RouteTable::Hop& hop : TableFor(flow.exit).NextHops(flow.entry)) {
    loads.Add(hop.arc, flow.amount * hop.share);
    Walk(hop.peer, flow, flow.amount * hop.share, Mix(hash, hop.arc), loads);
  }
}

void Router::Pour(int vertex, int distance, double amount) {
  if (waiting_[vertex] == 0 && amount > 0) waiting_at_[distance].push_back(vertex);
  waiting_[vertex] += amount;
}

// The flows share an exit, or their exits are twins with one cable each. They move together, a hop at a time, so that
// each switch is visited once however many pass through it.
void Router::Spray(std::span<const Flow> flows, ArcLoads& loads) {
  RouteTable& table = TableFor(flows.front().exit);
  const auto last_ports = network_.Ports(flows.front().exit);
  int farthest = 0;
  for (const Flow& flow : flows) {
    if (flow.entry == flow.exit) continue;
    const int distance = table.Distance(flow.entry);
    farthest = std::max(farthest, distance);
    if (distance >= std::ssize(waiting_at_)) waiting_at_.resize(distance + 1);
    Pour(flow.entry, distance, flow.amount);
    if (last_ports.size() == 1) loads.Add(network_.Ports(flow.exit).front().arc ^ 1, flow.amount);
  }
  if (farthest == 0) return;
  for (int distance = farthest; distance > 1; --distance) {
    for (const int vertex : waiting_at_[distance]) {
      const double amount = std::exchange(waiting_[vertex], 0);
      for (const RouteTable::Hop& hop : table.NextHops(vertex)) {
        loads.Add(hop.arc, amount * hop.share);
        Pour(hop.peer, distance - 1, amount * hop.share);
      }
    }
    waiting_at_[distance].clear();
  }
  if (last_ports.size() > 1) {
    for (const Network::Port& port : last_ports) loads.Add(port.arc ^ 1, waiting_[port.peer] * table.LastShare(port));
  }
  for (const int vertex : waiting_at_[1]) waiting_[vertex] = 0;
  waiting_at_[1].clear();
}

void Router::StepAside(const Flow& flow, ArcLoads& loads) const {
  for (const auto& [from, to] : {std::pair(flow.from, flow.entry), std::pair(flow.exit, flow.to)}) {
    if (from == to) continue;
    loads.Add(network_.ScaleUpOut(from), flow.amount);
    loads.Add(network_.ScaleUpIn(to), flow.amount);
  }
}

void Router::Carry(std::span<const Flow> flows, ArcLoads& loads) {
  for (const Flow& flow : flows) {
    StepAside(flow, loads);
    if (routing_ == Routing::kEcmp && flow.entry != flow.exit) Hash(flow, loads);
  }
  while (routing_ == Routing::kSpray && !flows.empty()) {
    const int exit = flows.front().exit;
    const bool one_cable = network_.Ports(exit).size() == 1;
    const auto end = std::ranges::find_if_not(
        flows, [&](const Flow& flow) { return one_cable ? twins_[flow.exit] == twins_[exit] : flow.exit == exit; });
    Spray({flows.begin(), end}, loads);
    flows = {end, flows.end()};
  }
}

}  // namespace podplan::simulate
