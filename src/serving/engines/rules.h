// What an engine refuses at start-up, whatever its flags. docs/engines.md lists the rules.
#pragma once

#include <string_view>

#include "serving/engines/candidate.h"

namespace podplan::serving {

// Why the engine would not run `split`, as a clause; empty if it would.
std::string_view BrokenRule(const ServingSetup& setup, const ServingSplit& split, Role role = Role::kBoth);

// Why the engine could not send KV between two pools that it would run apart; empty if it could.
std::string_view BrokenPairRule(const ServingSetup& setup, const ServingSplit& prefill, const ServingSplit& decode);

struct Rule {
  std::string_view text;
  bool (*broken)(const Candidate& candidate);
};

struct PairRule {
  std::string_view text;
  bool (*broken)(const Candidate& prefill, const Candidate& decode);
};

}  // namespace podplan::serving
