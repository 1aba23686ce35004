// How a batch's tokens fall on routed experts.
#pragma once

#include "model/block.h"

namespace podplan::model {

// How unevenly they fall. By default all experts are equally popular and all ranks equally busy.
struct Skew {
  double routing_variance = 0;  // Of an expert's popularity within one batch, the mean being 1.
  double load_variance = 0;     // The same over the many tokens that decide the busiest rank.
  double straggler = 0;         // Of sqrt(2 ln n), the deviations by which the largest of n draws exceeds their mean.
  double imbalance = 1;         // The busiest rank's tokens over the mean, before chance adds to them.
};

struct ExpertLoad {
  double experts = 0;  // Those with at least one token, whose weights must be read.
  double rows = 0;     // Pairs of a token and an expert.
};

// The expected load on the busiest of `ep` ranks when `tokens` are routed.
ExpertLoad BusiestRank(const Routing& routing, double tokens, int ep, const Skew& skew);

// How many of `ep` ranks one token is sent to.
double RanksPerToken(const Routing& routing, int ep);

// How many of `parts` equal sets of experts, such as ranks or nodes, one token visits where the router keeps it to a
// few of its groups.
double PartsReached(const Routing& routing, int parts);

}  // namespace podplan::model
