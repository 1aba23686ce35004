// torchtitan, whose runs are Python functions that `--module` and `--config` name. Fields and rules are those of its
// config/configs.py, config/validation.py and the models' config_registry.py.
#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "training/frameworks/launch.h"
#include "training/layout.h"

namespace podplan::training {
namespace {
namespace torchtitan {

// In a pipeline FSDP keeps weights and gradients whole between micro-batches, which is ZeRO 1. Plain replication is
// DDP, which torchtitan combines with nothing else.
bool LacksZeroStage(const Candidate& c) {
  const TrainingSplit& s = c.split;
  if (s.pp > 1) return s.zero != 1;
  return s.zero == 1 || (s.zero == 0 && s.layer_gpus() > 1);
}

bool CopiesKvHeads(const Candidate& c) {
  return c.model.AnyBlock(
      [&](const model::Block& block) { return block.heads && !block.heads->latent && block.heads->kv < c.split.tp; });
}

bool HasFp8Experts(const Candidate& c) { return c.job.narrow() && c.model.has_experts(); }

constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kLayer, kAdvised, "--tp", CopiesKvHeads, "torchtitan cannot copy {kv_heads} KV heads over TP{tp}"},
    {Scope::kLayer, kAdvised, "--expert-tp", [](const Candidate& c) { return c.split.expert_tp > 1; }, "torchtitan does not split experts by TP"},
    {Scope::kLayer, kAdvised, "--ep", [](const Candidate& c) { return c.model.has_experts() && c.split.ep % (c.split.tp * c.split.cp) != 0; }, "torchtitan needs EP to be a multiple of TP{tp} × CP{cp}"},
    {Scope::kLayer, kAdvised, "--sequence-parallel", [](const Candidate& c) { return c.split.tp > 1 && !c.split.sequence_parallel; }, "TP needs sequence parallelism in torchtitan"},
    {Scope::kLayer, kAdvised, "--cp-method", [](const Candidate& c) { return c.split.cp_method == CpMethod::kAllToAll; }, "torchtitan's CP gathers keys and values"},
    {Scope::kLayer, kAdvised, "--cp", [](const Candidate& c) { return c.split.cp > 1 && (c.model.has_latent_attention() || c.model.has_state()); }, "torchtitan has no CP for latent or linear attention"},
    {Scope::kLayer, kAdvised, "--cp", [](const Candidate& c) { return c.split.cp > 1 && HasFp8Experts(c); }, "torchtitan's FP8 experts do not combine with CP"},
    {Scope::kKernels, kAdvised, "--cuda-graphs", [](const Candidate& c) { return c.split.cuda_graphs && c.model.has_experts(); }, "torchtitan's graph holds the whole step, which routed experts interrupt"},
    {Scope::kShape, kAdvised, "--pp", [](const Candidate& c) { return c.split.pp > 1 && HasFp8Experts(c); }, "torchtitan's FP8 experts do not combine with a pipeline"},
    {Scope::kShape, kAdvised, "--pp", [](const Candidate& c) { return c.split.pp > 1 && c.model.tied_embeddings; }, "torchtitan cannot tie the embedding to the head across a pipeline"},
    {Scope::kShape, kAdvised, "--cuda-graphs", [](const Candidate& c) { return c.split.cuda_graphs && c.split.pp > 1; }, "torchtitan has no CUDA graphs in a pipeline"},
    {Scope::kShape, kAdvised, "--pp", [](const Candidate& c) { return c.split.MicroBatches(c.job) < c.split.pp; }, "torchtitan needs at least {pp} micro-batches for {pp} stages"},
    {Scope::kSharding, kAdvised, "--zero", LacksZeroStage, "torchtitan runs ZeRO 1 in a pipeline, 2 or 3 without one, and 0 for plain DP only"},
    {Scope::kSchedule, kAdvised, "--pp", [](const Candidate& c) { return !EndsCanGive(c.model.layers(), c.split.chunks()); }, "torchtitan cannot deal {layers} layers to {chunks} chunks, as it shortens only the first and the last"},
    {Scope::kSchedule, kAdvised, "--schedule", [](const Candidate& c) { return TraitsOf(c.split.schedule).splits_backward && (c.split.recompute != Recompute::kNone || c.split.cp > 1 || c.job.narrow()); }, "torchtitan runs {schedule} only uncompiled: without recomputation, CP or FP8"},
});

