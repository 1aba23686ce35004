#include "io/results/benchmark_json.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "io/json.h"
#include "io/results/benchmark.h"
#include "io/results/inferencex.h"

namespace podplan::io {
namespace {

constexpr Bytes kLargestSummary = MiB(32);

constexpr std::array<std::string_view, 13> kBulkyKeys = {"itls",
                                                         "ttfts",
                                                         "input_lens",
                                                         "output_lens",
                                                         "start_times",
                                                         "generated_texts",
                                                         "errors",
                                                         "requests",
                                                         "pdf",
                                                         "timeslices",
                                                         "internal_states",
                                                         "scheduler_state",
                                                         "cumulative_distribution_function"};

// Cuts a stream into its outermost values, and empties the containers under kBulkyKeys.
class Summaries {
 public:
  // Returns whether `letter` ends a value, which text() then holds.
  bool Add(char letter) {
    if (depth_ == 0 && letter != '{' && letter != '[') return false;
    if (depth_ == 0) text_.clear();
    const bool skipping = skipped_from_ > 0;
    if (!skipping || letter == '\n') text_ += letter;
    if (in_string_) {
      in_string_ = escaped_ || letter != '"';
      escaped_ = !escaped_ && letter == '\\';
      if (!in_string_ && !skipping) key_end_ = text_.size() - 1;
    } else if (letter == '"') {
      in_string_ = true;
      if (!skipping) key_start_ = key_end_ = text_.size();
    } else if (letter == '{' || letter == '[') {
      ++depth_;
      if (!skipping && depth_ > 1 && UnderBulkyKey()) skipped_from_ = depth_;
      key_start_ = key_end_ = 0;
    } else if (letter == '}' || letter == ']') {
      if (depth_-- == skipped_from_) {
        skipped_from_ = 0;
        text_ += letter;
      }
      return depth_ == 0;
    }
    return false;
  }

  bool open() const { return depth_ > 0; }
  const std::string& text() const { return text_; }

 private:
  bool UnderBulkyKey() const {
    const std::string_view key = std::string_view(text_).substr(key_start_, key_end_ - key_start_);
    return std::ranges::find(kBulkyKeys, key) != kBulkyKeys.end();
  }

  std::string text_;
  std::size_t key_start_ = 0, key_end_ = 0;  // Of the last string.
  std::int64_t depth_ = 0;
  std::int64_t skipped_from_ = 0;  // The depth of the container being emptied; 0 outside one.
  bool in_string_ = false;
  bool escaped_ = false;
};

// aiperf lists its warm-up among its phases.
const Value& ItemThatCounts(const Value& array) {
  const auto measured = std::ranges::find_if(array.items(), [](const Value& item) {
    return item["kind"] == Value("profiling") || item["name"] == Value("profiling");
  });
  return measured == array.items().end() ? array[0] : *measured;
}

// Notes every scalar under its path of keys. Of an array, only one item counts.
void NoteTree(const Value& tree, const std::string& path, const Vocabulary& words, Benchmark& run) {
  if (tree.kind() == Value::Kind::kArray) return NoteTree(ItemThatCounts(tree), path, words, run);
  if (tree.kind() != Value::Kind::kObject) return run.Note(words, path, ScalarText(tree));
  const bool metric = &words == &Aiperf() && tree["unit"].kind() == Value::Kind::kText;
  for (const auto& [key, member] : tree.members()) {
    if (metric) {
      const std::string name = tree["header"].is_null() ? path : ScalarText(tree["header"]);
      run.NoteMetric(fmt::format("{} ({})", name, tree["unit"].text()), key, ScalarText(member));
    } else {
      NoteTree(member, key == "gpu_name" || path == ".records" ? key : fmt::format("{}.{}", path, key), words, run);
    }
  }
}

const Vocabulary* WordsOf(const Value& tree) {
  const auto has = [&](std::string_view key) { return !tree[key].is_null(); };
  if (has("output_throughput") || has("mean_ttft_ms") || has("completed")) return &BenchServeJson();
  if (has("performance") && has("world_info")) return &TrtllmJson();
  if (!tree["metrics"]["request_latency"].is_null()) return &Guidellm();
  if (has("request_latency") || has("input_config")) return &Aiperf();
  return nullptr;
}

void AddRuns(const Value& tree, const std::string& file, std::int64_t line, Results& results) {
  for (const Value& item : tree.items()) AddRuns(item, file, line, results);
  for (const Value& item : tree["benchmarks"].items()) AddRuns(item, file, line, results);
  if (IsInferenceXRow(tree)) return AddInferenceXRow(tree, file, line, results);
  const Vocabulary* words = WordsOf(tree);
  if (words == nullptr) return;
  Benchmark run(file, line);
  NoteTree(tree, "", *words, run);
  // genai-perf spaces a rate's requests evenly.
  const Value& config = tree["input_config"];
  if (!config["perf_analyzer"].is_null() || !config["formatted_model_name"].is_null()) {
    run.Note(*words, "input_config.loadgen.arrival_pattern", "constant");
  }
  // A sweep puts the server's arguments beside the figures.
  for (const Value* server : {&tree["server_info"], &tree["engine"], &tree["world_info"], &tree}) {
    for (const auto& [key, member] : server->members()) {
      if (key != "model_path" || words != &TrtllmJson()) run.engine().Add(key, ScalarText(member));
    }
  }
  run.AddTo(results);
}

}  // namespace

bool StartsAsJson(std::string_view text) {
  static const RE2 kStart(R"(^\s*(```\w*\s*)?(\[\s*)?\{\s*")");
  return RE2::PartialMatch(text, kStart);
}

void ReadBenchmarkJson(LineReader& lines, const std::string& file, Results& results) {
  Summaries summaries;
  std::int64_t first_line = 1;
  const auto where = [&] { return first_line == 1 ? file : fmt::format("{}:{}", file, first_line); };
  while (const auto line = lines.Next()) {
    if (!summaries.open()) first_line = lines.number();
    for (const char letter : *line) {
      if (summaries.Add(letter)) AddRuns(ParseJson(summaries.text(), where()), file, first_line, results);
    }
    if (!lines.mid_line()) summaries.Add('\n');
    if (static_cast<double>(summaries.text().size()) > kLargestSummary.value()) {
      throw InputError(where(), "holds a result past the limit of " + Format(kLargestSummary));
    }
  }
  if (summaries.open()) throw InputError(where(), "is cut short: its JSON does not close", "Give the whole file");
}

}  // namespace podplan::io
