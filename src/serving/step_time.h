// One forward pass of a serving engine: what it works on, and where its time goes.
#pragma once

#include <array>
#include <cstddef>

#include "base/names.h"
#include "base/units.h"

namespace podplan::serving {

// The work of one attention-DP group in one pass. Counts are means, so they need not be whole.
struct Batch {
  double decodes = 0;        // Sequences that each gain a token,
  double context = 0;        // and the tokens that each has cached.
  double prompt_tokens = 0;  // Tokens prefilled in the same pass,
  double prompt_length = 0;  // and the length of the prompts that they are cut from.
  double prompt_groups = 1;  // The share of the attention-DP groups that have such prompts; the rest only decode.
  double prompt_cached = 0;  // The leading tokens of each prompt that are in the cache already.
  double prompt_depth = 0;   // Where the chunk lies: 0 for anywhere in its prompts, and 1 for their very end.
  double queries = 1;        // Tokens of each decoding sequence. A Replica sets it, to verify its drafts.

  double decode_tokens() const { return decodes * queries; }
  double tokens() const { return decode_tokens() + prompt_tokens; }
  double mean_tokens() const { return decode_tokens() + prompt_tokens * prompt_groups; }  // Over the groups.
};

enum class StepPart {
  kProjections,  // Attention's matrices.
  kAttention,    // Reading the KV cache and scoring it.
  kFfn,          // Dense FFNs, shared experts and routers.
  kExperts,      // Routed experts, on the busiest rank.
  kHead,         // The output head.
  kElementWise,  // Norms, residuals, activations and quantisation.
  kKernelStart,  // What each kernel takes however small its work.
  kLaunching,    // The GPU waits for the host, in a pass that has no graph.
  kScheduling,   // And sampling.
  kDraft,        // With its communication.
  kTpReduction,  // This and those below are communication.
  kExpertExchange,
  kCpExchange,
  kPpTransfer,
};
inline constexpr std::size_t kStepPartCount = 14;
inline constexpr EnumNames<StepPart, kStepPartCount> kStepParts{
    "step part",
    {"attention_matrices", "attention", "dense_layers", "experts", "output_head", "norms_and_activations",
     "kernel_latency", "host_launches", "scheduling_and_sampling", "drafting", "synchronisation", "expert_exchange",
     "context_exchange", "pipeline_transfer"}};

// Summed over all pipeline stages.
class StepTime {
 public:
  Seconds& operator[](StepPart part) { return parts_[static_cast<std::size_t>(part)]; }
  Seconds operator[](StepPart part) const { return parts_[static_cast<std::size_t>(part)]; }

  Seconds local() const { return Sum(0, kFirstCommunication); }
  Seconds communication() const { return Sum(kFirstCommunication, kStepPartCount); }
  Seconds total() const { return Sum(0, kStepPartCount); }

  void Add(const StepTime& other, double times) {
    for (std::size_t part = 0; part < kStepPartCount; ++part) parts_[part] += other.parts_[part] * times;
  }

 private:
  static constexpr auto kFirstCommunication = static_cast<std::size_t>(StepPart::kTpReduction);

  Seconds Sum(std::size_t first, std::size_t end) const {
    Seconds sum;
    for (std::size_t part = first; part < end; ++part) sum += parts_[part];
    return sum;
  }

  std::array<Seconds, kStepPartCount> parts_{};
};

}  // namespace podplan::serving
