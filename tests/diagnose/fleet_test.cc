#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "diagnose/fleet/assessment.h"
#include "diagnose/fleet/follow_up.h"
#include "diagnose/fleet/script.h"
#include "diagnose/fleet/wording.h"
#include "io/nccl/knowledge.h"
#include "support/fake_cluster.h"

namespace podplan::diagnose {
namespace {

using test::FakeCluster;
using Logs = std::vector<std::string>;
using Names = std::set<std::string>;

Pile PileOf(const Logs& logs) {
  static const Reference nothing({}, std::nullopt, nullptr);
  return JudgeEach({test::ReadRuns(Join(logs, ""))}, nothing, io::NcclTroubleshooting());
}

Logs RunPlan(FakeCluster& cluster, Purpose purpose = Purpose::kFleet) {
  return cluster.Logs(PlanTests(purpose, Site(cluster.Wiring()), {cluster.gpus, cluster.gpus}));
}

Assessment AssessLogs(const Logs& logs, Wiring wiring = {}) {
  return Assess({.pile = PileOf(logs), .wiring = std::move(wiring)});
}

// Each suspect by its name, with "/up" for its uplinks and '?' if it is not certain.
Names Blamed(const Assessment& assessment) {
  Names names;
  for (const Suspect& suspect : assessment.now.suspects) {
    names.insert(NameOf(suspect, assessment.now) + (suspect.uplinks_only ? "/up" : "") + (suspect.certain ? "" : "?"));
  }
  return names;
}

Names WithStanding(const Assessment& assessment, Standing standing) {
  Names names;
  for (const Record& record : assessment.now.records) {
    if (record.standing == standing) names.insert(assessment.now.parts.parts[record.part].name);
  }
  return names;
}

// Each word is a run on the hosts that are its letters. It is slow if it ends in '-', and hangs if in '!'.
Names BlamedIn(std::string_view runs) {
  Logs logs;
  for (const std::string_view run : Split(runs, ' ')) {
    test::NcclLog log{.hosts = {}, .per_node = 2, .busbw_gb = run.ends_with('-') ? 49.0 : 87.0, .first = test::kGiB};
    for (const char host : run.substr(0, run.find_first_of("-!"))) log.hosts.emplace_back(1, host);
    logs.push_back(fmt::format("{} all_reduce_perf on {}\n{}", kJobNote, Join(log.hosts, ","),
                               run.ends_with('!') ? "" : log.Text()));
  }
  return Blamed(AssessLogs(logs));
}

TEST(Blame, SaysWhatSlownessFollows) {
  EXPECT_EQ(BlamedIn("a b c d"), Names());
  EXPECT_EQ(BlamedIn("a b- c d!"), (Names{"b", "d"}));
  EXPECT_EQ(BlamedIn("ab- ac ad bc- bd- cd"), Names{"b"});
  EXPECT_EQ(BlamedIn("ab- ac ad bc bd cd"), Names{"a+b?"});
  EXPECT_EQ(BlamedIn("ab- cd ef"), Names{"a or b?"});
  EXPECT_EQ(BlamedIn("ab! bc! cd de ea"), Names{"b"});
  EXPECT_EQ(BlamedIn("abcd- efgh ijkl aefg bhij ckle"), Names{"d?"});
}

TEST(Blame, ARingBlamesNoHostThatMerelyLiesBetweenSlowOnes) {
  EXPECT_EQ(BlamedIn("ab- bc- cd- de- ef fg ga"), (Names{"b", "d"}));
  EXPECT_EQ(BlamedIn("ab- bc- cd- de ef fa"), (Names{"b", "c"}));
}

TEST(Blame, FindsAHostSlowByOneNicOfEightAndAnotherThatOnlyItsLogGivesAway) {
  FakeCluster cluster{.faults = {{"h2", 0.875}}};
  Logs logs = RunPlan(cluster, Purpose::kPairs);
  for (std::string& log : logs) {
    std::string lists;
    const std::vector<diagnose::Run> runs = test::ReadRuns(log);
    for (const std::string& host : runs.front().hosts) lists += test::Devices(host, host == "h9" ? 3 : 4);
    log.insert(log.find("#       size"), lists);
  }
  const Assessment assessment = AssessLogs(logs, cluster.Wiring());
  EXPECT_EQ(Blamed(assessment), (Names{"h2", "h9"}));
  EXPECT_NEAR(assessment.now.suspects.front().loss, 0.125, 0.01);
  EXPECT_EQ(assessment.now.suspects.back().logged.at(0).text, "lists 3 NICs where other hosts list 4, without mlx5_3");
  EXPECT_EQ(assessment.verdict(), Acceptance::kDegraded);
}

TEST(Blame, HostsBehindOneSwitchAreOneFault) {
  FakeCluster cluster{.per_group = 8, .faults = {{"leaf1", 0.5}}};
  const Logs logs = RunPlan(cluster, Purpose::kPairs);
  const Assessment wired = AssessLogs(logs, cluster.Wiring());
  EXPECT_EQ(Blamed(wired), Names{"leaf1"});
  EXPECT_EQ(WithStanding(wired, Standing::kHidden).size(), 8);
  EXPECT_EQ(Blamed(AssessLogs(logs)), Names{"h[8-15]"});

  cluster.faults = {{"leaf1/up", 0.5}};
  const Logs uplinks = RunPlan(cluster, Purpose::kPairs);
  EXPECT_EQ(Blamed(AssessLogs(uplinks, cluster.Wiring())), Names{"leaf1/up"});
  EXPECT_EQ(Blamed(AssessLogs(uplinks)), Names{"h[8-15]/up"});
}

TEST(Blame, NamesTheSpineWhenEveryWayOutIsSlow) {
  FakeCluster cluster{.faults = {{"spine", 0.7}}};
  EXPECT_EQ(Blamed(AssessLogs(RunPlan(cluster), cluster.Wiring())), Names{"spine"});
}

// Up to three faults, of which none lies inside another: a fault behind a worse one cannot show.
void PlantFaults(Random& random, FakeCluster& cluster) {
  std::vector<int> groups = {0, 1, 2, 3, 4};
  std::vector<int> rails = {0, 1, 2, 3};
  Shuffle(groups, random.Below(1000));
  Shuffle(rails, random.Below(1000));
  for (std::size_t count = random.Below(4); count-- > 0;) {
    const int host = groups[count] * cluster.per_group + static_cast<int>(random.Below(cluster.per_group));
    const std::string leaf = fmt::format("leaf{}", cluster.LeafOf(host, rails[count]));
    const Logs parts = {FakeCluster::Host(host), fmt::format("h{}/nic{}", host, rails[count]),
                        fmt::format("rail{}", rails[count]), leaf, leaf + "/up"};
    cluster.faults[parts[random.Below(parts.size())]] = random.Below(3) == 0 ? 0.9 : 0.3 + 0.6 * random.Uniform();
  }
}

TEST(Blame, FindsExactlyTheFaultsThatWerePlanted) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    FakeCluster cluster{.groups = 5, .leaf_per_rail = seed % 2 == 1, .random = Random(seed)};
    PlantFaults(random, cluster);
    const Assessment assessment = AssessLogs(RunPlan(cluster), cluster.Wiring());
    Names planted;
    for (const auto& [part, speed] : cluster.faults) planted.insert(part);
    EXPECT_EQ(Blamed(assessment), planted) << "seed " << seed << testing::PrintToString(cluster.faults);
    for (const Suspect& suspect : assessment.now.suspects) {
      const std::string name = NameOf(suspect, assessment.now) + (suspect.uplinks_only ? "/up" : "");
      EXPECT_NEAR(1 - suspect.loss, cluster.SpeedOf(name), 0.025) << "seed " << seed << ", " << name;
    }
  }
}

