#include <gtest/gtest.h>

#include "base/text.h"
#include "commands/number_list.h"
#include "commands/run.h"
#include "io/csv_cell.h"
#include "support/podplan.h"

namespace podplan::test {
namespace {

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
  Podplan podplan;
  const std::string overview = podplan.Run("--help").out;
  const std::string completion = podplan.Run("completion").out;
  for (const commands::Command& command : commands::Commands()) {
    EXPECT_TRUE(Contains(overview, command.summary)) << command.name;
    EXPECT_TRUE(Contains(completion, "'" + command.name + ":'")) << command.name;
    EXPECT_TRUE(Contains(podplan.Run(command.name + " --help").out, "  podplan " + command.name)) << command.name;
  }
}

TEST(CommandLine, SuggestsTheNearestCommandOptionOrValue) {
  Podplan podplan;
  EXPECT_EQ(podplan.Refusal("lsit"), "error: command: unknown command 'lsit'. Did you mean 'list'?\n");
  EXPECT_EQ(podplan.Refusal("model Qwen3-8B --token=8"),
            "error: podplan model: unknown option '--token=8'. Did you mean '--tokens'?\n");
  EXPECT_EQ(podplan.Refusal("model Qwen3-8B --kv fp88"), "error: --kv: unknown value 'fp88'. Did you mean 'fp8'?\n");
}

TEST(CommandLine, RefusesWhatIsAmbiguous) {
  Podplan podplan;
  EXPECT_EQ(podplan.Refusal("model Qwen3-8B --tp 2 --tp 4"), "error: --tp: is given twice.\n");
  EXPECT_EQ(podplan.Refusal("list --json --csv"), "error: --csv: cannot be used with --json. Leave one out.\n");
  EXPECT_TRUE(Contains(podplan.Refusal("model Qwen3-8B --tokens 4.000"), "'4.000' may mean 4 or 4000"));
  EXPECT_TRUE(
      Contains(podplan.Refusal("collective reduce --ranks 2 --trace 16,384"), "may separate thousands or values"));
  EXPECT_TRUE(Contains(podplan.Refusal("collective reduce --ranks 2 --size 1 KiB"), "did not expect 'KiB'"));
}

TEST(CommandLine, TellsListsFromThousands) {
  const auto values = [](const char* text) { return commands::SplitNumberList(text, 1e9, "--gpus").size(); };
  for (const char* list : {"64,256", "8,16", "72,576", "128,512", "16, 384", "64,1024"})
    EXPECT_EQ(values(list), 2) << list;
  EXPECT_EQ(values("8,16,384"), 3);
  for (const char* one : {"1,024", "131,072", "1,048,576"}) EXPECT_EQ(values(one), 1) << one;
  for (const char* either : {"16,384", "8,192", "11,616", "3,500", "8,192,16,384", "2048,4,096"}) {
    EXPECT_THROW(values(either), InputError) << either;
  }
}

TEST(CommandLine, ADashIsStandardOutput) {
  Podplan podplan;
  EXPECT_EQ(podplan.Run("system hgx-h100 -o -").out, podplan.Run("system hgx-h100").out);
  EXPECT_TRUE(podplan.files.all().empty());
  EXPECT_TRUE(Contains(podplan.Refusal("system hgx-h100 -o - --json"), "cannot share standard output"));
}

TEST(CommandLine, AFailedCommandWritesNothing) {
  Podplan podplan;
  EXPECT_EQ(podplan.Refusal("system hgx-h100 -o a --html a"),
            "error: a: is named for two outputs. Give each a name of its own.\n");
  EXPECT_TRUE(podplan.files.all().empty());
}

TEST(CommandLine, UsersTextStaysText) {
  EXPECT_EQ(io::CsvCell("=SUM(A1,\"x\")"), "\"'=SUM(A1,\"\"x\"\")\"");
  EXPECT_EQ(ShellWord("it's $HOME"), "'it'\\''s $HOME'");
  EXPECT_FALSE(Contains(Podplan().Refusal("model \x1b[2Jx"), "\x1b"));
}

TEST(Model, ShowsWhatTensorParallelismSends) {
  const Value traffic = Podplan().Json("model Qwen/Qwen3-32B --tp 8")["split"]["traffic"][0];
  EXPECT_EQ(traffic["size_bytes"].bytes(), KiB(10));
  EXPECT_EQ(traffic["count"].integer(), 128);
  EXPECT_TRUE(Podplan()
                  .Run("model Qwen/Qwen3-32B --tp 8 --csv")
                  .out.starts_with("split,collective,ranks,size_bytes,count,what\ntp,all_reduce,8,10240,128,"));
}

TEST(Model, OneGpuHoldsTheWholeCheckpoint) {
  for (const std::string name : {"gpt2-large", "gpt-oss-120b", "GLM-5", "Qwen3.5-397B-A17B"}) {
    const Value answer = Podplan().Json("model " + name);
    const double vision_tower = 2 * answer["vision_params"].number();  // Counted apart, and loaded at 16 bits.
    EXPECT_NEAR(answer["split"]["weight_bytes"].number(), answer["weight_bytes"].number() + vision_tower, 1) << name;
  }
}

TEST(Model, ShowsWhatTheOtherSplitsSend) {
  const Value split = Podplan().Json("model Mixtral-8x7B-v0.1 --pp 4 --dp 4 --ep 8 --cp 2 --tokens 200")["split"];
  const auto expect = [&](std::size_t row, const char* name, double bytes, int count) {
    EXPECT_EQ(split["traffic"][row]["split"].text(), name);
    EXPECT_EQ(split["traffic"][row]["size_bytes"].number(), bytes);
    EXPECT_EQ(split["traffic"][row]["count"].integer(), count);
  };
  expect(0, "pp", 100 * 4096 * 2, 3);
  expect(1, "ep", 100 * 2 * 4096 * 2, 2 * 32);
  expect(2, "cp", 100 * 2 * 1024 * 2, 32);
  // Each of the 8 GPUs of a stage holds one expert of 8 layers, which no other holds; only the rest is reduced.
  expect(3, "dp", split["weight_bytes"].number() - 8.0 * 3 * 4096 * 14336 * 2, 1);
  EXPECT_EQ(split["traffic"].items().size(), 4);
}

TEST(Model, WarnsOfAContextBeyondTheLimit) {
  EXPECT_TRUE(Contains(Podplan().Json("model Qwen3-32B --tokens 131072")["warnings"][0].text(), "limit of 40,960"));
}

TEST(System, PrintsAFileThatReadsBack) {
  Podplan podplan;
  podplan.files.Write("ours.yaml", podplan.Run("system gb200-nvl72").out);
  EXPECT_EQ(podplan.Json("system ours.yaml")["levels"], podplan.Json("system gb200-nvl72")["levels"]);
}

}  // namespace
}  // namespace podplan::test