// All of torchtitan's dense models have gated FFNs. FSDP trains GPT's plain ones in LLM Foundry.
std::optional<Framework> StandIn(const model::Model& model) {
  const bool beyond_gpt = model.AnyBlock([](const model::Block& block) {
    return block.kind == "mlp" ? block.Size("gated") > 0 : block.kind != "gqa" || block.Size("window") > 0;
  });
  return beyond_gpt ? std::nullopt : std::optional(Framework::kLlmFoundry);
}

// A model that torchtitan has registered, and a run of its family to start from.
struct Flavor {
  int layers, hidden, experts, vocab;
  std::string_view family, name, run;
};

constexpr std::array kFlavors = std::to_array<Flavor>({
    {32, 4096, 0, 128256, "llama3", "8B", "llama3_8b"},
    {80, 8192, 0, 128256, "llama3", "70B", "llama3_70b"},
    {126, 16384, 0, 128256, "llama3", "405B", "llama3_405b"},
    {28, 1024, 0, 151936, "qwen3", "0.6B", "qwen3_0_6b"},
    {28, 2048, 0, 151936, "qwen3", "1.7B", "qwen3_1_7b"},
    {36, 4096, 0, 151936, "qwen3", "8B", "qwen3_14b"},
    {40, 5120, 0, 151936, "qwen3", "14B", "qwen3_14b"},
    {64, 5120, 0, 151936, "qwen3", "32B", "qwen3_32b"},
    {48, 2048, 128, 151936, "qwen3", "30B-A3B", "qwen3_30b_a3b"},
    {94, 4096, 128, 151936, "qwen3", "235B-A22B", "qwen3_30b_a3b"},
    {27, 2048, 64, 102400, "deepseek_v3", "16B", "deepseek_v3_16b"},
    {61, 7168, 256, 129280, "deepseek_v3", "671B", "deepseek_v3_671b"},
    {24, 2880, 32, 201088, "gpt_oss", "20b", "gpt_oss_20b"},
    {36, 2880, 128, 201088, "gpt_oss", "120b", "gpt_oss_120b"},
});

// For any other model, the script takes the three names from the environment.
Flavor FlavorOf(const model::Model& model, Words& script) {
  const auto* flavor = std::ranges::find_if(kFlavors, [&](const Flavor& one) {
    return one.layers == model.layers() && one.hidden == model.hidden && one.experts == model.experts() &&
           one.vocab == model.vocab;
  });
  if (flavor != kFlavors.end() && !model.has_sparse_attention()) return *flavor;
  script.Add("# torchtitan may have no model of this shape: {} layers, {} wide, {} heads, {} experts, {} words.",
             model.layers(), model.hidden, model.heads(), model.experts(), model.vocab);
  script.Add("# Register one as FLAVOR in torchtitan/models/FAMILY, and name a run of that family in BASE_RUN.");
  return {.family = "${FAMILY:?}", .name = "${FLAVOR:?}", .run = "${BASE_RUN:?}"};
}

void AddModel(const Launch& launch, const Flavor& flavor, Words& recipe) {
  const model::Model& model = launch.setting.model;
  // Flex attention is compiled, and so cannot split its backward pass.
  const bool flex = launch.split.cp > 1 || ((model.has_latent_attention() || model.has_windows()) &&
                                            !TraitsOf(launch.split.schedule).splits_backward);
  recipe.Add(R"(    config.model_spec = model_registry("{}", attn_backend="{}"{})", flavor.name,
             flex ? "flex" : "varlen", launch.setting.job.narrow() ? ", converters=[" : ")");
  if (!launch.setting.job.narrow()) return;
  recipe.AddIf(model.has_experts(),
               "        quantization.Float8GroupedExpertsConverter.Config(model_compile_enabled=True),");
  recipe.Add(
      R"(        quantization.Float8LinearConverter.Config(filter_fqns=["lm_head", "router.gate"], model_compile_enabled=True)]))");
}

std::string_view ScheduleName(Schedule schedule) {
  if (schedule == Schedule::kZbv) return "ZBVZeroBubble";
  if (schedule == Schedule::kDualPipeV) return "DualPipeV";
  return schedule == Schedule::kInterleaved ? "Interleaved1F1B" : "1F1B";
}

