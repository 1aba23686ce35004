#include "serving/engines/deepep.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace podplan::serving::deepep {
namespace {

constexpr int kNvlinkPeers = 8;
constexpr int kHighThroughputRanks[] = {2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 144, 160};

// Its offsets overflow at 32 GiB. The estimate leaves out the scales and flags, so keep clear of that.
constexpr Bytes kLargestBuffer = GiB(31);

// DeepSeek-V3's at 512 tokens. More would take a large part of the KV cache, and fewer makes passes inefficient.
constexpr Bytes kUsualBuffer = GB(8);

constexpr std::int64_t kDefaultQueueDepth = 1024;

}  // namespace

bool RunsLowLatency(const Candidate& c) {
  return c.has_even_experts() && (c.split.ep <= kNvlinkPeers || c.split.ep % kNvlinkPeers == 0);
}

bool RunsHighThroughput(const Candidate& c) {
  return c.has_even_experts() && std::ranges::count(kHighThroughputRanks, c.split.ep) > 0;
}

double MostLowLatencyTokens(const Candidate& c, int sharers) {
  const Bytes per_token = ExchangeBuffer(c.setup, {}, ExpertKernel::kDeepEpLowLatency, 1);
  const double largest = std::max(1.0, std::floor(kLargestBuffer / per_token));
  if (c.role == Role::kDecode) return largest;  // Its buffer is sized for its sequences, as far as the KV allows.
  const double usual = std::exp2(std::floor(std::log2(std::max(1.0, kUsualBuffer / per_token))));
  const EngineSettings& settings = c.setup.settings;
  const double decodes = settings.max_seqs.value_or(0) * (1.0 + c.speculation().draft_tokens);
  const double asked = std::ceil(std::max<double>(settings.chunk_tokens.value_or(0), decodes) / sharers);
  return std::min(std::max(usual, asked), largest);
}

Kernels InOneMode(const Candidate& c) {
  if (c.role == Role::kPrefill && RunsHighThroughput(c)) return Kernels::Only(ExpertKernel::kDeepEpHighThroughput);
  if (!RunsLowLatency(c)) return {};
  return Kernels::Only(ExpertKernel::kDeepEpLowLatency, MostLowLatencyTokens(c, 1));
}

void SetQueueDepth(Command& command, std::int64_t tokens) {
  const std::int64_t needed = 2 * (tokens + 1);
  if (needed > kDefaultQueueDepth) command.Set("NVSHMEM_QP_DEPTH", std::bit_ceil(static_cast<std::uint64_t>(needed)));
}

}  // namespace podplan::serving::deepep
