#include "collective/schedule.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "collective/crossover.h"
#include "collective/execute.h"
#include "collective/ideal.h"
#include "io/system/system_file.h"

namespace podplan::collective {
namespace {

struct Case {
  Op op;
  Algorithm algorithm;
  Shape shape;
};

// Every collective and algorithm that applies to a random shape.
std::vector<Case> RandomCases() {
  const int per_domain = *rc::gen::inRange(1, 6);
  const Shape shape{per_domain * *rc::gen::inRange(1, 6), per_domain};
  std::vector<Case> cases;
  for (std::size_t op = 0; op < kOps.names.size(); ++op) {
    for (std::size_t algorithm = 0; algorithm < kAlgorithms.names.size(); ++algorithm) {
      const Case one{static_cast<Op>(op), static_cast<Algorithm>(algorithm), shape};
      if (Applies(one.op, one.algorithm, shape)) cases.push_back(one);
    }
  }
  return cases;
}

// What the collective must leave in a slot, or nothing if it makes no promise there.
std::optional<double> Promised(Op op, const Buffers& input, std::size_t rank, std::size_t slot) {
  double sum = 0;
  for (const auto& buffer : input) sum += buffer[slot];
  switch (op) {
    case Op::kAllReduce:
      return sum;
    case Op::kReduce:
      return rank == 0 ? std::optional(sum) : std::nullopt;
    case Op::kReduceScatter:
      return rank == slot ? std::optional(sum) : std::nullopt;
    case Op::kAllGather:
      return input[slot][slot];
    case Op::kBroadcast:
      return input[0][slot];
    case Op::kAllToAll:
      return input[slot][rank];
    case Op::kSendRecv:
      break;
  }
  return input[(rank + input.size() - 1) % input.size()][slot];
}

RC_GTEST_PROP(Schedule, ComputesItsCollective, (unsigned seed)) {
  std::mt19937 random(seed);
  for (const auto& [op, algorithm, shape] : RandomCases()) {
    const Schedule schedule = MakeSchedule(op, algorithm, shape);
    Buffers input(shape.ranks, std::vector<double>(schedule.chunks));
    for (auto& buffer : input) std::ranges::generate(buffer, [&] { return static_cast<double>(random()); });
    const Buffers output = Execute(schedule, input);
    int wrong = 0;
    for (std::size_t rank = 0; rank < output.size(); ++rank) {
      for (std::size_t slot = 0; slot < output[rank].size(); ++slot) {
        wrong += Promised(op, input, rank, slot).value_or(output[rank][slot]) == output[rank][slot] ? 0 : 1;
      }
    }
    RC_LOG() << kOps[op] << " by " << kAlgorithms[algorithm] << "\n";
    RC_ASSERT(wrong == 0);
  }
}

RC_GTEST_PROP(Schedule, TakesTheRoundsAndBytesThatItsCostClaims, ()) {
  for (const auto& [op, algorithm, shape] : RandomCases()) {
    const Schedule schedule = MakeSchedule(op, algorithm, shape);
    int rounds = 0;
    int chunks = 0;
    for (const Phase& phase : schedule.phases) {
      for (int round = 0; round < phase.rounds; ++round, ++rounds) {
        std::vector<int> sent(shape.ranks);
        std::vector<int> received(shape.ranks);
        phase.transfers(round, [&](const Transfer& transfer) {
          sent[transfer.from] += transfer.source.count;
          received[transfer.to] += transfer.target.count;
        });
        chunks += std::max(std::ranges::max(sent), std::ranges::max(received));
      }
    }
    Hops hops = {{shape.per_domain, GBps(400), Microseconds(1)}};
    if (shape.ranks > shape.per_domain) hops.push_back({shape.ranks, GBps(50), Microseconds(4), 1, false});
    const Cost cost = IdealCost(op, algorithm, hops, Bytes(schedule.chunks));
    RC_LOG() << kOps[op] << " by " << kAlgorithms[algorithm] << "\n";
    RC_ASSERT(cost.rounds == rounds);
    RC_ASSERT(std::abs(cost.sent.value() - chunks) < 1e-9);
  }
}

Hops NvLink() { return {{8, GBps(450), Microseconds(0.822)}}; }

TEST(IdealCost, RingAndTreeMatchTheHandDerivation) {
  const Cost ring = IdealCost(Op::kAllReduce, Algorithm::kRing, NvLink(), KiB(10));
  EXPECT_DOUBLE_EQ(ring.startup.value(), 14 * 0.822e-6);
  EXPECT_DOUBLE_EQ(ring.transfer.value(), 17.5 * 1024 / 450e9);
  EXPECT_NEAR(IdealCost(Op::kAllReduce, Algorithm::kTree, NvLink(), KiB(10)).time().value(),
              6 * (0.822e-6 + 10240 / 450e9), 1e-15);
}

TEST(IdealCost, RingOvertakesTreeWhereTheirLinesCross) {
  const auto crossovers = FindCrossovers([](Bytes size) {
    const auto time = [&](Algorithm algorithm) { return IdealCost(Op::kAllReduce, algorithm, NvLink(), size).time(); };
    return time(Algorithm::kRing) < time(Algorithm::kTree) ? "ring" : "tree";
  });
  ASSERT_EQ(crossovers.size(), 1);
  EXPECT_NEAR(crossovers[0].size.value(), (14 - 6) * 0.822e-6 * 450e9 / (6 - 1.75), 1);
}

TEST(IdealCost, FlatRingPaysTheNetworkInEveryRoundAndHierarchicalOnlyInTwo) {
  const Hops hops = HopsOf(io::PresetSystem("hgx-h100"), {16});
  EXPECT_NEAR(IdealCost(Op::kAllReduce, Algorithm::kRing, hops, KiB(10)).time().value(), 30 * (3.76e-6 + 640 / 50e9),
              1e-12);
  EXPECT_NEAR(IdealCost(Op::kAllReduce, Algorithm::kHierarchical, hops, KiB(10)).time().value(),
              14 * (0.822e-6 + 1280 / 450e9) + 2 * (3.76e-6 + 640 / 50e9), 1e-12);
}

TEST(IdealCost, TaperSlowsAllToAllButNotARing) {
  const Hops hops = HopsOf(io::PresetSystem("dgx-h100-nvl256"), {256});
  EXPECT_NEAR(IdealCost(Op::kAllToAll, Algorithm::kDirect, hops, GB(256)).transfer.value(), 248.0 / 225, 1e-9);
  EXPECT_NEAR(IdealCost(Op::kAllGather, Algorithm::kRing, hops, GB(256)).transfer.value(), 255.0 / 450, 1e-9);
}

TEST(IdealCost, TwoRanksOfAMeshShareOneLink) {
  EXPECT_DOUBLE_EQ(HopsOf(io::PresetSystem("mi300x"), {2}).front().bandwidth.value(), 64e9);
}

TEST(Trace, FollowsChunkZeroRoundTheRing) {
  const auto trace = Trace(Op::kAllReduce, MakeSchedule(Op::kAllReduce, Algorithm::kRing, {4}), {1, 10, 100, 1000});
  std::vector<std::pair<int, double>> hops;
  hops.reserve(trace.size());
  for (const Arrival& arrival : trace) hops.emplace_back(arrival.rank, arrival.value);
  const decltype(hops) expected = {{0, 1}, {1, 11}, {2, 111}, {3, 1111}, {0, 1111}, {1, 1111}, {2, 1111}};
  EXPECT_EQ(hops, expected);
}

}  // namespace
}  // namespace podplan::collective
