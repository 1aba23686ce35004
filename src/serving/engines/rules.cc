#include "serving/engines/rules.h"

#include <algorithm>

#include "serving/engines/traits.h"

namespace podplan::serving {
namespace {

bool HasPartialAttention(const model::Model& model) {
  return model.has_state() || model.has_windows() || model.has_sparse_attention();
}

bool GathersLatents(const model::Model& model) {
  return model.AnyBlock(
      [](const model::Block& block) { return std::ranges::any_of(block.scans, &model::Scan::gathered); });
}

bool CutsKvCopies(const Candidate& c) {
  return c.model().AnyBlock(
      [&](const model::Block& block) { return block.heads && c.split.tp % (c.split.cp * block.heads->kv) != 0; });
}

bool CutsExpertWidth(const Candidate& c) {
  return c.model().AnyBlock([&](const model::Block& block) {
    return block.routing && block.routing->expert_width % c.split.expert_tp() != 0;
  });
}

// The engines pad each slice of an MXFP4 expert to whole groups as they load it.
bool CutsExpertGroups(const Candidate& c) {
  return c.model().AnyBlock([&](const model::Block& block) {
    return std::ranges::any_of(block.matrices, [&](const model::Matrix& matrix) {
      return matrix.use == model::Use::kExpert && matrix.format.number != model::NumberFormat::kMxfp4 &&
             matrix.SplitsGroup(c.split.expert_tp());
    });
  });
}

bool CutsAttentionGroups(const Candidate& c) {
  return c.model().AnyBlock([&](const model::Block& block) {
    return block.heads && std::ranges::any_of(block.matrices, [&](const model::Matrix& matrix) {
             return matrix.SplitsGroup(c.split.tp);
           });
  });
}

// Those of every engine.
constexpr Rule kCommonRules[] = {
    {"decode CP needs full or latent attention in every layer",
     [](const Candidate& c) { return c.split.cp > 1 && HasPartialAttention(c.model()); }},
    {"decode CP must divide TP / KV heads", [](const Candidate& c) { return c.split.cp > 1 && CutsKvCopies(c); }},
    {"attention DP needs experts; use replicas",
     [](const Candidate& c) { return c.split.attention_dp > 1 && !c.model().has_experts(); }},
    {"each GPU's slice of the FFN must be whole columns and whole quantisation groups",
     [](const Candidate& c) { return c.CutsDenseFfn(c.split.tp); }},
    {"each GPU's slice of attention must be whole quantisation groups", CutsAttentionGroups},
    {"each GPU's slice of the shared expert must be whole columns and whole quantisation groups",
     [](const Candidate& c) { return c.CutsSharedExpert(c.split.tp); }},
    {"EP must not exceed the number of experts",
     [](const Candidate& c) { return c.split.ep > std::max(1, c.expert_slots()); }},
    {"the GPUs that share an expert must divide its width", CutsExpertWidth},
    {"each GPU's slice of an expert must be whole quantisation groups, or the experts need EP", CutsExpertGroups},
    {"redundant experts need an EP that divides all the experts, copies included",
     [](const Candidate& c) {
       return c.setup.settings.redundant_experts > 0 && (c.split.ep == 1 || !c.has_even_experts());
     }},
    {"sparse latent attention has no kernels before Hopper",
     [](const Candidate& c) { return c.gpu().Before(hardware::kHopper) && GathersLatents(c.model()); }},
    {"latent attention has no FP8 cache before Ada",
     [](const Candidate& c) {
       return c.gpu().Before(hardware::kAda) && c.fp8_kv() && c.model().has_latent_attention();
     }},
};

std::string_view FirstBroken(std::span<const Rule> rules, const Candidate& candidate) {
  const auto broken = std::ranges::find_if(rules, [&](const Rule& rule) { return rule.broken(candidate); });
  return broken == rules.end() ? "" : broken->text;
}

}  // namespace

std::string_view BrokenRule(const ServingSetup& setup, const ServingSplit& split, Role role) {
  std::string_view rule = WhyNotTp(setup.model, split.tp);
  if (rule.empty()) rule = FirstBroken(kCommonRules, {setup, split, role});
  return rule.empty() ? FirstBroken(TraitsOf(setup.engine).rules, {setup, split, role}) : rule;
}

std::string_view BrokenPairRule(const ServingSetup& setup, const ServingSplit& prefill, const ServingSplit& decode) {
  for (const PairRule& rule : TraitsOf(setup.engine).pair_rules) {
    if (rule.broken({setup, prefill, Role::kPrefill}, {setup, decode, Role::kDecode})) return rule.text;
  }
  return "";
}

}  // namespace podplan::serving
