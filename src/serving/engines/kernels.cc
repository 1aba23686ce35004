#include "serving/engines/kernels.h"

#include "serving/engines/traits.h"

namespace podplan::serving {

Kernels KernelsOf(const ServingSetup& setup, const ServingSplit& split, Role role) {
  return TraitsOf(setup.engine).kernels({setup, split, role});
}

Bytes ExchangeBuffer(const ServingSetup& setup, const ServingSplit& split, ExpertKernel kernel, double tokens) {
  const Bytes sent = Bytes(2) * setup.model.hidden * tokens / split.tp;  // By one GPU, at 16 bits.
  switch (kernel) {
    case ExpertKernel::kGather:
      return {};
    case ExpertKernel::kDeepEpLowLatency:
      // Room for all of a GPU's tokens at every expert, to send and to receive, and twice over so that layers
      // alternate.
      return 4 * setup.model.experts() * sent;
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
