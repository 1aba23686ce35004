#include <gtest/gtest.h>

#include <cmath>

#include "serving/deployment.h"
#include "serving/setups.h"

namespace podplan::serving {
namespace {

// One replica of Qwen3-32B at TP4.
struct OneReplica {
  OneReplica(const ServingSetup& setup, const Workload& workload, Role role = Role::kBoth)
      : curve(Replica(setup, {.tp = 4}, role), workload), deployment{setup.constants, curve.workload(), &curve} {}

  LoadCurve curve;
  Deployment deployment;
};

TEST(Queueing, FollowsErlangsFormula) {
  for (const int servers : {1, 2, 8, 100}) {
    for (const double utilisation : {0.5, 0.8, 0.95}) {
      double blocked = 1;  // Erlang's B, by its recursion.
      for (int n = 1; n <= servers; ++n) blocked = 1 / (1 + n / (blocked * servers * utilisation));
      const double exact = blocked / (1 - utilisation * (1 - blocked));
      EXPECT_NEAR(ShareThatWaits(servers, utilisation), exact, 0.03 * exact) << servers << " at " << utilisation;
    }
  }
}

TEST(Queueing, OneServerWaitsAsPollaczekAndKhinchineSay) {
  const Wait fixed = Queue{.most_per_s = 2, .variability = 0.5}.At(0.8);
  EXPECT_NEAR(fixed.mean.value(), 0.8 / (2 * 2 * 0.2), 0.02);
  const Wait exponential = Queue{.most_per_s = 2}.At(0.8);
  EXPECT_NEAR(exponential.p99.value(), std::log(80) / (2 * 0.2), 0.1);
}

TEST(Workload, APercentileSetsALogNormalSpread) {
  // With a deviation of 1 in the logarithm, the p95 is exp(1.645 - 0.5) times the mean.
  const Workload workload{.input = 1000, .output = 100, .input_p95 = 1000 * std::exp(1.145)};
  EXPECT_NEAR(workload.input_variability(), std::exp(1) - 1, 1e-6);
  EXPECT_NEAR(workload.input_p99(), 1000 * std::exp(2.326 - 0.5), 1);
  EXPECT_EQ(workload.output_variability(), 0);
}

TEST(OpenLoop, AReplicaIsAProcessorSharingQueue) {
  // In the ideal model a pass takes a + b × requests while reads bound it, and the mean stay is then (a + b) / (1 - λ
  // b).
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const OneReplica one(setup, {4000, 1000}, Role::kDecode);
  const double alone = one.curve.Stay(1, Loop::kOpen).value();
  const double each = one.curve.Stay(2, Loop::kOpen).value() - alone;
  const Service service = ServeRate(one.deployment, 5);
  EXPECT_NEAR(service.tpot.value() * 1000, alone / (1 - 5 * each), 1e-3 * alone);
  EXPECT_GT(TpotP99(one.deployment, service), service.tpot);
}

TEST(OpenLoop, RandomArrivalsQueueWhereEvenOnesDoNot) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const Service random = ServeRate(OneReplica(setup, {4000, 100}).deployment, 4);
  const Service even =
      ServeRate(OneReplica(setup, {.input = 4000, .output = 100, .arrivals = Arrivals::kConstant}).deployment, 4);
  EXPECT_GT(random.ttft, even.ttft * 1.2);
  EXPECT_GT(random.ttft_p99, even.ttft_p99 * 2);
  EXPECT_EQ(random.burst, Seconds());
}

TEST(OpenLoop, AnOverloadBuildsABacklogThroughTheRun) {
  const ServingSetup setup = Calibrated("Qwen/Qwen3-32B");
  const Service service =
      ServeRate(OneReplica(setup, {.input = 4000, .output = 100, .requests = 100000}).deployment, 100);
  EXPECT_FALSE(service.keeps_up);
  EXPECT_NEAR(service.ttft.value() / ((100000 / service.requests_per_s - 1000) / 2), 1, 0.01);
}

TEST(OpenLoop, APrefixCacheRaisesTheRateThatPromptsAllow) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const auto rate = [&](double hit) {
    return ServePrefillOnly(Replica(setup, {.tp = 4}), {.input = 4000, .output = 1, .prefix_hit = hit}).requests_per_s;
  };
  EXPECT_NEAR(rate(0.75) / rate(0), 4, 0.3);  // A little less, since the last tokens attend to the most.
  EXPECT_LT(rate(0.75) / rate(0), 4);
}

TEST(ClosedLoop, InOneWaveTheMeanRequestWaitsForHalfOfTheOthers) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  const OneReplica wave(setup, {.input = 2000, .output = 200, .requests = 41});
  const OneReplica usual(setup, {2000, 200});
  const Seconds prompt = wave.curve.prompts().latency;
  const Service service = ServeUsers(wave.deployment, 41);
  EXPECT_NEAR(service.burst / prompt, 20, 1e-6);
  EXPECT_NEAR(ServeUsers(usual.deployment, 41).burst / prompt, 2, 1e-6);
  // The other half interrupt it.
  const ServingRates steady = wave.curve.At(41, Loop::kClosed);
  EXPECT_NEAR((service.tpot - steady.decode.total()) / steady.interruption, 0.5, 1e-6);
}

TEST(ClosedLoop, UsersBeyondTheSequenceCapWaitTheirTurn) {
  ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  setup.settings.max_seqs = 16;
  const OneReplica one(setup, {.input = 2000, .output = 200, .requests = 1e6});
  const Service full = ServeUsers(one.deployment, 16);
  const Service over = ServeUsers(one.deployment, 48);
  EXPECT_EQ(full.queue, Seconds());
  EXPECT_EQ(over.running, 16);
  EXPECT_NEAR(over.queue.value() * full.requests_per_s, 32, 0.01);
}

TEST(ClosedLoop, ASlowPrefillPoolHoldsTheUsersAndEmptiesTheDecoders) {
  const ServingSetup setup = Ideal("Qwen/Qwen3-32B");
  OneReplica one(setup, {.input = 4000, .output = 500, .requests = 1e6}, Role::kDecode);
  const PrefillRates prefiller = ServePrefillOnly(Replica(setup, {}, Role::kPrefill), one.curve.workload());
  one.deployment.prefill = {prefiller, 1, prefiller.requests_per_s};
  const Service service = ServeUsers(one.deployment, 200);
  EXPECT_NEAR(service.requests_per_s / prefiller.requests_per_s, 1, 1e-3);
  EXPECT_NEAR(service.running / (service.requests_per_s * service.tpot.value() * 500), 1, 1e-3);
  EXPECT_NEAR(service.latency.value() * service.requests_per_s, 200, 0.5);
  EXPECT_FALSE(service.has_headroom);
}

}  // namespace
}  // namespace podplan::serving
