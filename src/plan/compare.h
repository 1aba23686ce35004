// The one way that plans, systems, domains and fabrics are set against each other.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "evidence/basis.h"

namespace podplan::plan {

// The median error that `spread` implies, as a share. Scores closer than this are a tie; 0 for the ideal model.
double TieMargin(evidence::Spread spread);

// Of two positive scores, such as step times or throughputs.
bool Tied(double a, double b, evidence::Spread spread);

// The chance that the true figure is at most `factor` times its estimate.
double ChanceWithin(double factor, evidence::Spread spread);

struct Contender {
  double score = 0;  // Higher wins. 0 where no plan works.
  evidence::Spread spread;
  evidence::Basis basis = evidence::Basis::kCalibrated;
  double burden = 0;  // What to keep low among equals: a price, a domain's size, how hard a plan is to run.
};

// The vectors are in the contenders' order. `top` and `choice` are empty where none works.
struct Comparison {
  std::optional<std::size_t> top;     // The first with the highest score.
  std::optional<std::size_t> choice;  // Of those tied with it: the best basis, then the least burden, then the score.
  std::vector<bool> tie;              // With the top one, which ties with itself.
  std::vector<std::optional<double>> loss;  // The top score over this one's, less 1.
};

// A contender ties where its loss is within `margin` or, without one, within the wider of its own and the top one's
// errors.
Comparison Compare(std::span<const Contender> contenders, std::optional<double> margin = {});

}  // namespace podplan::plan
