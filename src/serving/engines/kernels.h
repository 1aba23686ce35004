// The kernels that an engine is launched with. The same choice prices a pass and writes the command.
#pragma once

#include <limits>

#include "base/names.h"
#include "base/units.h"
#include "serving/engines/candidate.h"

namespace podplan::serving {

// How tokens reach the routed experts of other attention-DP groups. With kGather every GPU gathers all tokens; the
// others send a token only to the GPUs that hold its experts.
enum class ExpertKernel {
  kGather,
  kDeepEpLowLatency,
  kDeepEpHighThroughput,
  kMoriLowLatency,
  kMoriHighThroughput,
  kNvlinkOneSided,
};
inline constexpr EnumNames<ExpertKernel, 6> kExpertKernels{
    "expert kernel",
    {"gather", "deepep_low_latency", "deepep_high_throughput", "mori_low_latency", "mori_high_throughput",
     "nvlink_one_sided"}};

struct Kernels {
  ExpertKernel decode = ExpertKernel::kGather;   // In a pass that only decodes.
  ExpertKernel prefill = ExpertKernel::kGather;  // In a pass with prompts.

  // The most tokens that one attention-DP group may put in each of those passes. Drafted tokens count.
  double most_decode_tokens = std::numeric_limits<double>::infinity();
  double most_chunk_tokens = std::numeric_limits<double>::infinity();

  static Kernels Only(ExpertKernel kernel, double most_tokens = std::numeric_limits<double>::infinity()) {
    return {kernel, kernel, most_tokens, most_tokens};
  }
  bool dispatches() const { return decode != ExpertKernel::kGather; }
};

Kernels KernelsOf(const ServingSetup& setup, const ServingSplit& split, Role role = Role::kBoth);

// What `kernel` sets aside on each GPU for passes of up to `tokens` in each attention-DP group.
Bytes ExchangeBuffer(const ServingSetup& setup, const ServingSplit& split, ExpertKernel kernel, double tokens);

}  // namespace podplan::serving
