#include "io/results/vocabulary.h"

#include <cctype>

#include "base/text.h"

namespace podplan::io {
namespace {

using enum Item;

constexpr double kMs = 1e-3;

// Their ITL is the gap between chunks, which holds several tokens under speculation.
constexpr Term kBenchServeReport[] = {
    {kBackend, "Backend"},
    {kRate, "Traffic request rate"},
    {kRate, "Request rate configured (RPS)"},
    {kBurstiness, "Burstiness factor"},
    {kCap, "Maximum request concurrency"},
    {kCap, "Max request concurrency"},
    {kCap, "Max reqeuest concurrency"},  // As SGLang spelt it for a year.
    {kRequests, "Successful requests"},
    {kFailed, "Failed requests"},
    {kDuration, "Benchmark duration (s)"},
    {kTotalInput, "Total input tokens"},
    {kTotalOutput, "Total generated tokens"},
    {kRequestsPerS, "Request throughput (req/s)"},
    {kTokensPerS, "Output token throughput (tok/s)"},
    {kRequestsPerS, "Request throughput (requests/s)"},  // These two in vLLM 0.3.
    {kTokensPerS, "Output token throughput (tokens/s)"},
    {kIgnored, "Peak output token throughput (tok/s)"},
    {kOpen, "Concurrency"},
    {kAcceptance, "Accept length"},
    {kAcceptance, "Acceptance length"},
    {kLatency, "Mean E2E Latency (ms)", kMs},
    {kLatency, "Mean E2EL (ms)", kMs},
    {kTtft, "Mean TTFT (ms)", kMs},
    {kTtftMedian, "Median TTFT (ms)", kMs},
    {kTtftP99, "P99 TTFT (ms)", kMs},
    {kTpot, "Mean TPOT (ms)", kMs},
    {kTpotMedian, "Median TPOT (ms)", kMs},
    {kTpotP99, "P99 TPOT (ms)", kMs},
    {kGap, "Mean ITL (ms)", kMs},
    {kGapMedian, "Median ITL (ms)", kMs},
};

// Also the names of their arguments, and the columns of a sweep's summary.csv.
constexpr Term kBenchServeJson[] = {
    {kModel, "model_id"},
    {kModel, "model"},
    {kBackend, "backend"},
    {kRate, "request_rate"},
    {kBurstiness, "burstiness"},
    {kCap, "max_concurrency"},
    {kSent, "num_prompts"},
    {kLongestOutput, "random_output_len"},
    {kPrefixTokens, "random_prefix_len"},
    {kRequests, "completed"},
    {kFailed, "failed"},
    {kDuration, "duration"},
    {kTotalInput, "total_input_tokens"},
    {kTotalOutput, "total_output_tokens"},
    {kRequestsPerS, "request_throughput"},
    {kTokensPerS, "output_throughput"},
    {kOpen, "concurrency"},
    {kAcceptance, "accept_length"},
    {kAcceptance, "spec_decode_acceptance_length"},
    {kLatency, "mean_e2el_ms", kMs},
    {kLatency, "mean_e2e_latency_ms", kMs},
    {kTtft, "mean_ttft_ms", kMs},
    {kTtftMedian, "median_ttft_ms", kMs},
    {kTtftP99, "p99_ttft_ms", kMs},
    {kTpot, "mean_tpot_ms", kMs},
    {kTpotMedian, "median_tpot_ms", kMs},
    {kTpotP99, "p99_tpot_ms", kMs},
    {kGap, "mean_itl_ms", kMs},
    {kGapMedian, "median_itl_ms", kMs},
};

// Until 0.17 "Token Throughput" counted output tokens. Since then, "Total Token Throughput" counts prompts too,
// though in earlier reports of `trtllm-bench latency` it does not.
constexpr Term kTrtllmReport[] = {
    {kModel, "Model"},
    {kRequests, "Number of requests"},
    {kOpen, "Number of concurrent requests"},
    {kInput, "Average Input Length (tokens)"},
    {kOutput, "Average Output Length (tokens)"},
    {kRequestsPerS, "Request Throughput (req/sec)"},
    {kTokensPerS, "Token Throughput (tokens/sec)"},
    {kTokensPerS, "Net Token Throughput (tokens/sec)"},
    {kTokensPerS, "Total Output Throughput (tokens/sec)"},
    {kIgnored, "Total Token Throughput (tokens/sec)"},
    {kIgnored, "Generation Token Throughput (tokens/sec)"},
    {kDuration, "Total Latency (ms)", kMs},
    {kDuration, "Total Latency (seconds)"},
    {kLatency, "Average request latency (ms)", kMs},
    {kTtft, "Average time-to-first-token [TTFT] (ms)", kMs},
    {kTtft, "Average time-to-first-token (ms)", kMs},
    {kTpot, "Average time-per-output-token [TPOT] (ms)", kMs},
    {kTpot, "Average inter-token latency (ms)", kMs},
    {kTtftMedian, "[TTFT] P50", kMs},
    {kTtftP99, "[TTFT] P99", kMs},
    {kTpotMedian, "[TPOT] P50", kMs},
    {kTpotP99, "[TPOT] P99", kMs},
};

constexpr Term kTrtllmJson[] = {
    {kModel, "engine.model"},
    {kRequests, "request_info.num_requests"},
    {kOpen, "request_info.avg_num_concurrent_requests"},
    {kInput, "request_info.avg_input_length"},
    {kOutput, "request_info.avg_output_length"},
    {kDuration, "performance.total_latency_ms", kMs},
    {kLatency, "performance.avg_request_latency_ms", kMs},
    {kRequestsPerS, "performance.request_throughput_req_s"},
    {kTokensPerS, "performance.system_output_throughput_tok_s"},
    {kTtft, "streaming_metrics.avg_ttft_ms", kMs},
    {kTtftMedian, "streaming_metrics.ttft_percentiles.p50", kMs},
    {kTtftP99, "streaming_metrics.ttft_percentiles.p99", kMs},
    {kTpot, "streaming_metrics.avg_tpot_ms", kMs},
    {kTpotMedian, "streaming_metrics.tpot_percentiles.p50", kMs},
    {kTpotP99, "streaming_metrics.tpot_percentiles.p99", kMs},
};

// Its inter-token latency is our TPOT. The output sequence counts reasoning tokens, and "Output Token Count" does not.
constexpr Term kAiperf[] = {
    {kModel, "input_config.endpoint.model_names"},
    {kModel, "input_config.model_names"},
    {kModel, "input_config.models.items.name"},
    {kModel, "input_config.model"},
    {kGpu, "gpu_name"},
    {kCap, "input_config.concurrency"},
    {kRate, "input_config.request_rate"},
    {kCap, "input_config.phases.concurrency"},
    {kRate, "input_config.phases.rate"},
    {kArrivals, "input_config.phases.type"},
    {kRate, "input_config.perf_analyzer.stimulus.request_rate"},
    {kCap, "input_config.loadgen.concurrency"},
    {kCap, "input_config.perf_analyzer.stimulus.concurrency"},
    {kRate, "input_config.loadgen.request_rate"},
    {kArrivals, "input_config.loadgen.request_rate_mode"},
    {kArrivals, "input_config.loadgen.arrival_pattern"},
    {kRequests, "Request Count avg"},
    {kFailed, "Error Request Count avg"},
    {kDuration, "Benchmark Duration avg"},
    {kInput, "Input Sequence Length avg"},
    {kOutput, "Output Sequence Length avg"},
    {kInput, "Num Input Token avg"},  // These two in genai-perf's first releases.
    {kOutput, "Num Output Token avg"},
    {kRequestsPerS, "Request Throughput avg"},
    {kTokensPerS, "Output Token Throughput avg"},
    {kLatency, "Request Latency avg"},
    {kTtft, "Time to First Token avg"},
    {kTtftMedian, "Time to First Token p50"},
    {kTtftP99, "Time to First Token p99"},
    {kTpot, "Inter Token Latency avg"},
    {kTpotMedian, "Inter Token Latency p50"},
    {kTpotP99, "Inter Token Latency p99"},
    {kGap, "Inter Chunk Latency avg"},
};

// Its times are in seconds. It gives throughputs for one GPU, from which its reader works out output_tput.
constexpr Term kInferenceX[] = {
    {kModel, "model"},
    {kGpu, "hw"},
    {kGpu, "hardware"},
    {kCap, "conc"},
    {kInput, "isl"},
    {kOutput, "osl"},
    {kTokensPerS, "output_tput"},
    {kLatency, "mean_e2el"},
    {kTtft, "mean_ttft"},
    {kTtftMedian, "median_ttft"},
    {kTtftP99, "p99_ttft"},
    {kTpot, "mean_tpot"},
    {kTpotMedian, "median_tpot"},
    {kTpotP99, "p99_tpot"},
};

// Its ITL is our TPOT. Its own TPOT spreads the first token's time over the reply.
constexpr Term kGuidellm[] = {
    // JSON, until 0.3 and then since.
    {kModel, "worker.backend_model"},
    {kStrategy, "args.strategy.type_"},
    {kCap, "args.strategy.streams"},
    {kRate, "args.strategy.rate"},
    {kRequests, "request_totals.successful"},
    {kFailed, "request_totals.errored"},
    {kModel, "config.backend.model"},
    {kStrategy, "config.strategy.type_"},
    {kCap, "config.strategy.streams"},
    {kRate, "config.strategy.rate"},
    {kRequests, "metrics.request_totals.successful"},
    {kFailed, "metrics.request_totals.errored"},
    {kDuration, "duration"},
    {kInput, "metrics.prompt_token_count.successful.mean"},
    {kOutput, "metrics.output_token_count.successful.mean"},
    {kRequestsPerS, "metrics.requests_per_second.successful.mean"},
    {kTokensPerS, "metrics.output_tokens_per_second.successful.mean"},
    {kOpen, "metrics.request_concurrency.total.mean"},
    {kLatency, "metrics.request_latency.successful.mean"},
    {kTtft, "metrics.time_to_first_token_ms.successful.mean", kMs},
    {kTtftMedian, "metrics.time_to_first_token_ms.successful.median", kMs},
    {kTtftP99, "metrics.time_to_first_token_ms.successful.percentiles.p99", kMs},
    {kTpot, "metrics.inter_token_latency_ms.successful.mean", kMs},
    {kTpotMedian, "metrics.inter_token_latency_ms.successful.median", kMs},
    {kTpotP99, "metrics.inter_token_latency_ms.successful.percentiles.p99", kMs},
    // CSV, until 0.3.
    {kStrategy, "Name"},
    {kRequests, "Successful Requests"},
    {kFailed, "Errored Requests"},
    {kInput, "Successful Prompt token count mean"},
    {kOutput, "Successful Output token count mean"},
    {kRequestsPerS, "Successful Requests per second mean"},
    {kTokensPerS, "Successful Output tokens per second mean"},
    {kOpen, "Successful Request concurrency mean"},
    {kLatency, "Successful Request latency mean"},
    {kTtft, "Successful Time to first token ms mean", kMs},
    {kTpot, "Successful Inter token latency ms mean", kMs},
    // CSV since, whose header has three rows.
    {kStrategy, "Benchmark Strategy"},
    {kDuration, "Timings Duration Sec"},
    {kRequests, "Request Counts Successful"},
    {kFailed, "Request Counts Errored"},
    {kInput, "Token Metrics Successful Input Tokens Mean"},
    {kOutput, "Token Metrics Successful Output Tokens Mean"},
    {kRequestsPerS, "Server Throughput Successful Requests/Sec Mean"},
    {kTokensPerS, "Token Throughput Successful Output Tokens/Sec Mean"},
    {kOpen, "Server Throughput Successful Concurrency Mean"},
    {kLatency, "Request Latency Successful Sec Mean"},
    {kTtft, "Time to First Token Successful ms Mean", kMs},
    {kTpot, "Inter Token Latency Successful ms Mean", kMs},
    // The console's tables, until 0.3.
    {kStrategy, "Metadata Benchmark"},
    {kDuration, "Metadata Duration (s)"},
    {kRequests, "Requests Made Comp"},
    {kFailed, "Requests Made Err"},
    {kInput, "Prompt Tok/Req Comp"},
    {kOutput, "Output Tok/Req Comp"},
    {kRequestsPerS, "Request Stats Per Second"},
    {kOpen, "Request Stats Concurrency"},
    {kTokensPerS, "Out Tok/sec mean"},
    {kTtft, "TTFT (ms) mean", kMs},
    {kTtftMedian, "TTFT (ms) median", kMs},
    {kTtftP99, "TTFT (ms) p99", kMs},
    {kTpot, "ITL (ms) mean", kMs},
    {kTpotMedian, "ITL (ms) median", kMs},
    {kTpotP99, "ITL (ms) p99", kMs},
    // And since, where some releases give only medians.
    {kDuration, "Timings Dur Sec"},
    {kInput, "Input Tok Per Req Mdn"},
    {kOutput, "Output Tok Per Req Mdn"},
    {kRequestsPerS, "Requests Per Sec Mean"},
    {kOpen, "Requests Concurrency Mean"},
    {kTokensPerS, "Output Tokens Per Sec Mean"},
    {kTtftMedian, "TTFT ms Mdn", kMs},
    {kTpotMedian, "ITL ms Mdn", kMs},
};

std::string LettersAndDigits(std::string_view name) {
  std::string kept = Lower(name);
  std::erase_if(kept, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return kept;
}

template <const auto& kTerms>
const Vocabulary& VocabularyOf(std::string_view tool) {
  static const Vocabulary kVocabulary(tool, kTerms);
  return kVocabulary;
}

}  // namespace

Vocabulary::Vocabulary(std::string_view tool, std::span<const Term> terms) : tool_(tool), terms_(terms) {
  for (const Term& term : terms) by_name_[LettersAndDigits(term.name)] = &term;
}

const Term* Vocabulary::Find(std::string_view name) const {
  const auto found = by_name_.find(LettersAndDigits(name));
  return found == by_name_.end() ? nullptr : found->second;
}

const Vocabulary& BenchServeReport() { return VocabularyOf<kBenchServeReport>("vllm bench serve"); }
const Vocabulary& BenchServeJson() { return VocabularyOf<kBenchServeJson>("vllm bench serve"); }
const Vocabulary& TrtllmReport() { return VocabularyOf<kTrtllmReport>("trtllm-bench"); }
const Vocabulary& TrtllmJson() { return VocabularyOf<kTrtllmJson>("trtllm-bench"); }
const Vocabulary& Aiperf() { return VocabularyOf<kAiperf>("aiperf"); }
const Vocabulary& InferenceX() { return VocabularyOf<kInferenceX>("InferenceX"); }
const Vocabulary& Guidellm() { return VocabularyOf<kGuidellm>("guidellm"); }

}  // namespace podplan::io
