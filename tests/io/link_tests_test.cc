#include <gtest/gtest.h>

#include "base/text.h"
#include "support/nccl_log.h"

namespace podplan::io {
namespace {

diagnose::LinkTests TestsIn(const std::string& text) {
  std::istringstream in(text);
  return ReadLinkTests(in, "test.log");
}

// As a terminal shows it, and as a copy from there leaves it: without the spaces at the ends of lines.
std::string WrappedAt(std::size_t width, const std::string& text) {
  std::string wrapped;
  for (std::string_view line : Split(text, '\n')) {
    for (; line.size() > width; line.remove_prefix(width)) {
      wrapped += std::string(line.substr(0, line.find_last_not_of(' ', width - 1) + 1)) + "\n";
    }
    wrapped += std::string(line) + "\n";
  }
  return wrapped;
}

TEST(WrappedLog, ReadsAsTheWholeOneAtAnyWidth) {
  const test::NcclLog log{
      .test = "alltoall",
      .debug = test::Info("gpu01", "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [2]mlx5_2:1/IB [3]mlx5_3:1/IB [RO]") +
               test::Info("gpu01", "Channel 00/0 : 31[7] -> 0[0] [receive] via NET/IB/0/GDRDMA")};
  const diagnose::Run whole = test::ReadRuns(log.Text()).at(0);
  for (std::size_t width = 60; width <= 104; ++width) {
    SCOPED_TRACE(width);
    const diagnose::Run run = test::ReadRuns(WrappedAt(width, log.Text())).at(0);
    EXPECT_EQ(run.gpu, whole.gpu);
    EXPECT_EQ(run.ranks, 32);
    EXPECT_EQ(run.clues.MostNics(), 4);
    EXPECT_EQ(run.clues.by_host.at("gpu01").gpudirect, true);
    ASSERT_EQ(run.points.size(), whole.points.size());
    EXPECT_EQ(run.points.back().time, whole.points.back().time);
    EXPECT_EQ(run.points.back().in_place_time, whole.points.back().in_place_time);
  }
}

TEST(Hccl, TakesTimesFromTheTableAndTheJobFromTheCommand) {
  const std::string table =
      "the minbytes is 1024, maxbytes is 2048, iters is 20, warmup_iters is 5\n"
      "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"
      "1024              | 100.00         | 0.00954              | success\n"
      "2048              | 125.50         | 0.01520              | failed\n";
  const auto runs = TestsIn(table + "$ mpirun -n 16 ./bin/all_gather_test -b 1K -n 20 -p 8\n" + table).runs;
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].ranks, std::nullopt);
  EXPECT_EQ(runs[0].points.at(1).time, Microseconds(125.5));
  EXPECT_EQ(WhyVoid(runs[0]), "its results were corrupt");
  EXPECT_EQ(runs[1].op(), collective::Op::kAllGather);
  EXPECT_EQ(runs[1].nodes, 2);
  EXPECT_DOUBLE_EQ(runs[1].bus_factor, 15.0 / 16);
}

TEST(Hccl, JoinsACommandThatBackslashesContinue) {
  const diagnose::Run run = TestsIn(
                                "mpirun -np 16 \\\n  bin/all_reduce_test \\\n  -n 1 -p 8\ndata_size(Bytes): | "
                                "aveg_time(us):\n1024 | 100.00 | 0.01 | success\n")
                                .runs.at(0);
  EXPECT_EQ(run.ranks, 16);
  EXPECT_EQ(run.nodes, 2);
  EXPECT_EQ(run.points.at(0).line, 5);
}

TEST(Nvbandwidth, NumbersTheGpusOfEachHostInItsJson) {
  const diagnose::Probes json = TestsIn(R"j({"nvbandwidth": {
    "GPU Device list": ["0: X (0:1:0): (a)", "1: X (0:1:0): (b)", "2: X (0:2:0): (b)"],
    "testcases": [{"name": "multinode_copy", "bandwidth_description": "(GB/s)", "bandwidth_matrix": [["1"]]}]}})j")
                                    .probes.at(0);
  const diagnose::CopyProcess last = json.launches.at(json.copies.at(0).launch.value()).at(2);
  EXPECT_EQ(last.host, "b");
  EXPECT_EQ(last.gpu, 1);
}

