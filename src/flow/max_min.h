// Max-min fair rates. Flow f, at rate x[f], takes share[f][r] * x[f] of each resource r on its path, and
//
//   sum over f of share[f][r] * x[f] <= capacity[r].
//
// The rates are those where none can rise without lowering one that is no larger. They are found by progressive
// filling (Bertsekas and Gallager, Data Networks, section 6.5): all rise together, and a flow stops when a resource
// on its path is full. A full resource carries no flow faster than those that it stops, so when a flow finishes, every
// slower one keeps its rate, and the filling is taken up again from there.
#pragma once

#include <span>
#include <vector>

namespace podplan::flow {

struct Use {
  int resource = 0;
  float share = 1;  // Below 1 for a flow that is split over several routes.
};

// Not empty, and with each resource at most once.
using Path = std::span<const Use>;

// Keeps its working memory from one call to the next.
class MaxMinSolver {
 public:
  explicit MaxMinSolver(std::vector<double> capacities);

  // Starts again with these flows, in time proportional to their total length. `paths` must outlive their use.
  void Start(std::span<const Path> paths);

  // Takes out a flow that the last solve gave a rate.
  void Finish(int flow);

  // The rate of each flow, valid until the next call, but for those that have finished.
  const std::vector<double>& Solve();

  const std::vector<double>& Solve(std::span<const Path> paths) {
    Start(paths);
    return Solve();
  }

 private:
  struct Resource {
    double left = 0;    // Capacity that stopped flows have not taken.
    double demand = 0;  // The shares of the flows still rising.
    int rising = 0;
    int first = 0;  // Its flows are users_[first, end).
    int end = 0;
  };

  void Rewind();
  void StopUsers(const Resource& full, double rate);

  std::vector<double> capacities_;
  std::vector<Resource> resources_;
  std::vector<int> used_;
  std::vector<int> users_;
  std::span<const Path> paths_;
  std::size_t running_ = 0;  // Flows that have not finished.
  std::vector<bool> finished_, stopped_;
  std::vector<int> order_;       // The stopped flows, slowest first.
  double slowest_finished_ = 0;  // Since the last solve.
  std::vector<double> rates_;
};

}  // namespace podplan::flow
