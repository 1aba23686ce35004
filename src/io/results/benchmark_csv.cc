#include "io/results/benchmark_csv.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/csv.h"
#include "io/results/benchmark.h"
#include "io/results/run_table.h"

namespace podplan::io {
namespace {

constexpr Bytes kLargestGuidellmCsv = MiB(32);

bool Titled(const CsvReader& csv, std::string_view title) {
  return std::ranges::count(csv.header(), Lower(title), Lower) > 0;
}

bool IsAiperf(const CsvReader& csv) {
  return Lower(csv.header()[0]) == "metric" && (Titled(csv, "avg") || Titled(csv, "Value"));
}
bool IsSweep(const CsvReader& csv) { return Titled(csv, "output_throughput") || Titled(csv, "mean_tpot_ms"); }
bool IsGuidellm(const CsvReader& csv) {
  return Titled(csv, "Run Info") || Titled(csv, "Successful Request latency mean");
}

// Empties the lines of the GPUs' telemetry, which has columns of its own.
std::string WithoutTelemetry(std::string_view text) {
  static const RE2 kHeader(R"re(^"?(Endpoint|Metric)"?[,;\t]"?(GPU)?)re", RE2::Latin1);
  std::string kept;
  bool telemetry = false;
  for (const std::string_view line : Split(text, '\n')) {
    if (std::string first, gpu; RE2::PartialMatch(line, kHeader, &first, &gpu)) {
      telemetry = first == "Endpoint" || !gpu.empty();
    }
    kept.append(telemetry ? "" : line).append("\n");
  }
  return kept;
}

// A metric to a row. The totals follow under a header of their own, with their value where the means were.
void ReadAiperf(std::string_view text, const std::string& file, Results& results) {
  std::istringstream in(WithoutTelemetry(text));
  LineReader lines(in, file);
  CsvReader csv(lines, file, IsAiperf);
  std::optional<Benchmark> run(std::in_place, file, lines.number());
  for (std::string first; csv.Next();) {
    if (csv.Text(0) == first) {
      run->AddTo(results);
      run.emplace(file, lines.number());
    }
    if (first.empty()) first = csv.Text(0);
    for (std::size_t column = 1; column < csv.header().size(); ++column) {
      run->NoteMetric(csv.Text(0), Lower(csv.header()[column]), csv.Numeral(column));
    }
  }
  run->AddTo(results);
}

void ReadRunToARow(LineReader& lines, const std::string& file, const CsvReader::IsHeader& is_header,
                   const Vocabulary& words, Results& results) {
  CsvReader csv(lines, file, is_header);
  std::vector<std::string> titles = csv.header();
  const int more_header_rows = Titled(csv, "Run Info") ? 2 : 0;
  for (int row = 0; row < more_header_rows && csv.Next(); ++row) {
    for (std::size_t column = 0; column < titles.size(); ++column) titles[column] += " " + csv.Text(column);
  }
  while (csv.Next()) {
    Benchmark run(file, lines.number());
    for (std::size_t column = 0; column < titles.size(); ++column) {
      run.Note(words, titles[column], csv.Numeral(column));
      run.engine().Add(titles[column], csv.Numeral(column));
      if (titles[column].starts_with("Run Info Backend")) run.engine().AddAll(csv.Text(column));
    }
    run.AddTo(results);
  }
}

// The whole text, if every row is as long as the header. CsvReader cannot tell a short row from one that ends in empty
// cells, as those of later releases do.
std::string AlignedGuidellmText(LineReader& lines, const std::string& file) {
  std::string text;
  std::size_t row_start = 0, commas = 0, header_commas = 0;
  bool quoted = false;
  const auto end_row = [&] {
    if (header_commas == 0 && text.find("Run Info", row_start) != std::string::npos) header_commas = commas;
    if (header_commas > 0 && commas > 0 && commas != header_commas) {
      throw InputError(fmt::format("{}:{}", file, lines.number()),
                       fmt::format("has {} cells, and the header {}: before April 2026, guidellm left out the columns "
                                   "of a status that none of a run's requests had, so its rows do not line up",
                                   commas + 1, header_commas + 1),
                       "Give its benchmarks.json");
    }
    row_start = text.size();
    commas = 0;
  };
  while (const auto line = lines.Next()) {
    text += *line;
    if (static_cast<double>(text.size()) > kLargestGuidellmCsv.value()) {
      throw InputError(file, "is past the limit of " + Format(kLargestGuidellmCsv));
    }
    for (const char letter : *line) {
      if (letter == '"') quoted = !quoted;
      if (letter == ',' && !quoted) ++commas;
    }
    if (lines.mid_line()) continue;
    text += '\n';
    if (!quoted) end_row();
  }
  if (!quoted) end_row();  // The last line may have no end.
  return text;
}

}  // namespace

bool ReadBenchmarkCsv(LineReader& lines, const std::string& file, Results& results) {
  if (StartsAsTable(lines.ahead(), IsAiperf)) {
    ReadAiperf(lines.ahead(), file, results);
  } else if (StartsAsTable(lines.ahead(), IsSweep)) {
    ReadRunToARow(lines, file, IsSweep, BenchServeJson(), results);
  } else if (StartsAsTable(lines.ahead(), IsGuidellm)) {
    std::istringstream in(AlignedGuidellmText(lines, file));
    LineReader aligned(in, file);
    ReadRunToARow(aligned, file, IsGuidellm, Guidellm(), results);
  } else {
    return false;
  }
  return true;
}

}  // namespace podplan::io
