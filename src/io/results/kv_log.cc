#include "io/results/kv_log.h"

#include <algorithm>
#include <cctype>

#include "io/results/printed.h"

namespace podplan::io {
namespace {

constexpr double kMostKvGib = 1e6;

// The "DP1 TP3" of SGLang's "[2026-01-31 13:50:39 DP1 TP3]"; empty on one GPU.
std::string RankIn(std::string_view prefix) {
  std::string rank;
  for (std::size_t at = prefix.find('P'); at != std::string_view::npos; at = prefix.find('P', at + 1)) {
    const std::size_t end = std::min(prefix.find_first_not_of("0123456789", at + 1), prefix.size());
    if (at > 0 && end > at + 1 && std::isupper(static_cast<unsigned char>(prefix[at - 1])) != 0) {
      rank += prefix.substr(at - 1, end - at + 1);
    }
  }
  return rank;
}

}  // namespace

// SGLang has a pool for each kind of layer, and one for a drafter. Every rank logs its own.
void LoggedKv::AddPool(std::string_view prefix, double gib) {
  if (!rank_) rank_ = RankIn(prefix);
  if (rank_ == RankIn(prefix)) gib_ += gib;
}

bool LoggedKv::Read(std::string_view line) {
  const auto number = [&](std::string_view label) { return std::max(0.0, NumberAfter(line, label).value_or(0)); };
  const std::size_t pool = std::min(line.find("Cache is allocated"), line.find("KV cache allocated"));
  if (pool != std::string_view::npos) {
    const double halves = number(" K size:") + number(" V size:");  // They differ where values are narrower than keys.
    AddPool(line.substr(0, pool), halves + number("KV size:") + number("conv_state size:") + number("ssm_state size:"));
  } else if (const auto tokens = NumberAfter(line, "GiB for max tokens in paged KV cache (")) {
    // TensorRT-LLM also allocates a small cache to measure its memory with, and one for a drafter.
    if (number("Allocated") > gib_) tokens_ = *tokens;
    gib_ = std::max(gib_, number("Allocated"));
  } else if (const auto gib = NumberAfter(line, "Available KV cache memory:")) {
    gib_ = *gib;
  } else if (const double total = number("GPU KV cache size:") + number("max_total_num_tokens="); total > 0) {
    tokens_ = total;
  } else {
    return false;
  }
  return true;
}

void LoggedKv::AddTo(RecordedJob& job) const {
  if (!job.kv_capacity && gib_ > 0 && gib_ < kMostKvGib) job.kv_capacity = GiB(gib_);
  if (!job.kv_tokens && tokens_ > 0) job.kv_tokens = tokens_;
}

}  // namespace podplan::io
