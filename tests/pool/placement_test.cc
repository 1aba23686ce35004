#include "pool/placement.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "io/system/system_file.h"
#include "pool/sharing.h"
#include "pool/tiers.h"
#include "random_pool.h"

namespace podplan::pool {
namespace {

Pool Gpus(const std::vector<double>& demands_gb, std::vector<Tier> tiers = FlatTiers({}, {})) {
  Pool pool{.tiers = std::move(tiers)};
  for (const double demand : demands_gb) {
    const int gpu = static_cast<int>(pool.nodes.size());
    pool.nodes.push_back({"gpu" + std::to_string(gpu), Memory::kGpu, gpu, GB(80), GB(demand)});
  }
  return pool;
}

std::vector<Tier> TiersOf(const std::string& preset) { return SystemTiers(io::PresetSystem(preset), {}, nullptr); }

// "borrower<lender:GB" for each loan.
std::string Loans(const Pool& pool) {
  std::string text;
  for (const Loan& loan : Place(pool).loans) {
    text += std::to_string(loan.borrower) + "<" + std::to_string(loan.lender) + ":" +
            std::to_string(static_cast<int>(loan.bytes / GB(1))) + " ";
  }
  return text;
}

// The rules, pair by pair and without hubs.
std::optional<int> NearestTier(const Pool& pool, int borrower, int lender) {
  const Node& from = pool.nodes[lender];
  const Node& to = pool.nodes[borrower];
  if (from.lends_to &&
      std::ranges::count(*from.lends_to, to.name) + std::ranges::count(*from.lends_to, to.group) == 0) {
    return std::nullopt;
  }
  for (int index = 0; index < std::ssize(pool.tiers); ++index) {
    const Tier& tier = pool.tiers[index];
    if (tier.lenders == from.kind && from.position / tier.gpus == to.position / tier.gpus) return index;
  }
  return std::nullopt;
}

// The bytes placed, then those on each tier: the best placement has the largest.
using Score = std::vector<int>;

// Tries every home for every byte of overflow, keeping each distinct state: what each lender has left, then the score.
Score BruteForce(const Pool& pool) {
  const int nodes = static_cast<int>(pool.nodes.size());
  std::vector<int> start(nodes + 1 + pool.tiers.size());
  for (int node = 0; node < nodes; ++node) start[node] = static_cast<int>(pool.nodes[node].spare().value());
  std::set<std::vector<int>> states = {start};
  for (int borrower = 0; borrower < nodes; ++borrower) {
    for (int byte = 0; byte < pool.nodes[borrower].overflow().value(); ++byte) {
      for (const std::vector<int>& state : std::vector(states.begin(), states.end())) {
        for (int lender = 0; lender < nodes; ++lender) {
          const auto tier = state[lender] > 0 ? NearestTier(pool, borrower, lender) : std::nullopt;
          if (!tier) continue;
          std::vector<int> next = state;
          --next[lender];
          ++next[nodes];
          ++next[nodes + 1 + *tier];
          states.insert(next);
        }
      }
    }
  }
  Score best;
  for (const std::vector<int>& state : states) best = std::max(best, Score(state.begin() + nodes, state.end()));
  return best;
}

TEST(Placement, TakesTheTightestFit) {
  EXPECT_EQ(Loans(Gpus({100, 60, 40, 40})), "0<1:20 ");
  EXPECT_EQ(Loans(Gpus({100, 10, 70, 55, 70})), "0<3:20 ");
}

TEST(Placement, UsesFewLendersWhenNoneIsEnough) { EXPECT_EQ(Loans(Gpus({130, 70, 70, 40, 70, 65})), "0<1:10 0<3:40 "); }

TEST(Placement, GoesPeerThenHostThenNetwork) {
  Pool pool = Gpus({140, 70, 80, 80, 80, 80, 80, 80, 0}, TiersOf("hgx-h100"));
  pool.nodes.push_back({"host", Memory::kHost, 0, GB(30)});
  EXPECT_EQ(Loans(pool), "0<1:10 0<9:30 0<8:20 ");
}

TEST(Placement, GivesUpANearLenderThatAnotherBorrowerDependsOn) {
  Pool pool = Gpus({100, 60, 80, 80, 80, 80, 80, 80, 100, 60}, TiersOf("hgx-h100"));
  pool.nodes[9].lends_to = {"gpu0"};
  EXPECT_EQ(Loans(pool), "0<9:20 8<1:20 ");
}

TEST(Placement, SplitsAShortfallByCause) {
  Pool pool = Gpus({150, 60, 50, 70});
  pool.nodes[1].reserve = GB(15);
  pool.nodes[2].lends_to.emplace();
  const Shortfall shortfall = Place(pool).shortfall;
  EXPECT_EQ(shortfall.memory, GB(10));
  EXPECT_EQ(shortfall.reserves, GB(15));
  EXPECT_EQ(shortfall.reach, GB(30));
}

TEST(Placement, AgreesWithBruteForce) {
  std::mt19937 random(1);
  int feasible = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const Pool pool = RandomPool(random, 2 + trial % 7, 3);
    const Placement placement = Place(pool);
    Score score(1 + pool.tiers.size());
    for (const Loan& loan : placement.loans) {
      for (const int index : {0, 1 + loan.tier}) score[index] += static_cast<int>(loan.bytes.value());
    }
    const Score best = BruteForce(pool);
    ASSERT_EQ(score, best) << "trial " << trial;
    Bytes overflow;
    for (const Node& node : pool.nodes) overflow += node.overflow();
    ASSERT_EQ(placement.feasible(), overflow == Bytes(best[0]));
    feasible += placement.feasible() && best[0] > 0 ? 1 : 0;
  }
  EXPECT_GT(feasible, 50);
}

TEST(Placement, ConservesMemoryAndOverfillsNoNode) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Pool pool = RandomPool(random, 1 + trial, 100'000'000'000);
    const Placement placement = Place(pool);
    std::vector<Bytes> lent(pool.nodes.size());
    std::vector<Bytes> borrowed(pool.nodes.size());
    for (const Loan& loan : placement.loans) {
      ASSERT_GT(loan.bytes, Bytes());
      ASSERT_EQ(NearestTier(pool, loan.borrower, loan.lender), loan.tier);
      lent[loan.lender] += loan.bytes;
      borrowed[loan.borrower] += loan.bytes;
    }
    Bytes unaccounted = -placement.shortfall.total();
    for (std::size_t index = 0; index < pool.nodes.size(); ++index) {
      const Node& node = pool.nodes[index];
      const Bytes used = std::min(node.demand, node.capacity) + lent[index];
      ASSERT_LE(used, lent[index] > Bytes() ? node.capacity - node.reserve : node.capacity);
      ASSERT_LE(borrowed[index], node.overflow());
      unaccounted += node.demand - used;
    }
    ASSERT_EQ(unaccounted, Bytes());
    ASSERT_EQ(placement.lent, lent);
    ASSERT_EQ(placement.borrowed, borrowed);
    ASSERT_GE(std::min(placement.shortfall.reserves, placement.shortfall.reach), Bytes());
  }
}

