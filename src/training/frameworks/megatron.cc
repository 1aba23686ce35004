// Megatron-LM, today and as it was in 2022. Flags and rules are those of its arguments.py and transformer_config.py,
// and of Transformer Engine's context_parallel.py.
#include <algorithm>
#include <array>

#include "training/frameworks/launch.h"
#include "training/frameworks/megatron_shape.h"
#include "training/layout.h"

namespace podplan::training {
namespace {
namespace megatron {

bool RingMeetsLocalAttention(const Candidate& c) {
  return c.split.cp > 1 && c.split.cp_method == CpMethod::kRing && (c.model.has_windows() || c.model.has_state());
}

constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kLayer, kAdvised, "--cp", RingMeetsLocalAttention, "ring CP does not support sliding or linear attention"},
    {Scope::kKernels, kAdvised, "--cuda-graphs",
     [](const Candidate& c) { return c.split.cuda_graphs && c.split.recompute == Recompute::kFull; },
     "graphs of single layers do not combine with full recomputation"},
    {Scope::kSharding, kAdvised, "--cuda-graphs",
     [](const Candidate& c) { return c.split.cuda_graphs && c.split.zero > 1; },
     "graphs of single layers do not combine with ZeRO {zero}"},
    {Scope::kSharding, kAdvised, "--moments",
     [](const Candidate& c) { return c.split.bf16_moments && c.split.zero == 0; },
     "BF16 moments need the distributed optimiser, which is ZeRO 1 or more"},
});

constexpr std::array kRules2022 = std::to_array<Rule>({
    {Scope::kLayer, kRequired, "--framework", [](const Candidate& c) { return c.split.cp > 1; },
     "Megatron had no context parallelism in 2022"},
    {Scope::kSharding, kAdvised, "--shard-copies", [](const Candidate& c) { return c.split.shard_copies > 1; },
     "Megatron sharded the optimiser over all of DP in 2022"},
    {Scope::kSchedule, kAdvised, "--virtual-stages",
     [](const Candidate& c) { return c.split.virtual_stages > 1 && c.split.pp == 2; },
     "interleaving without overlapped transfers needs PP above 2"},
    {Scope::kSchedule, kAdvised, "--pp", [](const Candidate& c) { return c.model.layers() % c.split.chunks() != 0; },
     "{framework} cannot deal {layers} layers unevenly to {chunks} chunks"},
});

// "Et*3|(t*4|)*14,t*2L": E is the embedding, t a layer and L the loss.
std::string LayoutText(const std::vector<int>& chunks) {
  const auto layers = [](int count) { return count > 1 ? fmt::format("t*{}", count) : std::string(count, 't'); };
  std::string text = "E" + layers(chunks.front()) + "|";
  for (auto run = chunks.begin() + 1; run != chunks.end() - 1;) {
    const auto next = std::find_if(run, chunks.end() - 1, [&](int count) { return count != *run; });
    text += next - run > 1 ? fmt::format("({}|)*{},", layers(*run), next - run) : layers(*run) + "|";
    run = next;
  }
  return text + layers(chunks.back()) + "L";
}

// What both versions have.
void AddSplit(const Launch& launch, Words& command) {
  const TrainingSplit& split = launch.split;
  const TrainingJob& job = launch.setting.job;
  const int layers = launch.setting.model.layers();
  command.Add("--seq-length {} --global-batch-size {} --micro-batch-size {}", job.seq, job.global_batch,
              split.micro_batch);
  if (launch.steps) command.Add("--train-iters {:.0f}", *launch.steps);
  if (launch.checkpoint_steps) command.Add("--save-interval {:.0f}", *launch.checkpoint_steps);
  command.Add("--tensor-model-parallel-size {}{}", split.tp, split.sequence_parallel ? " --sequence-parallel" : "");
  command.Add("--pipeline-model-parallel-size {}", split.pp);
  if (layers % split.chunks() != 0) {
    command.Add("--pipeline-model-parallel-layout {}",
                ShellWord(LayoutText(LayOut(launch.setting.model, split).chunks)));
  } else if (split.virtual_stages > 1) {
    command.Add("--num-layers-per-virtual-pipeline-stage {}", layers / split.chunks());
  }
  command.AddIf(split.zero > 0, "--use-distributed-optimizer");
  command.AddIf(split.recompute == Recompute::kSelective, "--recompute-granularity selective");
  command.AddIf(split.recompute == Recompute::kFull,
                "--recompute-granularity full --recompute-method uniform --recompute-num-layers 1");
  command.Add("{}", job.precision == Precision::kFp16 ? "--fp16" : "--bf16");
}

