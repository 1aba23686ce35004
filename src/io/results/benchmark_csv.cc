#include "io/results/benchmark_csv.h"

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "io/csv.h"
#include "io/results/benchmark.h"
#include "io/results/run_table.h"

namespace podplan::io {
namespace {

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

// A metric to a row. The totals follow under a header of their own, with their value where the means were.
void ReadAiperf(std::string_view text, const std::string& file, Results& results) {
  std::istringstream in(std::string(text.substr(0, text.find("\nEndpoint"))));  // Then comes the GPUs' telemetry.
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

}  // namespace

bool ReadBenchmarkCsv(LineReader& lines, const std::string& file, Results& results) {
  if (StartsAsTable(lines.ahead(), IsAiperf)) {
    ReadAiperf(lines.ahead(), file, results);
  } else if (StartsAsTable(lines.ahead(), IsSweep)) {
    ReadRunToARow(lines, file, IsSweep, BenchServeJson(), results);
  } else if (StartsAsTable(lines.ahead(), IsGuidellm)) {
    ReadRunToARow(lines, file, IsGuidellm, Guidellm(), results);
  } else {
    return false;
  }
  return true;
}

}  // namespace podplan::io
