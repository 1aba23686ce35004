#include "io/results/benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/results/engine_settings.h"

namespace podplan::io {
namespace {

// Under both a rate and a cap, the cap rules if the open requests average this share of it.
constexpr double kCapRules = 0.7;
// When all requests are sent at once and served in turn, half of them are open on average. Fewer were not one burst.
constexpr double kOpenInABurst = 0.45;
// With equal replies it is always over half, whereas users who send two requests each keep just under half open.
constexpr double kOpenInAnEvenBurst = 0.505;
// Chunks this much further apart than tokens each hold several.
constexpr double kSpeculativeGap = 1.4;
// No drafter yields so many: the server holds tokens back, as with a stream interval of 10.
constexpr double kBufferedGap = 8;
// Tokens that follow the first more quickly came with it.
constexpr Seconds kQuickestToken(20e-6);
// Replies whose mean length is this near a whole number are equal. Others have a 95th percentile of at least that much.
constexpr double kEqualWithin = 0.04;
constexpr double kLeastP95 = 1.1;
constexpr double kLongestDrawn = 2.5;  // Times the mean. It would be 2, but for chance.
// Past these, a figure is no measurement.
constexpr double kSmallestFigure = 1e-9;
constexpr double kLargestFigure = 1e15;

bool IsText(Item item) { return item <= Item::kStrategy || item == Item::kArrivals || item == Item::kIgnored; }

bool MeansNoValue(std::string_view text) {
  constexpr std::array<std::string_view, 10> kWords = {"",     "-",   "--",       "n/a", "none",
                                                       "null", "inf", "infinity", "nan", "not"};  // "not set".
  return std::ranges::find(kWords, Lower(text)) != kWords.end();
}

bool AreEqual(double mean_length) { return std::abs(mean_length - std::round(mean_length)) <= kEqualWithin; }

std::string Whole(double number) { return fmt::format("{:.0f}", std::max(1.0, std::round(number))); }

}  // namespace

void Benchmark::Note(const Vocabulary& words, std::string_view name, std::string_view text, double scale) {
  const Term* term = words.Find(name);
  text = Trim(text);
  if (term != nullptr && term->item == Item::kRate && text == "trace") {
    // SGLang's tool then sends at a trace's own times, whatever rate its arguments give.
    texts_[Item::kStrategy] = text;
    numbers_.erase(Item::kRate);
    return;
  }
  if (term == nullptr || Has(term->item)) return;
  if (MeansNoValue(text) && term->item != Item::kRate) return;
  texts_[term->item] = text;
  if (IsText(term->item) || MeansNoValue(text)) return;
  const std::optional<double> number = PrintedNumber(text);
  if (!number) {
    throw InputError(fmt::format("{}:{}", file_, line_), fmt::format("{} is {}, not a number", name, Quoted(text)),
                     "Give the file as the tool wrote it");
  }
  numbers_[term->item] = *number * term->scale * scale;
  tool_ = words.tool();
}

void Benchmark::NoteMetric(std::string_view metric, std::string_view statistic, std::string_view text) {
  const std::size_t bracket = std::min(metric.find('('), metric.size());
  const std::string_view unit = Trim(metric.substr(bracket));
  const double scale = unit == "(ms)" ? 1e-3 : unit == "(us)" ? 1e-6 : unit == "(ns)" ? 1e-9 : 1;
  Note(Aiperf(), fmt::format("{} {}", metric.substr(0, bracket), statistic == "Value" ? "avg" : statistic), text,
       scale);
}

std::string Benchmark::Text(Item item) const { return Has(item) ? texts_.at(item) : ""; }

// Tools print 0 for what they did not measure, and -1 for no limit.
std::optional<double> Benchmark::Positive(Item item) const {
  const auto found = numbers_.find(item);
  const bool real = found != numbers_.end() && found->second >= kSmallestFigure && found->second <= kLargestFigure;
  return real ? std::optional(found->second) : std::nullopt;
}

std::optional<Seconds> Benchmark::Time(Item item) const {
  const std::optional<double> seconds = Positive(item);
  return seconds ? std::optional(Seconds(*seconds)) : std::nullopt;
}

// Totals come first: the lengths that were asked for are not what was sent, nor what came back.
std::optional<double> Benchmark::MeanOf(Item total, Item mean) const {
  const std::optional<double> tokens = Positive(total);
  const std::optional<double> requests = Positive(Item::kRequests);
  return tokens && requests ? *tokens / *requests : Positive(mean);
}

// Tools then give the whole request's time as its TTFT.
bool Benchmark::Unstreamed() const {
  const std::optional<double> output = MeanOf(Item::kTotalOutput, Item::kOutput);
  const std::optional<Seconds> ttft = Time(Item::kTtft), latency = Time(Item::kLatency);
  if (!ttft || !(output >= 2)) return false;
  if (latency) return (*latency - *ttft) / (*output - 1) < kQuickestToken && !(Time(Item::kTpot) >= kQuickestToken);
  return numbers_.contains(Item::kTpot) && Time(Item::kTpot) < kQuickestToken;
}

explain::ServingMeasurement Benchmark::Measured() const {
  using enum Item;
  explain::ServingMeasurement measured{.ttft = {Time(kTtft), Time(kTtftMedian), Time(kTtftP99)},
                                       .tpot = {Time(kTpot), Time(kTpotMedian), Time(kTpotP99)},
                                       .latency = Time(kLatency),
                                       .tokens_per_s = Positive(kTokensPerS),
                                       .requests = Positive(kRequests),
                                       .open = Positive(kOpen),
                                       .in_process = tool_ == TrtllmReport().tool()};
  if (Unstreamed()) {
    if (!measured.latency) measured.latency = measured.ttft.mean;
    measured.ttft = measured.tpot = {};
  }
  if (numbers_.contains(kFailed)) {
    measured.failed = Positive(kFailed).value_or(0);
  } else if (Positive(kSent) >= measured.requests && measured.requests) {
    measured.failed = *Positive(kSent) - *measured.requests;
  }
  const std::optional<double> output = MeanOf(kTotalOutput, kOutput);
  if (!output) return measured;
  if (const auto duration = Positive(kDuration); duration && measured.requests && !measured.tokens_per_s) {
    measured.tokens_per_s = *measured.requests * *output / *duration;
  }
  // Some releases of SGLang's tool report no TPOT, which is then what the first token leaves of the latency.
  if (!measured.tpot.mean && measured.ttft.mean && measured.latency > measured.ttft.mean && output > 1) {
    measured.tpot.mean = (*measured.latency - *measured.ttft.mean) / (*output - 1);
  }
  if (!measured.latency && measured.ttft.mean && measured.tpot.mean) {
    measured.latency = *measured.ttft.mean + *measured.tpot.mean * std::max(0.0, *output - 1);
  }
  if (!measured.open && measured.latency && measured.tokens_per_s) {
    measured.open = measured.latency->value() * *measured.tokens_per_s / *output;  // Little's law.
  }
  return measured;
}

void Benchmark::AddLengths(RecordedRun& run) const {
  const std::optional<double> input = MeanOf(Item::kTotalInput, Item::kInput);
  if (input) run.job.stated["input"] = Whole(*input);
  const std::optional<double> output = MeanOf(Item::kTotalOutput, Item::kOutput);
  if (output) run.job.stated["output"] = Whole(*output);
  if (output && !AreEqual(*output)) {
    // SGLang's tool draws lengths evenly up to the one asked for.
    const double longest = Positive(Item::kLongestOutput).value_or(0) / *output;
    const bool drawn = Text(Item::kBackend).starts_with("sglang") && longest > kLeastP95 && longest < kLongestDrawn;
    run.job.inferred["output-p95"] = Whole(drawn ? *Positive(Item::kLongestOutput) : kLeastP95 * *output + 1);
  }
  if (const auto shared = Positive(Item::kPrefixTokens); shared && shared < input) {
    run.job.inferred["prefix-hit"] = fmt::format("{:.3f}", *shared / *input);
  }
  const std::optional<double> acceptance = Positive(Item::kAcceptance);
  if (acceptance > 1) run.job.inferred["acceptance"] = fmt::format("{:.2f}", *acceptance);
  const std::optional<double> tpot = Positive(Item::kTpot);
  const double in_a_chunk = tpot ? Positive(Item::kGap).value_or(0) / *tpot : 0;
  if (acceptance > 1 || (in_a_chunk > kSpeculativeGap && in_a_chunk < kBufferedGap)) {
    run.job.inferred["speculate"] = "eagle";
    run.inferences["speculate"] = "Replies came several tokens at a time, so speculative decoding is taken to be on.";
  }
}

bool Benchmark::FitsABurst(const explain::ServingMeasurement& measured) const {
  if (!measured.requests) return false;
  if (!measured.open) return tool_ == TrtllmReport().tool();  // Which sends one unless told otherwise.
  const std::optional<double> output = MeanOf(Item::kTotalOutput, Item::kOutput);
  const bool mostly_queued = measured.latency && measured.ttft.mean > *measured.latency / 2;
  const bool even = output && AreEqual(*output) && !mostly_queued;
  return *measured.open >= (even ? kOpenInAnEvenBurst : kOpenInABurst) * *measured.requests;
}

void Benchmark::AddLoad(const explain::ServingMeasurement& measured, RecordedRun& run) const {
  const std::string named = Text(Item::kStrategy);  // guidellm's, perhaps with its streams or rate: "constant@2.5".
  const std::size_t at = std::min(named.find('@'), named.size());
  const std::string strategy = named.substr(0, at);
  const std::optional<double> level = PrintedNumber(named.substr(std::min(at + 1, named.size())));
  const bool paced = strategy == "constant" || strategy == "poisson" || strategy == "trace";
  std::optional<double> cap = Positive(Item::kCap);
  std::optional<double> rate = Positive(Item::kRate);
  if (strategy == "synchronous") cap = 1;
  if (strategy == "concurrent" && !cap) cap = level;
  if (paced && !rate) rate = level ? level : Positive(Item::kRequestsPerS);
  const std::optional<double>& requests = measured.requests;
  if (requests) run.job.stated["requests"] = Whole(*requests);

  if (rate && !(cap && measured.open >= kCapRules * *cap)) {
    run.job.stated["rate"] = fmt::format("{:.6g}", *rate);
    const bool even = strategy == "constant" || Text(Item::kArrivals) == "constant" || Positive(Item::kBurstiness) > 10;
    run.job.stated["arrivals"] = even ? "constant" : "poisson";
  } else if (cap || (requests && Has(Item::kRate))) {
    run.job.stated["concurrency"] = Whole(std::min(cap.value_or(kLargestFigure), requests.value_or(kLargestFigure)));
  } else if (FitsABurst(measured)) {
    run.job.inferred["concurrency"] = Whole(*requests);
    run.inferences["concurrency"] = "The file does not give the load; its figures fit one burst of all the requests.";
  } else if (measured.open) {
    run.job.inferred["concurrency"] = Whole(*measured.open);
    run.inferences["concurrency"] =
        "The file does not give the load, so it is taken as the mean number of open requests.";
  }
}

void Benchmark::AddTo(Results& results) const {
  const explain::ServingMeasurement measured = Measured();
  if (!measured.tokens_per_s && !measured.tpot.mean && !measured.tpot.median && !measured.ttft.mean) {
    if (numbers_.contains(Item::kRequests) && !measured.requests) {
      results.warnings.push_back(fmt::format("In the run at {}:{}, no request succeeded.", file_, line_));
    }
    return;
  }
  RecordedRun run{.file = file_, .line = line_, .form = std::string(tool_), .measured = measured};
  run.job = JobOfEngine(engine_);
  run.job.Complete({.model = Text(Item::kModel), .gpu = Text(Item::kGpu)});
  // The backend is the protocol that the client spoke, so it only hints at the engine.
  const std::string backend = Text(Item::kBackend);
  if (backend.starts_with("sglang")) run.form = "sglang.bench_serving";
  if (tool_ == BenchServeJson().tool()) run.job.inferred["engine"] = backend.starts_with("sglang") ? "sglang" : "vllm";
  if (tool_ == TrtllmReport().tool()) run.job.stated["engine"] = "trtllm";
  if (Unstreamed()) run.notes.emplace_back("Replies were not streamed, so there is no TTFT or TPOT.");
  AddLengths(run);
  AddLoad(measured, run);
  results.Add(std::move(run));
}

}  // namespace podplan::io
