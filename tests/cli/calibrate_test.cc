#include <gtest/gtest.h>

#include "support/nccl_log.h"
#include "support/podplan.h"

namespace podplan {
namespace {

using test::Contains;
using test::Podplan;

// The examples were made with a network of 25 GB/s and 6 us.
std::string Example(const std::string& name) {
  return io::DiskFiles().Read("examples/calibrate/" + name + ".log", MiB(1));
}

std::string With(std::string text, const std::string& old, const std::string& replacement) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + replacement.size())) {
    text.replace(at, old.size(), replacement);
  }
  return text;
}

TEST(CalibrateCommand, FitsSkipsBadRunsAndWritesAFileThatOtherCommandsTake) {
  Podplan podplan;
  const std::string log = Example("all_gather-4n");
  podplan.files.Write("good.log", log);
  podplan.files.Write("corrupt.log", With(log, "0 OK", "64 FAILED"));
  const Value result = podplan.Json("calibrate good.log corrupt.log -o ours.yaml");
  const Value& leaf = result["levels"][1];
  EXPECT_NEAR(leaf["bandwidth_bytes_per_s"].number(), 25e9, 1e9);
  EXPECT_EQ(leaf["bandwidth_basis"], "calibrated");
  EXPECT_EQ(result["levels"][0]["bandwidth_basis"], "extrapolated");
  EXPECT_LT(result["median_error"].number(), 0.04);
  EXPECT_EQ(result["fits"][0]["points"][0]["outlier"], Value(true));
  EXPECT_EQ(result["skipped"][0]["reason"], "its results were corrupt");
  EXPECT_TRUE(Contains(result["undetermined"][0].text(), "Level 'node': no run ends on it"));

  const Value again = podplan.Json("collective all_gather --ranks 32 --size 8GiB --system ours.yaml");
  EXPECT_EQ(again["basis"], "calibrated");
  EXPECT_NEAR(again["rows"][0]["time_s"].number() / result["fits"][0]["points"].items().back()["fitted_s"].number(), 1,
              1e-6);
  for (const char* line : {"nccl good.log", "scale --model Qwen/Qwen3-8B --context 1024",
                           "serve --model Qwen/Qwen3-8B --gpus 1 --input 128 --output 128 --concurrency 4"}) {
    EXPECT_EQ(podplan.Run(std::string(line) + " --system ours.yaml").status, 0) << line;
  }
}

TEST(CalibrateCommand, ASecondFitKeepsWhatTheFirstCoveredAndTakesOverrides) {
  Podplan podplan;
  podplan.files.Write("reduce.log", Example("all_reduce-4n"));
  podplan.files.Write("gather.log", Example("all_gather-4n"));
  podplan.files.Write("megatron.log", io::DiskFiles().Read("examples/explain/megatron.log", MiB(1)));
  podplan.Json("calibrate reduce.log -o ours.yaml");
  podplan.Json("calibrate gather.log -o ours.yaml");
  EXPECT_EQ(podplan.Json("collective all_reduce --ranks 32 --size 1MiB --system ours.yaml")["basis"], "calibrated");
  podplan.Json("calibrate megatron.log --keep-faulty --set gpu.watts=612 -o ours.yaml");
  EXPECT_TRUE(Contains(podplan.files.all().at("ours.yaml"), "612"));
}

TEST(CalibrateCommand, LeavesOutFaultyRunsUnlessToldToKeepThem) {
  using test::NcclLog;
  Podplan podplan;
  const auto write = [&](const std::string& name, NcclLog log) {
    log.first = test::kGiB;
    podplan.files.Write(name, log.Text());
  };
  write("good.log", {});
  write("half.log", {.busbw_gb = 185});
  write("tcp.log", {.hosts = {"a", "b", "c"},
                    .busbw_gb = 3,
                    .debug = test::Info("a", "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/Socket/0")});
  write("nics.log", {.busbw_gb = 185, .debug = test::Devices("a", 4)});
  const Value result = podplan.Json("calibrate good.log half.log tcp.log");
  EXPECT_EQ(result["levels"], podplan.Json("calibrate good.log")["levels"]);
  EXPECT_TRUE(Contains(result["skipped"][0]["reason"].text(), "50% slower than other runs"));
  EXPECT_TRUE(Contains(result["skipped"][1]["reason"].text(), "socket_fallback"));
  EXPECT_TRUE(Contains(podplan.Refusal("calibrate nics.log --system hgx-h100"), "lists 4 NICs where hgx-h100 has 8"));
  write("three.log", {.hosts = {"a", "b", "c"}, .busbw_gb = 150});
  EXPECT_EQ(podplan.Json("calibrate good.log three.log --system hgx-h100")["skipped"].items().size(), 1);
  EXPECT_EQ(podplan.Run("calibrate half.log --system hgx-h100").status, 0);
  EXPECT_TRUE(Contains(podplan.Json("calibrate tcp.log --keep-faulty")["warnings"][0].text(), "on a slow path"));
}

