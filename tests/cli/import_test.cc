#include <fmt/core.h>
#include <gtest/gtest.h>

#include "io/fabric/fabric_file.h"
#include "io/system/system_file.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

using Names = std::vector<std::string>;

std::string Example(const std::string& name) { return io::DiskFiles().Read("examples/topology/" + name, MiB(1)); }

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

class Import : public testing::Test {
 protected:
  Value Read(const std::string& text, const std::string& flags = "") {
    podplan_.files.Write("in", text);
    return podplan_.Json("fabric import in " + flags);
  }

  std::string Refusal(const std::string& text, const std::string& flags = "") {
    podplan_.files.Write("in", text);
    return podplan_.Refusal("fabric import in " + flags);
  }

  hardware::System System(const std::string& text, const std::string& flags) {
    Read(text, flags + " -o out.yaml");
    return io::LoadSystem("out.yaml", {}, podplan_.files);
  }

  fabric::Graph Fabric(const std::string& text, const std::string& flags) {
    Read(text, flags + " -o out.yaml");
    return io::LoadFabric("out.yaml", podplan_.files);
  }

  // Each finding as "code: subject, subject".
  static Names Findings(const Value& result) {
    Names findings;
    for (const Value& finding : result["findings"].items()) {
      std::string& line = findings.emplace_back(finding["code"].text() + ":");
      for (const Value& subject : finding["subjects"].items())
        line += (line.ends_with(':') ? " " : ", ") + subject.text();
    }
    return findings;
  }

  Podplan podplan_;
};

TEST_F(Import, FindsTheGpuThatHasLostItsNic) {
  const Value result = Read(Example("nvidia-smi.txt"));
  EXPECT_EQ(result["gpus"], Value(8));
  EXPECT_EQ(result["nics"], Value(8));
  EXPECT_EQ(result["wiring"], Value("switch"));
  EXPECT_EQ(Findings(result), Names{"no_nearby_nic: GPU5"});

  const hardware::System system = System(Example("nvidia-smi.txt"), "--system hgx-h100 --port 400Gb/s");
  EXPECT_EQ(system.nics_per_node, 7);  // The eighth is near no GPU.
  EXPECT_EQ(system.levels[0].bandwidth, GBps(18 * 25));
  EXPECT_EQ(system.levels[1].bandwidth, GBps(7 * 50.0 / 8));
  EXPECT_EQ(podplan_.Run("collective all_reduce --system out.yaml --ranks 16 --size 1GiB").status, 0);
}

TEST_F(Import, DoubtsAFarNicWhereTheServerMayBeGrace) {
  const std::string pair = "GPU0 GPU1 NIC0\nGPU0 X NV18 NODE\nGPU1 NV18 X NODE\nNIC0 NODE NODE X\n";
  const Value linked = Read(pair);
  EXPECT_EQ(Findings(linked), Names{"no_nearby_nic: GPU0, GPU1"});
  EXPECT_TRUE(Contains(linked["warnings"][0].text(), "Grace"));
  EXPECT_TRUE(Read(Replaced(pair, "NV18", "PHB"))["warnings"].items().empty());
}

TEST_F(Import, ReadsAMatrixHoweverItWasPasted) {
  const std::string clean = Example("nvidia-smi.txt");
  const Value expected = Read(clean);
  for (const std::string& pasted :
       {Replaced(clean, "\t", "    "), Replaced(clean, "\n", "\r\n"), Replaced(clean, "\t", "\u00a0"),
        Replaced(clean, "\tGPU0\tGPU1", "\t\x1b[4mGPU0\tGPU1"),
        Replaced(clean, "\tGPU0\tGPU1", "\t\uFFFD[4mGPU0\tGPU1"),
        "```\n" + Replaced(clean, "\n", "\nnode1: ") + "\n```\n", Replaced(clean, "NV18\tNV18\tPIX", "NV18\nNV18\tPIX"),
        Replaced(clean, "\t", " | ")}) {
    EXPECT_EQ(Read(pasted), expected) << pasted;
  }
}

