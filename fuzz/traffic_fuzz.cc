#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "io/traffic/traffic_file.h"
#include "serving/replay/score.h"

// What is accepted as a trace is also played, on replicas so small that they evict and pre-empt.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  std::vector<std::string> warnings;
  try {
    const serving::Trace trace = io::ParseTraffic(in, "trace", {}, warnings);
    const serving::TraceSummary summary = serving::Describe(trace);
    const auto transfer = [](double tokens) { return Microseconds(tokens); };
    serving::DeploymentSpec deployment{
        .pool = {.replica = {.pass = [](const serving::Batch& batch) { return Microseconds(5000 + batch.tokens()); },
                             .groups = 2,
                             .chunk_tokens = 2048,
                             .most_sequences = 4,
                             .kv_tokens = 9000,
                             .handover = transfer},
                 .replicas = 2},
        .offload = serving::OffloadSpec{.tokens = 30000, .read = transfer},
        .routing = serving::Routing::kPrefix,
        .longest = 9000};
    if (size % 2 == 0) {
      deployment.prefill = deployment.pool;
      deployment.prefill->replica.role = serving::Role::kPrefill;
      deployment.pool.replica.role = serving::Role::kDecode;
    }
    const serving::ReplayScore score = serving::Score(trace, serving::Replay(trace, deployment), {});
    const bool lost = summary.longest <= deployment.longest && score.completed != summary.requests;
    if (lost || !std::isfinite(score.latency.most.value())) std::abort();
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