void ExpectRead(const Pool& pool, const std::vector<Loan>& loans, double seconds, Bottleneck bottleneck,
                const std::optional<Window>& window = {}) {
  const SharedRead read = ReadTogether(pool, loans, window).front().value();
  EXPECT_NEAR(read.time.value(), seconds, 1e-9);
  EXPECT_EQ(read.bottleneck, bottleneck);
}

TEST(Sharing, LoansThatMeetAtAPortShareIt) {
  const Pool pool = Gpus({0, 0, 0, 0}, FlatTiers(Path{GBps(50), Microseconds(10)}, {}));
  ExpectRead(pool, {{0, 1, 0, GB(20)}, {2, 3, 0, GB(30)}}, 0.4, Bottleneck::kPath);
  ExpectRead(pool, {{0, 1, 0, GB(20)}, {2, 1, 0, GB(30)}}, 1, Bottleneck::kLender);
  ExpectRead(pool, {{0, 1, 0, GB(20)}, {0, 2, 0, GB(30)}}, 1, Bottleneck::kBorrower);
  ExpectRead(pool, {{0, 1, 0, GB(20)}, {0, 2, 0, GB(30)}}, 5, Bottleneck::kWindow, Window{Bytes(1000), 100});
}

TEST(Sharing, ATaperedUplinkLimitsOnlyWhatCrossesItTogether) {
  const Pool pool = Gpus(std::vector<double>(16), TiersOf("dgx-h100-nvl256"));
  std::vector<Loan> loans = {{0, 8, 1, GB(45)}};
  ExpectRead(pool, loans, 0.1, Bottleneck::kPath);
  for (int gpu = 1; gpu < 8; ++gpu) loans.push_back({gpu, 8 + gpu, 1, GB(45)});
  ExpectRead(pool, loans, 0.2, Bottleneck::kUplink);  // 8 × 45 GB through half of 8 × 450 GB/s.
}

TEST(Sharing, EachPeerOfAMeshHasItsOwnLink) {
  const Pool pool = Gpus({0, 0, 0}, TiersOf("mi300x"));
  ExpectRead(pool, {{0, 1, 0, GB(64)}, {0, 2, 0, GB(64)}}, 1, Bottleneck::kPath);
}

}  // namespace
}  // namespace podplan::pool
