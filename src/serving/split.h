// How one replica of a served model is laid over GPUs, and what it is asked to do.
#pragma once

#include <optional>

namespace podplan::serving {

// Ranks are ordered TP first, then attention DP, then PP.
struct ServingSplit {
  int tp = 1;            // Of attention and dense FFNs.
  int attention_dp = 1;  // Groups of `tp` GPUs with their own requests, which share the routed experts.
  int pp = 1;
  int ep = 1;  // Regroups one stage's GPUs, so it divides stage_gpus().
  int cp = 1;  // Decode CP: ranks that would hold copies of a KV head split it by token. Divides TP / KV heads.

  int stage_gpus() const { return tp * attention_dp; }
  int gpus() const { return stage_gpus() * pp; }
  int expert_tp() const { return stage_gpus() / ep; }  // GPUs that share each routed expert.
  bool operator==(const ServingSplit&) const = default;
};

// Tokens in a request. The means set the speed, and the 95th percentiles size the KV cache.
struct Workload {
  double input = 0;
  double output = 0;
  std::optional<double> input_p95;
  std::optional<double> output_p95;

  double longest_input() const { return input_p95.value_or(input); }

  // The longest request that must fit, at its last token.
  double longest() const { return longest_input() + output_p95.value_or(output); }
};

}  // namespace podplan::serving
