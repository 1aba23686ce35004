#include <algorithm>
#include <array>

#include "io/results/engine_settings.h"
#include "io/results/log_reader.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostStarts = 10'000;

struct ArgumentLine {
  std::string_view cue;
  std::string_view engine;
  bool first = true;  // That a start prints. The others add to it.
};
constexpr std::array<ArgumentLine, 6> kArgumentLines = {{{"non-default args:", "vllm"},
                                                         {"args: Namespace(", "vllm"},
                                                         {"server_args=", "sglang"},
                                                         {"LLM Args:", "trtllm"},
                                                         {"LLM engine (v", "vllm", false},
                                                         {"Chunked prefill is enabled with", "vllm", false}}};

class EngineLog : public LogReader {
 public:
  EngineLog(std::string file, Results& results) : file_(std::move(file)), results_(results) {}

  std::string Cue() const override {
    return R"(non-default args:|args: Namespace\(|server_args=|LLM Args:|LLM engine \(v|Chunked prefill is enabled with|)"
           R"(KV cache memory:|KV cache size:|KV Cache is allocated|max_total_num_tokens=|in paged KV cache)";
  }

  bool Read(std::string_view line, std::int64_t number) override {
    const auto found = std::ranges::find_if(
        kArgumentLines, [&](const ArgumentLine& kind) { return line.find(kind.cue) != std::string_view::npos; });
    if (found == kArgumentLines.end()) return ReadCapacity(line);
    if (found->first) Finish();
    if (engine_.empty()) line_ = number;
    engine_ = found->engine;
    settings_.AddAll(line.substr(line.find(found->cue) + found->cue.size()));
    return true;
  }

  void Finish() override {
    if (!engine_.empty() && results_.starts.size() < kMostStarts) {
      settings_.Add("tp_size", "1");  // vLLM lists only what differs from its defaults.
      RecordedJob job = JobOfEngine(settings_);
      job.stated["engine"] = engine_;
      job.Complete(capacity_);
      results_.starts.push_back({file_, line_, std::move(job)});
    }
    engine_ = {};
    settings_ = {};
    capacity_ = {};
  }

 private:
  // SGLang prints GB for GiB.
  bool ReadCapacity(std::string_view line) {
    std::optional<double> gib = NumberAfter(line, "Available KV cache memory:");
    if (line.find("KV Cache is allocated") != std::string_view::npos) {
      gib = NumberAfter(line, "KV size:").value_or(2 * NumberAfter(line, "K size:").value_or(0));
    } else if (line.find("GiB for max tokens in paged KV cache") != std::string_view::npos) {
      gib = NumberAfter(line, "Allocated");
    }
    std::optional<double> tokens = NumberAfter(line, "GPU KV cache size:");
    if (!tokens) tokens = NumberAfter(line, "max_total_num_tokens=");
    if (gib > 0 && gib < 1e6) capacity_.kv_capacity = GiB(*gib);
    if (tokens > 0) capacity_.kv_tokens = tokens;
    return gib || tokens;
  }

  std::string file_;
  Results& results_;
  std::string_view engine_;  // Empty before any start.
  std::int64_t line_ = 0;
  Settings settings_;
  RecordedJob capacity_;
};

}  // namespace

std::unique_ptr<LogReader> EngineLogReader(const std::string& file, Results& results) {
  return std::make_unique<EngineLog>(file, results);
}

}  // namespace podplan::io
