#include "server/recognise.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "commands/run.h"

namespace podplan::server {
namespace {

using commands::FileKind;

constexpr const char* kLlama8b = R"({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096,
    "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 14336, "vocab_size": 128256})";

// The first of `texts`, beside the others.
Recognised RecogniseFirst(const std::vector<std::pair<std::string, std::string>>& texts) {
  RequestFiles files;
  for (const auto& [name, text] : texts) files.Give(name, text);
  return Recognise(texts.front().first, files);
}

// An example's command reads it, so the page must send it there.
TEST(Recognise, EveryExampleIsOfAKindThatItsCommandTakes) {
  const io::DiskFiles disk;
  RequestFiles files;
  for (const std::string& path : disk.List("examples")) files.Give(path, disk.Read(path, MiB(16)));
  int checked = 0;
  for (const commands::Command& command : commands::Commands()) {
    std::vector<FileKind> taken = {FileKind::kModel, FileKind::kSystem};
    for (const commands::Option& option : command.options) {
      taken.insert(taken.end(), option.takes.begin(), option.takes.end());
    }
    for (const auto& [path, text] : files.all()) {
      const auto names_it = [&path = path](const std::string& line) { return line.find(path) != std::string::npos; };
      if (std::ranges::none_of(command.examples, names_it)) continue;
      const Recognised file = Recognise(path, files);
      EXPECT_EQ(file.problem, "");
      EXPECT_NE(std::ranges::find(taken, file.kind), taken.end()) << path << " in " << command.name;
      ++checked;
    }
  }
  EXPECT_GE(checked, 8);
}

TEST(Recognise, AModelIsSummedUpWithTheFileBesideIt) {
  EXPECT_EQ(RecogniseFirst({{"config.json", kLlama8b}}).summary,
            "Shaped as Llama-3.1-8B-Instruct, 8.03 B, bf16, 16.1 GB");
  const Recognised quantised = RecogniseFirst(
      {{"a/config.json", kLlama8b}, {"a/hf_quant_config.json", R"({"quantization": {"quant_algo": "NVFP4"}})"}});
  EXPECT_NE(quantised.summary.find("nvfp4"), std::string::npos);
  EXPECT_EQ(quantised.uses, std::vector<std::string>{"a/hf_quant_config.json"});
}

TEST(Recognise, ASystemNamesEveryFileThatItRestsOn) {
  const Recognised system = RecogniseFirst({{"a.yaml",
                                             "\xEF\xBB\xBF"
                                             "extends: ./b.yaml\r\nformat: 1\r\n"},
                                            {"b.yaml", "format: 1\nextends: c.yaml"},
                                            {"c.yaml", "format: 1\nextends: hgx-h100\nlevels: {spine: null}"},
                                            {"d.yaml", "format: 1\nextends: hgx-h200"}});
  EXPECT_EQ(system.kind, FileKind::kSystem);
  EXPECT_EQ(system.uses, (std::vector<std::string>{"b.yaml", "c.yaml"}));
  EXPECT_EQ(system.most_gpus, 256);
}

TEST(Recognise, AFaultyFileGetsTheMessageOfItsOwnReader) {
  const Recognised config = RecogniseFirst({{"config.json", R"({"model_type": "llama", "hidden_size": })"}});
  EXPECT_EQ(config.kind, FileKind::kModel);
  EXPECT_TRUE(config.problem.starts_with("config.json: is not valid JSON")) << config.problem;
  const Recognised stray = RecogniseFirst({{"slurm-4411.out", "srun: job 4411 queued\n"}});
  EXPECT_EQ(stray.kind, std::nullopt);
  EXPECT_EQ(stray.problem, "slurm-4411.out: is not a kind of file that podplan reads.");
  EXPECT_EQ(RecogniseFirst({{"a", " \n"}}).problem, "a: is empty.");
  EXPECT_TRUE(RecogniseFirst({{"a", std::string("#\0 \0", 4)}}).problem.starts_with("a:1: is not UTF-8 text"));
}

}  // namespace
}  // namespace podplan::server