TEST(Blame, ToleratesWhatGoodRunsScatterBy) {
  for (const double noise : {0.0, 0.01, 0.03}) {
    FakeCluster cluster{.per_group = 8, .noise = noise};
    EXPECT_EQ(Blamed(AssessLogs(RunPlan(cluster), cluster.Wiring())), Names()) << noise;
  }
  FakeCluster cluster{.faults = {{"h5", 0.85}}};
  EXPECT_EQ(Blamed(Assess({.pile = PileOf(RunPlan(cluster)), .tolerance = 0.2})), Names());
}

TEST(Standing, UntestedIsNotPassed) {
  FakeCluster cluster;
  TestPlan plan;
  plan.Schedule(RingOfPairs(RunKind::kRing, {0, 1, 2, 3}));
  plan.Schedule(RingOfPairs(RunKind::kRing, {4, 5, 6, 8, 9, 10, 11}));
  plan.Schedule({{RunKind::kAllReduce, {7}}, {RunKind::kAllReduce, {8}}, {RunKind::kAllReduce, {9}}});
  const Assessment assessment = AssessLogs(cluster.Logs(plan), cluster.Wiring());
  EXPECT_EQ(assessment.verdict(), Acceptance::kIncomplete);
  EXPECT_EQ(WithStanding(assessment, Standing::kUntested), (Names{"h7", "h12", "h13", "h14", "h15", "leaf0", "leaf3"}));
}

std::map<std::string, Drift> Drifts(const Assessment& assessment) {
  std::map<std::string, Drift> drifts;
  for (const Change& change : assessment.changes.value()) drifts[change.name] = change.drift;
  return drifts;
}

