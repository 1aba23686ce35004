// Averages and peaks of a pool's use over a stretch of time whose length is not known beforehand.
#pragma once

#include <vector>

#include "pool/replay.h"

namespace podplan::pool {

class UsageLog {
 public:
  // A sample holds the peaks up to the next. They start `expected_length` / 200 apart, and merge if the log runs
  // longer.
  UsageLog(Seconds start, Seconds expected_length);

  // `usage` held from the previous call until usage.time.
  void Record(const Usage& usage);

  Usage Mean() const;
  const std::vector<Usage>& samples() const { return samples_; }

 private:
  Seconds start_;
  Seconds spacing_;
  Usage integral_;  // In byte-seconds, up to its time.
  std::vector<Usage> samples_;
};

}  // namespace podplan::pool
