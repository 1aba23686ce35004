// A training job, and one way to split it over its GPUs.
#pragma once

#include "base/names.h"
#include "model/format.h"

namespace podplan::training {

enum class Framework {
  kMegatron,      // Megatron Core with Transformer Engine.
  kMegatron2022,  // No flash attention and no overlap of communication.
  kFsdp,          // PyTorch FSDP, as torchtitan runs it.
};
inline constexpr EnumNames<Framework, 3> kFrameworks{"framework", {"megatron", "megatron-2022", "fsdp"}};

// Of the layers' matrix products. Attention, the output head and everything else stay at 16 bits.
enum class Precision { kFp16, kBf16, kFp8, kFp4 };
inline constexpr EnumNames<Precision, 4> kPrecisions{"precision", {"fp16", "bf16", "fp8", "fp4"}};

constexpr model::NumberFormat FormatOf(Precision precision) {
  if (precision == Precision::kFp4) return model::NumberFormat::kNvfp4;
  return precision == Precision::kFp8 ? model::NumberFormat::kFp8 : model::NumberFormat::kBf16;
}

// kSelective is Megatron's, which repeats only the attention core, or torchtitan's, which repeats every second layer.
enum class Recompute { kNone, kSelective, kFull };
inline constexpr EnumNames<Recompute, 3> kRecomputes{"recomputation", {"none", "selective", "full"}};

enum class CpMethod {
  kRing,      // Keys and values go round the ranks.
  kAllToAll,  // Ranks trade their share of the sequence for a share of the heads.
};
inline constexpr EnumNames<CpMethod, 2> kCpMethods{"CP method", {"ring", "all_to_all"}};

struct TrainingJob {
  Framework framework = Framework::kMegatron;
  Precision precision = Precision::kBf16;
  int gpus = 1;
  int seq = 1;
  int global_batch = 1;  // Sequences a step.
  // The busiest expert rank's tokens over the mean, from a router's preferences. Chance adds to it.
  double expert_imbalance = 1;

  bool narrow() const { return FormatOf(precision) != model::NumberFormat::kBf16; }
  double tokens() const { return 1.0 * seq * global_batch; }
};

// Ranks are in Megatron's order, fastest first: TP, CP, DP, PP. Expert layers regroup each stage's GPUs as expert TP,
// EP, expert DP.
struct TrainingSplit {
  int tp = 1;
  int cp = 1;
  int pp = 1;
  int dp = 1;
  int ep = 1;
  int expert_tp = 1;
  int virtual_stages = 1;
  int micro_batch = 1;
  int zero = 0;
  int shard_copies = 1;  // Hybrid sharding: the DP and CP ranks form this many groups, each with a whole set of shards.
  Recompute recompute = Recompute::kNone;
  CpMethod cp_method = CpMethod::kRing;
  bool sequence_parallel = false;

  int stage_gpus() const { return tp * cp * dp; }
  int chunks() const { return pp * virtual_stages; }
  int gpus() const { return stage_gpus() * pp; }
  int MicroBatches(const TrainingJob& job) const { return job.global_batch / dp / micro_batch; }
  bool operator==(const TrainingSplit&) const = default;
};

}  // namespace podplan::training
