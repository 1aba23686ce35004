#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

#include "io/data.h"
#include "io/json.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"
#include "io/yaml.h"
#include "support/errors.h"

namespace podplan::io {
namespace {

using test::ErrorOf;

hardware::System ReadSystem(const std::string& text, const std::vector<std::string>& overrides = {}) {
  MemoryFiles files;
  files.Write("ours.yaml", text);
  return LoadSystem("ours.yaml", overrides, files);
}

TEST(SystemFile, EveryPresetSurvivesBeingWrittenAndRead) {
  for (const std::string& name : DataNames("systems")) {
    const std::string written = WriteSystem(PresetSystem(name));
    EXPECT_EQ(ReadSystem(written).name, name);
    EXPECT_EQ(WriteSystem(ReadSystem(written)), written);
  }
}

TEST(GpuFile, ADriversNameFindsItsPresetAndARelativeDoesNot) {
  EXPECT_EQ(PresetWithGpu("NVIDIA H100 80GB HBM3"), "hgx-h100");
  EXPECT_EQ(PresetWithGpu("NVIDIA A100-SXM4-80GB"), "hgx-a100");
  EXPECT_EQ(PresetWithGpu("A100-SXM4-40GB"), "hgx-a100-40gb");
  EXPECT_EQ(PresetWithGpu("NVIDIA GH200 120GB"), "gh200");
  EXPECT_EQ(PresetWithGpu("NVIDIA GB10"), "dgx-spark");
  EXPECT_EQ(PresetWithGpu("AMD Instinct MI325X"), "mi325x");
  for (const char* other : {"NVIDIA H100 PCIe", "NVIDIA H200 NVL", "NVIDIA H20-3e", "Tesla T4", "NVIDIA", ""}) {
    EXPECT_EQ(PresetWithGpu(other), std::nullopt) << other;
  }
}

TEST(GpuFile, AGpusNameStandsForItsSystemButAMisspeltPresetDoesNot) {
  EXPECT_EQ(PresetSystem("H100").name, "hgx-h100");
  EXPECT_EQ(PresetSystem("NVIDIA GeForce RTX 4090").name, "rtx-4090");
  EXPECT_NE(ErrorOf([] { PresetSystem("dgx-h100-nvl255"); }).find("dgx-h100-nvl256"), std::string::npos);
  for (const std::string& id : DataNames("gpus")) {
    EXPECT_EQ(PresetSystem(id).gpu().name, WithOverrides(PresetSystem("mi300x"), {"gpu=" + id}).gpu().name);
  }
}

TEST(GpuFile, AnUnmeasuredGenerationTakesItsRelativesConstants) {
  evidence::Constants constants;
  constants.Set("speed", 1);
  constants.Set("amd.speed", 2);
  const hardware::Gpu gpu = PresetSystem("mi355x").gpu();
  EXPECT_EQ(ConstantFor(gpu, constants, "speed"), 2);
  constants.Set("cdna3.speed", 3);
  EXPECT_EQ(ConstantFor(gpu, constants, "speed"), 3);
  EXPECT_EQ(ConstantFor(PresetSystem("hgx-h100").gpu(), constants, "speed"), 1);
}

TEST(SystemFile, FormatOneAlwaysOpens) {
  const hardware::System system = LoadSystem("tests/io/system_format_1.yaml", {}, DiskFiles());
  EXPECT_EQ(system.name, "every key");
  EXPECT_EQ(system.basis, evidence::Basis::kExtrapolated);
  EXPECT_EQ(system.gpu().generation, "hopper");
  EXPECT_EQ(system.gpu().memory, GiB(96));
  EXPECT_EQ(system.gpu().memory_bandwidth, GBps(4000));
  EXPECT_EQ(system.gpu().Peak(model::NumberFormat::kNvfp4), system.gpu().Peak(model::NumberFormat::kFp8) * 2);
  EXPECT_EQ(system.nics_per_node, 2);
  EXPECT_DOUBLE_EQ(system.launch.value_or(Seconds()).value(), 5e-6);
  EXPECT_EQ(system.host.value_or(hardware::Host()).bandwidth, GBps(32));
  EXPECT_EQ(system.fabric, "tests/io/fabric_format_1.yaml");
  ASSERT_EQ(system.levels.size(), 7);
  EXPECT_EQ(system.ScaleUpGpus(), 8);
  EXPECT_EQ(system.MostGpus(), 1000);
  EXPECT_TRUE(system.levels[2].switch_reduction);
  EXPECT_EQ(system.levels[4].tapered(), GBps(12.5));
  const hardware::Level& leaf = system.levels[3];
  EXPECT_EQ(leaf.bandwidth, GBps(25));
  EXPECT_DOUBLE_EQ(leaf.latency.value(), 4e-6);
  EXPECT_EQ(leaf.calibrated_up_to, 32);
  EXPECT_EQ(leaf.calibrated_for.size(), 7);
  EXPECT_EQ(leaf.corrections.size(), 9);
  const hardware::Correction ring = leaf.corrections.at(hardware::Scheme::kRingLl);
  EXPECT_EQ(std::tuple(ring.latency, ring.bandwidth, ring.ramp), std::tuple(1.1, 0.9, 1.2));
  EXPECT_EQ(WriteSystem(ReadSystem(WriteSystem(system))), WriteSystem(system));
}

TEST(SystemFile, ForgetsWhatWasMeasuredOnlyWhereTheHardwareChanges) {
  const auto changed = [](const std::vector<std::string>& settings) {
    return ReadSystem("format: 1\nextends: hgx-h100", settings);
  };
  EXPECT_EQ(WriteSystem(changed({"leaf.bandwidth=50GB/s"})), WriteSystem(changed({})));
  EXPECT_EQ(changed({"gpu.memory=94GB"}).basis, evidence::Basis::kCalibrated);
  EXPECT_EQ(changed({"gpu.fp8=null"}).basis, evidence::Basis::kExtrapolated);
  EXPECT_EQ(changed({"leaf.bandwidth=25GB/s"}).levels[0].calibrated_up_to, std::nullopt);
  EXPECT_EQ(changed({"leaf.bandwidth=25GB/s"}).levels[1].calibrated_up_to, 0);
  EXPECT_EQ(changed({"node.latency=1us"}).levels[1].calibrated_up_to, 0);
  EXPECT_EQ(changed({"gpu.generation=ampere"}).levels[0].calibrated_up_to, 0);
  EXPECT_EQ(changed({"leaf.latency=5us", "leaf.calibrated_up_to=16"}).levels[1].calibrated_up_to, 16);
  EXPECT_EQ(ReadSystem("format: 1\nextends: hgx-h100\nlevels: {leaf: {link: roce}}").levels[1].calibrated_up_to, 0);
}

TEST(SystemFile, RefusesFiguresThatDoNotGoTogether) {
  const auto error = [](const std::string& setting) {
    return ErrorOf([&] { ReadSystem("format: 1\nextends: hgx-h100", {setting}); });
  };
  EXPECT_EQ(error("leaf.gpus=100"), "--set: levels.leaf.gpus: 100 is not a multiple of the 8 GPUs of 'node'.");
  EXPECT_EQ(error("leaf.gpus=8"),
            "--set: levels.leaf.gpus: is the same as that of 'node'. Remove one of the two levels.");
  EXPECT_EQ(error("gpus_per_node=5"),
            "--set: gpus_per_node: 5 is neither a divisor nor a multiple of the 8 GPUs of 'node'.");
  EXPECT_EQ(error("spine.link=switch"), "--set: levels.spine.link: a scale-up link cannot lie beyond a network.");
  EXPECT_TRUE(error("nics_per_node=4").starts_with("--set: nics_per_node alone does not change"));
  EXPECT_EQ(error("spine.gpus=1000"), "no error");
}

TEST(SystemFile, ExtendsAPresetAndTakesOverrides) {
  const hardware::System system = ReadSystem(
      "\xEF\xBB\xBF"
      "format: 1\r\nextends: hgx-h100\r\nlevels:\r\n  spine: {oversubscription: '3:1'}\r\n",
      {"leaf.bandwidth=200 Gbps", "gpu.memory=94GB"});
  EXPECT_EQ(system.name, "ours");
  EXPECT_EQ(system.levels[1].bandwidth, GBps(25));
  EXPECT_EQ(system.levels[2].tapered(), GBps(50) / 3);
  EXPECT_EQ(system.gpu().memory, GB(94));
}

TEST(SystemFile, ReadsTextPastedFromAPage) {
  EXPECT_EQ(ReadSystem("```yaml\nformat: 1\rextends:\u00A0hgx-h200\n```\n").gpu().name, "H200 SXM");
}

TEST(SystemFile, AddsAndRemovesLevels) {
  const hardware::System system = ReadSystem(
      "format: 1\nextends: hgx-h100\nlevels:\n  leaf: null\n  rack: {link: roce, gpus: 032, bandwidth: 1GB/s, latency: "
      "1us}");
  ASSERT_EQ(system.levels.size(), 3);
  EXPECT_EQ(system.levels[1].gpus, 32);
}

TEST(SystemFile, SuggestsTheNearestNameOrKey) {
  EXPECT_EQ(ErrorOf([] { PresetSystem("hxg-h200"); }),
            "--system: 'hxg-h200' is neither a preset nor a file. Did you mean 'hgx-h200'?");
  EXPECT_EQ(ErrorOf([] { ReadSystem("format: 1\nextends: hgx-h100\ngpu:\n  memroy: 80GB\n"); }),
            "ours.yaml:4: gpu.memroy: unknown key. Did you mean 'memory'?");
  EXPECT_EQ(ErrorOf([] { ReadSystem("format: 1\nextends: hgx-h100", {"spin.latency=1us"}); }),
            "--set: this system has no level 'spin'. Did you mean 'spine'?");
}

TEST(SystemFile, RefusesLoopsRepeatsAndLaterFormats) {
  EXPECT_EQ(ErrorOf([] { ReadSystem("format: 1\nextends: ours.yaml"); }),
            "ours.yaml:2: extends: loops, or runs past 16 files.");
  EXPECT_EQ(ErrorOf([] { ReadSystem("format: 1\nname: a\nname: b"); }), "ours.yaml:3: 'name' is given twice.");
  EXPECT_EQ(ErrorOf([] { ReadSystem("format: 2"); }),
            "ours.yaml:1: format: is newer than this podplan's 1. Upgrade podplan.");
}

TEST(Yaml, RefusesAliasesThatExplodeOrLoop) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    const std::string previous = "*a" + std::to_string(i - 1);
    text.append("a").append(std::to_string(i)).append(": &a").append(std::to_string(i));
    text.append(" [").append(previous).append(", ").append(previous).append("]\n");
  }
  EXPECT_NE(ErrorOf([&] { ParseYaml(text, "x"); }).find("aliases"), std::string::npos);
  EXPECT_EQ(ErrorOf([] { ParseYaml("&a [*a]", "x"); }), "x:1: an alias stands inside what it names.");
}

