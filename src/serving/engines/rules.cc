#include "serving/engines/rules.h"

#include <algorithm>

#include "serving/engines/traits.h"
#include "serving/replica.h"

namespace podplan::serving {
namespace {

constexpr int kFp8Block = 128;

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

std::string_view BrokenFfnRule(const model::Model& model, const model::Ffn& ffn, const ServingSplit& split) {
  const int dense_width = ffn.routed() ? ffn.shared_width : ffn.width;
  if (dense_width % split.tp != 0) return "TP must divide the FFN's width";
  if (!ffn.routed()) {
    return CutsBlocks(model, model.weights.dense, ffn.width, split.tp)
               ? "each GPU's slice of an FP8 FFN must be whole blocks of 128"
               : "";
  }
  if (split.ep > ffn.experts) return "EP must not exceed the number of experts";
  if (ffn.width % split.expert_tp() != 0) return "the GPUs that share an expert must divide its width";
  return CutsBlocks(model, model.weights.experts, ffn.width, split.expert_tp())
             ? "each GPU's slice of an FP8 expert must be whole blocks of 128, or the experts need EP"
             : "";
}

}  // namespace

bool Candidate::has_recurrent_state() const {
  return std::ranges::any_of(setup.model.kinds, [](const model::LayerKind& layer) {
    return layer.attention.kind == model::AttentionKind::kLinear;
  });
}

bool Candidate::has_uneven_experts() const { return setup.model.experts() % split.ep != 0; }

bool Candidate::has_dispatch_library() const {
  const hardware::System& system = setup.system;
  return system.gpu().generation != "ampere" && system.levels.front().link != hardware::Link::kPcie &&
         system.Nodes(split.stage_gpus()) > 1;
}

std::string_view BrokenRule(const ServingSetup& setup, const ServingSplit& split, Role role) {
  const model::Model& model = setup.model;
  if (const std::string_view rule = WhyNotTp(model, split.tp); !rule.empty()) return rule;
  for (const model::LayerKind& layer : model.kinds) {
    for (const auto rule : {BrokenAttentionRule(layer.attention, split), BrokenFfnRule(model, layer.ffn, split)}) {
      if (!rule.empty()) return rule;
    }
  }
  if (split.attention_dp > 1 && !model.has_experts()) return "attention DP needs experts; use replicas";
  for (const Rule& rule : TraitsOf(setup.engine).rules) {
    if (rule.broken({setup, split, role})) return rule.text;
  }
  return "";
}

std::string_view BrokenPairRule(const ServingSetup& setup, const ServingSplit& prefill, const ServingSplit& decode) {
  for (const PairRule& rule : TraitsOf(setup.engine).pair_rules) {
    if (rule.broken({setup, prefill, Role::kPrefill}, {setup, decode, Role::kDecode})) return rule.text;
  }
  return "";
}

}  // namespace podplan::serving
