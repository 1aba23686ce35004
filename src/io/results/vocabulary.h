// What each benchmark tool calls the things that it reports.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace podplan::io {

// Times are in seconds, and counts are of the requests that succeeded.
enum class Item {
  // The load that was asked for.
  kModel,
  kBackend,
  kGpu,
  kStrategy,  // guidellm's: "constant@2.5".
  kRate,
  kBurstiness,
  kArrivals,
  kCap,  // On open requests.
  kSent,
  kLongestOutput,
  kPrefixTokens,  // That all prompts share.
  // Totals.
  kRequests,
  kFailed,
  kDuration,
  kTotalInput,
  kTotalOutput,
  kInput,
  kOutput,
  kRequestsPerS,
  kTokensPerS,
  // Means and percentiles.
  kOpen,
  kAcceptance,
  kLatency,
  kTtft,
  kTtftMedian,
  kTtftP99,
  kTpot,
  kTpotMedian,
  kTpotP99,
  kGap,  // Between chunks of a reply.
  kGapMedian,
  kIgnored,  // Its name ends in another's.
};

struct Term {
  Item item;
  std::string_view name;
  double scale = 1;
};

class Vocabulary {
 public:
  Vocabulary(std::string_view tool, std::span<const Term> terms);

  std::string_view tool() const { return tool_; }
  std::span<const Term> terms() const { return terms_; }

  // Only letters and digits count, so "Mean TTFT (ms)" is also mean_ttft_ms. Null for a name that it lacks.
  const Term* Find(std::string_view name) const;

 private:
  std::string_view tool_;
  std::span<const Term> terms_;
  std::map<std::string, const Term*> by_name_;
};

// vLLM's and SGLang's tools are forks of one script. In JSON, a name is the path of keys.
const Vocabulary& BenchServeReport();
const Vocabulary& BenchServeJson();
const Vocabulary& TrtllmReport();
const Vocabulary& TrtllmJson();
const Vocabulary& Aiperf();  // A metric without its unit, then the statistic.
const Vocabulary& InferenceX();
const Vocabulary& Guidellm();

}  // namespace podplan::io
