#include "serving/engines/kernels.h"

#include "serving/engines/traits.h"

namespace podplan::serving {

Kernels KernelsOf(const ServingSetup& setup, const ServingSplit& split, Role role) {
  return TraitsOf(setup.engine).kernels({setup, split, role});
}

Bytes ExchangeBuffer(const ServingSetup& setup, const ServingSplit& split, ExpertKernel kernel, double tokens) {
  const int sharers = TraitsOf(setup.engine).buffers_whole_pass ? 1 : split.tp;
  const Bytes sent = model::kSixteenBits * setup.model.hidden * tokens / sharers;  // By one GPU.
  switch (kernel) {
    case ExpertKernel::kGather:
      return {};
    case ExpertKernel::kDeepEpLowLatency:
      // Room for all of a GPU's tokens at every expert, to send and to receive, and twice over so that layers
      // alternate.
      return 4 * Candidate{setup}.expert_slots() * sent;
    case ExpertKernel::kDeepEpHighThroughput:
      return GiB(1);  // Tokens stream through queues of a fixed size.
    case ExpertKernel::kMoriLowLatency:
    case ExpertKernel::kMoriHighThroughput:
    case ExpertKernel::kNvlinkOneSided:
      return 2 * split.ep * sent;  // Room for all of every GPU's tokens, there and back.
  }
  return {};
}

}  // namespace podplan::serving
