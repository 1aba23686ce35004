#include <algorithm>
#include <array>
#include <utility>

#include "io/results/engine_settings.h"
#include "io/results/kv_log.h"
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
           R"( tensor_parallel_size=|)" +
           std::string(LoggedKv::kCue);
  }

  bool Read(std::string_view line, std::int64_t number) override {
    const auto found = std::ranges::find_if(
        kArgumentLines, [&](const ArgumentLine& kind) { return line.find(kind.cue) != std::string_view::npos; });
    if (found == kArgumentLines.end()) {
      // TensorRT-LLM prints its arguments on a line of their own, and after it has allocated its cache.
      if (TextAfter(line, "in paged KV cache")) return paged_kv_.Read(line);
      if (engine_ != "trtllm" || !settings_.all().empty() || !TextAfter(line, " tensor_parallel_size=")) {
        return kv_.Read(line);
      }
      AddEngineArguments(line, settings_);
      return true;
    }
    if (found->first) EndStart();
    if (found->engine == "trtllm") kv_ = std::exchange(paged_kv_, {});
    if (engine_.empty()) line_ = number;
    engine_ = found->engine;
    AddEngineArguments(line.substr(line.find(found->cue) + found->cue.size()), settings_);
    return true;
  }

  void Finish() override { EndStart(paged_kv_); }

 private:
  void EndStart(const LoggedKv& later = {}) {
    if (!engine_.empty() && results_.starts.size() < kMostStarts) {
      if (engine_ == "vllm") settings_.Add("tp_size", "1");  // It lists only what differs from its defaults.
      RecordedJob job = JobOfEngine(settings_);
      job.stated["engine"] = engine_;
      if (!IsPrefillPool(job)) {
        kv_.AddTo(job);
        later.AddTo(job);
      }
      results_.starts.push_back({file_, line_, std::move(job)});
    }
    engine_ = {};
    settings_ = {};
    kv_ = {};
  }

  std::string file_;
  Results& results_;
  std::string_view engine_;  // Empty before any start.
  std::int64_t line_ = 0;
  Settings settings_;
  LoggedKv kv_;
  LoggedKv paged_kv_;  // Of a start of TensorRT-LLM whose arguments are yet to come.
};

}  // namespace

std::unique_ptr<LogReader> EngineLogReader(const std::string& file, Results& results) {
  return std::make_unique<EngineLog>(file, results);
}

}  // namespace podplan::io
