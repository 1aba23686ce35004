// Megatron-LM, today and as it was in 2022. Flags and rules are those of its arguments.py.
#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "training/frameworks/launch.h"
#include "training/frameworks/traits.h"
#include "training/layout.h"

namespace podplan::training {
namespace {
namespace megatron {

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

void AddMegatronSplit(const Setting& setting, const TrainingSplit& split, Lines& lines) {
  const bool current = setting.job.framework == Framework::kMegatron;
  const bool overlap = current && split.sequence_parallel && OverlapsTensor(setting.system, split);
  lines.Add("--tensor-model-parallel-size {}{}{}", split.tp, split.sequence_parallel ? " --sequence-parallel" : "",
            overlap ? " --tp-comm-overlap" : "");
  lines.Add("--pipeline-model-parallel-size {}", split.pp);
  const int chunks = split.pp * split.virtual_stages;
  if (setting.model.layers() % chunks != 0) {
    lines.Add("--pipeline-model-parallel-layout {}",
              ShellWord(LayoutText(LayOut(setting.model, split.pp, split.virtual_stages).chunks)));
  } else if (split.virtual_stages > 1) {
    lines.Add("--num-layers-per-virtual-pipeline-stage {}", setting.model.layers() / chunks);
  }
  if (split.cp > 1) {
    lines.Add("--context-parallel-size {} --cp-comm-type {}", split.cp,
              split.cp_method == CpMethod::kRing ? "p2p" : "a2a");
  }
  if (setting.model.has_experts()) {
    lines.Add("--expert-model-parallel-size {} --expert-tensor-parallel-size {}", split.ep, split.expert_tp);
    lines.Add("--moe-token-dispatcher-type alltoall --moe-grouped-gemm --moe-permute-fusion");
    if (OverlapsExperts(setting.job, split)) lines.Add("--overlap-moe-expert-parallel-comm");
  }
}

void AddMegatronSharding(const Setting& setting, const TrainingSplit& split, Lines& lines) {
  if (setting.job.framework == Framework::kMegatron2022) {
    if (split.zero > 0) lines.Add("--use-distributed-optimizer");
    return;
  }
  lines.Add("--overlap-grad-reduce{}", split.zero > 0 ? " --use-distributed-optimizer --overlap-param-gather" : "");
  if (split.zero > 1) {
    lines.Add("--use-megatron-fsdp --data-parallel-sharding-strategy optim_grads{}", split.zero == 3 ? "_params" : "");
    lines.Add("--no-gradient-accumulation-fusion --ckpt-format fsdp_dtensor");
  }
  if (split.shard_copies > 1) lines.Add("--num-distributed-optimizer-instances {}", split.shard_copies);
}

std::string MegatronPrecision(Precision precision, bool sharded) {
  if (precision == Precision::kFp8) {
    return std::string("--bf16 --fp8-format hybrid") + (sharded ? " --fp8-param-gather" : "");
  }
  if (precision == Precision::kFp4) return "--bf16 --fp4-format e2m1 --fp4-recipe nvfp4";
  return precision == Precision::kFp16 ? "--fp16" : "--bf16";
}

std::string Launch(const Setting& setting, const TrainingSplit& split) {
  const TrainingJob& job = setting.job;
  // Before Blackwell, TP and CP need one hardware queue to order their traffic. Megatron's FSDP refuses that, and
  // overlapping the experts' traffic needs more.
  const bool one_queue = split.tp * split.cp > 1 && split.zero < 2 && !OverlapsExperts(job, split) &&
                         setting.system.gpu().generation != "blackwell";
  const bool current = job.framework == Framework::kMegatron;
  Lines lines;
  if (current) lines.Add(kAllocator);
  if (one_queue) lines.Add("CUDA_DEVICE_MAX_CONNECTIONS=1");
  lines.Add("{}", Torchrun(setting));
  lines.Add("pretrain_gpt.py $MODEL_ARGS $DATA_ARGS $TRAINING_ARGS");
  lines.Add("--seq-length {} --global-batch-size {} --micro-batch-size {}", job.seq, job.global_batch,
            split.micro_batch);
  lines.Add("{}", MegatronPrecision(job.precision, split.zero > 0));
  // Otherwise the loader puts a mask of the sequence's length squared on the GPU.
  if (current) lines.Add("--cross-entropy-loss-fusion --no-create-attention-mask-in-dataloader");
  AddMegatronSplit(setting, split, lines);
  AddMegatronSharding(setting, split, lines);
  if (split.recompute == Recompute::kSelective) lines.Add("--recompute-granularity selective");
  if (split.recompute == Recompute::kFull) {
    lines.Add("--recompute-granularity full --recompute-method uniform --recompute-num-layers 1");
  }
  return lines.Text();
}

constexpr std::array kRules2022 = std::to_array<Rule>({
    {Scope::kShape, kRequired, "--framework", [](const Candidate& c) { return c.split.cp > 1; },
     [](const Candidate&) { return std::string("Megatron had no context parallelism in 2022"); }},
    {Scope::kSchedule, kAdvised, "--virtual-stages",
     [](const Candidate& c) { return c.split.virtual_stages > 1 && c.split.pp == 2; },
     [](const Candidate&) { return std::string("interleaving without overlapped transfers needs PP above 2"); }},
    {Scope::kSchedule, kAdvised, "--pp", [](const Candidate& c) { return c.model.layers() % c.split.chunks() != 0; },
     NoSuchLayout},
    {Scope::kOptions, kAdvised, "--zero",
     [](const Candidate& c) { return c.split.zero > 1 || c.split.shard_copies > 1; },
     [](const Candidate&) { return std::string("Megatron sharded only the optimiser in 2022, and over all of DP"); }},
});

}  // namespace megatron
}  // namespace

const FrameworkTraits& Megatron() {
  static const FrameworkTraits traits{
      .precisions = {Precision::kBf16, Precision::kFp16, Precision::kFp8, Precision::kFp4},
      .zero_stages = {1, 0, 2, 3},
      // Flash attention keeps no scores, so selective recomputation costs time and frees nothing.
      .recomputes = {Recompute::kNone, Recompute::kFull},
      .experts = true,
      .launch = megatron::Launch};
  return traits;
}

const FrameworkTraits& Megatron2022() {
  static const FrameworkTraits traits{.precisions = {Precision::kBf16, Precision::kFp16},
                                      .zero_stages = {1, 0, 2, 3},
                                      .recomputes = {Recompute::kNone, Recompute::kSelective, Recompute::kFull},
                                      .rules = megatron::kRules2022,
                                      .launch = megatron::Launch};
  return traits;
}

}  // namespace podplan::training