void AddParallelism(const Launch& launch, Words& recipe) {
  const TrainingSplit& split = launch.split;
  const int copies = split.zero == 0 ? split.dp : split.shard_copies;
  recipe.Add("    config.parallelism = ParallelismConfig(");
  recipe.Add(
      R"(        data_parallel_replicate_degree={}, data_parallel_shard_degree={}, fsdp_reshard_after_forward="{}",)",
      copies, split.dp / copies, split.zero == 3 ? "default" : "never");
  if (split.pp > 1) {
    const std::vector<int> chunks = LayOut(launch.setting.model, split).chunks;
    const int full = CeilDiv(launch.setting.model.layers(), split.chunks());
    recipe.Add(R"(        pipeline_parallel_degree={}, pipeline_parallel_schedule="{}", num_pp_microbatches={},)",
               split.pp, ScheduleName(split.schedule), split.MicroBatches(launch.setting.job));
    recipe.Add("        pipeline_parallel_layers_per_stage={}, pipeline_parallel_first_stage_less_layers={},", full,
               full - chunks.front());
    recipe.Add("        pipeline_parallel_last_stage_less_layers={},", full - chunks.back());
  }
  recipe.Add("        tensor_parallel_degree={}, context_parallel_degree={}, expert_parallel_degree={}{})", split.tp,
             split.cp, split.ep, split.cp > 1 ? R"(, context_parallel_load_balancer="ptrr")" : "");
}

std::string Script(const Launch& launch) {
  const TrainingJob& job = launch.setting.job;
  const TrainingSplit& split = launch.split;
  const auto python = [](bool value) { return value ? "True" : "False"; };
  constexpr std::array kCheckpointing{"None", "activation_checkpoint.SelectiveAC.Config()",
                                      "activation_checkpoint.FullAC.Config()"};
  Words script;
  const Flavor flavor = FlavorOf(launch.setting.model, script);
  script.Add("cat > podplan_run.py <<EOF");
  script.AddIf(job.narrow(), "from torchtitan.components import quantization");
  script.Add("from torchtitan.config import CompileConfig, ParallelismConfig, TrainingConfig");
  script.AddIf(split.recompute != Recompute::kNone, "from torchtitan.distributed import activation_checkpoint");
  script.Add("from torchtitan.models.{} import config_registry, model_registry", flavor.family);
  script.Add("def run():");
  script.Add("    config = config_registry.{}()  # Its tokenizer, data and optimiser stay.", flavor.run);
  AddModel(launch, flavor, script);
  script.Add("    config.training = TrainingConfig(max_context_length={}, num_tokens_per_train_step={:.0f},", job.seq,
             job.tokens());
  script.Add("        num_tokens_per_microbatch_per_dp_rank={:.0f}, disable_cuda_graphs={}, steps={})",
             1.0 * split.micro_batch * job.seq, python(!split.cuda_graphs),
             launch.steps ? fmt::format("{:.0f}", *launch.steps) : "config.training.steps");
  AddParallelism(launch, script);
  script.Add("    config.activation_checkpoint = {}", kCheckpointing[static_cast<std::size_t>(split.recompute)]);
  script.Add("    config.compile = CompileConfig(enable={})", python(!TraitsOf(split.schedule).splits_backward));
  if (launch.checkpoint_steps)
    script.Add("    config.checkpoint.enable, config.checkpoint.interval = True, {:.0f}", *launch.checkpoint_steps);
  script.Add("    return config");
  script.Add("EOF");
  Words command;
  command.Add(kAllocator);
  AddTorchrun(launch.placement, command);
  command.Add("-m torchtitan.train --module podplan_run --config run");
  script.Add("{}", command.AsCommand());
  return script.AsLines();
}

}  // namespace torchtitan
}  // namespace

FrameworkTraits Torchtitan() {
  constexpr double kLossChunks = 8;
  return {.title = "torchtitan",
          .version = "torchtitan at commit 0269495, after release 0.2.2",
          .precisions = {Precision::kBf16, Precision::kFp8},
          .zero_stages = {3, 2, 1, 0},
          .recomputes = {Recompute::kNone, Recompute::kSelective, Recompute::kFull},
          .schedules = {Schedule::k1F1B, Schedule::kInterleaved, Schedule::kZbv, Schedule::kDualPipeV},
          .experts = true,
          .cuda_graphs = true,
          .selective = Selective::kEveryOtherProduct,
          .fsdp = true,
          .compiled = true,
          .gathers_keys = true,
          .logit_copies = 3 / kLossChunks,
          .stand_in = torchtitan::StandIn,
          .rules = torchtitan::kRules,
          .launch = torchtitan::Script};
}

}  // namespace podplan::training
