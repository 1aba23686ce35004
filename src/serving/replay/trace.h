// Recorded traffic: when requests arrived, how long they were, and which of their prompts began alike.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/units.h"

namespace podplan::serving {

// A prompt as blocks of tokens. A key stands for its block and all those before it, so equal keys mean equal prefixes.
struct PromptBlocks {
  std::span<const std::uint64_t> keys;
  int block_tokens = 1;
  int prompt_tokens = 0;

  // In the first `count` blocks. The prompt's last block may be short, and its end may lie in no block.
  int TokensIn(std::size_t count) const {
    return static_cast<int>(std::min(static_cast<std::int64_t>(count) * block_tokens, std::int64_t{prompt_tokens}));
  }
  int TokensOf(std::size_t block) const { return TokensIn(block + 1) - TokensIn(block); }
  int tokens() const { return TokensIn(keys.size()); }
};

struct Request {
  Seconds arrival;
  int input = 1;
  int output = 1;
  std::uint32_t first_block = 0;  // Its place in Trace::blocks.
  std::uint32_t blocks = 0;
};

struct Trace {
  std::vector<Request> requests;      // Never empty; in order of arrival, the first at 0.
  std::vector<std::uint64_t> blocks;  // Empty where the trace does not say what prompts share.
  int block_tokens = 1;

  Seconds duration() const { return requests.back().arrival; }
  PromptBlocks BlocksOf(const Request& request) const {
    return {std::span(blocks).subspan(request.first_block, request.blocks), block_tokens, request.input};
  }
};

// Makes a Trace of one whose requests come in any order and from any time, and whose `blocks` are a file's own ids.
Trace Normalised(Trace recorded);

// The same requests, arriving `factor` times as fast.
Trace Faster(Trace trace, double factor);

struct Lengths {
  double mean = 0;
  double p95 = 0;
  double most = 0;
};

struct TraceSummary {
  int requests = 0;
  Seconds duration;
  Lengths input, output;
  double longest = 0;              // A request's prompt and reply together.
  double requests_per_s = 0;       // A trace shorter than a second counts as one.
  double peak_requests_per_s = 0;  // In its busiest minute.
  double reusable = 0;             // The share of prompt tokens that an unlimited cache would have seen before.
};

TraceSummary Describe(const Trace& trace);

}  // namespace podplan::serving
