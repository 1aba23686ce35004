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

  double tokens() const { return decodes + prompt_tokens; }
};

enum class StepPart {
  kProjections,  // Attention's matrices.
  kAttention,    // Reading the KV cache and scoring it.
  kFfn,          // Dense FFNs, shared experts and routers.
  kExperts,      // Routed experts, on the busiest rank.
  kHead,         // The output head.
  kOverhead,     // Kernel launches, element-wise work, sampling and scheduling.
  kTpReduction,  // This and those below are communication.
  kExpertExchange,
  kCpExchange,
  kPpTransfer,
};
inline constexpr std::size_t kStepPartCount = 10;
inline constexpr EnumNames<StepPart, kStepPartCount> kStepParts{
    "step part",
    {"attention_matrices", "attention", "dense_layers", "experts", "output_head", "overheads", "synchronisation",
     "expert_exchange", "context_exchange", "pipeline_transfer"}};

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
