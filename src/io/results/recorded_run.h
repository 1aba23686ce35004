// A run as its files record it: what was measured, and as much of the job as they say.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "diagnose/explain/measurements.h"
#include "io/results/shape.h"

namespace podplan::io {

using explain::Flags;

struct RecordedJob {
  Flags stated;
  Flags inferred;     // Worked out from other figures, so the user's own flags come first.
  std::string model;  // An id, a path or a served name.
  std::string gpu;    // As the driver names it.
  std::optional<Shape> shape;
  std::optional<int> nodes;

  // vLLM's data parallelism, which is attention DP for a model with experts and replicas for one without.
  std::optional<int> data_parallel;
  std::optional<Bytes> kv_capacity;  // On one GPU, as the engine logged it.
  std::optional<double> kv_tokens;

  // Takes from `other` whatever this lacks.
  void Complete(const RecordedJob& other);
};

// The form of a run that is a row of a table of flags.
inline constexpr std::string_view kTableForm = "table";

struct RecordedRun {
  std::string file;
  std::int64_t line = 0;  // Where its figures start.
  std::string form;       // "vllm bench serve".
  std::variant<explain::ServingMeasurement, explain::TrainingMeasurement> measured;
  RecordedJob job;
  std::vector<std::string> notes;  // Sentences: what was worked out, and how.
  // By flag, the note that is due if its inferred value is used.
  std::map<std::string, std::string> inferences;

  std::string Where() const { return file + ":" + std::to_string(line); }
};

// What an engine logged as it started.
struct EngineStart {
  std::string file;
  std::int64_t line = 0;
  RecordedJob job;
};

struct Results {
  std::vector<RecordedRun> runs;
  std::vector<EngineStart> starts;
  std::vector<std::string> warnings;

  // Throws InputError past the limit on runs.
  void Add(RecordedRun run);
};

}  // namespace podplan::io
