#include "training/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/format.h"
#include "training/layout.h"

namespace podplan::training {
namespace {

using model::LayerKind;
using C = const Candidate&;

constexpr bool kRequired = true;
constexpr bool kAdvised = false;

template <typename Test>
bool AnyLayer(C c, Test test) {
  return std::ranges::any_of(c.model.kinds, test);
}

bool Fsdp(C c) { return c.job.framework == Framework::kFsdp; }
bool Old(C c) { return c.job.framework == Framework::kMegatron2022; }
int Chunks(C c) { return c.split.pp * c.split.virtual_stages; }

bool SplitsKvHeadsUnevenly(C c) {
  return AnyLayer(c, [tp = c.split.tp](const LayerKind& layer) {
    return layer.attention.kv_heads % tp != 0 && tp % layer.attention.kv_heads != 0;
  });
}

bool SplitsFfnUnevenly(C c) {
  return AnyLayer(c, [&](const LayerKind& layer) {
    const model::Ffn& ffn = layer.ffn;
    return ffn.width % (ffn.routed() ? c.split.expert_tp : c.split.tp) != 0 || ffn.shared_width % c.split.tp != 0;
  });
}

bool TradesHeadsUnevenly(C c) {
  return c.split.cp_method == CpMethod::kAllToAll && AnyLayer(c, [&](const LayerKind& layer) {
           const model::Attention& a = layer.attention;
           return (a.latent() ? a.heads : a.kv_heads) % (c.split.tp * c.split.cp) != 0;
         });
}

bool ShardsUnevenly(C c) {
  const TrainingSplit& s = c.split;
  const int expert_dp = s.stage_gpus() / (s.ep * s.expert_tp);
  return s.shard_copies > 1 && (s.zero == 0 || s.dp % s.shard_copies != 0 || expert_dp % s.shard_copies != 0);
}

// In a pipeline FSDP keeps weights and gradients whole between micro-batches, which is ZeRO 1. Plain replication is
// DDP, which torchtitan combines with nothing else.
bool FsdpLacksZeroStage(C c) {
  const TrainingSplit& s = c.split;
  if (s.pp > 1) return s.zero != 1;
  return s.zero == 1 || (s.zero == 0 && s.tp * s.cp * s.ep > 1);
}

// torchtitan makes its EP group from all the CP ranks, all the TP ranks or none, and some of DP.
bool FsdpLacksExpertGroup(C c) {
  const TrainingSplit& s = c.split;
  if (s.expert_tp == s.tp) return s.ep > 1 && s.ep % s.cp != 0;
  return s.expert_tp > 1 || s.ep % (s.cp * s.tp) != 0;
}

bool RingMeetsLocalAttention(C c) {
  return c.split.cp > 1 && c.split.cp_method == CpMethod::kRing && AnyLayer(c, [](const LayerKind& layer) {
           return layer.attention.kind == model::AttentionKind::kSliding ||
                  layer.attention.kind == model::AttentionKind::kLinear;
         });
}

bool LacksLayout(C c) {
  const int layers = c.model.layers();
  return Old(c) ? layers % Chunks(c) != 0 : Fsdp(c) && !EndsCanGive(layers, Chunks(c));
}

// From Megatron-LM's arguments.py, transformer_config.py and parallel_state.py, Transformer Engine's
// context_parallel.py, and torchtitan's job_config.py, parallel_dims.py and pipeline_parallel.py.
constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kShape, kRequired, "--gpus", [](C c) { return 1.0 * c.split.tp * c.split.cp * c.split.pp * c.split.dp != c.job.gpus; },
     [](C c) {
       return fmt::format("TP{} × CP{} × PP{} must divide the {}", c.split.tp, c.split.cp, c.split.pp, Counted(c.job.gpus, "GPU"));
     }},
    {Scope::kShape, kRequired, "--tp",
     [](C c) { return AnyLayer(c, [&](const LayerKind& layer) { return layer.attention.heads % c.split.tp != 0; }); },
     [](C c) { return fmt::format("TP{} must divide the {} query heads", c.split.tp, c.model.heads()); }},
    {Scope::kShape, kRequired, "--tp", SplitsKvHeadsUnevenly,
     [](C c) {
       return fmt::format("TP{} must be a divisor or a multiple of the {} KV heads", c.split.tp, c.model.kv_heads());
     }},
    {Scope::kShape, kRequired, "--pp", [](C c) { return c.split.pp > c.model.layers() + 2; },
     [](C c) { return fmt::format("{} layers cannot fill {} stages", c.model.layers(), c.split.pp); }},
    {Scope::kShape, kRequired, "--cp", [](C c) { return c.split.cp > 1 && c.job.seq % (2 * c.split.cp) != 0; },
     [](C c) { return fmt::format("2 × CP{} must divide the sequence of {} tokens", c.split.cp, c.job.seq); }},
    {Scope::kShape, kRequired, "--ep", [](C c) { return c.split.ep * 1.0 * c.split.expert_tp > 1 && !c.model.has_experts(); },
     [](C) { return std::string("the model has no experts to spread"); }},
    {Scope::kShape, kRequired, "--ep",
     [](C c) { return AnyLayer(c, [&](const LayerKind& layer) { return layer.ffn.experts % c.split.ep != 0; }); },
     [](C c) { return fmt::format("EP{} must divide the {} experts", c.split.ep, c.model.experts()); }},
    {Scope::kShape, kRequired, "--ep",
     [](C c) { return c.split.stage_gpus() % (std::int64_t{c.split.ep} * c.split.expert_tp) != 0; },
     [](C c) {
       return fmt::format("EP{} × expert TP{} must divide a stage's {} GPUs", c.split.ep, c.split.expert_tp,
                          c.split.stage_gpus());
     }},
    {Scope::kShape, kRequired, "--framework", [](C c) { return Old(c) && c.split.cp > 1; },
     [](C) { return std::string("Megatron had no context parallelism in 2022"); }},
    {Scope::kShape, kAdvised, "--tp", SplitsFfnUnevenly,
     [](C c) { return fmt::format("TP{} must divide the width of every FFN", c.split.tp); }},
    {Scope::kShape, kAdvised, "--tp",
     [](C c) {
       return Fsdp(c) && AnyLayer(c, [&](const LayerKind& layer) {
                return !layer.attention.latent() && layer.attention.kv_heads < c.split.tp;
              });
     },
     [](C c) { return fmt::format("torchtitan cannot copy {} KV heads over TP{}", c.model.kv_heads(), c.split.tp); }},
    {Scope::kShape, kAdvised, "--ep", [](C c) { return Fsdp(c) && c.model.has_experts() && FsdpLacksExpertGroup(c); },
     [](C) {
       return std::string("torchtitan needs EP to be a multiple of CP with expert TP equal to TP, or else of TP × CP");
     }},

