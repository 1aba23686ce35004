#include "serving/speculation.h"

namespace podplan::serving {
namespace {

// A drafted token counts only if all before it do.
struct Odds {
  double first = 0;  // That the first drafted token is accepted.
  double decay = 1;  // Multiplies the chance from each token to the next.
};

// Chosen to follow the published acceptance lengths that docs/model/serving.md lists.
Odds OddsOf(Drafter method) {
  switch (method) {
    case Drafter::kMtp:
      return {0.87, 0.85};
    case Drafter::kEagle:
      return {0.80, 0.93};
    case Drafter::kNgram:
      return {0.42, 1};
    case Drafter::kNone:
      break;
  }
  return {};
}

}  // namespace

double Speculation::TokensPerPass(double yield) const {
  if (acceptance && on()) return *acceptance;
  auto [chance, decay] = OddsOf(method);
  double tokens = 1;
  double reached = 1;
  for (int token = 0; token < draft_tokens; ++token) {
    reached *= chance;
    tokens += reached * yield;
    chance *= decay;
  }
  return tokens;
}

}  // namespace podplan::serving
