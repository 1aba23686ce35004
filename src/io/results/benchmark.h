// One run of a serving benchmark, gathered from any of its forms and then put in podplan's terms.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/results/printed.h"
#include "io/results/recorded_run.h"
#include "io/results/vocabulary.h"

namespace podplan::io {

class Benchmark {
 public:
  Benchmark(std::string file, std::int64_t line) : file_(std::move(file)), line_(line) {}

  // Keeps `text` if `words` knows the name and the item is new. `scale` applies on top of the term's own. Throws
  // InputError for a figure that is not a number.
  void Note(const Vocabulary& words, std::string_view name, std::string_view text, double scale = 1);

  // As aiperf names it, with the unit in brackets: "Time to First Token (ms)".
  void NoteMetric(std::string_view metric, std::string_view statistic, std::string_view text);

  bool Has(Item item) const { return texts_.contains(item); }
  void set_line(std::int64_t line) { line_ = line; }
  Settings& engine() { return engine_; }  // Whatever the result says of the server.

  // Adds it if it measured anything, and otherwise a warning if it ran and no request succeeded.
  void AddTo(Results& results) const;

 private:
  std::string Text(Item item) const;
  std::optional<double> Positive(Item item) const;
  std::optional<Seconds> Time(Item item) const;
  std::optional<double> MeanOf(Item total, Item mean) const;
  bool Unstreamed() const;
  explain::ServingMeasurement Measured() const;
  void AddLengths(RecordedRun& run) const;
  bool FitsABurst(const explain::ServingMeasurement& measured) const;
  void AddLoad(const explain::ServingMeasurement& measured, RecordedRun& run) const;

  std::string file_;
  std::int64_t line_;
  std::string_view tool_;
  std::map<Item, std::string> texts_;
  std::map<Item, double> numbers_;
  Settings engine_;
};

}  // namespace podplan::io
