#include "pool/replay.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "io/pool/trace_file.h"
#include "pool/ledger.h"
#include "pool/rules.h"
#include "pool/tiers.h"
#include "random_pool.h"

namespace podplan::pool {
namespace {

// Three 80 GB nodes named a, b and c, on lines 1 to 3.
struct Played {
  explicit Played(const std::string& events, ReplayOptions options = {}) {
    Pool pool{.tiers = FlatTiers({}, {})};
    std::istringstream text("node a 80GB\nnode b 80GB\nnode c 80GB\n" + events);
    Trace trace = io::ParseTrace(text, "trace", pool.nodes);
    for (const Violation& violation : RemoveViolations(pool, trace)) {
      broken += fmt::format("{}@{} ", kRules[violation.rule], violation.event.line);
    }
    with = Replay(pool, trace, options);
    options.pooling = false;
    without = Replay(pool, trace, options);
  }

  std::string broken;
  Replayed with;
  Replayed without;
};

// "fate+seconds waited" for each job.
std::string Fates(const Replayed& run) {
  std::string text;
  for (const JobOutcome& job : run.jobs) text += fmt::format("{}+{} ", kFates[job.fate], job.waited.value());
  return text;
}

TEST(Replay, AdmitsAJobThatNoNodeCouldHold) {
  const Played played("0s arrive big a 100GB\n5s read big 1TB\n10s depart big\n", {.read_every = Seconds(2)});
  EXPECT_EQ(Fates(played.with), "finished+0 ");
  EXPECT_EQ(played.with.most_borrowed, GB(20));
  EXPECT_EQ(played.with.remote_traffic, GB(200) + GB(100));  // A fifth of the read, and five passes over the loan.
  EXPECT_EQ(played.with.mean.stranded, Bytes());
  EXPECT_EQ(Fates(played.without), "too_large+0 ");
  EXPECT_EQ(played.without.mean.stranded, GB(100));
  EXPECT_EQ(played.without.remote_traffic, Bytes());
}

TEST(Replay, AJobThatWaitsKeepsItsDuration) {
  const Played played("0s arrive x a 60GB\n4s arrive y a 60GB\n10s depart x\n14s depart y\n");
  EXPECT_EQ(Fates(played.with), "finished+0 finished+0 ");
  EXPECT_EQ(Fates(played.without), "finished+0 finished+6 ");
  EXPECT_EQ(played.without.mean.time, Seconds(20));
  EXPECT_EQ(played.without.mean.stranded, GB(60) * 6 / 20);
}

TEST(Replay, ALenderWaitsForWhatItLent) {
  const Played played(
      "0s arrive x b 50GB\n1s arrive big a 100GB\n2s grow x 20GB\n9s shrink big 10GB\n20s depart big\n");
  EXPECT_EQ(Fates(played.with), "running+7 finished+0 ");
  EXPECT_TRUE(played.with.jobs[0].waited_as_lender);
}

TEST(Replay, ABorrowerWakesWhenAnotherNodeFreesMemory) {
  const Played played("0s arrive x b 80GB\n0s arrive y c 80GB\n1s arrive big a 100GB\n7s depart y\n");
  EXPECT_EQ(Fates(played.with), "running+0 finished+0 running+6 ");
}

TEST(Replay, GrowthGoesBeforeAnArrivalThatWaitsForTheSameJob) {
  const Played played("0s arrive x a 50GB\n1s arrive y a 50GB\n2s grow x 10GB\n5s depart x\n");
  EXPECT_EQ(Fates(played.without), "finished+0 running+4 ");
}

TEST(Replay, OfTwoJobsThatWaitForEachOtherOneGivesUp) {
  const std::string events = "0s arrive x a 40GB\n0s arrive y a 40GB\n1s grow x 9GB\n2s grow y 9GB\n9s depart y\n";
  EXPECT_EQ(Fates(Played(events).without), "running+1 gave_up+0 ");
  EXPECT_EQ(Fates(Played(events, {.max_wait = Seconds(3)}).without), "gave_up+3 finished+2 ");
}

TEST(Replay, WaitingNodesDoNotKeepBackWhatTheOtherNeeds) {
  // `all` keeps c full and running, so only a and b have memory to give.
  const Played played(
      "0s arrive all c 80GB\n0s arrive x a 100GB\n1s arrive y b 100GB\n2s arrive z a 100GB\n10s depart x\n11s depart "
      "y\n"
      "12s depart z\n999s depart all\n");
  EXPECT_EQ(Fates(played.with), "finished+0 finished+0 finished+9 finished+18 ");
}

TEST(Replay, AJobThatCanNeverRunHoldsUpNoOther) {
  const Played played("0s arrive stays a 50GB\n1s arrive large a 50GB\n2s arrive small a 10GB\n3s depart small\n");
  EXPECT_EQ(Fates(played.without), "running+0 stuck+0 finished+0 ");
}

TEST(Replay, TheHistoryKeepsAShortLoanInALongDay) {
  const Played played("0s arrive x a 10GB\n40000s grow x 90GB\n40060s shrink x 90GB\n86400s depart x\n");
  EXPECT_EQ(std::ranges::max(played.with.history, {}, &Usage::borrowed).borrowed, GB(20));
}

TEST(Replay, AFailedLenderTakesDownOnlyItsPresentBorrowers) {
  const Played played(
      "0s arrive own b 50GB\n0s arrive was a 90GB\n1s shrink was 10GB\n2s arrive is c 90GB\n3s fail b\n"
      "4s arrive later b 1GB\n9s recover b\n");
  EXPECT_EQ(Fates(played.with), "node_failed+0 running+0 lender_failed+0 running+5 ");
  EXPECT_EQ(played.with.failures.at(0).borrowers, std::vector{2});
  EXPECT_EQ(played.with.last.used, GB(81));
}

TEST(Replay, ASharedRegionIsHeldOnceAndFreedByItsLastRelease) {
  const Played played(
      "0s expose r c 70GB shared read\n0s arrive x a 5GB\n0s arrive y b 5GB\n1s map x r read\n1s map y r read\n"
      "2s read x 3GB r\n3s arrive own c 40GB\n5s release x r\n8s release y r\n");
  EXPECT_EQ(Fates(played.with), "running+0 running+0 running+5 ");
  EXPECT_EQ(played.with.most_borrowed, GB(70));
  EXPECT_EQ(played.with.remote_traffic, GB(3));
  EXPECT_EQ(std::ranges::max(played.without.history, {}, &Usage::used).used, GB(190));  // Two copies.
}

TEST(Replay, TheLendersOwnJobWaitsForAnExclusiveLeaseToEnd) {
  const Played played(
      "0s expose r c 10GB exclusive write lease 6s\n0s arrive x a 1GB\n0s arrive own c 1GB\n1s map x r write\n"
      "2s map own r read\n");
  EXPECT_EQ(played.broken, "");
  EXPECT_EQ(Fates(played.with), "running+0 running+5 ");
  EXPECT_TRUE(played.with.jobs[1].waited_as_lender);
}

TEST(Rules, EachBrokenRuleIsFoundOnItsLine) {
  const std::string start = "1s expose r c 9GB exclusive write lease 9s\n0s arrive x a 1GB\n0s arrive y b 1GB\n";
  const std::pair<const char*, const char*> cases[] = {
      {"1s map x r write\n2s write x 1GB r\n3s release x r\n3s map y r read\n", ""},
      {"1s map x r read\n2s depart x\n3s map y r read\n", ""},
      {"1s map x r read\n2s fail a\n3s map y r read\n", ""},
      {"1s map x r read\n10s map y r read\n11s release x r\n", ""},
      {"1s map x r read\n8s map x r write\n12s write x 1GB r\n", ""},
      {"1s map x r read\n2s release x r\n3s read x 1GB r\n", "use_after_release@9 "},
      {"1s map x r read\n10s read x 1GB r\n", "use_after_expiry@8 "},
      {"1s map x r read\n2s write x 1GB r\n", "write_to_read_only@8 "},
      {"1s expose q c 1GB shared read\n2s map x q write\n", "write_to_read_only@8 "},
      {"1s map x r read\n2s map y r read\n3s read y 1GB r\n", "second_exclusive_borrower@8 not_mapped@9 "},
      {"0s map x r read\n", "not_exposed@7 "},
      {"1s depart x\n2s grow x 1GB\n", "use_after_departure@8 "},
      {"1s shrink x 2GB\n", "shrink_too_far@7 "},
  };
  for (const auto& [events, broken] : cases) EXPECT_EQ(Played(start + events).broken, broken) << events;
}

// Every job departs. Many lines break a rule.
Trace RandomTrace(std::mt19937& random, const Pool& pool, int jobs) {
  const auto below = [&](std::size_t end) { return static_cast<int>(random() % end); };
  Trace trace;
  for (int region = 0; region < 3; ++region) {
    const int lender = below(pool.nodes.size());
    trace.regions.push_back(
        {"r", lender, Whole(pool.nodes[lender].spare() / 2), static_cast<Sharing>(below(2)), Access::kWrite});
    if (region > 0) trace.regions.back().lease = Seconds(1 + below(9));
  }
  for (int job = 0; job < jobs; ++job) {
    const int node = below(pool.nodes.size());
    trace.jobs.push_back({"j", pool.nodes[node].kind == Memory::kGpu ? node : 0});
    Seconds time(below(200));
    trace.events.push_back({time, Bytes(below(120)), 1, job});
    for (int step = below(8); step > 0; --step) {
      const auto action = static_cast<Action>(1 + below(7));
      if (action == Action::kDepart) continue;
      trace.events.push_back(
          {time += Seconds(below(5)), Bytes(below(20)), 1, job, action >= Action::kMap ? below(3) : kNone, action});
    }
    trace.events.push_back({time + Seconds(below(5)), Bytes(), 1, job, kNone, Action::kDepart});
    if (below(20) > 0) continue;
    trace.events.push_back({time, Bytes(), 1, node, kNone, Action::kFail});
    trace.events.push_back({time + Seconds(5), Bytes(), 1, node, kNone, Action::kRecover});
  }
  std::ranges::stable_sort(trace.events, {}, &Event::time);
  return trace;
}

Pool RoomyPool(std::mt19937& random, int nodes) {
  Pool pool = RandomPool(random, nodes, 100);
  for (Node& node : pool.nodes) node.demand = Whole(node.demand / 8);
  return pool;
}

TEST(Replay, GivesEveryByteBackOnceAllJobsHaveGone) {
  std::mt19937 random(3);
  int loans = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Pool pool = RoomyPool(random, 1 + trial % 12);
    Trace trace = RandomTrace(random, pool, 40);
    RemoveViolations(pool, trace);
    ReplayOptions options{.pooling = trial % 4 > 0};
    if (trial % 3 == 0) options.max_wait = Seconds(trial % 50);
    // A region may be more than its lender could ever spare, and then only a limit on waiting keeps a job from `stuck`.
    if (!options.max_wait) std::erase_if(trace.events, [](const Event& event) { return event.region != kNone; });
    const Replayed run = Replay(pool, trace, options);
    ASSERT_EQ(run.last.used, Bytes()) << "trial " << trial;
    ASSERT_EQ(run.last.borrowed, Bytes());
    ASSERT_EQ(run.last.stranded, Bytes());
    for (const JobOutcome& job : run.jobs) ASSERT_TRUE(job.fate != Fate::kRunning && job.fate != Fate::kStuck);
    Bytes room;
    for (const Node& node : pool.nodes) room += node.capacity - node.demand;
    for (const Usage& peaks : run.history) ASSERT_TRUE(peaks.borrowed <= peaks.used && peaks.used <= room);
    ASSERT_LE(run.mean.used + run.mean.stranded, room * (1 + 1e-9));
    loans += run.loans;
  }
  EXPECT_GT(loans, 1000);
}

TEST(Ledger, LendsExactlyWhatItSaysIsReachableAndNeverAReserve) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 100; ++trial) {
    const Pool pool = RoomyPool(random, 2 + trial % 15);
    const Reach reach(pool);
    Ledger ledger(pool);
    ledger.Set(0, Lending::kWaiting);
    Bytes allowed;
    for (int lender = 1; lender < std::ssize(pool.nodes); ++lender) {
      if (reach.TierBetween(0, lender)) allowed += pool.nodes[lender].spare();
    }
    ASSERT_EQ(ledger.Reachable(0), allowed);
    const Bytes free = ledger.total_free();
    std::vector<Loan> loans;
    ledger.Borrow(0, allowed, loans);
    ASSERT_EQ(ledger.total_free(), free - allowed);
    ASSERT_TRUE(std::ranges::is_sorted(loans, {}, &Loan::tier));
    for (const Loan& loan : loans) ASSERT_EQ(ledger.free(loan.lender), pool.nodes[loan.lender].reserve);
  }
}

}  // namespace
}  // namespace podplan::pool
