// What a fit knows of its own reach. data/evidence holds one for each family of constants.
#pragma once

#include <map>
#include <string>

#include "evidence/basis.h"
#include "evidence/envelope.h"

namespace podplan::evidence {

struct Ranges {
  // For situations inside the envelope, by their kind. The kind "" is always there.
  std::map<std::string, Spread> by_kind;
  // At a distance of 1 from the envelope, a range is 1 + growth times as wide, on a logarithmic scale.
  double growth = 1;

  Spread At(std::string kind, double distance) const;
};

struct Record {
  Envelope envelope;
  std::map<std::string, Ranges> ranges;  // By the figure, named as in JSON: "tpot_s".
};

// "vllm" for "vllm.experts", and "" for "vllm".
std::string WiderKind(const std::string& kind);

// `spread`, `times` as wide on a logarithmic scale.
Spread Widened(Spread spread, double times);

}  // namespace podplan::evidence
