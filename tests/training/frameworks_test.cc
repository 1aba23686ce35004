#include <gtest/gtest.h>

#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "training/frameworks/launch.h"

namespace podplan::training {
namespace {

using enum Framework;

struct Launched {
  std::string preset;
  TrainingJob job{.seq = 2048, .global_batch = 16};
  model::Model model = io::PresetModel(preset);
  hardware::System system = io::LoadSystem("hgx-h100", {}, io::MemoryFiles());

  std::string Refusal(const TrainingSplit& split) const {
    const Rule* rule = Violation({model, system, job, split});
    return rule == nullptr ? "" : rule->Explain({model, system, job, split});
  }

  void Expect(const TrainingSplit& split, const std::vector<std::string>& texts) const {
    EXPECT_EQ(Refusal(split), "");
    const std::string script = LaunchScript({{model, system, job}, split, PlacementOf(system, split), 1000, 50});
    EXPECT_NE(script.find("has not been run on a cluster"), std::string::npos);
    for (const std::string& text : texts) EXPECT_NE(script.find(text), std::string::npos) << text << " in " << script;
  }
};

Launched In(Framework framework, const std::string& preset, Precision precision = Precision::kBf16) {
  return {preset, {.framework = framework, .precision = precision, .seq = 2048, .global_batch = 16}};
}

TEST(TrainingRules, EachFrameworkRefusesItsOwn) {
  const Launched megatron = In(kMegatron, "openai/gpt-oss-20b");
  const Launched titan = In(kFsdp, "openai/gpt-oss-20b");
  EXPECT_EQ(megatron.Refusal({.cp = 2}), "ring CP does not support sliding or linear attention");
  EXPECT_EQ(megatron.Refusal({.cp = 2, .cp_method = CpMethod::kAllToAll}), "");
  EXPECT_EQ(megatron.Refusal({.tp = 2}), "TP needs sequence parallelism for a model with experts");
  EXPECT_EQ(megatron.Refusal({.pp = 4, .dp = 8, .zero = 1}), "");
  EXPECT_EQ(titan.Refusal({.pp = 4, .dp = 8, .zero = 1}), "torchtitan needs at least 4 micro-batches for 4 stages");
  EXPECT_EQ(titan.Refusal({.pp = 5, .zero = 1}), "");
  EXPECT_TRUE(titan.Refusal({.pp = 16, .zero = 1}).starts_with("torchtitan cannot deal 24 layers to 16 chunks"));
  EXPECT_TRUE(titan.Refusal({.tp = 4, .ep = 2, .zero = 3, .sequence_parallel = true})
                  .starts_with("torchtitan needs EP to be a multiple"));
  EXPECT_EQ(In(kFsdp, "Qwen/Qwen3-30B-A3B", Precision::kFp8).Refusal({.pp = 2, .zero = 1}),
            "torchtitan's FP8 experts do not combine with a pipeline");
}

TEST(TrainingRules, EveryReasonCanBeWritten) {
  const Launched job = In(kMegatron, "Qwen/Qwen3-30B-A3B");
  for (std::size_t index = 0; index < kFrameworks.names.size(); ++index) {
    for (const Rule& rule : TraitsOf(static_cast<Framework>(index)).rules) {
      EXPECT_EQ(rule.Explain({job.model, job.system, job.job, {}}).find('{'), std::string::npos);
    }
  }
}

TEST(TrainingLaunch, SpellsOutTheSplitForMegatron) {
  const Launched dense = In(kMegatron, "meta-llama/Llama-3.1-8B");
  dense.Expect({.tp = 2,
                .cp = 2,
                .pp = 4,
                .virtual_stages = 2,
                .zero = 1,
                .sequence_parallel = true,
                .schedule = Schedule::kInterleaved},
               {"CUDA_DEVICE_MAX_CONNECTIONS=1", "--nnodes 2 --nproc-per-node 8", "--tp-comm-overlap",
                "--num-layers-per-virtual-pipeline-stage 4", "--context-parallel-size 2 --cp-comm-type p2p",
                "--use-distributed-optimizer", "--attention-dropout 0 --hidden-dropout 0", "--train-iters 1000",
                "--save-interval 50"});
  dense.Expect({.dp = 16, .zero = 3, .shard_copies = 2, .recompute = Recompute::kFull},
               {"optim_grads_params", "--num-distributed-optimizer-instances 2", "--recompute-granularity full"});
  In(kMegatron, "meta-llama/Llama-3.1-405B")
      .Expect({.pp = 16}, {"--pipeline-model-parallel-layout 'Et*7|(t*8|)*14,t*7L'"});
  In(kMegatron, "Qwen/Qwen3-30B-A3B", Precision::kFp8)
      .Expect({.pp = 2,
               .dp = 8,
               .ep = 8,
               .virtual_stages = 2,
               .zero = 1,
               .schedule = Schedule::kInterleaved,
               .dispatch = Dispatch::kDeepEp,
               .cuda_graphs = true,
               .bf16_moments = true},
              {"--expert-model-parallel-size 8", "--overlap-moe-expert-parallel-comm",
               "--moe-flex-dispatcher-backend deepep", "--cuda-graph-modules attn moe_router", "--grad-reduce-in-bf16",
               "--exp-avg-dtype bf16"});
}

TEST(TrainingLaunch, CarriesTheModelsShapeForMegatron) {
  In(kMegatron, "meta-llama/Llama-3.1-8B")
      .Expect({}, {"--num-layers 32 --hidden-size 4096 --vocab-size 128256", "--num-query-groups 8",
                   "--ffn-hidden-size 14336", "--swiglu", "--untie-embeddings"});
  In(kMegatron, "deepseek-ai/DeepSeek-V3")
      .Expect({},
              {"--q-lora-rank 1536", "--moe-layer-freq '[0]*3+[1]*58'",
               "--moe-router-num-groups 8 --moe-router-group-topk 4", "--moe-shared-expert-intermediate-size 2048"});
  In(kMegatron, "openai/gpt-oss-20b").Expect({}, {"--window-size 127,0 --window-attn-skip-freq '([1]*1+[0]*1)*12'"});
}

TEST(TrainingLaunch, WritesARecipeForTorchtitan) {
  const Launched titan = In(kFsdp, "meta-llama/Llama-3.1-8B");
  titan.Expect(
      {.dp = 16, .zero = 2, .shard_copies = 2},
      {R"(model_registry("8B")", "replicate_degree=2, data_parallel_shard_degree=8", R"(reshard_after_forward="never")",
       "num_tokens_per_microbatch_per_dp_rank=2048", "--module podplan_run --config run"});
  titan.Expect({.pp = 2, .dp = 8, .virtual_stages = 3, .zero = 1, .schedule = Schedule::kInterleaved},
               {"Interleaved1F1B", "num_pp_microbatches=2", "layers_per_stage=6", "first_stage_less_layers=1",
                "last_stage_less_layers=3"});
  In(kFsdp, "openai-community/gpt2-large").Expect({}, {"36 layers, 1280 wide", "${FLAVOR:?}"});
}

TEST(TrainingPlacement, SegmentsTradeWholeGroupsForRacks) {
  const hardware::System racks = io::LoadSystem("gb200-nvl72", {}, io::MemoryFiles());
  // MLPerf's 405B runs: 64 GPUs of each rack's 72.
  TrainingSplit split{.tp = 4, .cp = 2, .pp = 8, .dp = 80};
  EXPECT_EQ(Segments(racks, split), (std::vector{64, 8}));
  const Placement whole = PlacementOf(racks, split);
  EXPECT_EQ(whole.domains, 80);
  EXPECT_EQ(whole.segment_nodes, 16);
  EXPECT_EQ(whole.billed_gpus, 80 * 72);
  EXPECT_EQ(whole.fewest_gpus, 79 * 72 + 1);
  split.segment = 8;
  EXPECT_EQ(PlacementOf(racks, split).domains, 72);
  // Twelve GPUs lie evenly on two servers of eight.
  const Placement servers = PlacementOf(io::LoadSystem("hgx-h100", {}, io::MemoryFiles()), {.dp = 12});
  EXPECT_EQ(servers.gpus_per_node, 6);
  EXPECT_EQ(servers.billed_gpus, 16);
}

}  // namespace
}  // namespace podplan::training
