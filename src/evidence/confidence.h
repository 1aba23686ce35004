// The one rule that says what a prediction rests on, and how far off it may be. docs/accuracy.md describes it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "evidence/basis.h"
#include "evidence/constants.h"
#include "evidence/situation.h"

namespace podplan::evidence {

struct Site;

struct Confidence {
  Basis basis = Basis::kIdeal;
  std::vector<std::string> unmeasured;  // What makes it extrapolated, as noun phrases.
  int site_runs = 0;                    // The user's own runs that it rests on, where it lies near them.
  std::map<std::string, Spread, std::less<>> spreads;

  // Of a figure, named as in JSON: "tpot_s". One that no run measured gets the widest of the others.
  Spread Of(std::string_view figure) const;
};

// `constants` made the prediction; they are null for the ideal model. `site`, if any, adjusted them. It takes some
// microseconds.
Confidence Judge(const Constants* constants, const Situation& situation, const Site* site = nullptr);

}  // namespace podplan::evidence
