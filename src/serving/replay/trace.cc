#include "serving/replay/trace.h"

#include <utility>

#include "base/random.h"
#include "base/statistics.h"

namespace podplan::serving {
namespace {

constexpr Seconds kPeakWindow{60};

Lengths LengthsOf(const Trace& trace, int Request::*length) {
  std::vector<double> all;
  all.reserve(trace.requests.size());
  for (const Request& request : trace.requests) all.push_back(request.*length);
  return {.mean = Mean(all), .p95 = Percentile(all, 0.95), .most = std::ranges::max(all)};
}

double MostArrivalsWithin(const Trace& trace, Seconds window) {
  std::ptrdiff_t most = 0;
  auto first = trace.requests.begin();
  for (auto last = first; last != trace.requests.end(); ++last) {
    while (last->arrival - first->arrival >= window) ++first;
    most = std::max(most, last - first + 1);
  }
  return static_cast<double>(most);
}

template <typename T>
std::vector<T> Distinct(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// All the tokens in blocks, less those of each block's first appearance.
double RepeatedTokens(const Trace& trace) {
  double repeated = 0;
  std::vector<std::pair<std::uint64_t, int>> short_blocks;  // With the tokens that each lacks.
  for (const Request& request : trace.requests) {
    const PromptBlocks prompt = trace.BlocksOf(request);
    if (prompt.keys.empty()) continue;
    repeated += prompt.tokens();
    short_blocks.emplace_back(prompt.keys.back(), trace.block_tokens - prompt.TokensOf(prompt.keys.size() - 1));
  }
  repeated -= static_cast<double>(Distinct(trace.blocks).size()) * trace.block_tokens;
  for (const auto& [key, lacks] : Distinct(std::move(short_blocks))) repeated += lacks;
  return repeated;
}

}  // namespace

Trace Normalised(Trace recorded) {
  std::ranges::stable_sort(recorded.requests, {}, &Request::arrival);
  const Seconds start = recorded.requests.front().arrival;
  for (Request& request : recorded.requests) {
    request.arrival -= start;
    const PromptBlocks prompt = recorded.BlocksOf(request);
    std::uint64_t key = 0;
    for (std::size_t block = 0; block < request.blocks; ++block) {
      std::uint64_t& id = recorded.blocks[request.first_block + block];
      key = Mix(Mix(key, id), static_cast<std::uint64_t>(prompt.TokensOf(block)));
      id = key;
    }
  }
  return recorded;
}

Trace Faster(Trace trace, double factor) {
  for (Request& request : trace.requests) request.arrival /= factor;
  return trace;
}

TraceSummary Describe(const Trace& trace) {
  TraceSummary summary{.requests = static_cast<int>(trace.requests.size()),
                       .duration = trace.duration(),
                       .input = LengthsOf(trace, &Request::input),
                       .output = LengthsOf(trace, &Request::output)};
  for (const Request& request : trace.requests) {
    summary.longest = std::max<double>(summary.longest, request.input + request.output);
  }
  summary.requests_per_s = summary.requests / std::max(1.0, summary.duration.value());
  summary.peak_requests_per_s =
      std::max(summary.requests_per_s, MostArrivalsWithin(trace, kPeakWindow) / kPeakWindow.value());
  summary.reusable = RepeatedTokens(trace) / (summary.input.mean * summary.requests);
  return summary;
}

}  // namespace podplan::serving
