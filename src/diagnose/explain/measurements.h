// What a benchmark or a training log measured, in podplan's own definitions. docs/explain.md gives each tool's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace podplan::explain {

// Values as they would be typed, by the name of the flag of `serve` or `train`.
using Flags = std::map<std::string, std::string>;

struct Latency {
  std::optional<Seconds> mean, median, p99;
};

// Of the requests that succeeded.
struct ServingMeasurement {
  Latency ttft;
  Latency tpot;                        // For each request, from its first token to its last, over its tokens less one.
  std::optional<Seconds> latency;      // The mean, of a whole request.
  std::optional<double> tokens_per_s;  // Output tokens, over the whole run.
  std::optional<double> requests;
  std::optional<double> failed;
  std::optional<double> open;  // The mean number of requests that had been sent and not finished.
  bool in_process = false;     // Whether the benchmark called the engine itself, with no client.
};

struct TrainingMeasurement {
  struct Step {
    double number = 0;
    double figure = 0;  // Seconds or, where the log gives no times, tokens a second for each GPU.
  };

  std::optional<Seconds> step;  // The median.
  std::optional<double> gpu_tokens_per_s;
  // The mean step over the median one, from the end of the warm-up. By the clock, where the log has one, so that it
  // counts the pauses that a framework leaves out of its step times.
  double mean_over_median = 1;
  double steps = 0;                  // Logged, without the first.
  int saves = 0;                     // Checkpoints written between the first step and the last.
  std::optional<Bytes> memory;       // The peak allocated on any GPU that reported it.
  std::optional<Seconds> data_wait;  // In a step, by the framework's own timer.
  std::vector<Step> series;          // A few hundred of the steps, evenly spread.
  bool timed = true;                 // Whether `series` holds seconds.
};

}  // namespace podplan::explain
