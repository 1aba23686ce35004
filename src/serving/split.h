// How one replica of a served model is laid over GPUs.
#pragma once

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

}  // namespace podplan::serving