TEST_F(Import, TellsAMeshFromSwitchesAndBridges) {
  const std::string mesh = "GPU0 X NV6 NV6 NV6\nGPU1 NV6 X NV6 NV6\nGPU2 NV6 NV6 X NV6\nGPU3 NV6 NV6 NV6 X\n";
  const hardware::System four = System(mesh, "--system hgx-h100");
  ASSERT_EQ(four.levels.size(), 1);
  EXPECT_EQ(four.levels[0].link, hardware::Link::kMesh);
  EXPECT_EQ(four.levels[0].bandwidth, GBps(450));
  EXPECT_EQ(System(Replaced(mesh, "NV6", "NV18"), "--system gb200-nvl72").ScaleUpGpus(), 72);

  const std::string bridged = "GPU0 X NV4 SOC SOC\nGPU1 NV4 X SOC SOC\nGPU2 SOC SOC X NV4\nGPU3 SOC SOC NV4 X\n";
  EXPECT_EQ(Findings(Read(bridged)), Names{"disconnected: GPU0+GPU1, GPU2+GPU3"});
  EXPECT_TRUE(Contains(Refusal(bridged, "--system pcie-l40s -o x"), "--gpu-link"));
  const hardware::System pairs = System(bridged, "--system pcie-l40s --gpu-link 14GB/s");
  EXPECT_EQ(pairs.levels[0].gpus, 2);
  EXPECT_EQ(pairs.levels[0].bandwidth, GBps(56));
  EXPECT_EQ(pairs.levels[1].link, hardware::Link::kPcie);
}

// Two quads. A GPU has four links in its own, and two to the other.
TEST_F(Import, APartialMeshIsNotSavedAsAFullOne) {
  const hardware::System cube = System(
      "GPU0 X NV1 NV1 NV2 NV2 SYS SYS SYS\nGPU1 NV1 X NV2 NV1 SYS NV2 SYS SYS\n"
      "GPU2 NV1 NV2 X NV1 SYS SYS NV2 SYS\nGPU3 NV2 NV1 NV1 X SYS SYS SYS NV2\n"
      "GPU4 NV2 SYS SYS SYS X NV1 NV1 NV2\nGPU5 SYS NV2 SYS SYS NV1 X NV2 NV1\n"
      "GPU6 SYS SYS NV2 SYS NV1 NV2 X NV1\nGPU7 SYS SYS SYS NV2 NV2 NV1 NV1 X\n",
      "--system hgx-a100");
  ASSERT_EQ(cube.levels.size(), 2);
  EXPECT_EQ(cube.levels[0].gpus, 4);
  EXPECT_EQ(cube.levels[0].bandwidth, GBps(4 * 25));
  EXPECT_EQ(cube.levels[1].tapered(), GBps(2 * 25));
  const hardware::System chain = System("GPU0 X NV2 SYS\nGPU1 NV2 X NV2\nGPU2 SYS NV2 X\n", "--system hgx-a100");
  EXPECT_EQ(chain.levels[0].oversubscription, 2);
}

TEST_F(Import, RefusesASystemWithOtherGpus) {
  const std::string flags = " --port 400G -o x";
  EXPECT_TRUE(Contains(Refusal(Example("nvidia-smi.txt"), "--system mi300x" + flags), "the file's are nvidia"));
  EXPECT_TRUE(Contains(Refusal(Example("nvidia-smi.txt"), "--system hgx-a100" + flags), "has 12 NVLink links"));
  const std::string amd = R"(<system><cpu><pci class="0x120000" vendor="0x1002"/></cpu></system>)";
  EXPECT_TRUE(Contains(Refusal(amd, "--system hgx-h100 -o x"), "the file's are amd"));
}

TEST_F(Import, AContainersBridgesAreNotNics) {
  const Value result = Read(R"(<system><cpu><pci class="0x030200"/>
      <nic><net name="br-0a1b2c3d4e5f"/><net name="veth11aa22b"/><net name="docker0"/></nic>
      <nic><net name="bond0" speed="200000"/><net name="lo"/></nic></cpu></system>)");
  EXPECT_EQ(result["nics"], Value(1));
  EXPECT_EQ(result["nic_devices"][0]["name"], Value("bond0"));
  EXPECT_TRUE(Contains(result["warnings"][0].text(), "docker0"));
}

