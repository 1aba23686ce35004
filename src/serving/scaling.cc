#include "serving/scaling.h"

#include <algorithm>
#include <cmath>

#include "serving/operators.h"

namespace podplan::serving {
namespace {

using collective::Cost;

double Passes(const ServingSetup& setup, const ScaleJob& job) {
  if (job.phase == Phase::kDecode) return 1;
  return std::max(1.0, std::ceil(job.sequences * job.tokens / ChunkTokens(setup, {}, {})));
}

Batch BatchOf(const ServingSetup& setup, const ScaleJob& job) {
  if (job.phase == Phase::kDecode) return {.decodes = job.sequences, .context = job.tokens};
  return {.prompt_tokens = job.sequences * job.tokens / Passes(setup, job), .prompt_length = job.tokens};
}

}  // namespace

Bytes ReductionSize(const ServingSetup& setup, const ScaleJob& job) {
  return kSixteenBits * setup.model.hidden * BatchOf(setup, job).tokens();
}

ScalePoint Scale(const Replica& replica, const ScaleJob& job, const std::optional<Cost>& measured) {
  const ServingSetup& setup = replica.setup();
  const Batch batch = BatchOf(setup, job);
  const double passes = Passes(setup, job);
  const double cached = job.tokens + (job.phase == Phase::kDecode ? 1 : 0);
  ScalePoint point{
      .tp = replica.split().tp, .memory = replica.Memory(job.sequences, cached), .measured = measured.has_value()};
  Seconds communication;
  for (const Exchange& reduction : replica.Exchanges(batch)) {  // None at TP1, and otherwise one.
    point.reduction = measured.value_or(reduction.cost);
    point.reductions = reduction.count * passes;
    communication = point.reduction.time() * reduction.count;
  }
  StepTime pass = GpuTime(setup, replica.split(), replica.operators(), batch);
  pass[StepPart::kTpReduction] = communication;
  AddHostTime(setup, replica.split(), replica.operators(), batch, pass);
  point.time.Add(pass, passes);
  return point;
}

std::optional<Seconds> BreakEven(const ScalePoint& before, const ScalePoint& point, const ServingSetup& setup,
                                 const ServingSplit& split, const ScaleJob& job) {
  const Seconds launching = point.time[StepPart::kLaunching];
  const Seconds allowed = before.time.total() - (point.time.local() - launching);
  if (point.reductions == 0 || allowed < Seconds()) return std::nullopt;
  Seconds loses = allowed / point.reductions;
  if (launching == Seconds()) return loses;
  // The shorter the reductions, the longer the GPU waits for the host to launch its kernels.
  const Replica replica(setup, split);
  const auto ties = [&](Seconds reduction) {
    return Scale(replica, job, collective::Cost{.transfer = reduction}).time.total() <= before.time.total();
  };
  if (!ties(Seconds())) return std::nullopt;
  constexpr int kHalvings = 20;
  Seconds wins;
  for (int step = 0; step < kHalvings; ++step) {
    const Seconds middle = (wins + loses) / 2;
    (ties(middle) ? wins : loses) = middle;
  }
  return wins;
}

}  // namespace podplan::serving
