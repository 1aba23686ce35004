#include "flow/max_min.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>

namespace podplan::flow {

MaxMinSolver::MaxMinSolver(std::vector<double> capacities)
    : capacities_(std::move(capacities)), resources_(capacities_.size()) {}

void MaxMinSolver::Start(std::span<const Path> paths) {
  for (const int resource : used_) resources_[resource] = {};
  used_.clear();
  for (const Path path : paths) {
    for (const auto [resource, share] : path) {
      if (resources_[resource].rising++ == 0) used_.push_back(resource);
      resources_[resource].demand += share;
    }
  }
  int next = 0;
  for (const int index : used_) {
    Resource& resource = resources_[index];
    resource.first = resource.end = next;
    resource.left = capacities_[index];
    next += resource.rising;
  }
  users_.resize(next);
  for (int flow = 0; flow < std::ssize(paths); ++flow) {
    for (const Use& use : paths[flow]) users_[resources_[use.resource].end++] = flow;
  }
  paths_ = paths;
  running_ = paths.size();
  finished_.assign(paths.size(), false);
  stopped_.assign(paths.size(), false);
  order_.clear();
  rates_.resize(paths.size());
}

void MaxMinSolver::Finish(int flow) {
  finished_[flow] = true;
  running_ -= 1;
  slowest_finished_ = std::min(slowest_finished_, rates_[flow]);
}

// Undoes the filling down to the slowest flow that has finished.
void MaxMinSolver::Rewind() {
  for (; !order_.empty() && rates_[order_.back()] >= slowest_finished_ * (1 - 1e-9); order_.pop_back()) {
    const int flow = order_.back();
    stopped_[flow] = finished_[flow];
    for (const auto [index, share] : paths_[flow]) {
      Resource& resource = resources_[index];
      resource.left += share * rates_[flow];
      if (finished_[flow]) continue;
      resource.demand = resource.rising++ == 0 ? share : resource.demand + share;
    }
  }
  slowest_finished_ = std::numeric_limits<double>::infinity();
}

// Among millions of flows, those of one resource lie far apart in memory. They are listed first and read afterwards, so
// that the fetches overlap.
void MaxMinSolver::StopUsers(const Resource& full, double rate) {
  const std::size_t before = order_.size();
  for (int user = full.first; user < full.end; ++user) {
    const int flow = users_[user];
    if (stopped_[flow]) continue;
    stopped_[flow] = true;
    order_.push_back(flow);
  }
  const std::span<const int> stopping = std::span(order_).subspan(before);
  for (const int flow : stopping) {
    rates_[flow] = rate;
    __builtin_prefetch(paths_[flow].data());
  }
  for (const int flow : stopping) {
    for (const auto [index, share] : paths_[flow]) {
      Resource& resource = resources_[index];
      resource.left -= share * rate;
      resource.demand -= share;
      resource.rising -= 1;
    }
  }
}

const std::vector<double>& MaxMinSolver::Solve() {
  Rewind();
  // The rate at which each resource fills. It only rises as flows stop, so a stale entry is put back when it surfaces.
  using Entry = std::pair<double, int>;
  std::vector<Entry> entries;
  entries.reserve(used_.size());
  for (const int index : used_) {
    const Resource& resource = resources_[index];
    if (resource.rising > 0) entries.emplace_back(resource.left / resource.demand, index);
  }
  std::priority_queue queue(std::greater<>(), std::move(entries));
  while (order_.size() < running_) {
    const auto [level, index] = queue.top();
    queue.pop();
    const Resource& resource = resources_[index];
    if (resource.rising == 0) continue;
    if (const double now = resource.left / resource.demand; resource.demand > 0 && now > level * (1 + 1e-12)) {
      queue.emplace(now, index);
    } else {
      StopUsers(resource, level);
    }
  }
  return rates_;
}

}  // namespace podplan::flow
