// A training job, and one way to split it over its GPUs.
#pragma once

#include <algorithm>
#include <optional>

#include "base/names.h"
#include "model/format.h"
#include "training/schedules/schedule.h"

namespace podplan::training {

// Each has a file in training/frameworks.
enum class Framework { kMegatron, kMegatron2022, kFsdp, kLlmFoundry, kAxolotl };
inline constexpr auto kFrameworkAliases = std::to_array<Alias>(
    {{"megatron-lm", "megatron"}, {"megatron-core", "megatron"}, {"nemo", "megatron"}, {"torchtitan", "fsdp"}});
inline constexpr EnumNames<Framework, 5> kFrameworks{
    "framework", {"megatron", "megatron-2022", "fsdp", "llm-foundry", "axolotl"}, kFrameworkAliases};

// Of the layers' matrix products. Attention, the output head and everything else stay at 16 bits.
enum class Precision { kFp16, kBf16, kFp8, kFp4 };
inline constexpr auto kPrecisionAliases = std::to_array<Alias>({{"float16", "fp16"},
                                                                {"half", "fp16"},
                                                                {"bfloat16", "bf16"},
                                                                {"float8", "fp8"},
                                                                {"fp8_e4m3", "fp8"},
                                                                {"mxfp8", "fp8"},
                                                                {"nvfp4", "fp4"}});
inline constexpr EnumNames<Precision, 4> kPrecisions{"precision", {"fp16", "bf16", "fp8", "fp4"}, kPrecisionAliases};

constexpr model::NumberFormat FormatOf(Precision precision) {
  if (precision == Precision::kFp4) return model::NumberFormat::kNvfp4;
  return precision == Precision::kFp8 ? model::NumberFormat::kFp8 : model::NumberFormat::kBf16;
}

// What kSelective repeats is the framework's choice: see Selective.
enum class Recompute { kNone, kSelective, kFull };
inline constexpr EnumNames<Recompute, 3> kRecomputes{"recomputation", {"none", "selective", "full"}};

enum class CpMethod {
  kRing,      // Keys and values go round the ranks.
  kAllToAll,  // Ranks trade their share of the sequence for a share of the heads.
};
inline constexpr EnumNames<CpMethod, 2> kCpMethods{"CP method", {"ring", "all_to_all"}};

// How tokens reach their experts.
enum class Dispatch {
  kAllToAll,   // NCCL carries a copy for each expert.
  kDeepEp,     // A token crosses the network once for each domain, and is copied there once for each rank.
  kDeepEpFp8,  // The same, going out in FP8 and coming back in BF16.
};
inline constexpr auto kDispatchAliases = std::to_array<Alias>({{"hybridep", "deepep"}, {"flex", "deepep"}});
inline constexpr EnumNames<Dispatch, 3> kDispatches{
    "dispatch", {"all_to_all", "deepep", "deepep-fp8"}, kDispatchAliases};

struct TrainingJob {
  Framework framework = Framework::kMegatron;
  Precision precision = Precision::kBf16;
  int seq = 1;
  int global_batch = 1;  // Sequences a step.
  // The busiest expert rank's tokens over the mean, from a router's preferences. Chance adds to it.
  double expert_imbalance = 1;
  bool overlap = true;                 // Of traffic with compute, where the framework can.
  std::optional<bool> bf16_gradients;  // See SumsInBf16().
  // Above 0, the weights are frozen and each dense matrix of the layers has an adapter of this rank.
  int lora_rank = 0;
  model::NumberFormat frozen_format = model::NumberFormat::kBf16;

  bool narrow() const { return FormatOf(precision) != model::NumberFormat::kBf16; }
  bool frozen() const { return lora_rank > 0; }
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
  Schedule schedule = Schedule::k1F1B;
  Dispatch dispatch = Dispatch::kAllToAll;
  bool cuda_graphs = false;
  bool bf16_moments = false;  // Adam's.
  int segment = 0;            // Neighbouring ranks that share a scale-up domain; 0 for as many as it holds.

  int expert_gpus() const { return ep * expert_tp; }
  int layer_gpus() const { return std::max(tp * cp, expert_gpus()); }  // That a layer's traffic stays among.
  int stage_gpus() const { return tp * cp * dp; }
  int gpus() const { return stage_gpus() * pp; }
  int chunks() const { return pp * virtual_stages; }
  int MicroBatches(const TrainingJob& job) const { return job.global_batch / dp / micro_batch; }
  Pipeline PipelineFor(const TrainingJob& job) const { return {schedule, pp, virtual_stages, MicroBatches(job)}; }
  bool operator==(const TrainingSplit&) const = default;
};

}  // namespace podplan::training
