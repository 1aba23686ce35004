#include "diagnose/nccl/troubleshooting.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "diagnose/nccl/diagnosis.h"
#include "diagnose/nccl/substrings.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"
#include "io/system/system_file.h"
#include "support/nccl_log.h"

namespace podplan::diagnose {
namespace {

using test::Info;
using test::NcclLog;

std::string Warns(const std::string& message) { return "\nb:1:2 [0] file.cc:9 NCCL WARN " + message + "\n"; }

constexpr const char* kFailure = "a: Test NCCL failure common.cu:1 'unhandled system error'\n";
constexpr const char* kRoce = "NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:192.0.2.1<0>";
constexpr const char* kTimeout = "NET/IB: Got completion from peer x with status=IBV_WC_RETRY_EXC_ERR(12) opcode=0";

std::vector<Finding> FindingsOf(const std::string& text) {
  return Diagnose(test::ReadRuns(text).back(), Reference({}, std::nullopt, nullptr), io::NcclTroubleshooting())
      .findings;
}

std::string FirstCause(const std::string& text) { return FindingsOf(text).at(0).causes.at(0); }

TEST(Troubleshooting, EveryConditionIsKnown) {
  const Troubleshooting& all = io::NcclTroubleshooting();
  std::vector<Cause> causes = all.shown;
  for (const KnownError& error : all.errors) causes.insert(causes.end(), error.causes.begin(), error.causes.end());
  for (const auto& [name, symptom] : all.symptoms) {
    causes.insert(causes.end(), symptom.causes.begin(), symptom.causes.end());
  }
  const diagnose::Run run;
  for (const Cause& cause : causes) {
    const std::string conditions = Join(cause.only, " ") + " " + Join(cause.first, " ");
    for (const std::string_view condition : Split(conditions, ' ')) {
      if (!condition.empty()) {
        EXPECT_NO_THROW(Holds(condition, run)) << condition;
      }
    }
  }
  EXPECT_THROW(Holds("no_such_thing", run), std::logic_error);
}

TEST(Troubleshooting, AMessageLeadsToItsCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"Net : Socket creation failed : Too many open files", "limit on open files"},
      {"MNNVL (cliqueSize 8) is available but not working on this system.", "IMEX"},
      {"Cuda failure 217 'peer access is not supported between these two devices'", "cuMem"},
      {"Error: failed to extend /dev/shm/nccl-1 to 4194660 bytes", "too small"},
      {"Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory", "locked memory"},
      {"Call to ibv_reg_mr_iova2 failed with error Bad address", "nvidia_peermem"},
      {"Call to ibv_modify_qp failed with error Invalid argument", "GID"},
      {"Call to ibv_modify_qp failed with 110 Connection timed out", "NCCL_CROSS_NIC"},
      {"NET/IB : Got completion from peer x with error 4, opcode 0, len 0, vendor err 81", "ACS"},
      {"NET/OFI Request 0x1 completed with error. RC: 20.", "security group"},
      {"Error: network AWS Libfabric not found.", "NCCL_NET"},
      {"socketFinalizeAccept: wrong type 4 != 3", "different networks"},
      {"hipIpcGetMemHandle failed : invalid argument", "amdgpu"},
      {"HIP failure 'the operation cannot be performed in the present state'", "atomics"},
  };
  for (const auto& [message, cause] : cases) {
    EXPECT_TRUE(Has(FirstCause(NcclLog().Header() + Warns(message) + kFailure), cause)) << message;
  }
}

TEST(Troubleshooting, TheLogRanksTheCausesOfOneMessage) {
  const std::string header = NcclLog{.debug = Info("a", kRoce)}.Header();
  const std::string failure = Warns(kTimeout) + kFailure;
  EXPECT_TRUE(Has(FirstCause(header + failure), "NCCL_IB_GID_INDEX"));
  EXPECT_TRUE(Has(FirstCause(header + NcclLog{.last = 1024}.Rows() + failure), "MTU"));
  EXPECT_TRUE(Has(FirstCause(header + NcclLog{.last = test::kGiB}.Rows() + failure), "PFC"));
}

TEST(Troubleshooting, VersionsAndHardwareOutrankAVagueError) {
  const auto crash = [](const std::string& version) {
    const NcclLog log{.hosts = {"a"}, .gpu = "NVIDIA GeForce RTX 5090", .debug = "NCCL version " + version + "\n"};
    return FirstCause(log.Header() + "a: Test CUDA failure common.cu:1 'an illegal memory access was encountered'\n");
  };
  EXPECT_TRUE(Has(crash("2.25.1+cuda12.8"), "too old"));
  EXPECT_FALSE(Has(crash("2.27.3+cuda12.8"), "too old"));
  const NcclLog mixed{.debug = Info("a", "NCCL version 2.22.3") + Info("b", "NCCL version 2.18.5")};
  EXPECT_TRUE(Has(FirstCause(mixed.Header()), "different versions"));
}

TEST(Troubleshooting, AnUnknownErrorIsQuotedAndGetsNoCause) {
  const std::string lost = Warns("socketProgress: Connection closed by remote peer a<1>");
  const Finding finding = FindingsOf(NcclLog().Header() + lost + Warns("The flux is unwound") + kFailure).at(0);
  EXPECT_TRUE(Has(finding.summary, "unrecognised") && Has(finding.summary, "The flux is unwound"));
  EXPECT_TRUE(finding.causes.empty());
  EXPECT_TRUE(FindingsOf(NcclLog().Header() + kFailure).at(0).causes.empty());
}