TEST(CalibrateCommand, AGh200GetsItsOwnFigures) {
  Podplan podplan;
  podplan.files.Write(
      "run.log", test::NcclLog{.per_node = 4, .gpu = "NVIDIA GH200 120GB", .busbw_gb = 93, .first = test::kGiB}.Text());
  podplan.Run("calibrate run.log -o ours.yaml");
  EXPECT_TRUE(Contains(podplan.files.all().at("ours.yaml"), "name: GH200"));
}

TEST(CalibrateCommand, WorksForAGpuThatItDoesNotKnow) {
  Podplan podplan;
  podplan.files.Write(
      "new.log", With(With(Example("all_reduce-1n"), "NVIDIA H100 80GB HBM3", "Acme X1"), "all_reduce", "broadcast"));
  const std::string report = podplan.Run("calibrate new.log -o new.yaml").out;
  EXPECT_TRUE(Contains(report, "Plan with --system new.yaml"));
  EXPECT_TRUE(Contains(report, "'Acme X1' is not a GPU that podplan knows"));
  EXPECT_EQ(podplan.Json("collective broadcast --ranks 8 --system new.yaml")["basis"], "calibrated");
  const std::string scale = "scale --model Qwen/Qwen3-8B --context 1024 --system new.yaml";
  EXPECT_TRUE(Contains(podplan.Refusal(scale), "does not say what its GPU is"));
  const std::string gpu =
      " --set gpu.name=X1 --set gpu.memory=96GB --set gpu.memory_bandwidth=3TB/s --set gpu.bf16=800TFLOP/s";
  EXPECT_EQ(podplan.Json(scale + gpu)["basis"], "extrapolated");
}

TEST(CalibrateCommand, WarnsOfARunThatTimesTheHost) {
  Podplan podplan;
  const std::string log = With(Example("all_reduce-1n"), "nGpus 1", "nGpus 8");
  podplan.files.Write("g8.log", log.substr(0, log.find("         512")) + log.substr(log.find("  8589934592 ")));
  EXPECT_TRUE(Contains(podplan.Json("calibrate g8.log")["warnings"][0].text(), "one process launched for 8 GPUs"));
}

TEST(CalibrateCommand, RefusesWithoutTouchingTheOutput) {
  Podplan podplan;
  const std::string log = Example("all_reduce-1n");
  podplan.files.Write("h100.log", log);
  podplan.files.Write("a100.log", With(log, "H100 80GB HBM3", "A100-SXM4-80GB"));
  podplan.files.Write("cut.log", log.substr(0, log.find("     2097152")));
  const std::string ours = "format: 1\nextends: hgx-h100\n";
  podplan.files.Write("ours.yaml", ours);
  podplan.files.Write("notes.txt", "kept");
  const auto refusal = [&](const std::string& words) { return podplan.Refusal("calibrate -o ours.yaml " + words); };
  EXPECT_TRUE(Contains(refusal("h100.log a100.log"), "one kind of cluster at a time"));
  EXPECT_TRUE(Contains(refusal("cut.log"), "cannot calibrate from this run"));
  EXPECT_TRUE(Contains(refusal("h100.log --system gb200-nvl72"), "has 8 GPUs on a node, and the system 4"));
  EXPECT_TRUE(Contains(refusal("h100.log --system hgx-h100 --gpus-per-node 8"), "--gpus-per-node"));
  EXPECT_TRUE(Contains(refusal("h100.log --set lef.gpus=64"), "Did you mean 'leaf'"));
  EXPECT_TRUE(Contains(podplan.Refusal("calibrate h100.log -o hgx-h100"), "is a preset"));
  EXPECT_EQ(podplan.files.Read("ours.yaml", KiB(1)), ours);
  EXPECT_TRUE(Contains(podplan.Refusal("calibrate h100.log -o notes.txt"), "exists, and calibrate cannot add to it"));
  podplan.files.Write("empty", "");
  EXPECT_EQ(podplan.Run("calibrate h100.log -o empty").status, 0);
}

}  // namespace
}  // namespace podplan
