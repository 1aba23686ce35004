// The reports of vLLM's and SGLang's benchmarks and of trtllm-bench: lines of "Label: value", in any launcher's prefix.
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/results/benchmark.h"
#include "io/results/log_reader.h"

namespace podplan::io {
namespace {

// What trtllm-bench says of its engine. In snake_case, these are the engine's own arguments or near them.
constexpr std::array<std::string_view, 8> kEngineLabels = {
    "TP Size",        "PP Size",     "EP Size", "Max Runtime Batch Size", "Max Runtime Tokens", "KV Memory Percentage",
    "KV Cache Dtype", "Quantization"};

// vLLM 0.3 prints these with the unit after the value: "Mean TTFT: 119.86 ms".
constexpr std::array<std::string_view, 9> kUnitLastLabels = {
    "Benchmark duration", "Request throughput", "Output token throughput",
    "Mean TTFT",          "Median TTFT",        "P99 TTFT",
    "Mean TPOT",          "Median TPOT",        "P99 TPOT"};

std::string LabelPattern() {
  std::vector<std::string> labels(kEngineLabels.begin(), kEngineLabels.end());
  labels.insert(labels.end(), kUnitLastLabels.begin(), kUnitLastLabels.end());
  for (const Vocabulary* words : {&BenchServeReport(), &TrtllmReport()}) {
    for (const Term& term : words->terms()) labels.emplace_back(term.name);
  }
  for (std::string& label : labels) label = RE2::QuoteMeta(label);
  return Join(labels, "|");
}

// Whether reports print it ahead of their throughput, so that seeing it afterwards means that another has begun.
bool Opens(Item item) { return item <= Item::kRequests; }

class BenchmarkReport : public LogReader {
 public:
  BenchmarkReport(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override { return R"(Namespace\(|Serving Benchmark Result|(?i:)" + LabelPattern() + ") *:"; }

  bool Read(std::string_view line, std::int64_t number) override {
    if (line.find("Namespace(") != std::string_view::npos) return ReadArguments(line, number);
    if (line.find("Serving Benchmark Result") != std::string_view::npos) {
      Begin(number, /*after=*/Item::kRequests);
      run_->set_line(number);
      return true;
    }
    static const RE2 kLabelled("((?i:" + LabelPattern() + R"()) *:[ \t]*(\S+) *(\S*))");
    std::string label, value, unit;
    if (!RE2::PartialMatch(line, kLabelled, &label, &value, &unit)) return false;
    if (std::ranges::find(kUnitLastLabels, label) != kUnitLastLabels.end())
      return ReadUnitLast(label + " " + unit, value);
    if (std::ranges::find(kEngineLabels, label) != kEngineLabels.end()) {
      BeginAfterFigures(number);
      std::ranges::replace(label, ' ', '_');
      run_->engine().Add(Lower(label), value.ends_with('%') ? value.substr(0, value.size() - 1) : value);
      return true;
    }
    const Vocabulary& words = BenchServeReport().Find(label) != nullptr ? BenchServeReport() : TrtllmReport();
    const Term* term = words.Find(label);
    // "Model:" and "Concurrency:" are also how users' own scripts echo their settings.
    const bool common_word = label.find(' ') == std::string::npos;
    if (term == nullptr || term->item == Item::kIgnored || (common_word && !InItsPlace(*term, label, value)))
      return false;
    Opens(term->item) ? BeginAfterFigures(number) : Begin(number, term->item);
    run_->Note(words, label, value);
    return true;
  }

  void Finish() override {
    if (run_) run_->AddTo(results_);
    run_.reset();
  }

 private:
  // Makes sure of a run to add to. The present one is over if it already has `after`.
  void Begin(std::int64_t number, Item after) {
    if (run_ && run_->Has(after)) Finish();
    if (!run_) run_.emplace(file_, number);
  }

  // For what a report prints ahead of its figures. Not every report has every figure.
  void BeginAfterFigures(std::int64_t number) {
    for (const Item figure : {Item::kRequestsPerS, Item::kTokensPerS, Item::kTtft, Item::kTpot}) Begin(number, figure);
  }

  // Users' own scripts sum up a report in the same words, so these only add to a report that has begun.
  bool ReadUnitLast(const std::string& label, const std::string& value) {
    if (!run_ || !run_->Has(Item::kRequests) || !PrintedNumber(value)) return false;
    run_->Note(BenchServeReport(), label, value);
    return true;
  }

  // SGLang prints the mean concurrency between its throughputs and its latencies.
  bool InItsPlace(const Term& term, const std::string& label, const std::string& value) const {
    if (label != term.name) return false;
    if (term.item != Item::kOpen) return true;
    return run_ && run_->Has(Item::kTokensPerS) && !run_->Has(Item::kTtftMedian) && PrintedNumber(value);
  }

  bool ReadArguments(std::string_view line, std::int64_t number) {
    Settings arguments;
    arguments.AddAll(line.substr(line.find("Namespace(")));
    if (!arguments.Mentions({"num_prompts"})) return false;
    if (run_ && !run_->Has(Item::kRequests)) run_.reset();  // An earlier attempt that gave no report.
    Begin(number, Item::kRequests);
    for (const auto& [name, value] : arguments.all()) {
      const Term* term = BenchServeJson().Find(name);
      if (term != nullptr && term->item < Item::kRequests) run_->Note(BenchServeJson(), name, value);
    }
    return true;
  }

  std::string file_;
  Results& results_;
  std::optional<Benchmark> run_;
};

}  // namespace

std::unique_ptr<LogReader> BenchmarkReportReader(const std::string& file, Results& results) {
  return std::make_unique<BenchmarkReport>(file, results);
}

}  // namespace podplan::io
