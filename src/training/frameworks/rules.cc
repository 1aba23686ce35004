#include "training/frameworks/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/format.h"
#include "training/frameworks/traits.h"

namespace podplan::training {
namespace {

using model::Block;
using model::Heads;

template <typename Test>
bool AnyHeads(const Candidate& c, Test test) {
  return c.model.AnyBlock([&](const Block& block) { return block.heads && test(*block.heads); });
}

bool SplitsKvHeadsUnevenly(const Candidate& c) {
  return AnyHeads(c, [tp = c.split.tp](const Heads& heads) { return heads.kv % tp != 0 && tp % heads.kv != 0; });
}

bool SplitsFfnUnevenly(const Candidate& c) {
  return c.model.AnyBlock([&](const Block& block) {
    if (block.routing && block.routing->expert_width % c.split.expert_tp != 0) return true;
    return !block.heads && static_cast<int>(block.inner_width) % c.split.tp != 0;
  });
}

bool SpreadsExpertsUnevenly(const Candidate& c) {
  return c.model.AnyBlock(
      [&](const Block& block) { return block.routing && block.routing->experts % c.split.ep != 0; });
}

bool TradesHeadsUnevenly(const Candidate& c) {
  return c.split.cp_method == CpMethod::kAllToAll && AnyHeads(c, [&](const Heads& heads) {
           return (heads.latent ? heads.queries : heads.kv) % (c.split.tp * c.split.cp) != 0;
         });
}

bool ShardsUnevenly(const Candidate& c) {
  const TrainingSplit& s = c.split;
  const int expert_dp = s.stage_gpus() / (s.ep * s.expert_tp);
  return s.shard_copies > 1 && (s.zero == 0 || s.dp % s.shard_copies != 0 || expert_dp % s.shard_copies != 0);
}

bool RingMeetsLocalAttention(const Candidate& c) {
  return c.split.cp > 1 && c.split.cp_method == CpMethod::kRing && (c.model.has_windows() || c.model.has_state());
}

// What holds in every framework.
constexpr std::array kSharedRules = std::to_array<Rule>({
    {Scope::kShape, kRequired, "--gpus", [](const Candidate& c) { return 1.0 * c.split.tp * c.split.cp * c.split.pp * c.split.dp != c.job.gpus; },
     [](const Candidate& c) {
       return fmt::format("TP{} × CP{} × PP{} must divide the {}", c.split.tp, c.split.cp, c.split.pp, Counted(c.job.gpus, "GPU"));
     }},
    {Scope::kShape, kRequired, "--tp",
     [](const Candidate& c) { return AnyHeads(c, [&](const Heads& heads) { return heads.queries % c.split.tp != 0; }); },
     [](const Candidate& c) { return fmt::format("TP{} must divide the {} query heads", c.split.tp, c.model.heads()); }},
    {Scope::kShape, kRequired, "--tp", SplitsKvHeadsUnevenly,
     [](const Candidate& c) {
       return fmt::format("TP{} must be a divisor or a multiple of the {} KV heads", c.split.tp, c.model.kv_heads());
     }},
    {Scope::kShape, kRequired, "--pp", [](const Candidate& c) { return c.split.pp > c.model.layers() + 2; },
     [](const Candidate& c) { return fmt::format("{} layers cannot fill {} stages", c.model.layers(), c.split.pp); }},
    {Scope::kShape, kRequired, "--cp", [](const Candidate& c) { return c.split.cp > 1 && c.job.seq % (2 * c.split.cp) != 0; },
     [](const Candidate& c) { return fmt::format("2 × CP{} must divide the sequence of {} tokens", c.split.cp, c.job.seq); }},
    {Scope::kShape, kRequired, "--ep", [](const Candidate& c) { return c.split.ep * 1.0 * c.split.expert_tp > 1 && !c.model.has_experts(); },
     [](const Candidate&) { return std::string("the model has no experts to spread"); }},
    {Scope::kShape, kRequired, "--ep",
     SpreadsExpertsUnevenly,
     [](const Candidate& c) { return fmt::format("EP{} must divide the {} experts", c.split.ep, c.model.experts()); }},
    {Scope::kShape, kRequired, "--ep",
     [](const Candidate& c) { return c.split.stage_gpus() % (std::int64_t{c.split.ep} * c.split.expert_tp) != 0; },
     [](const Candidate& c) {
       return fmt::format("EP{} × expert TP{} must divide a stage's {} GPUs", c.split.ep, c.split.expert_tp,
                          c.split.stage_gpus());
     }},
    {Scope::kShape, kAdvised, "--tp", SplitsFfnUnevenly,
     [](const Candidate& c) { return fmt::format("TP{} must divide the width of every FFN", c.split.tp); }},

    {Scope::kSchedule, kRequired, "--global-batch",
     [](const Candidate& c) { return c.job.global_batch % (std::int64_t{c.split.dp} * c.split.micro_batch) != 0; },
     [](const Candidate& c) {
       return fmt::format("DP{} × micro-batch {} must divide the global batch of {}", c.split.dp, c.split.micro_batch,
                          c.job.global_batch);
     }},
    {Scope::kSchedule, kRequired, "--virtual-stages", [](const Candidate& c) { return c.split.virtual_stages > 1 && c.split.pp == 1; },
     [](const Candidate&) { return std::string("interleaving needs PP above 1"); }},
    {Scope::kSchedule, kRequired, "--virtual-stages", [](const Candidate& c) { return c.split.chunks() > c.model.layers() + 2; },
     [](const Candidate& c) {
       return fmt::format("{} layers cannot fill PP{} × {} virtual stages", c.model.layers(), c.split.pp,
                          c.split.virtual_stages);
     }},
    {Scope::kSchedule, kAdvised, "--virtual-stages",
     [](const Candidate& c) { return c.split.virtual_stages > 1 && c.split.MicroBatches(c.job) % c.split.pp != 0; },
     [](const Candidate& c) {
       return fmt::format("interleaving needs PP{} to divide the {} of a step", c.split.pp,
                          Counted(c.split.MicroBatches(c.job), "micro-batch", "micro-batches"));
     }},

    {Scope::kOptions, kRequired, "--cp-method", TradesHeadsUnevenly,
     [](const Candidate& c) {
       return fmt::format("all-to-all CP needs TP{} × CP{} to divide the KV heads", c.split.tp, c.split.cp);
     }},
    {Scope::kOptions, kRequired, "--shard-copies", ShardsUnevenly,
     [](const Candidate& c) {
       return fmt::format("{} copies of the shards need ZeRO above 0, and must divide DP{} and any expert DP",
                          c.split.shard_copies, c.split.dp);
     }},
    {Scope::kOptions, kAdvised, "--sequence-parallel",
     [](const Candidate& c) { return c.split.sequence_parallel && c.job.seq / c.split.cp % c.split.tp != 0; },
     [](const Candidate& c) {
       return fmt::format("sequence parallelism needs TP{} × CP{} to divide the sequence of {} tokens", c.split.tp,
                          c.split.cp, c.job.seq);
     }},
    {Scope::kOptions, kAdvised, "--sequence-parallel",
     [](const Candidate& c) { return c.split.tp > 1 && !c.split.sequence_parallel && c.model.has_experts(); },
     [](const Candidate&) { return std::string("TP needs sequence parallelism for a model with experts"); }},
    {Scope::kOptions, kAdvised, "--cp", RingMeetsLocalAttention,
     [](const Candidate&) { return std::string("ring CP does not support sliding or linear attention"); }},
    {Scope::kOptions, kAdvised, "--zero", [](const Candidate& c) { return c.split.zero > 1 && c.split.pp > 1; },
     [](const Candidate& c) { return fmt::format("ZeRO {} does not combine with a pipeline", c.split.zero); }},
});

std::vector<Rule> MergedRules(Framework framework) {
  const std::span<const Rule> own = TraitsOf(framework).rules;
  std::vector<Rule> rules(kSharedRules.begin(), kSharedRules.end());
  rules.insert(rules.end(), own.begin(), own.end());
  std::ranges::stable_sort(rules, {}, [](const Rule& rule) { return std::pair(rule.scope, !rule.required); });
  return rules;
}

}  // namespace

std::span<const Rule> Rules(Framework framework) {
  static const auto all = [] {
    std::array<std::vector<Rule>, kFrameworks.names.size()> merged;
    for (std::size_t index = 0; index < merged.size(); ++index)
      merged[index] = MergedRules(static_cast<Framework>(index));
    return merged;
  }();
  return all[static_cast<std::size_t>(framework)];
}

const Rule* Violation(const Candidate& candidate, Scope scope, std::span<const Rule> waived) {
  for (const Rule& rule : Rules(candidate.job.framework)) {
    if (rule.scope != scope || !rule.broken(candidate)) continue;
    if (rule.required || std::ranges::none_of(waived, [&](const Rule& one) { return &one == &rule; })) return &rule;
  }
  return nullptr;
}

const Rule* Violation(const Candidate& candidate) {
  const std::span<const Rule> rules = Rules(candidate.job.framework);
  const auto rule = std::ranges::find_if(rules, [&](const Rule& one) { return one.broken(candidate); });
  return rule == rules.end() ? nullptr : &*rule;
}

std::string NoSuchLayout(const Candidate& c) {
  return fmt::format("{} has no option for this uneven layout of {} layers in {} chunks", kFrameworks[c.job.framework],
                     c.model.layers(), c.split.chunks());
}

int DefaultExpertTp(const model::Model& model, const TrainingSplit& split) {
  return model.has_experts() && split.cp * split.dp % split.ep == 0 ? split.tp : 1;
}

}  // namespace podplan::training
