#include "io/results/recorded_run.h"

#include "base/error.h"
#include "base/format.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostRecordedRuns = 10'000;

}  // namespace

void RecordedJob::Complete(const RecordedJob& other) {
  stated.insert(other.stated.begin(), other.stated.end());
  inferred.insert(other.inferred.begin(), other.inferred.end());
  if (model.empty()) model = other.model;
  if (gpu.empty()) gpu = other.gpu;
  if (!shape) shape = other.shape;
  if (!nodes) nodes = other.nodes;
  if (!data_parallel) data_parallel = other.data_parallel;
  if (!kv_capacity) kv_capacity = other.kv_capacity;
  if (!kv_tokens) kv_tokens = other.kv_tokens;
}

void Results::Add(RecordedRun run) {
  if (runs.size() == kMostRecordedRuns) {
    throw InputError(run.Where(), "is past the limit of " + Counted(kMostRecordedRuns, "run"));
  }
  runs.push_back(std::move(run));
}

}  // namespace podplan::io