void AddPrecision(const Setting& setting, const TrainingSplit& split, Words& command) {
  const Precision precision = setting.job.precision;
  command.AddIf(precision == Precision::kFp8, "--fp8-format hybrid{}", split.zero > 0 ? " --fp8-param-gather" : "");
  // The default, delayed scaling, cannot recompute single operators.
  command.AddIf(precision == Precision::kFp8 && setting.model.has_experts(), "--fp8-recipe tensorwise");
  command.AddIf(precision == Precision::kFp4, "--fp4-format e2m1 --fp4-recipe nvfp4");
  command.AddIf(SumsInBf16(setting) && precision != Precision::kFp16, "--grad-reduce-in-bf16");
  command.AddIf(split.bf16_moments, "--use-precision-aware-optimizer --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16");
}

void AddSharding(const Setting& setting, const TrainingSplit& split, Words& command) {
  command.AddIf(setting.job.overlap, "--overlap-grad-reduce{}", split.zero > 0 ? " --overlap-param-gather" : "");
  command.AddIf(!setting.job.overlap && split.virtual_stages > 1, "--no-overlap-p2p-communication");
  if (split.zero > 1) {
    command.Add("--use-megatron-fsdp --data-parallel-sharding-strategy optim_grads{}",
                split.zero == 3 ? "_params" : "");
    command.Add("--no-gradient-accumulation-fusion --ckpt-format fsdp_dtensor");
  }
  command.AddIf(split.shard_copies > 1, "--num-distributed-optimizer-instances {}", split.shard_copies);
}

void AddExpertSplit(const Setting& setting, const TrainingSplit& split, Words& command) {
  command.Add("--expert-model-parallel-size {} --expert-tensor-parallel-size {}", split.ep, split.expert_tp);
  command.Add("--moe-grouped-gemm --moe-permute-fusion");
  if (split.dispatch == Dispatch::kAllToAll) {
    command.Add("--moe-token-dispatcher-type alltoall");
  } else {
    // DeepEP is built for nodes of eight, and for only some counts of them. HybridEP takes the rest.
    constexpr std::array kDeepEpNodes{1, 2, 3, 4, 6, 8, 12, 16, 18, 20};
    const bool deepep =
        setting.system.ScaleUpGpus() == 8 && std::ranges::count(kDeepEpNodes, (split.expert_gpus() + 7) / 8) > 0;
    command.Add("--moe-token-dispatcher-type flex --moe-flex-dispatcher-backend {} --moe-router-dtype fp32",
                deepep ? "deepep" : "hybridep");
  }
  command.AddIf(OverlapsExperts(setting.job, split), "--overlap-moe-expert-parallel-comm --delay-wgrad-compute");
  command.AddIf(split.recompute == Recompute::kSelective, "--recompute-modules layernorm moe_act{}",
                setting.model.has_latent_attention() ? " mla_up_proj" : "");
}

