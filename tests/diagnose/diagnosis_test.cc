#include "diagnose/nccl/diagnosis.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "diagnose/nccl/substrings.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"
#include "io/system/system_file.h"
#include "support/nccl_log.h"

namespace podplan::diagnose {
namespace {

using test::Devices;
using test::Info;
using test::kGiB;
using test::kMiB;
using test::NcclLog;
using test::ReadRuns;

const Reference& Nothing() {
  static const Reference reference({}, std::nullopt, nullptr);
  return reference;
}

const Reference& H100() {
  static const Reference reference({}, io::PresetSystem("hgx-h100"), &io::Calibration("collective"));
  return reference;
}

Reference Baseline(const NcclLog& log) { return {ReadRuns(log.Text()), std::nullopt, nullptr}; }

Diagnosis Judge(const std::string& text, const Reference& reference = Nothing()) {
  return Diagnose(ReadRuns(text).back(), reference, io::NcclTroubleshooting());
}

// "degraded: low_bandwidth high_latency": the verdict, and the codes of the findings that bear on it.
std::string Outcome(const Diagnosis& diagnosis) {
  std::string text = std::string(kVerdicts[diagnosis.verdict()]) + ":";
  for (const Finding& finding : diagnosis.findings) {
    if (finding.verdict != Verdict::kHealthy) (text += ' ') += finding.code;
  }
  return text;
}

std::string Outcome(const NcclLog& log, const Reference& reference = Nothing()) {
  return Outcome(Judge(log.Text(), reference));
}

bool Notes(const Diagnosis& diagnosis, std::string_view code) {
  return std::ranges::count(diagnosis.findings, code, &Finding::code) == 1;
}

std::string Receives(const std::string& host, const std::string& path) {
  return Info(host, "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/" + path);
}

std::string Warning(const std::string& message) { return "\na:1:2 [0] transport/net.cc:9 NCCL WARN " + message + "\n"; }

constexpr const char* kError = "a: Test NCCL failure common.cu:1 'unhandled system error'\n";

// With t = 35 µs + size × 1.9375 / (370 GB/s), busbw is half of 370 GB/s where the two terms are equal: at 6.68 MB. Of
// 4 nodes, each must send 2 × 3/4 of the size.
TEST(Profile, RecoversTheTermsOfTheCurve) {
  const Profile profile = *Judge(NcclLog().Text()).profile;
  EXPECT_NEAR(profile.floor->value(), 35e-6, 0.1e-6);
  EXPECT_NEAR(profile.plateau.value(), 370e9, 0.5e9);
  EXPECT_TRUE(profile.levelled);
  EXPECT_NEAR(profile.knee->value(), 6.68e6, 0.1e6);
  EXPECT_NEAR(profile.node_rate->value(), 370e9 / 1.9375 * 1.5, 0.5e9);
}

TEST(Profile, ClaimsNoFloorOrPlateauThatTheSweepDoesNotReach) {
  EXPECT_EQ(Judge(NcclLog{.first = kGiB}.Text()).profile->floor, std::nullopt);
  const Diagnosis small = Judge(NcclLog{.last = 16 * kMiB}.Text());
  EXPECT_FALSE(small.profile->levelled);
  EXPECT_EQ(small.profile->knee, std::nullopt);
  EXPECT_TRUE(Notes(small, "short_sweep"));
}

TEST(Faults, EachHasEvidenceCausesAndACommand) {
  struct Case {
    std::string text;
    std::string outcome;
    std::string first_cause;
  };
  const NcclLog four;
  const NcclLog one{.hosts = {"a"}};
  const NcclLog small{.last = 64 * kMiB};
  const auto with = [](const std::string& debug) { return NcclLog{.debug = debug}.Text(); };
  const Case cases[] = {
      {with(Receives("a", "IB/0")), "degraded: gpudirect_off", "peer-memory"},
      {with(Info("a", "NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'") + Info("a", "Using network IB")),
       "degraded: gpudirect_off", "peer-memory"},
      {with(Receives("a", "Socket/0")), "degraded: socket_fallback", "libibverbs"},
      {NcclLog{.busbw_gb = 3, .debug = Info("a", "NET/OFI Selected Provider is tcp") + Receives("a", "Libfabric/0")}
           .Text(),
       "degraded: socket_fallback low_bandwidth", "libibverbs"},
      {NcclLog{.busbw_gb = 190}.Text(), "degraded: low_bandwidth", "4 of 8"},
      {NcclLog{.busbw_gb = 280, .debug = Devices("b", 6)}.Text(), "degraded: low_bandwidth", "only 6 of the 8"},
      {NcclLog{.busbw_gb = 190, .debug = Devices("b", 8)}.Text(), "degraded: low_bandwidth", "ACS"},
      {NcclLog{.busbw_gb = 13, .debug = Receives("a", "IB/0/GDRDMA")}.Text(), "degraded: low_bandwidth", "plugin"},
      {NcclLog{.hosts = {"a"}, .busbw_gb = 40}.Text(), "degraded: low_bandwidth", "NCCL_P2P_DISABLE"},
      {one.Header(), "failed: hang", "IOMMU"},
      {four.Header() + "1024 256 float sum -1", "failed: hang", "cannot reach"},
      {four.Header() + small.Rows(), "failed: incomplete", "time limit"},
      {"$ mpirun -np 4 all_reduce_perf -g 1\n" + NcclLog{.hosts = {"a"}, .per_node = 1}.Text(),
       "failed: no_mpi single_rank", "without MPI"},
      {one.Header() + "a: Test CUDA failure common.cu:1 'system not yet initialized'\n", "failed: fabric_manager",
       "not running"},
      {one.Header() + "a:1:2 [0] transport/nvls.cc:9 NCCL WARN Cuda failure 1 'invalid argument'\n" + kError,
       "failed: fabric_manager", "not running"},
      {four.Header() + Warning("socketStartConnect: Connection refused") + Warning("Call to ibv_reg_mr failed") +
           kError,
       "failed: test_error", "locked memory"},
      {four.Header() + Warning("NET/IB : Got completion from peer with status=12 opcode=0"), "failed: hang",
       "cannot reach"},
      {"1000000000 250000000 float sum -1 10000 100.00 150.00 0 8000.0 125.00 187.50 4.09366e+09", "failed: corruption",
       "plugin"},
      {four.Header() + four.Rows() + "# Out of bounds values : 2 FAILED\n" + kError, "failed: corruption", "plugin"},
      {"# podplan nccl-job: all_reduce_perf on a,b\n# podplan nccl-job: ended with status 124\n", "failed: not_started",
       "host is down"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.outcome + ", " + each.first_cause);
    const Diagnosis diagnosis = Judge(each.text, H100());
    ASSERT_EQ(Outcome(diagnosis), each.outcome);
    const Finding& finding = diagnosis.findings.front();
    EXPECT_GT(finding.evidence.at(0).line, 0);
    EXPECT_TRUE(Has(finding.causes.at(0), each.first_cause)) << finding.causes[0];
    EXPECT_FALSE(finding.advice.empty());
  }
}

TEST(Faults, NamesTheHostWithoutGpuDirect) {
  const Diagnosis diagnosis = Judge(NcclLog{.debug = Receives("a", "IB/0/GDRDMA") + Receives("b", "IB/0")}.Text());
  EXPECT_TRUE(diagnosis.findings.front().summary.starts_with("GPUDirect RDMA is off on b:"));
}

TEST(Faults, SaysWhenTheTableCannotTellCausesApart) {
  const Finding finding = Judge(NcclLog{.busbw_gb = 190}.Text(), H100()).findings.front();
  EXPECT_TRUE(Has(Join(finding.causes, " "), "ACS") && Has(Join(finding.causes, " "), "ECMP"));
  EXPECT_TRUE(Has(finding.advice, "cannot tell these apart"));
}

TEST(Faults, ACollapseIsOneButADipIsNot) {
  EXPECT_EQ(Outcome({.slowdowns = {{2 * kGiB, 5}, {4 * kGiB, 5}, {8 * kGiB, 5}}}), "degraded: late_drop");
  const Diagnosis dip = Judge(NcclLog{.slowdowns = {{64 * kMiB, 1.8}}}.Text(), H100());
  EXPECT_EQ(Outcome(dip), "healthy:");
  EXPECT_TRUE(Notes(dip, "dip"));
}

TEST(NoAlarm, SurprisesAreExplained) {
  const std::pair<NcclLog, std::string> cases[] = {
      {{.hosts = {"a", "b"}, .latency_us = 25, .busbw_gb = 470}, "two_nodes"},
      {{.hosts = {"a", "b"}, .latency_us = 25, .busbw_gb = 345, .debug = Info("a", "NCCL version 2.17.1")},
       "below_expected"},
      {{.hosts = {"a"}, .latency_us = 15, .busbw_gb = 480}, "switch_reduction"},
      {{.hosts = {"a"}, .latency_us = 15, .busbw_gb = 370}, "nvls_off"},
      {{.test = "alltoall", .hosts = {"a", "b"}, .busbw_gb = 90}, "nic_bound"},
      {{}, "low_average"},
      {{.hosts = {"a"}, .busbw_gb = 480, .debug = Info("a", "Using network Socket")}, "socket_unused"},
      {{.gpu = "NVIDIA GeForce RTX 4090", .debug = Receives("a", "IB/0")}, "gpudirect_off"},
  };
  for (const auto& [log, code] : cases) {
    const Diagnosis diagnosis = Judge(log.Text(), H100());
    EXPECT_EQ(Outcome(diagnosis), "healthy:") << code;
    EXPECT_TRUE(Notes(diagnosis, code)) << code;
  }
}

TEST(NoAlarm, OneSlowHalfIsNoiseButThreeInARowAreNot) {
  const auto rows = [](int lopsided) {
    std::string text;
    for (int row = 0; row < 4; ++row) {
      const int time = row < lopsided ? 20'000 : 10'000;
      text += fmt::format("{} 1 float sum -1 {} {}.00 {}.00 0 {} 100.00 150.00 0\n", 1'000'000'000LL << row,
                          time << row, 1'000'000 / time, 1'500'000 / time, 10'000 << row);
    }
    return ReadRuns(text).front();
  };
  EXPECT_EQ(SpikesOf(rows(1)).size(), 1);
  EXPECT_DOUBLE_EQ(SteadyCurve(rows(1)).front().time.value(), 0.01);
  EXPECT_TRUE(SpikesOf(rows(3)).empty());
}

TEST(NoAlarm, APasteThatSaysItIsCutHasNotFailed) {
  const NcclLog log;
  EXPECT_EQ(Outcome(Judge(log.Header() + log.Rows())), "unknown:");
  EXPECT_EQ(Outcome(Judge(log.Header() + NcclLog{.last = kMiB}.Rows() + "[...]\n")), "unknown:");
  EXPECT_EQ(Outcome(Judge(log.Header() + "...\n")), "unknown: not_compared");
}

TEST(Verdict, IsUnknownWithoutAReferenceOrLargeSizes) {
  EXPECT_EQ(Outcome({.busbw_gb = 3}), "unknown:");
  EXPECT_EQ(Outcome({.latency_us = 200, .last = kMiB}, H100()), "unknown: latency_only");
}

TEST(Verdict, ChangesOnceAsBandwidthFalls) {
  const Reference baseline = Baseline({});
  for (int percent = 110; percent > 0; percent -= 7) {
    const NcclLog log{.busbw_gb = 3.7 * percent};
    EXPECT_EQ(Judge(log.Text(), baseline).verdict(), percent > 100 / 1.12 ? Verdict::kHealthy : Verdict::kDegraded);
    const Diagnosis modelled = Judge(log.Text(), H100());
    EXPECT_EQ(modelled.verdict() == Verdict::kDegraded,
              modelled.comparison->top.slowdown() >= modelled.comparison->margin);
  }
}

TEST(Verdict, HoldsARunForcedOntoRingsToARingsSpeed) {
  NcclLog log{.hosts = {"a", "b"}, .busbw_gb = 365};
  EXPECT_GT(Judge(log.Text(), H100()).comparison->top.slowdown(), 1.2);
  log.debug = Info("a", "NCCL_ALGO set by environment to Ring");
  const Diagnosis diagnosis = Judge(log.Text(), H100());
  EXPECT_NEAR(diagnosis.comparison->top.slowdown(), 1, 0.1);
  EXPECT_FALSE(Notes(diagnosis, "two_nodes"));
}

TEST(Verdict, AQuarterLostAgainstAPresetIsAFault) {
  EXPECT_EQ(Outcome({.busbw_gb = 370}, H100()), "healthy:");
  EXPECT_EQ(Outcome({.busbw_gb = 370 * 0.75}, H100()), "degraded: low_bandwidth");
  // On two nodes that is also the speed of a ring, unless the log shows that NCCL could do better.
  NcclLog pair{.hosts = {"a", "b"}, .latency_us = 25, .busbw_gb = 470 * 0.75};
  EXPECT_EQ(Outcome(pair, H100()), "unknown: ambiguous_algorithm");
  pair.debug = Info("a", "16 coll channels, 16 nvls channels, 16 p2p channels");
  EXPECT_EQ(Outcome(pair, H100()), "degraded: low_bandwidth");
}

TEST(Verdict, AnOldLibraryDoesNotExcuseHalfSpeedOnTwoNodes) {
  const Reference a100({}, io::PresetSystem("aws-p4d"), &io::Calibration("collective"));
  const NcclLog pair{.hosts = {"a", "b"},
                     .gpu = "A100-SXM4-40GB",
                     .latency_us = 150,
                     .busbw_gb = 45,
                     .debug = "NCCL version 2.9.8+cuda11.3\n"};
  EXPECT_EQ(Outcome(pair, a100), "unknown: ambiguous_algorithm");
}

TEST(Verdict, HalfSpeedShowsOnAShortSweep) {
  EXPECT_EQ(Outcome({.latency_us = 100, .busbw_gb = 45, .last = 4 * kMiB}, H100()), "unknown: below_expected");
  EXPECT_EQ(Outcome({.latency_us = 300, .last = 128 * kMiB}, H100()), "healthy:");
  EXPECT_EQ(Outcome({.latency_us = 300, .busbw_gb = 150, .first = 32 * kMiB, .last = 256 * kMiB}, H100()),
            "degraded: low_bandwidth");
}

TEST(Verdict, MissingNicsDoNotHideWhatElseIsSlow) {
  const auto causes = [](double busbw_gb) {
    return Join(Judge(NcclLog{.busbw_gb = busbw_gb, .debug = Devices("a", 1)}.Text(), H100()).findings[0].causes, " ");
  };
  EXPECT_TRUE(Has(causes(47), "only 1 of the 8") && !Has(causes(47), "ACS"));
  EXPECT_TRUE(Has(causes(23), "only 1 of the 8") && Has(causes(23), "ACS"));
}

TEST(Verdict, RowsOfTwoRunsGetNone) {
  const std::string rows = NcclLog{.last = kMiB}.Rows() + NcclLog{.hosts = {"a"}, .per_node = 2, .first = kGiB}.Rows();
  EXPECT_EQ(Outcome(Judge(rows, H100())), "unknown: rows_disagree");
}

TEST(Verdict, TellsLatencyFromBandwidth) {
  EXPECT_EQ(Outcome({.latency_us = 120}, Baseline({})), "degraded: high_latency");
}

TEST(Verdict, AcceptsASlowPathThatTheBaselineTakesToo) {
  const NcclLog tcp{.busbw_gb = 3, .debug = Receives("a", "Socket/0")};
  EXPECT_EQ(Outcome(tcp, Baseline(tcp)), "healthy:");
  EXPECT_EQ(Outcome({.busbw_gb = 1, .debug = tcp.debug}, Baseline(tcp)), "degraded: socket_fallback low_bandwidth");
}

TEST(Verdict, UsesOnlyABaselineOfTheSameShape) {
  EXPECT_EQ(Outcome({.hosts = {"a", "b"}}, Baseline({})), "unknown: not_compared");
  EXPECT_EQ(Outcome({.test = "all_gather"}, Baseline({})), "unknown: not_compared");
  EXPECT_EQ(Outcome(Judge(NcclLog().Rows(), Baseline({}))), "healthy:");
}

}  // namespace
}  // namespace podplan::diagnose