TEST_F(Import, DropsNoLineInSilence) {
  const auto warning = [&](const std::string& text) { return Read(text)["warnings"][0].text(); };
  EXPECT_TRUE(Contains(warning("SwitchName=a Nodes=n1\nSwitchName b Nodes n2\n"), "line 2, 'SwitchName b Nodes n2'"));
  EXPECT_TRUE(Read("[me@login ~]$ cat x\n```\nSwitchName=a Nodes=n1\n```\nme@login:~$ ")["warnings"].items().empty());
  EXPECT_TRUE(Contains(warning("ibwarn: [7] mad_rpc failed\n" + Example("ibnetdiscover.txt")), "line 1, 'ibwarn"));
  EXPECT_TRUE(Contains(Refusal("BlockName=a Nodes=n1\nBlockSizes=1 Nodes=n2"), "in:2: lists nodes under no"));
  EXPECT_TRUE(
      Contains(Refusal("GPU0 X NV4\nGPU1 NV4 X\nGPU2 SYS SYS X\n"), "in:3: the matrix has no column for 'GPU2'"));
  EXPECT_TRUE(
      Contains(Refusal("<system><cpu><pci><gpu/></pci></cpu>\n<pci><gpu/></pci></system>"), "in:2: has a <gpu>"));
}

TEST_F(Import, ALoginNodeDoesNotSetThePace) {
  std::string ports = "CA 9 1 0x99 4x NDR - SW 1 9 0xa ( 'login mlx5_0' - 'one' )\n";
  for (int nic = 0; nic < 8; ++nic) {
    ports += fmt::format("CA 2 1 0x1{0} 4x NDR - SW 1 1{0} 0xa ( 'n{1} mlx5_{0}' - 'one' )\n", nic, nic / 4);
  }
  EXPECT_EQ(Fabric(ports, "--system hgx-h100").hosts.size(), 2);
  EXPECT_EQ(Fabric(ports, "--system hgx-h100 --nodes login,n[0-1]").hosts.size(), 3);
}

TEST_F(Import, AGpuWithFewerLinksSetsThePace) {
  const std::string matrix = "GPU0 X NV18 NV16\nGPU1 NV18 X NV16\nGPU2 NV16 NV16 X\n";
  EXPECT_EQ(Findings(Read(matrix)), Names{"slow_link: GPU2"});
  EXPECT_EQ(System(matrix, "--system hgx-h100").levels[0].bandwidth, GBps(16 * 25));
}

TEST_F(Import, AsksHowManyNicsAreInUseWhereTheyOutnumberTheGpus) {
  const std::string matrix = "GPU0 X PIX PIX\nNIC0 PIX X PIX\nNIC1 PIX PIX X\n";
  EXPECT_TRUE(Contains(Refusal(matrix, "--system hgx-h100 --port 400Gb/s -o x"), "--nics-per-node 1"));
  EXPECT_EQ(System(matrix, "--system hgx-h100 --port 400Gb/s --nics-per-node 1").levels.back().bandwidth, GBps(50));
}

TEST_F(Import, OnlyADumpShowsThatThereAreNoLinks) {
  const std::string gpu = R"(<pci device="0x26b9"><gpu sm="89"/></pci>)";
  const std::string xml = "<system><cpu>" + gpu + gpu + "</cpu></system>";
  EXPECT_EQ(Read(xml)["wiring"], Value("pcie"));
  EXPECT_EQ(Read(Replaced(xml, R"( device="0x26b9")", ""))["wiring"], Value("unknown"));
}

TEST_F(Import, AMatrixOfPciePathsAloneDoesNotDropTheNvlinksInSilence) {
  const std::string matrix = "GPU0 X PIX\nGPU1 PIX X\n";
  EXPECT_EQ(System("$ nvidia-smi topo -mp\n" + matrix, "--system hgx-h100").levels[0].bandwidth, GBps(450));
  EXPECT_TRUE(Contains(Read(matrix, "--system hgx-h100 -o x")["warnings"][0].text(), "topo -mp"));
}

