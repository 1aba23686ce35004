#include "serving/replay/replay.h"

#include <gtest/gtest.h>

#include <numeric>

#include "base/random.h"
#include "serving/replay/score.h"

namespace podplan::serving {
namespace {

// Every pass takes 10 ms, and 1 ms more for each 100 tokens of prompt.
DeploymentSpec Toy(int replicas = 1) {
  const auto pass = [](const Batch& batch) { return Milliseconds(10 + batch.prompt_tokens / 100); };
  return {.pool = {.replica = {.pass = pass}, .replicas = replicas}};
}

Trace Requests(std::vector<Request> requests) { return Normalised({.requests = std::move(requests)}); }

template <typename Output>
Trace PoissonArrivals(int count, double per_second, int input, Output output) {
  Random random(7);
  std::vector<Request> requests;
  for (Seconds now; std::ssize(requests) < count; now += Seconds(random.Exponential() / per_second)) {
    requests.push_back({now, input, output(random)});
  }
  return Requests(std::move(requests));
}

// One request a second, with prompts of blocks of 100 tokens.
Trace Prompts(const std::vector<std::vector<std::uint64_t>>& prompts) {
  Trace trace{.block_tokens = 100};
  for (const std::vector<std::uint64_t>& ids : prompts) {
    trace.requests.push_back({Seconds(static_cast<double>(trace.requests.size())), static_cast<int>(100 * ids.size()),
                              2, static_cast<std::uint32_t>(trace.blocks.size()),
                              static_cast<std::uint32_t>(ids.size())});
    trace.blocks.insert(trace.blocks.end(), ids.begin(), ids.end());
  }
  return Normalised(std::move(trace));
}

ReplayScore Play(const Trace& trace, const DeploymentSpec& deployment, const ReplayTargets& targets = {}) {
  return Score(trace, Replay(trace, deployment), targets);
}

double Ms(Seconds time) { return time.value() * 1e3; }

TEST(Replay, ALoneRequestTakesItsChunksAndThenAPassAToken) {
  DeploymentSpec toy = Toy();
  toy.pool.replica.chunk_tokens = 2000;
  toy.pool.replica.front_end = Milliseconds(3);
  const ReplayScore score = Play(Requests({{Seconds(5), 5000, 101}}), toy);
  EXPECT_NEAR(Ms(score.ttft.mean), 3 + 30 + 30 + 20, 1e-6);
  EXPECT_NEAR(Ms(score.tpot.mean), 10, 1e-6);
  toy.pool.replica.tokens_per_pass = 2.5;
  EXPECT_NEAR(Ms(Play(Requests({{Seconds(), 5000, 101}}), toy).tpot.mean), 4, 1e-6);
}

TEST(Replay, PassesPlayedTogetherCostWhatTheyWouldOneByOne) {
  DeploymentSpec toy = Toy();
  toy.pool.replica.pass = [](const Batch& batch) { return Microseconds(1 + batch.context); };
  // The contexts run from 1,001 to 3,000 tokens.
  EXPECT_NEAR(Ms(Play(Requests({{Seconds(), 1000, 2001}}), toy).tpot.mean), 1e-3 * (1 + 2000.5), 1e-9);
}

TEST(Replay, APromptSharesAPassWithDecodesOrStopsThem) {
  // The first request decodes from 20 ms. The second arrives during the pass that ends at 50 ms.
  const Trace trace = Requests({{Seconds(), 1000, 11}, {Milliseconds(45), 3000, 1}});
  DeploymentSpec toy = Toy();
  const std::vector<Outcome> mixed = Replay(trace, toy).outcomes;
  EXPECT_NEAR(Ms(mixed[1].delays.ttft()), 5 + 40, 1e-6);
  EXPECT_NEAR(Ms(mixed[0].delays[Delay::kInterruption]), 30, 1e-6);
  EXPECT_NEAR(Ms(mixed[0].delays.generation()), 100 + 30, 1e-6);
  toy.pool.replica.mixes_prefill = false;
  EXPECT_NEAR(Ms(Replay(trace, toy).outcomes[0].delays.generation()), 100 + 40, 1e-6);
}

TEST(Replay, AnEngineThatAlignsItsGroupsHoldsBackEveryChunk) {
  DeploymentSpec toy = Toy();
  toy.pool.replica.groups = 2;
  toy.pool.replica.chunk_tokens = 1001;
  toy.pool.replica.alignment_passes = 5;
  // Both groups decode from 11 ms. The third request is seen at 21 ms, and each of its two chunks waits five passes.
  const Trace trace = Requests({{Seconds(), 100, 100}, {Seconds(), 100, 100}, {Milliseconds(15), 2000, 1}});
  EXPECT_NEAR(Ms(Replay(trace, toy).outcomes[2].delays.ttft()), 6 + 2 * (50 + 20), 1e-6);
}

// Pollaczek and Khinchine: with a fixed service time S, the mean wait is ρS / 2(1 − ρ).
TEST(Replay, OneSequenceAtATimeIsAnMD1Queue) {
  DeploymentSpec toy = Toy();
  toy.pool.replica.most_sequences = 1;
  const ReplayScore score = Play(PoissonArrivals(20000, 6, 1000, [](Random&) { return 9; }), toy);
  EXPECT_NEAR(Ms(score.queueing.mean), 0.6 * 100 / (2 * 0.4), 4);
  EXPECT_GT(score.slowest_to_start[Delay::kSequenceCap], 0.7 * score.slowest_to_start.ttft());
}

// Erlang C for two servers: a request waits with chance 2ρ² / (1 + ρ), and then for S / 2(1 − ρ) on average.
TEST(Replay, TwoSequencesAtATimeAreAnMM2Queue) {
  DeploymentSpec toy = Toy();
  toy.pool.replica.pass = [](const Batch&) { return Microseconds(100); };
  toy.pool.replica.most_sequences = 2;
  const auto exponential = [](Random& random) { return 1 + static_cast<int>(1000 * random.Exponential()); };
  const ReplayScore score = Play(PoissonArrivals(20000, 12, 1'000'000, exponential), toy);
  EXPECT_NEAR(Ms(score.queueing.mean), 2 * 0.36 / 1.6 * 100 / 0.8, 4);
}

TEST(Replay, TheRequestsInFlightObeyLittlesLaw) {
  const ReplayScore score = Play(PoissonArrivals(2000, 40, 1000, [](Random&) { return 50; }), Toy(2));
  double in_flight = 0;
  for (const Sample& sample : score.samples) in_flight += sample.running + sample.waiting;
  EXPECT_NEAR(in_flight / static_cast<double>(score.samples.size()) / (40 * score.latency.mean.value()), 1, 0.05);
}

TEST(Replay, TheNewestRequestIsPreemptedUnlessRepliesAreReserved) {
  const Trace trace = Requests({{Seconds(), 400, 300}, {Seconds(), 400, 300}});
  DeploymentSpec toy = Toy();
  toy.pool.replica.kv_tokens = 1000;
  const std::vector<Outcome> eager = Replay(trace, toy).outcomes;
  EXPECT_EQ(eager[0].preemptions, 0);
  EXPECT_EQ(eager[1].preemptions, 1);
  // Both have 100 tokens when the KV runs out. The second waits for the first's other 200, then prefills 500.
  EXPECT_NEAR(Ms(eager[1].delays[Delay::kPreemption]), 200 * 10 + 15, 1e-6);

  toy.pool.replica.reserved_output = 1;
  const std::vector<Outcome> careful = Replay(trace, toy).outcomes;
  EXPECT_EQ(careful[1].preemptions, 0);
  EXPECT_NEAR(Ms(careful[1].delays[Delay::kKvRoom]), 14 + 299 * 10, 1e-6);
}

TEST(Replay, TheCacheKeepsLeadingBlocksUntilTheyAreTheOldest) {
  // Block 2 after another first block is another prefix.
  const Trace trace = Prompts({{1, 2, 3}, {9, 2, 8}, {1, 2, 4}});
  EXPECT_DOUBLE_EQ(Describe(trace).reusable, 2.0 / 9);
  DeploymentSpec toy = Toy();
  EXPECT_DOUBLE_EQ(Play(trace, toy).prefix_hit, 2.0 / 9);
  toy.pool.replica.kv_tokens = 450;  // The second prompt leaves room for one block of the first.
  EXPECT_DOUBLE_EQ(Play(trace, toy).prefix_hit, 1.0 / 9);

  toy.offload = {.tokens = 1000, .read = [](double tokens) { return Milliseconds(tokens / 50); }};
  const Outcome third = Replay(trace, toy).outcomes[2];
  EXPECT_EQ(third.cached, 200);
  EXPECT_EQ(third.fetched, 100);
  EXPECT_NEAR(Ms(third.delays.ttft()), 2 + 11, 1e-6);
}

TEST(Replay, OnlyRoutingByPrefixOrASharedTierFindsAnotherReplicasBlocks) {
  const Trace trace = Prompts({{1, 2}, {1, 2, 3}, {5, 6}, {5, 6, 7}});
  DeploymentSpec toy = Toy(2);
  toy.routing = Routing::kRoundRobin;
  toy.offload = {.tokens = 1000, .read = [](double) { return Milliseconds(1); }};
  EXPECT_EQ(Play(trace, toy).prefix_hit, 0);
  toy.offload->shared = true;
  EXPECT_DOUBLE_EQ(Play(trace, toy).offload_hit, 0.4);
  toy.offload.reset();
  toy.routing = Routing::kPrefix;
  EXPECT_DOUBLE_EQ(Play(trace, toy).prefix_hit, 0.4);
}

TEST(Replay, RoutingByPrefixFollowsAPromptIntoAReplicasOwnTier) {
  DeploymentSpec toy = Toy(2);
  toy.routing = Routing::kPrefix;
  toy.pool.replica.kv_tokens = 250;
  toy.offload = {.tokens = 1000, .read = [](double) { return Milliseconds(1); }};
  // The third evicts the first from replica 0, and it is replica 1's turn when that prompt returns.
  EXPECT_EQ(Replay(Prompts({{1, 2}, {3, 4}, {5, 6}, {1, 2}}), toy).outcomes[3].fetched, 199);
}

DeploymentSpec InPools(DeploymentSpec toy) {
  toy.pool.replica.handover = [](double tokens) { return Microseconds(7 * tokens); };
  toy.prefill = toy.pool;
  toy.prefill->replica.role = Role::kPrefill;
  toy.pool.replica.role = Role::kDecode;
  return toy;
}

TEST(Replay, SeparatePoolsPayTheTransferAndSpareTheDecodes) {
  const Trace trace = Requests({{Seconds(), 1000, 101}, {Milliseconds(200), 3000, 1}});
  const Outcome first = Replay(trace, InPools(Toy())).outcomes[0];
  EXPECT_NEAR(Ms(first.delays.ttft()), 20 + 7, 1e-6);
  EXPECT_NEAR(Ms(first.delays.generation()), 1000, 1e-6);
}

TEST(Replay, AWideDecoderReceivesFromSeveralNarrowPrefillersAtOnce) {
  DeploymentSpec pools = InPools(Toy(2));
  pools.pool.replicas = 1;
  pools.routing = Routing::kRoundRobin;
  const Trace trace = Requests({{Seconds(), 1000, 1}, {Seconds(), 1000, 1}});
  EXPECT_NEAR(Ms(Play(trace, pools).ttft.mean), 20 + (7 + 14) / 2.0, 1e-6);
  pools.pool.replica.handovers_at_once = 7;
  EXPECT_NEAR(Ms(Play(trace, pools).ttft.mean), 20 + (7 + 8) / 2.0, 1e-6);
}

TEST(Replay, ARequestThatNoReplicaHoldsIsRefusedAndMissesItsTarget) {
  DeploymentSpec toy = Toy();
  toy.longest = 1000;
  const ReplayScore score =
      Play(Requests({{Seconds(), 100, 10}, {Seconds(1), 995, 10}}), toy, {.ttft = {.p99 = Seconds(1)}});
  EXPECT_EQ(score.refused, 1);
  EXPECT_EQ(score.within_target, 0.5);
}

DeploymentSpec RandomDeployment(Random& random) {
  const auto pick = [&](int count) { return static_cast<int>(random.Below(count)); };
  DeploymentSpec toy = Toy(1 + pick(3));
  ReplicaSpec& replica = toy.pool.replica;
  replica.groups = 1 + pick(3);
  replica.stages = 1 + pick(3);
  replica.slowest_stage_share = 1.0 / replica.stages;
  replica.chunk_tokens = 4 << pick(9);
  replica.most_sequences = 1 + pick(20);
  replica.mixes_prefill = pick(2) == 0;
  replica.alignment_passes = 5 * pick(2);
  replica.tokens_per_pass = 1 + 0.7 * pick(3);
  replica.kv_tokens = 300 + pick(2000);
  replica.reserved_output = 0.5 * pick(3);
  toy.routing = static_cast<Routing>(pick(3));
  if (pick(2) == 0)
    toy.offload = {.tokens = 2000, .shared = pick(2) == 0, .read = [](double) { return Milliseconds(4); }};
  return pick(2) == 0 ? InPools(toy) : toy;
}

TEST(Replay, EveryRequestEndsAndARunRepeatsExactly) {
  Random random(1);
  for (int round = 0; round < 60; ++round) {
    std::vector<std::vector<std::uint64_t>> prompts(40);
    for (std::vector<std::uint64_t>& ids : prompts) {
      while (ids.empty() || (ids.size() < 6 && random.Below(4) > 0)) ids.push_back(random.Below(2));
    }
    Trace trace = Faster(Prompts(prompts), 1 + static_cast<double>(random.Below(100)));
    for (Request& request : trace.requests) request.output = 1 + static_cast<int>(random.Below(200));
    const DeploymentSpec toy = RandomDeployment(random);
    const ReplayScore score = Play(trace, toy);
    SCOPED_TRACE(round);
    EXPECT_EQ(score.completed, 40);
    EXPECT_LE(score.prefix_hit, Describe(trace).reusable);
    EXPECT_GE(Ms(score.tpot.p50), 10 / toy.pool.replica.tokens_per_pass * 0.9);
    EXPECT_EQ(score.latency.mean, Play(trace, toy).latency.mean);
  }
}

}  // namespace
}  // namespace podplan::serving
