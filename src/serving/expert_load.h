// How a batch's tokens fall on routed experts.
#pragma once

#include "model/model.h"
#include "serving/constants.h"

namespace podplan::serving {

struct ExpertLoad {
  double experts = 0;  // Those with at least one token, whose weights must be read.
  double rows = 0;     // Pairs of a token and an expert.
};

// The expected load on the busiest of `ep` ranks when `tokens` are routed. In the ideal model all experts are equally
// popular and all ranks equally busy.
ExpertLoad BusiestRank(const model::Ffn& ffn, double tokens, int ep, const ServingConstants& constants);

// How many of `ep` ranks one token is sent to.
double RanksPerToken(const model::Ffn& ffn, int ep);

}  // namespace podplan::serving