TEST(Troubleshooting, AQuotedWarningIsNotAskedForAgain) {
  EXPECT_TRUE(Has(FindingsOf(NcclLog().Header() + kFailure).at(0).advice, "first NCCL WARN"));
  EXPECT_FALSE(Has(FindingsOf(NcclLog().Header() + Warns("Odd") + kFailure).at(0).advice, "first NCCL WARN"));
}

TEST(Troubleshooting, AFallbackDoesNotStopARun) {
  for (const char* message : {"Could not find a path for pattern 1, falling back to simple order",
                              "NET/IB : SHARP coll init error: no job", "Cannot initialize CollNet"}) {
    const auto findings = FindingsOf(NcclLog().Header() + Warns(message) + Warns("Too many open files") + kFailure);
    EXPECT_TRUE(Has(findings.at(0).causes.at(0), "open files")) << message;
    EXPECT_TRUE(findings.at(1).note() && findings[1].error != nullptr) << message;
  }
}

TEST(Troubleshooting, ReadsTheErrorsOfEarlyVersions) {
  for (const char* failure : {"NCCL failure reduce.cu:7 'x'\n", "Cuda failure broadcast.cu:7 'x'\n"}) {
    EXPECT_EQ(FindingsOf(NcclLog().Header() + failure).at(0).code, "test_error");
  }
  const std::string warning = "a:1:1 [0] socket.h:3 WARN Socket creation failed : Address family not supported\n";
  EXPECT_TRUE(Has(FirstCause(NcclLog().Header() + warning + kFailure), "--net=host"));
}

TEST(Troubleshooting, DoesNotSuggestASettingThatTheRunHad) {
  const std::string start = "NCCL_CUMEM_HOST_ENABLE=0 NCCL_P2P_DISABLE=1 all_reduce_perf\n" +
                            NcclLog{.hosts = {"a"}, .gpu = "NVIDIA L4"}.Header();
  for (const std::string& end : {std::string("# Out of bounds values : 1 FAILED\n"),
                                 Warns("peer access is not supported between these two devices") + kFailure}) {
    const Finding finding = FindingsOf(start + end).at(0);
    EXPECT_FALSE(Has(Join(finding.causes, " ") + finding.command, "NCCL_P2P_DISABLE")) << end;
  }
}

TEST(Troubleshooting, HcclGetsNoneOfNcclsAdvice) {
  const std::string start = "the minbytes is 8, maxbytes is 8\n";
  EXPECT_TRUE(Has(FirstCause(start + "hccl interface return err a.cc:1, retcode: 7\n"), "earlier hccl_test"));
  for (const char* end : {"", "hccl interface return err a.cc:1, retcode: 4\n", "8 | 9.0 | 0.1 | failed\n",
                          "8 | 9.0 | 0.1 | success\n"}) {
    for (const Finding& finding : FindingsOf(start + end)) {
      EXPECT_FALSE(HasAny(Join(finding.causes, " ") + finding.advice + finding.command, {"NCCL", "_perf"})) << end;
    }
  }
}

TEST(Troubleshooting, AGpuWithoutGpuDirectGetsNoneOfItsCauses) {
  const Reference spark({}, io::PresetSystem("dgx-spark"), &io::Calibration("collective"));
  for (const auto& [busbw, cause] : {std::pair(3.0, "replugged"), std::pair(11.0, "two RDMA devices")}) {
    const NcclLog log{.hosts = {"a", "b"}, .per_node = 1, .gpu = "NVIDIA GB10", .busbw_gb = busbw};
    const std::string causes =
        Join(Diagnose(test::ReadRuns(log.Text()).at(0), spark, io::NcclTroubleshooting()).findings.at(0).causes, " ");
    EXPECT_TRUE(Has(causes, cause) && !Has(causes, "GPUDirect")) << causes;
  }
}

TEST(Troubleshooting, OneErrorDoesNotHideAnother) {
  const auto findings = FindingsOf(NcclLog().Header() + Warns(kTimeout) + Warns("Too many open files") +
                                   Warns("Call to ibv_create_qp failed") + kFailure);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_TRUE(Has(findings[0].causes.at(0), "open files"));
  EXPECT_TRUE(Has(findings[1].causes.at(0), "locked memory"));
}

TEST(Troubleshooting, PeerAccessIsExpectedOnlyOfLinkedGpus) {
  NcclLog log{.hosts = {"a"},
              .debug = Info("a", "NCCL_P2P_LEVEL set by environment to LOC") +
                       Info("a", "Channel 00 : 0[0] -> 1[1] via SHM/direct/direct")};
  const Finding finding = FindingsOf(log.Text()).at(0);
  EXPECT_EQ(finding.verdict, Verdict::kDegraded);
  EXPECT_TRUE(Has(finding.causes.at(0), "NCCL_P2P_LEVEL"));
  EXPECT_EQ(finding.evidence.back().text, "NCCL_P2P_LEVEL=LOC");
  log.gpu = "NVIDIA H100 PCIe";
  EXPECT_TRUE(FindingsOf(log.Text()).at(0).note());
}

}  // namespace
}  // namespace podplan::diagnose
