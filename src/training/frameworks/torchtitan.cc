// torchtitan 0.2. Flags and rules are those of its job_config.py, parallel_dims.py and pipeline_parallel.py.
#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "training/frameworks/launch.h"
#include "training/frameworks/traits.h"
#include "training/layout.h"

namespace podplan::training {
namespace {
namespace torchtitan {

// In a pipeline FSDP keeps weights and gradients whole between micro-batches, which is ZeRO 1. Plain replication is
// DDP, which torchtitan combines with nothing else.
bool LacksZeroStage(const Candidate& c) {
  const TrainingSplit& s = c.split;
  if (s.pp > 1) return s.zero != 1;
  return s.zero == 1 || (s.zero == 0 && s.tp * s.cp * s.ep > 1);
}

// torchtitan makes its EP group from all the CP ranks, all the TP ranks or none, and some of DP.
bool LacksExpertGroup(const Candidate& c) {
  const TrainingSplit& s = c.split;
  if (s.expert_tp == s.tp) return s.ep > 1 && s.ep % s.cp != 0;
  return s.expert_tp > 1 || s.ep % (s.cp * s.tp) != 0;
}

constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kShape, kAdvised, "--tp",
     [](const Candidate& c) {
       return c.model.AnyBlock([&](const model::Block& block) {
         return block.heads && !block.heads->latent && block.heads->kv < c.split.tp;
       });
     },
     [](const Candidate& c) {
       return fmt::format("torchtitan cannot copy {} KV heads over TP{}", c.model.kv_heads(), c.split.tp);
     }},
    {Scope::kShape, kAdvised, "--ep", [](const Candidate& c) { return c.model.has_experts() && LacksExpertGroup(c); },
     [](const Candidate&) {
       return std::string("torchtitan needs EP to be a multiple of CP with expert TP equal to TP, or else of TP × CP");
     }},
    {Scope::kSchedule, kAdvised, "--pp", [](const Candidate& c) { return c.split.MicroBatches(c.job) < c.split.pp; },
     [](const Candidate& c) {
       return fmt::format("torchtitan needs at least {0} micro-batches for {0} stages", c.split.pp);
     }},
    {Scope::kSchedule, kAdvised, "--pp",
     [](const Candidate& c) { return !EndsCanGive(c.model.layers(), c.split.chunks()); }, NoSuchLayout},
    {Scope::kOptions, kAdvised, "--sequence-parallel",
     [](const Candidate& c) { return c.split.tp > 1 && !c.split.sequence_parallel; },
     [](const Candidate&) { return std::string("TP needs sequence parallelism in torchtitan"); }},
    {Scope::kOptions, kAdvised, "--cp-method",
     [](const Candidate& c) { return c.split.cp_method == CpMethod::kAllToAll; },
     [](const Candidate&) { return std::string("torchtitan's CP passes keys and values round a ring"); }},
    {Scope::kOptions, kAdvised, "--zero", [](const Candidate& c) { return LacksZeroStage(c); },
     [](const Candidate&) {
       return std::string("torchtitan runs ZeRO 1 in a pipeline, 2 or 3 without one, and 0 for plain DP only");
     }},
});

void AddPipeline(const Setting& setting, const TrainingSplit& split, Lines& lines) {
  lines.Add("--parallelism.pipeline_parallel_degree {} --parallelism.pipeline_parallel_schedule {}1F1B", split.pp,
            split.virtual_stages > 1 ? "Interleaved" : "");
  lines.Add("--parallelism.pipeline_parallel_microbatch_size {}", split.micro_batch);
  const std::vector<int> chunks = LayOut(setting.model, split.pp, split.virtual_stages).chunks;
  const int full = CeilDiv(setting.model.layers(), split.pp * split.virtual_stages);
  lines.Add("--parallelism.pipeline_parallel_layers_per_stage {}", full);
  lines.Add("--parallelism.pipeline_parallel_first_stage_less_layers {}", full - chunks.front());
  lines.Add("--parallelism.pipeline_parallel_last_stage_less_layers {}", full - chunks.back());
}

void AddFloat8(bool experts, Lines& lines) {
  lines.Add("--model.converters quantize.linear.float8{}", experts ? ",quantize.grouped_mm.float8" : "");
  lines.Add("--quantize.linear.float8.filter_fqns output{}", experts ? ",router.gate" : "");
  if (experts) lines.Add("--quantize.grouped_mm.float8.fqns experts");
}

std::string Launch(const Setting& setting, const TrainingSplit& split) {
  const TrainingJob& job = setting.job;
  const int copies = split.zero == 0 ? split.dp : split.shard_copies;
  Lines lines;
  lines.Add(kAllocator);
  lines.Add("{}", Torchrun(setting));
  lines.Add(R"(-m torchtitan.train --job.config_file "$CONFIG_FILE" --compile.enable)");
  // A pipeline's local batch is all its micro-batches; without one, torchtitan accumulates up to the global batch.
  lines.Add("--training.seq_len {} --training.global_batch_size {} --training.local_batch_size {}", job.seq,
            job.global_batch, split.pp > 1 ? job.global_batch / split.dp : split.micro_batch);
  lines.Add("--parallelism.data_parallel_replicate_degree {} --parallelism.data_parallel_shard_degree {}", copies,
            split.dp / copies);
  if (split.zero > 0) lines.Add("--parallelism.fsdp_reshard_after_forward {}", split.zero == 3 ? "default" : "never");
  lines.Add("--parallelism.tensor_parallel_degree {} --parallelism.context_parallel_degree {}", split.tp, split.cp);
  if (split.cp > 1) lines.Add("--parallelism.context_parallel_rotate_method alltoall");
  if (split.pp > 1) AddPipeline(setting, split, lines);
  if (setting.model.has_experts()) {
    lines.Add("--parallelism.expert_parallel_degree {} --parallelism.expert_tensor_parallel_degree {}", split.ep,
              split.expert_tp);
  }
  lines.Add("--activation_checkpoint.mode {}{}", kRecomputes[split.recompute],
            split.recompute == Recompute::kSelective ? " --activation_checkpoint.selective_ac_option 2" : "");
  if (job.precision == Precision::kFp8) AddFloat8(setting.model.has_experts(), lines);
  return lines.Text();
}

}  // namespace torchtitan
}  // namespace

const FrameworkTraits& Torchtitan() {
  static const FrameworkTraits traits{.precisions = {Precision::kBf16, Precision::kFp8},
                                      .zero_stages = {3, 2, 1, 0},
                                      .recomputes = {Recompute::kNone, Recompute::kSelective, Recompute::kFull},
                                      .experts = true,
                                      .rules = torchtitan::kRules,
                                      .launch = torchtitan::Launch};
  return traits;
}

}  // namespace podplan::training
