// What podplan knows of a training framework. Each framework's file fills in one FrameworkTraits, and no other code
// asks which framework it has.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "training/frameworks/rules.h"
#include "training/job.h"

namespace podplan::training {

struct Launch;

// What selective recomputation repeats.
enum class Selective {
  kAttention,          // The scores and their softmax.
  kCheapOutputs,       // With experts: their norms and activation functions, and latent attention's expansion.
  kEveryOtherProduct,  // All but attention, the traffic and every second dense product.
};

struct FrameworkTraits {
  std::string_view title;
  std::string_view version;  // That its launch command was written for.

  // What it offers. Of two equally good splits the earlier wins, so each list starts with the usual choice.
  std::vector<Precision> precisions;
  std::vector<int> zero_stages;
  std::vector<Recompute> recomputes;
  std::vector<Schedule> schedules;
  bool experts = false;
  bool splits_experts = false;  // By TP.
  bool deepep = false;
  bool overlaps_experts = false;  // Their traffic, with another micro-batch of an interleaved pipeline.
  bool cuda_graphs = false;
  bool bf16_state = false;  // Gradients can be summed, and Adam's moments kept, in BF16.
  bool adapters = false;

  // How it computes.
  Selective selective = Selective::kAttention;
  bool flash_attention = true;      // Otherwise it keeps every score, and has dropout.
  bool transformer_engine = false;  // It keeps narrow weights, and a stand-in gradient for each shape of matrix.
  // PyTorch's FSDP: layers are gathered one by one from FP32 shards, and plain autograd keeps what TP gathers.
  bool fsdp = false;
  bool compiled = false;            // Its fused kernels come from torch.compile, which cannot split a backward pass.
  bool gathers_keys = false;        // CP gathers all keys and values at once, in place of a ring.
  bool scatters_transfers = false;  // Without sequence parallelism, each TP rank sends the next stage a slice.
  double logit_copies = 3;          // At 16 bits, at the loss's peak: the logits and their FP32 copy.

  // The framework that launches, and so prices, a model that this one cannot build.
  std::optional<Framework> (*stand_in)(const model::Model& model) = nullptr;
  std::span<const Rule> rules;  // Beyond those that every framework has.
  std::string (*launch)(const Launch& launch) = nullptr;

  bool Launches(Schedule schedule) const { return std::ranges::count(schedules, schedule) > 0; }
};

const FrameworkTraits& TraitsOf(Framework framework);

FrameworkTraits Megatron();
FrameworkTraits Megatron2022();
FrameworkTraits Torchtitan();
FrameworkTraits LlmFoundry();
FrameworkTraits Axolotl();

}  // namespace podplan::training
