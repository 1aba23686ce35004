// How busy a run kept the links. A load is the share of the run for which one direction of a cable would be busy at
// its full rate.
#pragma once

#include <string>
#include <vector>

#include "simulate/simulate.h"

namespace podplan::simulate {

struct Loads {
  struct Kind {
    std::string name;  // "scale-up", "leaf to spine".
    int links = 0;
    double mean = 0;
    double peak = 0;
  };
  struct Hot {
    std::string from, to;
    Bytes carried;
    double load = 0;
  };

  std::vector<Kind> kinds;
  std::vector<Hot> hottest;     // The ten busiest links, each by its busiest cable and direction.
  std::vector<double> of_link;  // The same load for every link of the graph.
};

Loads LoadsOf(const Network& network, const Simulation& run);

}  // namespace podplan::simulate
