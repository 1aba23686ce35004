#include "io/results/results.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/results/benchmark_csv.h"
#include "io/results/benchmark_json.h"
#include "io/results/engine_settings.h"
#include "io/results/log_reader.h"

namespace podplan::io {
namespace {

constexpr int kLinesBetweenProgress = 50'000;

void ReadLog(LineReader& lines, const std::string& file, const std::function<void(Bytes)>& progress, Results& results) {
  const std::array readers = {TrainingLogReader(file, results), EngineLogReader(file, results),
                              BenchmarkReportReader(file, results), AiperfTableReader(file, results),
                              GuidellmTableReader(file, results)};
  static const RE2 kAnyCue(
      [&] {
        std::vector<std::string> cues;
        cues.reserve(readers.size());
        for (const auto& reader : readers) cues.push_back(reader->Cue());
        return Join(cues, "|");
      }(),
      RE2::Latin1);
  LogReader* in_table = nullptr;
  std::string plain;
  Bytes read;
  while (std::optional<std::string_view> line = lines.Next()) {
    read += Bytes(static_cast<double>(line->size() + 1));
    if (progress && lines.number() % kLinesBetweenProgress == 0) progress(read);
    if (line->find('\x1b') != std::string_view::npos) line = plain = WithoutAnsiCodes(*line);
    if (in_table != nullptr) {
      const bool read = in_table->Read(*line, lines.number());
      if (!in_table->in_table()) in_table = nullptr;
      if (read) continue;
    }
    if (!RE2::PartialMatch(*line, kAnyCue)) continue;
    const auto reader =
        std::ranges::find_if(readers, [&](const auto& one) { return one->Read(*line, lines.number()); });
    if (reader != readers.end() && (*reader)->in_table()) in_table = reader->get();
  }
  for (const auto& reader : readers) reader->Finish();
  std::ranges::stable_sort(results.runs, {}, &RecordedRun::line);
}

void JoinStartsToRuns(Results& results) {
  for (RecordedRun& run : results.runs) {
    const auto later = std::ranges::upper_bound(results.starts, run.line, {}, &EngineStart::line);
    if (later == results.starts.begin() || !std::holds_alternative<explain::ServingMeasurement>(run.measured)) continue;
    RecordedJob job = std::prev(later)->job;
    // The two pools of one deployment start in either order.
    if (later - results.starts.begin() > 1) {
      const RecordedJob& other = std::prev(later, 2)->job;
      if (job.stated.contains("mode") && other.stated.contains("mode") && IsPrefillPool(job) != IsPrefillPool(other)) {
        job.Complete(other);
      }
    }
    job.Complete(run.job);
    run.job = std::move(job);
  }
  if (!results.runs.empty()) results.starts.clear();
}

}  // namespace

Results ReadResults(LineReader& lines, const std::string& file, const std::function<void(Bytes)>& progress) {
  Results results;
  if (StartsAsJson(lines.ahead())) {
    ReadBenchmarkJson(lines, file, results);
  } else if (!ReadBenchmarkCsv(lines, file, results)) {
    ReadLog(lines, file, progress, results);
    JoinStartsToRuns(results);
  }
  return results;
}

}  // namespace podplan::io
