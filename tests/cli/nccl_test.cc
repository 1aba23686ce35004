#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "support/nccl_log.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

namespace fs = std::filesystem;

class NcclCommand : public ::testing::Test, public Podplan {
 protected:
  using Podplan::Run;

  NcclCommand() {
    files.Write("good.log", NcclLog().Text());
    files.Write("slow.log", NcclLog{.busbw_gb = 185}.Text());
    files.Write("hung.log", NcclLog().Header());
  }
};

TEST_F(NcclCommand, TheStatusCanGateAHealthCheck) {
  EXPECT_EQ(Run("nccl good.log --system hgx-h100").status, 0);
  EXPECT_EQ(Run("nccl slow.log").status, 0);
  EXPECT_EQ(Run("nccl good.log slow.log --system hgx-h100").status, 1);
  EXPECT_EQ(Run("nccl slow.log --system hgx-h100 --set leaf.bandwidth=200Gb/s").status, 0);
  EXPECT_EQ(Run("nccl slow.log --baseline good.log").status, 1);
  EXPECT_EQ(Run("nccl hung.log").status, 1);
}

TEST_F(NcclCommand, LeadsWithTheVerdictAndCitesTheRow) {
  const std::string report = Run("nccl slow.log --baseline good.log").out;
  EXPECT_TRUE(
      report.starts_with("Degraded: all_reduce on 32 ranks in 4 nodes. Bandwidth is low: busbw is 185 GB/s at "
                         "4 GiB, 50% of the 369 GB/s expected from good.log.\n"))
      << report;
  for (const char* part : {"Line 58", "Cause 1", "NCCL_DEBUG=INFO srun -n 32 -N 4 all_reduce_perf"}) {
    EXPECT_TRUE(Contains(report, part)) << part;
  }
}

TEST_F(NcclCommand, JsonHasEveryRowAndEachRange) {
  const Value run = Json("nccl slow.log --baseline good.log")["runs"][0];
  EXPECT_EQ(run["collective"], "all_reduce");
  EXPECT_EQ(run["verdict"], "degraded");
  EXPECT_EQ(run["findings"][0]["code"], "low_bandwidth");
  EXPECT_EQ(run["points"].items().size(), 24);
  EXPECT_NEAR(run["comparison"]["ranges"][0]["speed"].number(), 1, 0.01);
  EXPECT_NEAR(run["comparison"]["ranges"][2]["speed"].number(), 0.5, 0.01);
}

TEST_F(NcclCommand, PointsToSystemsThatFitTheGpu) {
  EXPECT_TRUE(Contains(Run("nccl good.log").out, "hgx-h100"));
  EXPECT_TRUE(Json("nccl good.log --system hgx-h100")["warnings"].items().empty());
  files.Write("card.log", NcclLog{.gpu = "NVIDIA H100 PCIe"}.Text());
  EXPECT_TRUE(Json("nccl card.log")["suggested_systems"].items().empty());
  EXPECT_TRUE(Contains(Json("nccl card.log --system hgx-h100")["warnings"][0].text(), "ran on NVIDIA H100 PCIe"));
}

TEST_F(NcclCommand, RefusesAReferenceThatJudgesNothing) {
  files.Write("gather.log", NcclLog{.test = "all_gather"}.Text());
  EXPECT_TRUE(Contains(Refusal("nccl good.log --baseline gather.log"), "No baseline has the same collective"));
  EXPECT_TRUE(Contains(Refusal("nccl good.log --baseline hung.log"), "it has no timed rows"));
  EXPECT_TRUE(Contains(Refusal("nccl good.log --system gb200-nvl72"), "8 GPUs a node"));
}

TEST_F(NcclCommand, RanksAFolderAndSkipsItsOtherFiles) {
  for (const std::string host : {"a", "b", "<i>c</i>", "d"}) {
    files.Write("fleet/" + host, NcclLog{.hosts = {host}, .busbw_gb = host.size() > 1 ? 240.0 : 480.0}.Text());
  }
  files.Write("fleet/notes.txt", "rack 7");
  const Value result = Json("nccl fleet --html out.html");
  EXPECT_EQ(result["verdict"], "degraded");
  EXPECT_EQ(result["fleets"][0]["suspects"][0]["hosts"][0], "<i>c</i>");
  EXPECT_NEAR(result["fleets"][0]["members"][0]["speed"].number(), 0.5, 0.01);
  EXPECT_TRUE(Contains(result["warnings"][0].text(), "Skipped fleet/notes.txt"));
  EXPECT_FALSE(Contains(files.all().at("out.html"), "<i>c"));
  EXPECT_TRUE(Run("nccl fleet --csv").out.starts_with("verdict,collective,ranks,nodes,"));
  EXPECT_TRUE(Contains(Refusal("nccl fleet/notes.txt"), "holds no nccl-tests output"));
}

