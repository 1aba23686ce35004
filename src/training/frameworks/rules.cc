#include "training/frameworks/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/format.h"
#include "base/quantity.h"
#include "training/exchange.h"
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
  const int expert_dp = s.stage_gpus() / s.expert_gpus();
  return s.shard_copies > 1 && (s.zero == 0 || s.dp % s.shard_copies != 0 || expert_dp % s.shard_copies != 0);
}

const FrameworkTraits& Offered(const Candidate& c) { return TraitsOf(c.job.framework); }

bool LacksVirtualStages(const Candidate& c) {
  const ScheduleTraits& schedule = TraitsOf(c.split.schedule);
  return c.split.virtual_stages < schedule.fewest_virtual_stages ||
         c.split.virtual_stages > schedule.most_virtual_stages;
}

std::string_view ScheduleLacks(const Candidate& c) {
  return TraitsOf(c.split.schedule).lacks(c.split.PipelineFor(c.job));
}

// What holds in every framework, or follows from its traits.
constexpr std::array kSharedRules = std::to_array<Rule>({
    {Scope::kLayer, kRequired, "--tp",
     [](const Candidate& c) {
       return AnyHeads(c, [&](const Heads& heads) { return heads.queries % c.split.tp != 0; });
     },
     "TP{tp} must divide the {heads} query heads"},
    {Scope::kLayer, kRequired, "--tp", SplitsKvHeadsUnevenly,
     "TP{tp} must be a divisor or a multiple of the {kv_heads} KV heads"},
    {Scope::kLayer, kRequired, "--cp",
     [](const Candidate& c) { return c.split.cp > 1 && c.job.seq % (2 * c.split.cp) != 0; },
     "2 × CP{cp} must divide the sequence of {seq} tokens"},
    {Scope::kLayer, kRequired, "--ep",
     [](const Candidate& c) { return (c.split.ep > 1 || c.split.expert_tp > 1) && !c.model.has_experts(); },
     "the model has no experts to spread"},
    {Scope::kLayer, kRequired, "--ep", SpreadsExpertsUnevenly, "EP{ep} must divide the {experts} experts"},
    {Scope::kLayer, kRequired, "--expert-tp",
     [](const Candidate& c) { return std::int64_t{c.split.ep} * c.split.expert_tp > kMostGpus; },
     "EP{ep} × expert TP{etp} is more GPUs than any job has"},
    {Scope::kLayer, kRequired, "--cp-method", TradesHeadsUnevenly,
     "all-to-all CP needs TP{tp} × CP{cp} to divide the KV heads"},
    {Scope::kLayer, kAdvised, "--tp", SplitsFfnUnevenly, "TP{tp} must divide the width of every FFN"},
    {Scope::kLayer, kAdvised, "--tp", [](const Candidate& c) { return !WhyNotTp(c.model, c.split.tp).empty(); },
     "TP{tp} must divide the groups that the heads form"},
    {Scope::kLayer, kAdvised, "--sequence-parallel",
     [](const Candidate& c) { return c.split.sequence_parallel && c.job.seq / c.split.cp % c.split.tp != 0; },
     "sequence parallelism needs TP{tp} × CP{cp} to divide the sequence of {seq} tokens"},
    {Scope::kLayer, kAdvised, "--sequence-parallel",
     [](const Candidate& c) { return c.split.tp > 1 && !c.split.sequence_parallel && c.model.has_experts(); },
     "TP needs sequence parallelism for a model with experts"},
    {Scope::kLayer, kAdvised, "--schedule", [](const Candidate& c) { return !Offered(c).Launches(c.split.schedule); },
     "{framework} has no {schedule}, which runs in {launched_by}"},
    {Scope::kLayer, kAdvised, "--dispatch", [](const Candidate& c) { return c.split.dispatch == Dispatch::kDeepEpFp8; },
     "{framework} dispatches at 16 bits; FP8 needs DeepEP called from your own code"},
    {Scope::kLayer, kAdvised, "--dispatch",
     [](const Candidate& c) { return c.split.dispatch == Dispatch::kDeepEp && !Offered(c).deepep; },
     "the launch command for {framework} has no DeepEP"},
    {Scope::kLayer, kAdvised, "--dispatch",
     [](const Candidate& c) { return c.split.dispatch == Dispatch::kDeepEp && !RunsDeepEp(c.system, c.split); },
     "DeepEP needs NVLink, Hopper or later, and InfiniBand or RoCE between whole domains"},
    {Scope::kLayer, kAdvised, "--lora", [](const Candidate& c) { return c.job.frozen() && !Offered(c).adapters; },
     "the launch command for {framework} has no adapters; --framework axolotl has"},
    {Scope::kLayer, kAdvised, "--gradients",
     [](const Candidate& c) { return c.job.bf16_gradients == true && !Offered(c).bf16_state; },
     "{framework} sums gradients in FP32"},
    {Scope::kKernels, kAdvised, "--cuda-graphs",
     [](const Candidate& c) { return c.split.cuda_graphs && !Offered(c).cuda_graphs; },
     "{framework} has no CUDA graphs"},
    {Scope::kKernels, kAdvised, "--recompute",
     [](const Candidate& c) { return std::ranges::count(Offered(c).recomputes, c.split.recompute) == 0; },
     "{framework} recomputes whole layers or nothing"},
    {Scope::kShape, kRequired, "--pp", [](const Candidate& c) { return c.split.pp > c.model.layers() + 2; },
     "{layers} layers cannot fill {pp} stages"},
    {Scope::kShape, kRequired, "--ep",
     [](const Candidate& c) { return c.split.stage_gpus() % c.split.expert_gpus() != 0; },
     "EP{ep} × expert TP{etp} must divide a stage's GPUs, which are TP{tp} × CP{cp} × DP{dp}"},
    {Scope::kShape, kRequired, "--global-batch",
     [](const Candidate& c) { return c.job.global_batch % (std::int64_t{c.split.dp} * c.split.micro_batch) != 0; },
     "DP{dp} × micro-batch {micro} must divide the global batch of {batch}"},
    {Scope::kSchedule, kRequired, "--virtual-stages",
     [](const Candidate& c) { return c.split.pp == 1 && c.split.schedule == Schedule::kInterleaved; },
     "interleaving needs PP above 1"},
    {Scope::kSchedule, kRequired, "--schedule",
     [](const Candidate& c) { return c.split.pp == 1 && c.split.schedule != Schedule::k1F1B; },
     "{schedule} needs PP above 1"},
    {Scope::kSchedule, kRequired, "--virtual-stages", LacksVirtualStages,
     "{schedule} cannot run with --virtual-stages {virtual}"},
    {Scope::kSchedule, kRequired, "--virtual-stages",
     [](const Candidate& c) { return c.split.chunks() > c.model.layers() + 2; },
     "{layers} layers cannot fill PP{pp} × {virtual} virtual stages"},
    {Scope::kSchedule, kRequired, "--schedule",
     [](const Candidate& c) { return TraitsOf(c.split.schedule).splits_backward && !ScheduleLacks(c).empty(); },
     "{schedule} needs {lacks}, not {micro_batches} on PP{pp}"},
    {Scope::kSchedule, kAdvised, "--virtual-stages", [](const Candidate& c) { return !ScheduleLacks(c).empty(); },
     "{schedule} needs {lacks}, not {micro_batches} on PP{pp}"},
    {Scope::kSharding, kRequired, "--shard-copies", ShardsUnevenly,
     "{copies} copies of the shards need ZeRO above 0, and must divide DP{dp} and any expert DP"},
    {Scope::kSharding, kAdvised, "--zero", [](const Candidate& c) { return c.split.zero > 1 && c.split.pp > 1; },
     "{framework} does not combine ZeRO {zero} with a pipeline"},
    {Scope::kSharding, kAdvised, "--zero",
     [](const Candidate& c) { return std::ranges::count(Offered(c).zero_stages, c.split.zero) == 0; },
     "{framework} has no ZeRO {zero}"},
    {Scope::kSharding, kAdvised, "--moments",
     [](const Candidate& c) { return c.split.bf16_moments && !Offered(c).bf16_state; },
     "{framework} keeps Adam's moments in FP32"},
});

