#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "support/fake_cluster.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

class FleetCommand : public ::testing::Test, public Podplan {
 protected:
  using Podplan::Run;

  FleetCommand() { files.Write("topology.conf", FakeCluster().SlurmTopology()); }

  void RunTests(const std::string& folder, FakeCluster cluster, diagnose::Purpose purpose = diagnose::Purpose::kPairs) {
    int number = 0;
    for (const std::string& log :
         cluster.Logs(PlanTests(purpose, diagnose::Site(cluster.Wiring()), {cluster.gpus, cluster.gpus}))) {
      files.Write(fmt::format("{}/{}.log", folder, ++number), log);
    }
  }

  std::set<std::string> Suspects(const std::string& line) {
    std::set<std::string> names;
    const Value result = Json(line);
    for (const Value& suspect : result["suspects"].items()) names.insert(suspect["name"].text());
    return names;
  }
};

TEST_F(FleetCommand, TheStatusIsAGate) {
  RunTests("good", {});
  RunTests("shifted", {.faults = {{"rail0", 0.86}}});
  RunTests("some", {.groups = 3});
  EXPECT_EQ(Run("fleet good --topology topology.conf").status, 0);
  EXPECT_EQ(Json("fleet good --baseline good")["verdict"], "healthy");
  EXPECT_EQ(Run("fleet shifted").status, 0);
  EXPECT_EQ(Run("fleet shifted --baseline good").status, 1);
  EXPECT_EQ(Run("nccl shifted --baseline good").status, 1);
  EXPECT_EQ(Run("fleet shifted --baseline good --tolerance 20%").status, 0);
  for (const std::string expected : {"--topology topology.conf", "--hosts h[0-15]", "--baseline good"}) {
    EXPECT_EQ(Json("fleet some " + expected)["verdict"], "incomplete") << expected;
  }
  EXPECT_EQ(Run("fleet some --topology topology.conf").status, 1);
  EXPECT_EQ(Run("fleet some --topology topology.conf --hosts h[0-11]").status, 0);
}

TEST_F(FleetCommand, IsNotHealthyWhereNothingSaysHowFastATestShouldBe) {
  const auto write = [&](const std::string& folder, std::vector<std::string> hosts, double rate, int per_node = 8) {
    const std::string name = fmt::format("{}/{}.log", folder, Join(hosts, "+"));
    files.Write(name, NcclLog{.hosts = std::move(hosts), .per_node = per_node, .busbw_gb = rate}.Text());
  };
  const auto host = [](int index) { return fmt::format("n{}", index % 8); };
  for (int index = 0; index < 8; ++index) {
    for (const char* folder : {"base", "fours", "lone", "odd"}) write(folder, {host(index)}, 470);
    write("base", {host(index), host(index + 1)}, 370);
    write("fours", {host(index), host(index + 1), host(index + 2), host(index + 3)}, 220);
    if (index > 0 && index < 7) write("odd", {host(index), host(index + 1)}, 370);
    if (index > 0 && index < 4) write("odd", {host(0), host(index)}, 190, 4);
  }
  EXPECT_EQ(Json("fleet base --baseline base")["verdict"], "healthy");
  EXPECT_EQ(Json("fleet fours --baseline base")["verdict"], "unknown");
  EXPECT_EQ(Json("fleet lone --baseline base")["verdict"], "incomplete");
  EXPECT_EQ(Json("fleet odd --baseline base")["verdict"], "incomplete");
  EXPECT_EQ(Json("fleet base --hosts n[0-7].example.com")["verdict"], "unknown");
}

TEST_F(FleetCommand, ARunThatOnlyWaversDoesNotShareItsPartnersBlame) {
  // The first four hosts are 40% slow. n4 and n5 ran with them, and 4% slow with each other.
  const auto write = [&](int a, int b, double rate) {
    files.Write(fmt::format("logs/{}-{}.log", a, b),
                NcclLog{.hosts = {fmt::format("n{}", a), fmt::format("n{}", b)}, .busbw_gb = rate}.Text());
  };
  for (int host = 0; host < 24; host += 2) write(host, host + 1, host < 4 ? 222 : host == 4 ? 355 : 370);
  for (int host = 0; host < 4; ++host) write(host, host + 4, 222);
  EXPECT_EQ(Suspects("fleet logs"), std::set<std::string>{"n[0-3]"});
}

TEST_F(FleetCommand, HoldsTheWholeFleetToItsSystem) {
  RunTests("good", {.groups = 2, .gpus = 8});
  EXPECT_EQ(Json("fleet good --system hgx-h100")["shortfalls"].items().size(), 0);
  RunTests("slow", {.groups = 2, .gpus = 8, .faults = {{"rail0", 0.3}}});
  const Value result = Json("fleet slow --system hgx-h100");
  EXPECT_EQ(result["verdict"], "degraded");
  EXPECT_EQ(result["shortfalls"][0]["against"], "system");
}