TEST_F(Import, ALoneGpuNeedsNoLevelInsideItsNode) {
  const hardware::System spark = System("GPU0 X PIX\nNIC0 PIX X\n", "--system dgx-spark --port 200Gb/s");
  EXPECT_EQ(spark.levels.front().link, hardware::Link::kRoce);
}

TEST_F(Import, CountsAPartitionedGpuOnceAndDoubtsAnImpossiblePort) {
  const Value result = Read(R"(<system><cpu><pci><gpu dev="0" rank="0"/><gpu dev="0" rank="1"/></pci>
      <nic><net name="cxi0" speed="200000000"/></nic></cpu></system>)");
  EXPECT_EQ(result["gpus"], Value(1));
  EXPECT_TRUE(Contains(result["warnings"][0].text(), "No port is as fast"));
}

TEST_F(Import, RefusesAMatrixThatIsCutOrOfAnotherKind) {
  EXPECT_TRUE(Contains(Refusal("GPU0 X) NV4 X\nother X"), "holds no matrix"));
  EXPECT_TRUE(Contains(Refusal("GPU0 X NV4 SYS\nGPU1 NV4 X SYS\n"), "in:2: the matrix has 3 columns"));
  EXPECT_TRUE(Contains(Refusal(" GPU0 GPU1\nGPU0 X OK\nGPU1 OK X\n"), "in:2: GPU0 has 'OK' where a path"));
}

TEST_F(Import, ReadsRatesFromNcclXml) {
  const std::string xml = Example("nccl.xml");
  const Value result = Read(xml);
  EXPECT_EQ(result["wiring"], Value("mesh"));
  EXPECT_EQ(Findings(result), Names{"slow_link: GPU2"});
  EXPECT_NEAR(result["gpu_devices"][0]["pcie_bytes_per_s"].number(), 32e9 * 16 / 8 * 128 / 130, 1);
  EXPECT_EQ(System(xml, "--system hgx-h100").levels[1].bandwidth, GBps(50));
  EXPECT_TRUE(Contains(Refusal(xml, "--system hgx-h100 --port 200Gb/s -o x"), "--port: has no effect"));
  EXPECT_TRUE(Contains(Refusal(xml, "--system hgx-b200 -o x"), "the file's are hopper (sm90)"));
  EXPECT_TRUE(Contains(Refusal(xml.substr(0, xml.size() / 2)), "is not valid XML"));
}

TEST_F(Import, CountsDevicesInAPciSkeletonAndPortsOnce) {
  const Value result = Read(R"(<system><cpu numaid="0"><pci busid="0:1:0.0" class="0x060400">
      <pci busid="0:2:0.0" class="0x030200"/><pci busid="0:3:0.0" class="0x120000"/>
      <pci busid="0:4:0.0" class="0x020700"><nic><net name="a" speed="200000"/><net name="a+b" speed="400000"/></nic></pci>
      <pci busid="0:4:0.1" class="0x020700"><nic><net name="b" speed="200000"/></nic></pci>
      </pci><pci busid="0:5:0.0" class="0x030000" vendor="0x1a03"/></cpu></system>)");
  EXPECT_EQ(result["gpus"], Value(2));
  EXPECT_EQ(result["nics"], Value(1));
  EXPECT_EQ(result["wiring"], Value("unknown"));
  EXPECT_EQ(result["nic_devices"][0]["port_bytes_per_s"].bandwidth(), GBps(50));
}

TEST_F(Import, KeepsTheNodesOfOneNvlinkDomainApart) {
  const std::string node = R"(<cpu host_hash="HASH"><pci busid="0:1:0.0"><gpu dev="0" sm="100"><c2c/>
      <nvlink target="f:f:f.0" count="18" tclass="0x068000"/></gpu></pci><pci busid="0:2:0.0" class="0x020700"/></cpu>)";
  const Value result = Read("<system>" + node + Replaced(node, "HASH", "other") + "</system>");
  EXPECT_EQ(result["nodes"], Value(2));
  EXPECT_EQ(result["groups"].items().size(), 1);
  EXPECT_EQ(result["gpu_devices"][1]["nearest_nics"], Value(Names{"NIC1"}));
  EXPECT_EQ(Findings(result), Names{});  // Over C2C, a NIC on the same CPU is near.
}

