#include "plan/serving/splits.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "serving/replica.h"

namespace podplan::plan {
namespace {

using serving::Engine;
using serving::ServingSplit;

// Unless pinned. A replica may also fill a scale-up domain up to kLargestDomain.
constexpr int kMostStages = 8;
constexpr int kLargestReplica = 128;
constexpr int kLargestDomain = 384;

constexpr int kEveryNodeCount = 10;

constexpr int kFp8Block = 128;

// The pin if it is among `sizes`, or all of them where there is no pin.
std::vector<int> Allowed(std::vector<int> sizes, std::optional<int> pin) {
  std::erase_if(sizes, [&](int size) { return size != pin.value_or(size); });
  return sizes;
}

// Every small number of nodes; beyond that, those that are round, fill a domain or share the experts evenly.
bool UsualStage(const serving::ServingSetup& setup, int gpus) {
  const auto nodes = static_cast<unsigned>(setup.system.Nodes(gpus));
  return nodes <= kEveryNodeCount || std::has_single_bit(nodes % 3 == 0 ? nodes / 3 : nodes) ||
         gpus == setup.system.ScaleUpGpus() || (setup.model.has_experts() && setup.model.experts() % gpus == 0);
}

// The ways to lay out one stage of `gpus`.
void AddStageSplits(const model::Model& model, const PoolPins& pins, int gpus, int pp,
                    std::vector<ServingSplit>& splits) {
  // A dense model gains nothing from attention DP that replicas would not give.
  const std::optional<int> one_if_dense = model.has_experts() ? std::nullopt : std::optional(1);
  const std::optional<int> pinned_dp = pins.attention_dp ? pins.attention_dp : one_if_dense;
  const std::optional<int> pinned_ep = pins.ep ? pins.ep : one_if_dense;
  const bool settled = pins.tp && pins.pp && pinned_dp && pinned_ep;
  const std::vector<int> divisors = Divisors(gpus);
  for (const int tp : Allowed(divisors, pins.tp)) {
    const int dp = gpus / tp;
    if (dp != pinned_dp.value_or(dp)) continue;
    const int copies = settled || tp % model.kv_heads() != 0 ? 1 : tp / model.kv_heads();
    for (const int ep : Allowed(divisors, pinned_ep)) {
      for (const int cp : Allowed(Divisors(pins.cp ? tp : copies), pins.cp)) splits.push_back({tp, dp, pp, ep, cp});
    }
  }
}

std::string_view BrokenAttentionRule(const model::Attention& attention, const ServingSplit& split) {
  if (split.cp == 1) return "";
  if (attention.kind != model::AttentionKind::kGqa && attention.kind != model::AttentionKind::kMla) {
    return "decode CP needs full or latent attention in every layer";
  }
  return split.tp % (split.cp * attention.kv_heads) != 0 ? "decode CP must divide TP / KV heads" : "";
}

// The FP8 checkpoints of expert models have a scale for each block, which two GPUs cannot share.
bool CutsBlocks(const model::Model& model, model::NumberFormat format, int width, int parts) {
  return model.has_experts() && format == model::NumberFormat::kFp8 && width % kFp8Block == 0 &&
         width / parts % kFp8Block != 0;
}

std::string_view BrokenFfnRule(const serving::ServingSetup& setup, const model::Ffn& ffn, const ServingSplit& split) {
  const model::Model& model = setup.model;
  const int dense_width = ffn.routed() ? ffn.shared_width : ffn.width;
  if (dense_width % split.tp != 0) return "TP must divide the FFN's width";
  if (!ffn.routed()) {
    return CutsBlocks(model, model.weights.dense, ffn.width, split.tp)
               ? "each GPU's slice of an FP8 FFN must be whole blocks of 128"
               : "";
  }
  if (split.ep > ffn.experts) return "EP must not exceed the number of experts";
  if (setup.engine != Engine::kVllm && ffn.experts % split.ep != 0) return "EP must divide the number of experts";
  if (ffn.width % split.expert_tp() != 0) return "the GPUs that share an expert must divide its width";
  return CutsBlocks(model, model.weights.experts, ffn.width, split.expert_tp())
             ? "each GPU's slice of an FP8 expert must be whole blocks of 128, or the experts need EP"
             : "";
}

std::string_view BrokenEngineRule(const serving::ServingSetup& setup, const ServingSplit& split, Role role) {
  if (split.attention_dp > 1 && !setup.model.has_experts()) return "attention DP needs experts; use replicas";
  if (setup.engine != Engine::kVllm && split.cp > 1) return "only vLLM has decode CP within a TP group";
  if (setup.engine == Engine::kTrtllm) {
    if (IsAmd(setup.system.gpu()) || IsAscend(setup.system.gpu())) return "TensorRT-LLM runs only on NVIDIA GPUs";
    return split.attention_dp > 1 && split.tp > 1 ? "TensorRT-LLM's attention DP takes every GPU of a stage" : "";
  }
  if (role == Role::kDecode && (split.pp > 1 || split.cp > 1)) return "this engine's decode pool takes no PP or CP";
  if (setup.engine == Engine::kSglang) return "";
  if (role == Role::kPrefill && split.pp > 1 &&
      setup.model.kinds.end() !=
          std::ranges::find(setup.model.kinds, model::AttentionKind::kLinear,
                            [](const model::LayerKind& layer) { return layer.attention.kind; })) {
    return "vLLM cannot send linear attention's state from pipeline stages";
  }
  if (split.ep != 1 && split.ep != split.stage_gpus()) return "vLLM's EP is off, or equals TP × attention DP";
  if (split.pp > 1 && split.attention_dp > 1 && split.gpus() > setup.system.ScaleUpGpus()) {
    return "with attention DP, vLLM cannot give each pipeline stage its own nodes";
  }
  return "";
}

}  // namespace

std::vector<ServingSplit> EnumerateSplits(const serving::ServingSetup& setup, const PoolPins& pins, int gpus) {
  const int replicas = pins.replicas.value_or(1);
  const double roomy = std::max<double>(pins.least_gpus() / replicas,
                                        std::clamp(setup.system.ScaleUpGpus(), kLargestReplica, kLargestDomain));
  const int share = gpus / replicas;
  const auto largest = static_cast<int>(std::min<double>(share, roomy));
  const int node = setup.system.gpus_per_node;
  const auto even = [&](int size) { return gpus <= node || node % size == 0 || size % node == 0; };

  std::vector<ServingSplit> splits;
  for (const bool only_usual : {true, false}) {
    for (int pp = pins.pp.value_or(1); pp <= std::min(pins.pp.value_or(kMostStages), setup.model.layers()); ++pp) {
      for (int stage = 1; stage <= largest / pp; ++stage) {
        if (only_usual && !(even(stage) && even(stage * pp) && UsualStage(setup, stage))) continue;
        AddStageSplits(setup.model, pins, stage, pp, splits);
      }
    }
    if (!splits.empty()) break;
  }
  std::ranges::stable_sort(splits, {}, &ServingSplit::gpus);
  return splits;
}

std::string_view BrokenRule(const serving::ServingSetup& setup, const ServingSplit& split, Role role) {
  if (const std::string_view rule = serving::WhyNotTp(setup.model, split.tp); !rule.empty()) return rule;
  for (const model::LayerKind& layer : setup.model.kinds) {
    for (const auto rule : {BrokenAttentionRule(layer.attention, split), BrokenFfnRule(setup, layer.ffn, split)}) {
      if (!rule.empty()) return rule;
    }
  }
  return BrokenEngineRule(setup, split, role);
}

int MostReplicas(const hardware::System& system, int replica_gpus, int gpus) {
  const int domain = std::max(system.ScaleUpGpus(), system.gpus_per_node);
  if (replica_gpus > domain) return gpus / replica_gpus;
  return gpus / domain * (domain / replica_gpus) + gpus % domain / replica_gpus;
}

}  // namespace podplan::plan