TEST(Drift, TellsWorseFromMendedAndNew) {
  FakeCluster may{.groups = 3, .faults = {{"h1", 0.5}, {"h6/nic2", 0.8}, {"h9", 0.8}}};
  FakeCluster june{.faults = {{"h3/nic0", 0.7}, {"h6/nic2", 0.8}, {"h9", 0.5}, {"h14", 0.6}}};
  const Assessment assessment = Assess({.pile = PileOf(RunPlan(june)), .baseline = PileOf(RunPlan(may))});
  const std::map<std::string, Drift> expected = {{"h1", Drift::kMended},         {"h3/nic0", Drift::kWorse},
                                                 {"h6/nic2", Drift::kUnchanged}, {"h9", Drift::kWorse},
                                                 {"h14", Drift::kNew},           {"h[12-13,15]", Drift::kNew}};
  EXPECT_EQ(Drifts(assessment), expected);
}

TEST(Drift, AShiftOfTheWholeFleetBlamesNoPart) {
  FakeCluster cluster;
  const Logs before = RunPlan(cluster, Purpose::kPairs);
  EXPECT_EQ(AssessLogs(before).verdict(), Acceptance::kUnknown);
  EXPECT_EQ(Assess({.pile = PileOf(RunPlan(cluster, Purpose::kPairs)), .baseline = PileOf(before)}).verdict(),
            Acceptance::kHealthy);
  cluster.faults = {{"rail0", 0.86}};
  const Assessment assessment = Assess({.pile = PileOf(RunPlan(cluster, Purpose::kPairs)), .baseline = PileOf(before)});
  EXPECT_EQ(assessment.verdict(), Acceptance::kDegraded);
  EXPECT_EQ(Blamed(assessment), Names());
  EXPECT_TRUE(
      DescribeShortfall(*assessment.Shortfalls().at(0)).starts_with("The whole fleet is 14% below its baseline"));
}

TEST(Plan, CoversEveryPartInRoundsThatShareNoHost) {
  for (FakeCluster cluster : {FakeCluster(), FakeCluster{.groups = 3, .per_group = 3, .leaf_per_rail = true},
                              FakeCluster{.groups = 5, .per_group = 1}, FakeCluster{.groups = 2, .per_group = 2}}) {
    const TestPlan plan = PlanTests(Purpose::kFleet, Site(cluster.Wiring()), {cluster.gpus, cluster.gpus});
    for (const std::vector<PlannedRun>& round : plan.rounds) {
      std::set<int> busy;
      for (const PlannedRun& run : round) {
        for (const int host : run.hosts) EXPECT_TRUE(busy.insert(host).second);
      }
    }
    const Assessment assessment = AssessLogs(cluster.Logs(plan), cluster.Wiring());
    EXPECT_EQ(WithStanding(assessment, Standing::kPassed).size(), cluster.hosts() + cluster.leaves() + 1)
        << cluster.groups;
  }
}

TEST(Plan, TakesUnderHalfAnHourOn256HostsEvenIfEveryRoundHangs) {
  for (const bool leaf_per_rail : {false, true}) {
    const Site site(FakeCluster{.groups = 8, .per_group = 32, .gpus = 8, .leaf_per_rail = leaf_per_rail}.Wiring());
    for (const Purpose purpose : {Purpose::kFleet, Purpose::kPairs, Purpose::kAllPairs}) {
      EXPECT_LT(WriteJobScript({.limit = Seconds(100)}, PlanTests(purpose, site, {}), {}).longest, Seconds(1800));
    }
  }
}

TEST(FollowUp, SettlesWhatOneRoundLeavesOpen) {
  FakeCluster cluster{.faults = {{"h5/nic2", 0.6}, {"leaf3/up", 0.5}}};
  TestPlan first;
  first.Schedule(SideBySide(RunKind::kRing, {0, 2, 4, 6, 8, 10, 12, 14}, {1, 3, 5, 7, 9, 11, 13, 15}));
  Logs logs = cluster.Logs(first);
  const HostShape shape{cluster.gpus, cluster.gpus};
  const Assessment open = AssessLogs(logs, cluster.Wiring());
  EXPECT_EQ(Blamed(open), Names{"h4 or h5?"});
  for (const std::string& log : cluster.Logs(PlanFollowUp(open, shape))) logs.push_back(log);
  const Assessment settled = AssessLogs(logs, cluster.Wiring());
  EXPECT_EQ(Blamed(settled), (Names{"h5/nic2", "leaf3/up"}));
  EXPECT_TRUE(PlanFollowUp(settled, shape).rounds.empty());
}

}  // namespace
}  // namespace podplan::diagnose
