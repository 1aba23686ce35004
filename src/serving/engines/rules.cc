#include "serving/engines/rules.h"

#include <algorithm>

#include "serving/engines/traits.h"
#include "serving/replica.h"

namespace podplan::serving {
namespace {

std::string_view BrokenAttentionRule(const model::Block& block, const ServingSplit& split) {
  if (split.cp == 1) return "";
  const auto partial = [](const model::Scan& scan) { return scan.window > 0 || scan.top_k > 0; };
  if (block.recurrence || std::ranges::any_of(block.scans, partial)) {
    return "decode CP needs full or latent attention in every layer";
  }
  return split.tp % (split.cp * block.heads->kv) != 0 ? "decode CP must divide TP / KV heads" : "";
}

// Two GPUs cannot share the scale of a block.
bool CutsBlocks(const model::Block& block, model::Use use, int ranks) {
  return std::ranges::any_of(block.matrices, [&](const model::Matrix& matrix) {
    return matrix.use == use && matrix.format.block_scaled() &&
           static_cast<int>(matrix.in) % matrix.format.group == 0 && matrix.cut == model::Cut::kInputs &&
           matrix.SplitsGroup(ranks);
  });
}

std::string_view BrokenFfnRule(const model::Block& block, const ServingSplit& split) {
  if (static_cast<int>(block.inner_width) % split.tp != 0) return "TP must divide the FFN's width";
  if (!block.routing) {
    return CutsBlocks(block, model::Use::kDense, split.tp)
               ? "each GPU's slice of an FP8 FFN must be whole blocks of 128"
               : "";
  }
  if (split.ep > block.routing->experts) return "EP must not exceed the number of experts";
  if (block.routing->expert_width % split.expert_tp() != 0)
    return "the GPUs that share an expert must divide its width";
  return CutsBlocks(block, model::Use::kExpert, split.expert_tp())
             ? "each GPU's slice of an FP8 expert must be whole blocks of 128, or the experts need EP"
             : "";
}

}  // namespace

bool Candidate::has_recurrent_state() const { return setup.model.has_state(); }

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
    for (const model::Block& block : layer.blocks) {
      const std::string_view rule = block.heads ? BrokenAttentionRule(block, split) : BrokenFfnRule(block, split);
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