TEST(Yaml, CountsAnAliasedValueTowardsTheNestingLimit) {
  const std::string open(kDeepestNesting - 1, '[');
  const std::string close(kDeepestNesting - 1, ']');
  const std::string deep = "a: &a " + open + "x" + close + "\n";
  const Value twice = ParseYaml(deep + "b: *a", "x");
  EXPECT_EQ(twice["a"], twice["b"]);
  EXPECT_NE(ErrorOf([&] { ParseYaml(deep + "b: [*a]", "x"); }).find("x:2: nested deeper"), std::string::npos);
}

TEST(Yaml, RefusesAStrayCommaAndSkipsEmptyDocuments) {
  for (const char* text : {",", "{a: 1},", "[1]\n, [2]", "---\n,"}) {
    EXPECT_NE(ErrorOf([&] { ParseYaml(text, "x"); }).find("a stray character"), std::string::npos) << text;
  }
  EXPECT_EQ(ParseYaml("---\n---\na: 1\n...\n---\n", "x"), Value::Object({{"a", "1"}}));
}

TEST(DiskFiles, ReplacesThroughALinkButNeverAnInput) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("podplan-test-" + std::to_string(getpid()));
  fs::create_directories(folder);
  DiskFiles files;
  files.Write(folder / "a", "old");
  fs::create_symlink("a", folder / "link");
  files.Write(folder / "link", "new");
  EXPECT_EQ(files.Read(folder / "a", KiB(1)), "new");
  EXPECT_EQ(files.List(folder).size(), 2);
  EXPECT_NE(ErrorOf([&] { files.Read(folder / "a", Bytes(2)); }).find("larger than the limit"), std::string::npos);
  EXPECT_NE(ErrorOf([&] { files.Write(folder / "link", "x"); }).find("is an input"), std::string::npos);
  DiskFiles().Write(folder / "a", std::string_view("\xFF\xFE{\0}\0", 6));
  EXPECT_NE(ErrorOf([&] { files.Read(folder / "a", KiB(1)); }).find("UTF-16"), std::string::npos);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace podplan::io