TEST(Nvbandwidth, NamesAMatrixByItsSumWhereItsTitleIsLost) {
  const auto probes =
      TestsIn("memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)\n 0\n0 50\n\nSUM host_to_device_memcpy_ce 50\n")
          .probes;
  EXPECT_EQ(probes.at(0).copies.at(0).test, "host_to_device_memcpy_ce");
}

TEST(Perftest, TakesItsUnitFromTheHeader) {
  const auto result = [](const std::string& unit, const std::string& row) {
    return TestsIn(
               "    RDMA_Write BW Test\n Dual-port : OFF\t\tDevice         : mlx5_3\n"
               " local address: LID 0x0d QPN 0x1\n remote address: LID 0x0e QPN 0x2\n"
               " #bytes #iterations BW peak[" +
               unit + "] BW average[" + unit + "] MsgRate[Mpps]\n" + row)
        .probes.at(0)
        .nics.at(0);
  };
  const diagnose::NicTest test = result("Gb/sec", " 65536 5000 392.10 392.00 0.747\n");
  EXPECT_EQ(test.device, "mlx5_3");
  EXPECT_EQ(test.address + test.peer_address, "0x0d0x0e");
  EXPECT_DOUBLE_EQ(test.rows.at(KiB(64)).rate.value(), 49e9);
  EXPECT_DOUBLE_EQ(result("MB/sec", " 65536 5000 1001.0 1000.0 0.016\n").rows.at(KiB(64)).rate.value(),
                   1000.0 * (1 << 20));
  EXPECT_EQ(result("MiB/sec", " Completion with error at client\n").stop->text, "Completion with error at client");
}

TEST(Nvbandwidth, ReadsEachCellOfTextAndJson) {
  const auto probes = TestsIn(
                          "n1: nvbandwidth Version: v0.6\nn2: nvbandwidth Version: v0.6\n"
                          "n1: Device 0: NVIDIA H200 (00000009:01:00)\nn1: Running device_to_device_memcpy_read_ce.\n"
                          "n1: memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\nn1:      0       1\n"
                          "n1:  0   N/A  390.00\nn1:  1 200.50    N/A\nn1: SUM device_to_device_memcpy_read_ce 590.50\n"
                          "n1: Running host_device_latency_sm.\nn1: memory latency SM CPU(row) <-> GPU(column) (ns)\n"
                          "n1:     0\nn1:  0 772.58\n")
                          .probes;
  ASSERT_EQ(probes.size(), 1);
  EXPECT_EQ(probes[0].host + probes[0].gpu, "n1NVIDIA H200");
  ASSERT_EQ(probes[0].copies.size(), 1);
  const auto& cells = probes[0].copies[0].cells;
  ASSERT_EQ(cells.size(), 2);
  EXPECT_EQ(cells[1].peer, 1);
  EXPECT_EQ(cells[1].rate, GBps(200.5));
  const diagnose::Probes json = TestsIn(R"j({"nvbandwidth": {"GPU Device list": ["0: NVIDIA H200 (0:1:0): (n3)"],
    "testcases": [{"name": "waived", "status": "Waived"}, {"name": "host_to_device_memcpy_ce",
    "bandwidth_description": "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)",
    "bandwidth_matrix": [["55.1", "N/A", "27"]]}]}})j")
                                    .probes.at(0);
  EXPECT_EQ(json.host, "n3");
  EXPECT_EQ(json.copies.at(0).cells.at(1).gpu, 2);
  EXPECT_EQ(json.copies[0].cells[1].peer, std::nullopt);
}

}  // namespace
}  // namespace podplan::io
