// Flags are those of Megatron-LM's arguments.py and of job_config.py in torchtitan 0.2.
#include "plan/training/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/arithmetic.h"
#include "base/text.h"
#include "training/layout.h"

namespace podplan::plan {
namespace {

using training::Precision;
using training::Recompute;
using training::Setting;
using training::TrainingSplit;

// The memory model leaves the allocator too little room for the fragments of its default mode.
constexpr const char* kAllocator = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";

// The lines of a command; each holds the flags of one topic.
class Lines {
 public:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
  std::string Text() const { return Join(lines_, " \\\n  "); }

 private:
  std::vector<std::string> lines_;
};

std::string Torchrun(const Setting& setting) {
  const int gpus = setting.job.gpus;
  if (gpus <= setting.system.gpus_per_node) return fmt::format("torchrun --standalone --nproc-per-node {}", gpus);
  const int per_node = std::gcd(gpus, setting.system.gpus_per_node);
  // Fixed node ranks keep neighbouring ranks on neighbouring nodes, as the plan assumes.
  return fmt::format(
      R"(torchrun --nnodes {} --nproc-per-node {} --node-rank "$NODE_RANK" --master-addr "$MASTER_ADDR")",
      gpus / per_node, per_node);
}

std::vector<int> Chunks(const Setting& setting, const TrainingSplit& split) {
  return training::LayOut(setting.model, split.pp, split.virtual_stages).chunks;
}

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
  const bool current = setting.job.framework == training::Framework::kMegatron;
  const bool overlap = current && split.sequence_parallel && training::OverlapsTensor(setting.system, split);
  lines.Add("--tensor-model-parallel-size {}{}{}", split.tp, split.sequence_parallel ? " --sequence-parallel" : "",
            overlap ? " --tp-comm-overlap" : "");
  lines.Add("--pipeline-model-parallel-size {}", split.pp);
  const int chunks = split.pp * split.virtual_stages;
  if (setting.model.layers() % chunks != 0) {
    lines.Add("--pipeline-model-parallel-layout {}", ShellWord(LayoutText(Chunks(setting, split))));
  } else if (split.virtual_stages > 1) {
    lines.Add("--num-layers-per-virtual-pipeline-stage {}", setting.model.layers() / chunks);
  }
  if (split.cp > 1) {
    lines.Add("--context-parallel-size {} --cp-comm-type {}", split.cp,
              split.cp_method == training::CpMethod::kRing ? "p2p" : "a2a");
  }
  if (setting.model.has_experts()) {
    lines.Add("--expert-model-parallel-size {} --expert-tensor-parallel-size {}", split.ep, split.expert_tp);
    lines.Add("--moe-token-dispatcher-type alltoall --moe-grouped-gemm --moe-permute-fusion");
    if (training::OverlapsExperts(setting.job, split)) lines.Add("--overlap-moe-expert-parallel-comm");
  }
}

void AddMegatronSharding(const Setting& setting, const TrainingSplit& split, Lines& lines) {
  if (setting.job.framework == training::Framework::kMegatron2022) {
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

std::string Megatron(const Setting& setting, const TrainingSplit& split) {
  const training::TrainingJob& job = setting.job;
  // Before Blackwell, TP and CP need one hardware queue to order their traffic. Megatron's FSDP refuses that, and
  // overlapping the experts' traffic needs more.
  const bool one_queue = split.tp * split.cp > 1 && split.zero < 2 && !training::OverlapsExperts(job, split) &&
                         setting.system.gpu().generation != "blackwell";
  const bool current = job.framework == training::Framework::kMegatron;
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

void AddTorchtitanPipeline(const Setting& setting, const TrainingSplit& split, Lines& lines) {
  lines.Add("--parallelism.pipeline_parallel_degree {} --parallelism.pipeline_parallel_schedule {}1F1B", split.pp,
            split.virtual_stages > 1 ? "Interleaved" : "");
  lines.Add("--parallelism.pipeline_parallel_microbatch_size {}", split.micro_batch);
  const std::vector<int> chunks = Chunks(setting, split);
  const int full = CeilDiv(setting.model.layers(), split.pp * split.virtual_stages);
  lines.Add("--parallelism.pipeline_parallel_layers_per_stage {}", full);
  lines.Add("--parallelism.pipeline_parallel_first_stage_less_layers {}", full - chunks.front());
  lines.Add("--parallelism.pipeline_parallel_last_stage_less_layers {}", full - chunks.back());
}

void AddTorchtitanFloat8(bool experts, Lines& lines) {
  lines.Add("--model.converters quantize.linear.float8{}", experts ? ",quantize.grouped_mm.float8" : "");
  lines.Add("--quantize.linear.float8.filter_fqns output{}", experts ? ",router.gate" : "");
  if (experts) lines.Add("--quantize.grouped_mm.float8.fqns experts");
}

std::string Torchtitan(const Setting& setting, const TrainingSplit& split) {
  const training::TrainingJob& job = setting.job;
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
  if (split.pp > 1) AddTorchtitanPipeline(setting, split, lines);
  if (setting.model.has_experts()) {
    lines.Add("--parallelism.expert_parallel_degree {} --parallelism.expert_tensor_parallel_degree {}", split.ep,
              split.expert_tp);
  }
  lines.Add("--activation_checkpoint.mode {}{}", training::kRecomputes[split.recompute],
            split.recompute == Recompute::kSelective ? " --activation_checkpoint.selective_ac_option 2" : "");
  if (job.precision == Precision::kFp8) AddTorchtitanFloat8(setting.model.has_experts(), lines);
  return lines.Text();
}

}  // namespace

std::string TrainingLaunch(const Setting& setting, const TrainingSplit& split) {
  return setting.job.framework == training::Framework::kFsdp ? Torchtitan(setting, split) : Megatron(setting, split);
}

}  // namespace podplan::plan