TEST_F(Import, FindsEachFaultOfAnInfinibandFabric) {
  const Value result = Read(Example("ibnetdiscover.txt"));
  EXPECT_EQ(result["nodes"], Value(8));
  EXPECT_EQ(result["nics"], Value(16));
  EXPECT_EQ(result["links"], Value(16 + 15));
  EXPECT_DOUBLE_EQ(result["leaves"][2]["oversubscription"].number(), 4.0 / 3);
  EXPECT_EQ(Findings(result),
            (Names{"slow_link: gpu06 mlx5_1 to leaf4 port 2", "few_uplinks: leaf3", "oversubscribed: leaf3"}));
}

TEST_F(Import, GpusShareANicWhereThereAreFewer) {
  const std::string text = Example("ibnetdiscover.txt");
  EXPECT_EQ(Fabric(text, "--system hgx-h100 --gpus-per-node 2").tiers, (Names{"leaf", "spine"}));
  const fabric::Graph graph = Fabric(text, "--system hgx-h100 --nodes gpu[01-02]");
  EXPECT_EQ(graph.gpus(), 16);
  EXPECT_EQ(graph.tiers, (Names{"nic", "leaf", "spine"}));
  // Each GPU sends half its 1 GB to the other node, and four GPUs share 50 GB/s.
  const Value run = podplan_.Json(
      "fabric simulate --fabric out.yaml --collective all_to_all --algorithm direct --size 1GB --routing spray");
  EXPECT_GE(run["time_s"].number(), 4 * 0.5 / 50 * 0.999);
  EXPECT_TRUE(Contains(Refusal(text, "--system hgx-h100 --nodes gpu09 -o x"), "'gpu09' is not in the file"));
}

TEST_F(Import, AManagementServerDoesNotMakeASpineALeafNorASpareLeafACore) {
  const Value result = Read(Example("ibnetdiscover.txt") + R"(
Switch 64 "S-spare" # "MF0;director:CS8500/L01/U1"
[1] "S-00000000000000a4"[40] # "spine1" lid 5 4xNDR
[2] "S-00000000000000a5"[40] # "spine2" lid 6 4xNDR
[3] "H-sharp"[1](1) # "Mellanox Technologies Aggregation Node" lid 9 4xNDR
Ca 1 "H-ufm" # "ufm mlx5_0"
[1](2) "S-00000000000000a4"[41][ext 3] # lid 9 lmc 0 "spine1" lid 5 4xNDR s=4 w=2 v=4
)");
  EXPECT_EQ(result["tiers"].items().size(), 2);
  EXPECT_EQ(result["tiers"][1]["switches"], Value(2));
  EXPECT_EQ(result["leaves"][0]["name"], Value("director-L01"));
  EXPECT_EQ(result["nics"], Value(17));
}

TEST_F(Import, ReadsIbnetdiscoversListOfPorts) {
  const std::string ports =
      "CA 1 1 0x11 4x EDR - SW 9 1 0xa ( 'n1 mlx5_0' - 'one' )\n"
      "CA 2 2 0x12 4x EDR - SW 9 2 0xa ( 'n1 mlx5_0' - 'one' )\n"
      "SW 9 1 0xa 1x EDR - CA 1 1 0x11 ( 'one' - 'n1 mlx5_0' )\n"
      "SW 9 3 0xa 4x FDR10 - SW 8 1 0xb ( 'one' - 'two' )\n"
      "SW 7 4 0xc 4x ???     'three'\n";
  const Value result = Read(ports);
  EXPECT_EQ(result["nics"], Value(1));
  EXPECT_EQ(result["switches"], Value(3));
  EXPECT_DOUBLE_EQ(result["leaves"][0]["oversubscription"].number(), (25.0 + 100) / 40);
  EXPECT_EQ(Findings(result)[0], "disconnected: one, three");
  EXPECT_TRUE(Contains(Refusal(ports + "SW 9 3 0xa 4x EDR - SW 7 1 0xc ( 'one' - 'three' )"), "in:6: port 3"));
  EXPECT_TRUE(Contains(Refusal(ports + "SW 9 5 0xa 4x EDR - SW"), "cut short"));
}

