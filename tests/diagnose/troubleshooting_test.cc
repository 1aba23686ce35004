#include "diagnose/nccl/troubleshooting.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "diagnose/nccl/diagnosis.h"
#include "diagnose/nccl/substrings.h"
#include "io/nccl/knowledge.h"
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
