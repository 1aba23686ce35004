// A log may hold the output of several programs, so each form has a reader, and all are shown its lines.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/results/recorded_run.h"

namespace podplan::io {

class LogReader {
 public:
  virtual ~LogReader() = default;

  // An RE2 pattern that is found in every line it needs, unless it is in a table. Most lines match no reader's.
  virtual std::string Cue() const = 0;
  virtual bool in_table() const { return false; }

  // `line` has no colour codes, but keeps any launcher's prefix. Returns whether no other reader need see it.
  virtual bool Read(std::string_view line, std::int64_t number) = 0;

  // Adds what it still holds.
  virtual void Finish() = 0;
};

// Each adds what it finds in `file` to `results`, which must outlive it.
std::unique_ptr<LogReader> TrainingLogReader(const std::string& file, Results& results);
std::unique_ptr<LogReader> EngineLogReader(const std::string& file, Results& results);
std::unique_ptr<LogReader> BenchmarkReportReader(const std::string& file, Results& results);  // "Label: value" lines.
std::unique_ptr<LogReader> AiperfTableReader(const std::string& file, Results& results);
std::unique_ptr<LogReader> GuidellmTableReader(const std::string& file, Results& results);

}  // namespace podplan::io