TEST_F(Import, AsksForWhatSlurmDoesNotSay) {
  const std::string tree = Example("slurm-tree.conf");
  EXPECT_TRUE(Read(tree)["leaves"][0]["oversubscription"].is_null());
  EXPECT_TRUE(Contains(Refusal(tree, "--system hgx-h100 -o out.yaml"), "--port 400Gb/s --oversubscription 1"));
  EXPECT_FALSE(podplan_.files.IsFile("out.yaml"));
  EXPECT_TRUE(Read(tree, "--port 400G")["saved"].is_null());

  const fabric::Graph graph = Fabric(tree, "--system hgx-h100 --port 400Gb/s --oversubscription 3");
  EXPECT_EQ(graph.gpus(), 64 * 8);
  const fabric::Link& uplink = graph.links.back();
  EXPECT_NEAR(uplink.cables * uplink.rate / GBps(1), 16 * 8 * 50.0 / 3, 1e-6);
}

TEST_F(Import, ReadsSlurmAsItIsWrittenAndAsScontrolPrintsIt) {
  const Value expected = Read("SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-6]\nSwitchName=top Switches=a,b\n");
  EXPECT_EQ(expected["nodes"], Value(6));
  EXPECT_EQ(
      Read("switchname=a NODES=n1,\\\n n[2-4] # one\nSwitchName = b Nodes=\"n5, n6\"\nSwitchName=top Switches=a,b"),
      expected);
  EXPECT_EQ(Read("$ scontrol show topology\nSwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-4]\n"
                 "SwitchName=b Level=0 Nodes=n[5-6]\nSwitchName=top Level=1 Nodes=n[1-6] Switches=a,b\n$"),
            expected);
  EXPECT_EQ(Findings(Read("SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[4-6]")),
            (Names{"disconnected: a, b", "repeated_node: n4"}));
}

TEST_F(Import, RefusesBadSlurmFiles) {
  EXPECT_TRUE(Contains(Refusal("SwitchName=a Nodes=n[1-999999999]"), "in:1: 'n[1-999999999]' goes past the limit"));
  EXPECT_TRUE(Contains(Refusal("SwitchName=a Nodes=n1 Switches=b\nSwitchName=b Switches=a"), "loop"));
  EXPECT_TRUE(Contains(Refusal("SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2"), "in:2: 'a' is defined twice"));
  EXPECT_TRUE(Contains(Refusal("SwitchName=a Nodes=n1,\nn[2-4]"), "in:2: 'n[2-4]' belongs to no"));
  EXPECT_TRUE(Contains(Refusal("SwitchName=a Node=n1"), "Did you mean 'Nodes'"));
  EXPECT_TRUE(Contains(Refusal("<graphs version=\"1\"/>"), "NCCL_TOPO_DUMP_FILE"));
}

TEST_F(Import, ABlockBecomesADomainOnlyWhereOneCanHoldIt) {
  EXPECT_EQ(Findings(Read(Example("slurm-block.conf"))), Names{"small_block: rack3"});
  EXPECT_EQ(Findings(Read("BlockName=a BlockIndex=0 Nodes=a[1-2] BlockSize=18\n")), Names{"small_block: a"});
  const std::string blocks = "BlockName=a Nodes=a[1-9]\nBlockName=b Nodes=b[1-9]\n";
  EXPECT_EQ(System(blocks, "--system gb200-nvl72").ScaleUpGpus(), 36);
  const hardware::System servers = System(blocks, "--system hgx-h100");
  EXPECT_EQ(servers.ScaleUpGpus(), 8);
  EXPECT_EQ(servers.levels[1].gpus, 72);
}

TEST_F(Import, LeadsWithTheAnswer) {
  podplan_.files.Write("in", Example("ibnetdiscover.txt"));
  const Outcome outcome = podplan_.Run("fabric import in");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(
      outcome.out.starts_with("8 nodes and 16 adapters on 6 switches (4 leaf, 2 spine). The worst leaf is 1.33:1"));
  EXPECT_TRUE(podplan_.Run("fabric import in --csv").out.starts_with("name,nodes,links_down"));
}

}  // namespace
}  // namespace podplan::test