TEST_F(NcclCommand, AStrayFileAmongLogsIsSkippedButAMissingOneIsNot) {
  files.Write("slurm-4411.out", "Ran a+b\n");
  const Value result = Json("nccl good.log slurm-4411.out slow.log");
  EXPECT_EQ(result["runs"].items().size(), 2);
  EXPECT_TRUE(Contains(result["warnings"][0].text(), "Skipped slurm-4411.out"));
  EXPECT_TRUE(Contains(Refusal("nccl good.log slwo.log"), "slwo.log"));
}

TEST_F(NcclCommand, NeverEchoesTheEnvironmentOfAJsonFile) {
  files.Write("run.json", R"({"args":["all_reduce_perf"],"env":["TOKEN=hunter2","NCCL_ALGO=hunter2"],"results":[]})");
  for (const std::string medium : {"", " --json", " --csv", " --html out.html"}) {
    const Outcome outcome = Run("nccl run.json" + medium);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_FALSE(Contains(outcome.out + outcome.err, "hunter2"));
  }
  EXPECT_FALSE(Contains(files.all().at("out.html"), "hunter2"));
}

TEST_F(NcclCommand, AJobNeedsHostsThatMakeSense) {
  EXPECT_TRUE(Contains(Refusal("nccl-job pairs --nodes 1"), "one host makes no pair"));
  EXPECT_TRUE(Contains(Refusal("nccl-job pairs --nodes 4 --launcher mpirun"), "--hosts: is needed"));
  EXPECT_TRUE(Contains(Refusal("nccl-job pairs --hosts a,b,a"), "twice"));
  EXPECT_TRUE(Contains(Refusal("nccl-job pairs --hosts 'a,$(b)'"), "is not a host name"));
  EXPECT_TRUE(Contains(Refusal("nccl-job hosts --nodes 4 --gpus-per-node 1"), "nothing to communicate with"));
}

// Runs a job's script with launchers that print their arguments and fail, and returns its logs.
std::vector<std::string> LogsOfJob(const std::string& options, const std::string& slurm_hosts = "") {
  std::string folder = (fs::temp_directory_path() / "podplan-job-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("no temporary folder");
  io::DiskFiles disk;
  disk.Write(folder + "/.job",
             "timeout() { shift 3; echo \"$@\"; return 3; }\nscontrol() { printf '%s\\n' $3; }\n"
             "SLURM_JOB_NODELIST='" +
                 slurm_hosts + "'\n" + Podplan().Run("nccl-job " + options).out);
  // NOLINTNEXTLINE(bugprone-command-processor): running the script is the test.
  EXPECT_EQ(std::system(("cd '" + folder + "' && bash .job >/dev/null").c_str()), 0);
  std::vector<std::string> logs;
  for (const std::string& path : disk.List(folder)) logs.push_back(disk.Read(path, MiB(1)));
  fs::remove_all(folder);
  return logs;
}

TEST(NcclJob, PairsMeetAsPromised) {
  for (int hosts = 2; hosts <= 5; ++hosts) {
    for (const std::string purpose : {"pairs", "all-pairs"}) {
      const std::string options = fmt::format("{} --launcher mpirun --hosts h[1-{}]", purpose, hosts);
      std::map<std::string, std::set<std::string>> partners;
      const std::vector<std::string> logs = LogsOfJob(options);
      for (const std::string& log : logs) {
        const std::vector<std::string> pair = ReadRuns(log).front().hosts;
        partners[pair.at(0)].insert(pair.at(1));
        partners[pair[1]].insert(pair[0]);
      }
      EXPECT_EQ(Podplan().Json("nccl-job " + options)["runs"], logs.size());
      EXPECT_EQ(partners.size(), hosts);
      for (const auto& [host, met] : partners) EXPECT_EQ(met.size(), std::min(hosts - 1, purpose == "pairs" ? 2 : 9));
    }
  }
}

TEST(NcclJob, SlurmRunsGrowForCalibrationAndAFailedLaunchCounts) {
  const std::vector<std::string> logs =
      LogsOfJob("calibrate --nodes 3 --gpus-per-node 4 --tests '/my $tests'", "a b c");
  ASSERT_EQ(logs.size(), 5);
  EXPECT_TRUE(Contains(logs[1], "--nodes=2 --ntasks=8 --ntasks-per-node=4 --nodelist=a,b /my $tests/all_reduce_perf"))
      << logs[1];
  Podplan podplan;
  podplan.files.Write("log", logs[1]);
  const Value finding = podplan.Json("nccl log")["runs"][0]["findings"][0];
  EXPECT_EQ(finding["code"], "not_started");
  EXPECT_TRUE(Contains(finding["evidence"][1]["text"].text(), "ended with status 3"));
}

}  // namespace
}  // namespace podplan::test
