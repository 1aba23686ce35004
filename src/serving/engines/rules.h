// What an engine refuses at start-up. docs/engines.md lists the rules.
#pragma once

#include <string_view>

#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::serving {

// What a replica does.
enum class Role { kBoth, kPrefill, kDecode };

// Why the engine would not run `split`; empty if it would.
std::string_view BrokenRule(const ServingSetup& setup, const ServingSplit& split, Role role = Role::kBoth);

// Why the engine could not send KV between two pools that it would run apart; empty if it could.
std::string_view BrokenPairRule(const ServingSetup& setup, const ServingSplit& prefill, const ServingSplit& decode);

// The rest is for the engines' own files.

// A replica that an engine is asked to run.
struct Candidate {
  const ServingSetup& setup;
  ServingSplit split;
  Role role = Role::kBoth;

  bool on_amd() const { return setup.system.gpu().generation.starts_with("cdna"); }
  bool on_ascend() const { return setup.system.gpu().generation == "ascend"; }
  bool has_recurrent_state() const;
  bool has_uneven_experts() const;
  bool stage_in_one_domain() const { return split.stage_gpus() <= setup.system.ScaleUpGpus(); }

  // Attention-DP groups with whole experts on each GPU, so that tokens could travel to their experts alone.
  bool can_dispatch() const { return split.attention_dp > 1 && split.expert_tp() == 1; }

  // A stage spans nodes whose GPUs a library such as DeepEP can join.
  bool has_dispatch_library() const;
};

struct Rule {
  std::string_view text;  // A clause, such as "EP must divide the number of experts".
  bool (*broken)(const Candidate& candidate);
};

struct PairRule {
  std::string_view text;
  bool (*broken)(const Candidate& prefill, const Candidate& decode);
};

}  // namespace podplan::serving