// From the environment to the model's shape, after the comments that it needs.
Words Start(const Launch& launch, Words& comments) {
  const Setting& setting = launch.setting;
  const TrainingSplit& split = launch.split;
  Words command;
  command.AddIf(TraitsOf(setting.job.framework).transformer_engine, kAllocator);
  command.AddIf(split.cuda_graphs, "NCCL_GRAPH_REGISTER=0");  // Which cannot register expandable segments.
  // Before Blackwell, TP and CP need one hardware queue to order their traffic. Megatron's FSDP refuses that, and
  // overlapping the experts' traffic needs more.
  if (OverlapsExperts(setting.job, split)) {
    command.Add("CUDA_DEVICE_MAX_CONNECTIONS=32");
  } else if (split.tp * split.cp > 1 && split.zero < 2 && !setting.system.gpu().Since(hardware::kBlackwell)) {
    command.Add("CUDA_DEVICE_MAX_CONNECTIONS=1");
  }
  AddTorchrun(launch.placement, command);
  command.Add("pretrain_gpt.py $DATA_ARGS $TRAINING_ARGS");
  comments.Add("# DATA_ARGS has the tokenizer and the data; TRAINING_ARGS the learning rate and where to save.");
  if (const std::string rest = AddMegatronShape(setting.model, setting.job.seq, command); !rest.empty()) {
    comments.Add("# These flags do not build the whole model. Name a layer spec in LAYER_SPEC for its {}.", rest);
    command.Add("--spec ${{LAYER_SPEC:?}}");
  }
  AddSplit(launch, command);
  return command;
}

std::string Script(const Launch& launch) {
  const Setting& setting = launch.setting;
  const TrainingSplit& split = launch.split;
  Words script;
  Words command = Start(launch, script);
  AddPrecision(setting, split, command);
  AddSharding(setting, split, command);
  command.AddIf(split.sequence_parallel && OverlapsTensor(setting, split), "--tp-comm-overlap");
  command.AddIf(split.cp > 1, "--context-parallel-size {} --cp-comm-type {}", split.cp,
                split.cp_method == CpMethod::kRing ? "p2p" : "a2a");
  if (setting.model.has_experts()) AddExpertSplit(setting, split, command);
  if (split.cuda_graphs) {
    command.Add("--cuda-graph-impl transformer_engine --te-rng-tracker");
    command.AddIf(setting.model.has_experts(), "--cuda-graph-modules attn moe_router moe_preprocess");
  }
  command.Add("--attention-dropout 0 --hidden-dropout 0");
  // Otherwise the loader puts a mask of the sequence's length squared on the GPU.
  command.Add("--cross-entropy-loss-fusion --no-create-attention-mask-in-dataloader");
  script.Add("{}", command.AsCommand());
  return script.AsLines();
}

std::string Script2022(const Launch& launch) {
  Words script;
  const Words command = Start(launch, script);
  script.Add("{}", command.AsCommand());
  return script.AsLines();
}

}  // namespace megatron
}  // namespace

FrameworkTraits Megatron() {
  return {.title = "Megatron",
          .version = "Megatron-LM with Core 0.20",
          .precisions = {Precision::kBf16, Precision::kFp16, Precision::kFp8, Precision::kFp4},
          .zero_stages = {1, 0, 2, 3},
          .recomputes = {Recompute::kNone, Recompute::kSelective, Recompute::kFull},
          .schedules = {Schedule::k1F1B, Schedule::kInterleaved},
          .experts = true,
          .splits_experts = true,
          .deepep = true,
          .overlaps_experts = true,
          .cuda_graphs = true,
          .bf16_state = true,
          .selective = Selective::kCheapOutputs,
          .transformer_engine = true,
          .rules = megatron::kRules,
          .launch = megatron::Script};
}

FrameworkTraits Megatron2022() {
  return {.title = "Megatron of 2022",
          .version = "Megatron-LM 3.0, which had only GPT's blocks",
          .precisions = {Precision::kBf16, Precision::kFp16},
          .zero_stages = {1, 0},
          .recomputes = {Recompute::kNone, Recompute::kSelective, Recompute::kFull},
          .schedules = {Schedule::k1F1B, Schedule::kInterleaved},
          .flash_attention = false,
          .scatters_transfers = true,
          .rules = megatron::kRules2022,
          .launch = megatron::Script2022};
}

}  // namespace podplan::training
