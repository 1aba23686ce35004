#include "io/model/model_file.h"

#include <gtest/gtest.h>

#include "io/data.h"
#include "io/model_configs.h"
#include "io/yaml.h"
#include "model/size.h"

namespace podplan::io {
namespace {

model::Model ReadModelFile(const std::string& text) {
  MemoryFiles files;
  files.Write("saved.yaml", text);
  return LoadModel("saved.yaml", files);
}

TEST(ModelFile, EveryPresetSurvivesBeingSavedAndRead) {
  for (const std::string& id : DataNames("models")) {
    const model::Model model = PresetModel(id);
    const model::Model again = ReadModelFile(WriteYaml(ModelToTree(model)));
    EXPECT_EQ(again.name, id);
    EXPECT_EQ(ModelToTree(again), ModelToTree(model)) << id;
    EXPECT_EQ(WeightBytes(again), WeightBytes(model)) << id;
  }
}

TEST(ModelFile, FormatOneAlwaysOpens) {
  const model::Model hybrid = LoadModel("tests/io/model_format_1_hybrid.yaml", DiskFiles());
  EXPECT_NEAR(TotalParams(hybrid), 396.3e9, 0.05e9);
  EXPECT_EQ(CacheOf(hybrid).state, CacheOf(PresetModel("Qwen3.5-397B-A17B")).state);
  const model::Model sparse = LoadModel("tests/io/model_format_1_sparse.yaml", DiskFiles());
  EXPECT_EQ(TotalParams(sparse), TotalParams(PresetModel("GLM-5")));
  EXPECT_EQ(KvBytesPerToken(sparse), Bytes(78 * (576 * 2 + 128)));
  EXPECT_EQ(ModelToTree(ReadModelFile(WriteYaml(ModelToTree(sparse)))), ModelToTree(sparse));
}

TEST(ModelFile, NamesTheLineAtFault) {
  const auto error = [](const std::string& block) {
    return test::ErrorOf([&] {
      ReadModelFile("format: 2\nname: ours\nhidden: 8\nvocab: 8\nlayers: 1\npattern: [a]\nkinds:\n  a:\n    - " +
                    block);
    });
  };
  EXPECT_EQ(error("{kind: mlp, widht: 8}"), "saved.yaml:9: kinds.a[0].widht: unknown key. Did you mean 'width'?");
  EXPECT_EQ(error("{kind: mlp, width: 8, weights: int4 g32}"),
            "saved.yaml:9: kinds.a[0].weights: 'g32' is not a part of a format. Use group=N, rows=N, scale_bits=N, "
            "zero_points or weights_only.");
}

}  // namespace
}  // namespace podplan::io