// Shared and own together, by scope.
std::span<const Rule> RulesOf(Framework framework) {
  static const auto all = [] {
    std::array<std::vector<Rule>, kFrameworks.names.size()> merged;
    for (std::size_t index = 0; index < merged.size(); ++index) {
      const std::span<const Rule> own = TraitsOf(static_cast<Framework>(index)).rules;
      std::vector<Rule>& rules = merged[index];
      rules.assign(kSharedRules.begin(), kSharedRules.end());
      rules.insert(rules.end(), own.begin(), own.end());
      std::ranges::stable_sort(rules, {}, [](const Rule& rule) { return std::pair(rule.scope, !rule.required); });
    }
    return merged;
  }();
  return all[static_cast<std::size_t>(framework)];
}

}  // namespace

std::string Rule::Explain(const Candidate& c) const {
  using fmt::arg;
  const TrainingSplit& s = c.split;
  const ScheduleTraits& schedule = TraitsOf(s.schedule);
  return fmt::format(
      fmt::runtime(reason), arg("framework", Offered(c).title), arg("tp", s.tp), arg("cp", s.cp), arg("pp", s.pp),
      arg("dp", s.dp), arg("ep", s.ep), arg("etp", s.expert_tp), arg("virtual", s.virtual_stages),
      arg("chunks", s.chunks()), arg("zero", s.zero), arg("copies", s.shard_copies), arg("micro", s.micro_batch),
      arg("micro_batches", Counted(s.MicroBatches(c.job), "micro-batch", "micro-batches")),
      arg("batch", c.job.global_batch), arg("seq", c.job.seq), arg("layers", c.model.layers()),
      arg("heads", c.model.heads()), arg("kv_heads", c.model.kv_heads()), arg("experts", c.model.experts()),
      arg("schedule", schedule.title), arg("launched_by", schedule.launched_by), arg("lacks", ScheduleLacks(c)));
}

const Rule* Violation(const Candidate& candidate, Scope scope, std::span<const Rule* const> waived) {
  const std::span<const Rule> rules = RulesOf(candidate.job.framework);
  for (auto rule = std::ranges::lower_bound(rules, scope, {}, &Rule::scope);
       rule != rules.end() && rule->scope == scope; ++rule) {
    if (rule->broken(candidate) && std::ranges::count(waived, &*rule) == 0) return &*rule;
  }
  return nullptr;
}

const Rule* Violation(const Candidate& candidate) {
  const std::span<const Rule> rules = RulesOf(candidate.job.framework);
  const auto rule = std::ranges::find_if(rules, [&](const Rule& one) { return one.broken(candidate); });
  return rule == rules.end() ? nullptr : &*rule;
}

bool SplitsTheModel(const Candidate& candidate) { return candidate.split.layer_gpus() * candidate.split.pp > 1; }

}  // namespace podplan::training