    {Scope::kSchedule, kRequired, "--global-batch",
     [](C c) { return c.job.global_batch % (std::int64_t{c.split.dp} * c.split.micro_batch) != 0; },
     [](C c) {
       return fmt::format("DP{} × micro-batch {} must divide the global batch of {}", c.split.dp, c.split.micro_batch,
                          c.job.global_batch);
     }},
    {Scope::kSchedule, kRequired, "--virtual-stages", [](C c) { return c.split.virtual_stages > 1 && c.split.pp == 1; },
     [](C) { return std::string("interleaving needs PP above 1"); }},
    {Scope::kSchedule, kRequired, "--virtual-stages", [](C c) { return Chunks(c) > c.model.layers() + 2; },
     [](C c) {
       return fmt::format("{} layers cannot fill PP{} × {} virtual stages", c.model.layers(), c.split.pp,
                          c.split.virtual_stages);
     }},
    {Scope::kSchedule, kAdvised, "--virtual-stages",
     [](C c) { return c.split.virtual_stages > 1 && c.split.MicroBatches(c.job) % c.split.pp != 0; },
     [](C c) {
       return fmt::format("interleaving needs PP{} to divide the {} of a step", c.split.pp,
                          Counted(c.split.MicroBatches(c.job), "micro-batch", "micro-batches"));
     }},
    {Scope::kSchedule, kAdvised, "--virtual-stages",
     [](C c) { return Old(c) && c.split.virtual_stages > 1 && c.split.pp == 2; },
     [](C) { return std::string("interleaving without overlapped transfers needs PP above 2"); }},
    {Scope::kSchedule, kAdvised, "--pp", [](C c) { return Fsdp(c) && c.split.MicroBatches(c.job) < c.split.pp; },
     [](C c) { return fmt::format("torchtitan needs at least {0} micro-batches for {0} stages", c.split.pp); }},
    {Scope::kSchedule, kAdvised, "--pp", LacksLayout,
     [](C c) {
       return fmt::format("{} has no option for this uneven layout of {} layers in {} chunks",
                          kFrameworks[c.job.framework], c.model.layers(), Chunks(c));
     }},