TEST_F(FleetCommand, ReportsEachPartWithItsEvidence) {
  RunTests("logs", {.faults = {{"h1", 0.86}, {"leaf2/up", 0.5}}});
  const std::string line = "fleet logs --topology topology.conf";
  const std::string text = Run(line + " --html out.html").out;
  EXPECT_TRUE(text.starts_with("Degraded: 2 parts are at fault, of 16 hosts and 5 switches")) << text;
  EXPECT_LE(std::ranges::count(text, '\n'), 45);
  for (const char* part : {"The evidence", "By switch", "speed, by leaf", "logs/"}) {
    EXPECT_TRUE(Contains(files.all().at("out.html"), part)) << part;
  }
  const std::string csv = Run(line + " --csv").out;
  EXPECT_TRUE(csv.starts_with("part,kind,under,standing,speed,"));
  EXPECT_TRUE(Contains(csv, "\nh1,host,leaf0,faulty,0.8"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + 16 + 5);
}

TEST_F(FleetCommand, TakesAFabricFileWhoseRailsHaveTheirOwnLeaves) {
  files.Write("fabric.yaml", R"(format: 1
name: rails
link: network
scale_up: {gpus: 2, bandwidth: 450 GB/s}
hosts: [{names: "h[0-7]", gpus: 2}]
tiers: [leaf, spine]
switches: [{names: "leaf[0-3]", tier: leaf, ports: 8}, {names: spine, tier: spine, ports: 16}]
links:
  - {from: leaf0, to: "h[0-3]/0", rate: 400 Gb/s}
  - {from: leaf1, to: "h[0-3]/1", rate: 400 Gb/s}
  - {from: leaf2, to: "h[4-7]/0", rate: 400 Gb/s}
  - {from: leaf3, to: "h[4-7]/1", rate: 400 Gb/s}
  - {from: spine, to: "leaf[0-3]", cables: 4, rate: 400 Gb/s}
)");
  RunTests("logs", {.groups = 2, .gpus = 2, .leaf_per_rail = true, .faults = {{"leaf3", 0.6}}},
           diagnose::Purpose::kFleet);
  EXPECT_EQ(Suspects("fleet logs --topology fabric.yaml"), std::set<std::string>{"leaf3"});
}

TEST_F(FleetCommand, WritesAFollowUpOnlyForPlainHostNames) {
  RunTests("logs", {.faults = {{"h1", 0.5}}});
  EXPECT_TRUE(Contains(Run("fleet logs --follow-up next.sh").out, "sbatch next.sh"));
  EXPECT_TRUE(Contains(files.all().at("next.sh"), "Next: podplan fleet logs \"$logs\""));
  files.Write("logs/odd.log", NcclLog{.hosts = {"h2", "$(x)"}, .per_node = 4, .busbw_gb = 20}.Text());
  EXPECT_TRUE(Contains(Json("fleet logs --follow-up odd.sh")["warnings"][0].text(), "is not a host name"));
  EXPECT_FALSE(files.all().contains("odd.sh"));
}

TEST_F(FleetCommand, RefusesTheTopologyOfAnotherCluster) {
  RunTests("logs", {});
  files.Write("other.conf", "SwitchName=s Nodes=gpu[1-4]\n");
  EXPECT_TRUE(Contains(Refusal("fleet logs --topology other.conf"), "has none of the hosts in the logs"));
}

TEST_F(FleetCommand, TakesTestsOfNicsAndOfCopiesAsEvidence) {
  for (int host = 0; host < 5; ++host) {
    const int next = (host + 1) % 5;
    files.Write(
        fmt::format("probes/n{}_mlx5_2.txt", host),
        fmt::format(
            " RDMA_Write BW Test\n Dual-port : OFF Device : mlx5_2\n local address: LID 0x1{} QPN 0x1\n"
            " remote address: LID 0x1{} QPN 0x2\n #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
            " 65536 5000 392.10 {} 0.747\n",
            host, next, host == 3 || next == 3 ? 195 : 390));
    files.Write(fmt::format("probes/n{}.txt", host),
                fmt::format("nvbandwidth Version: v0.6\nRunning host_to_device_memcpy_ce.\n"
                            "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)\n     0     1\n 0  55.10  {}\n",
                            host == 0 ? "27.50" : "55.20"));
  }
  EXPECT_EQ(Suspects("fleet probes"), (std::set<std::string>{"n0/gpu1", "n3/mlx5_2"}));
}

// nvbandwidth's table of copies between the host and four GPUs, of which GPU 1 gets `rate` and the others 50 GB/s.
std::string HostCopies(const std::string& test, double rate) {
  return fmt::format("Running {}.\nmemcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)\n 0 1 2 3\n0 50 {} 50 50\n", test,
                     rate);
}

TEST_F(FleetCommand, BlamesAGpuOnlyForCopiesThatItHadToItself) {
  const auto blamed = [&](const std::string& more, double down, double up) {
    files.Write("n1.log",
                HostCopies("host_to_device_memcpy_ce", down) + HostCopies("device_to_host_memcpy_ce", up) + more);
    return Suspects("fleet n1.log").contains("n1/gpu1");
  };
  EXPECT_FALSE(blamed("", 42, 50));
  EXPECT_TRUE(blamed("", 42, 42));
  EXPECT_TRUE(blamed("", 39, 50));
  for (const char* test : {"all_to_host_memcpy_ce", "one_to_all_write_sm", "host_to_device_bidirectional_memcpy_ce"}) {
    EXPECT_FALSE(blamed(HostCopies(test, 25), 50, 50)) << test;
  }
}

TEST_F(FleetCommand, PlacesCopiesBetweenHostsByTheirProcesses) {
  constexpr int kProcesses = 72;
  const auto log = [](int slow) {
    std::string text, columns, rows;
    for (int row = 0; row < kProcesses; ++row) {
      text += fmt::format("Process {} (tray{}): device {}: NVIDIA GB200 (0:1:0)\n", row, row / 4, row % 4);
      columns += fmt::format(" {}", row);
      rows += fmt::format("\n{}", row);
      for (int column = 0; column < kProcesses; ++column)
        rows += row == column ? " N/A" : row == slow || column == slow ? " 400" : " 790";
    }
    return text +
           "Running multinode_device_to_device_memcpy_read_ce.\nmemcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\n" +
           columns + rows;
  };
  files.Write("good.log", log(-1));
  const Value good = Json("fleet good.log --system gb200-nvl72");
  EXPECT_EQ(good["verdict"], "healthy");
  EXPECT_EQ(good["parts"].items().size(), 18);
  EXPECT_EQ(good["runs"], 72 * 71);
  files.Write("slow.log", log(70));
  EXPECT_EQ(Suspects("fleet slow.log"), std::set<std::string>{"tray17/gpu2"});
}

TEST_F(FleetCommand, AnErrorOfNvbandwidthFailsItsHost) {
  files.Write("n1.log", HostCopies("host_to_device_memcpy_ce", 50) + "Running device_local_copy.\nERROR: it broke\n");
  files.Write("n1.json",
              R"j([==>] {"nvbandwidth": {"testcases": [{"name": "device_local_copy", "status": "Error"}]}} done)j");
  for (const std::string name : {"n1.log", "n1.json"}) {
    EXPECT_EQ(Json("fleet " + name)["verdict"], "failed") << name;
    EXPECT_EQ(Json("fleet " + name)["suspects"][0]["kind"], "host") << name;
  }
}

std::string Perftest(const std::string& rows, const std::string& title = "RDMA_Write") {
  return " " + title +
         " BW Test\n Dual-port : OFF Device : mlx5_0\n #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] "
         "MsgRate[Mpps]\n" +
         rows;
}

TEST_F(FleetCommand, HoldsPerftestToWhatItsDeviceCanCarry) {
  const auto verdict = [&](int gigabits, const std::string& title, const std::string& system) {
    files.Write("n1.log", Perftest(fmt::format(" 65536 5000 0 {} 1\n", gigabits), title));
    return Json("fleet n1.log --system " + system)["verdict"].text();
  };
  EXPECT_EQ(verdict(390, "RDMA_Write", "hgx-h100"), "healthy");
  EXPECT_EQ(verdict(390, "RDMA_Write Bidirectional", "hgx-h100"), "degraded");
  EXPECT_EQ(verdict(760, "RDMA_Write Bidirectional", "hgx-h100"), "healthy");
  EXPECT_EQ(verdict(105, "RDMA_Write", "dgx-spark"), "healthy");
  EXPECT_EQ(verdict(50, "RDMA_Write", "dgx-spark"), "degraded");
}

TEST_F(FleetCommand, ExplainsWhyPerftestStopped) {
  const std::string small = " 2 5000 0 0.1 1\n 1024 5000 0 50 1\n";
  for (const char* host : {"n1", "n2", "n3"})
    files.Write(fmt::format("ib/{}.log", host), Perftest(small + " 65536 5000 0 390 1\n-----\n"));
  const auto with = [&](const std::string& log) {
    files.Write("ib/n4.log", log);
    return Json("fleet ib");
  };
  const std::string error = " Completion with error at client\n Failed status 12: wr_id 0\n";
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {Perftest(small + error), "Failed status 12", "MTU"},
      {Perftest(small), "ends after the row for 1 KiB", "MTU"},
      {Perftest(error), "Failed status 12", "cannot reach"},
      {"Couldn't allocate MR\n", "The host n4", "locked memory"}};
  for (const auto& [log, summary, cause] : cases) {
    const Value result = with(log);
    EXPECT_EQ(result["verdict"], "failed") << log;
    EXPECT_TRUE(Contains(result["suspects"][0]["summary"].text(), summary)) << log;
    EXPECT_TRUE(Contains(result["suspects"][0]["causes"][0].text(), cause)) << log;
  }
  EXPECT_EQ(with(Perftest(" 16384 5000 0 200 1\n-----\n"))["suspects"].items().size(), 0);  // No other has that size.
}

}  // namespace
}  // namespace podplan::test