    {Scope::kOptions, kRequired, "--cp-method", TradesHeadsUnevenly,
     [](C c) {
       return fmt::format("all-to-all CP needs TP{} × CP{} to divide the KV heads", c.split.tp, c.split.cp);
     }},
    {Scope::kOptions, kRequired, "--shard-copies", ShardsUnevenly,
     [](C c) {
       return fmt::format("{} copies of the shards need ZeRO above 0, and must divide DP{} and any expert DP",
                          c.split.shard_copies, c.split.dp);
     }},
    {Scope::kOptions, kAdvised, "--sequence-parallel",
     [](C c) { return c.split.sequence_parallel && c.job.seq / c.split.cp % c.split.tp != 0; },
     [](C c) {
       return fmt::format("sequence parallelism needs TP{} × CP{} to divide the sequence of {} tokens", c.split.tp,
                          c.split.cp, c.job.seq);
     }},
    {Scope::kOptions, kAdvised, "--sequence-parallel",
     [](C c) { return c.split.tp > 1 && !c.split.sequence_parallel && (Fsdp(c) || c.model.has_experts()); },
     [](C c) {
       return fmt::format("TP needs sequence parallelism {}", Fsdp(c) ? "in torchtitan" : "for a model with experts");
     }},
    {Scope::kOptions, kAdvised, "--cp-method",
     [](C c) { return Fsdp(c) && c.split.cp_method == CpMethod::kAllToAll; },
     [](C) { return std::string("torchtitan's CP passes keys and values round a ring"); }},
    {Scope::kOptions, kAdvised, "--cp", RingMeetsLocalAttention,
     [](C) { return std::string("ring CP does not support sliding or linear attention"); }},
    {Scope::kOptions, kAdvised, "--zero", [](C c) { return Fsdp(c) && FsdpLacksZeroStage(c); },
     [](C) { return std::string("torchtitan runs ZeRO 1 in a pipeline, 2 or 3 without one, and 0 for plain DP only"); }},
    {Scope::kOptions, kAdvised, "--zero", [](C c) { return Old(c) && (c.split.zero > 1 || c.split.shard_copies > 1); },
     [](C) { return std::string("Megatron sharded only the optimiser in 2022, and over all of DP"); }},
    {Scope::kOptions, kAdvised, "--zero", [](C c) { return c.split.zero > 1 && c.split.pp > 1; },
     [](C c) { return fmt::format("ZeRO {} does not combine with a pipeline", c.split.zero); }},
});

}  // namespace

std::span<const Rule> Rules() { return kRules; }

const Rule* Violation(const Candidate& candidate, Scope scope, std::span<const Rule> waived) {
  for (const Rule& rule : kRules) {
    if (rule.scope != scope || !rule.broken(candidate)) continue;
    if (rule.required || std::ranges::none_of(waived, [&](const Rule& one) { return &one == &rule; })) return &rule;
  }
  return nullptr;
}

const Rule* Violation(const Candidate& candidate) {
  const auto* rule = std::ranges::find_if(kRules, [&](const Rule& r) { return r.broken(candidate); });
  return rule == kRules.end() ? nullptr : rule;
}

int DefaultExpertTp(const model::Model& model, const TrainingSplit& split) {
  return model.has_experts() && split.cp * split.dp % split.ep == 0 ? split.tp : 1;
}

}  // namespace podplan::training
