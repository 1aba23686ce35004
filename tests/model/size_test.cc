#include "model/size.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "io/data.h"
#include "io/model/model_source.h"
#include "model/shape.h"
#include "model/stages.h"
#include "model/summary.h"

namespace podplan::model {
namespace {

TEST(ModelSize, MatchesFiguresDerivedFromTheConfigs) {
  struct Figures {
    const char* id;
    double billions, active_billions, bytes_a_token;
  };
  for (const auto& [id, billions, active, bytes] :
       {Figures{"DeepSeek-V3", 671.0, 36.6, 61 * 576 * 2},
        {"DeepSeek-V3.2", 671.9, 37.5, 61 * (576 * 2 + 132)},
        {"DeepSeek-V4-Flash", 284.3, 13.3, 21 * 716 / 4.0 + 20 * 584 / 128.0},
        {"GLM-5.2-FP8", 743.4, 40.3, 78 * 576 * 2 + 21 * 132},
        {"MiniMax-M3", 426.2, 24.7, 60 * 4 * 256 * 2 + 57 * 128 * 2},
        {"Kimi-K3", 2779.5, 104.2, 24 * 576 * 2},
        {"MiMo-V2-Flash", 308.8, 14.8, 9 * 4 * 320 * 2},
        {"gemma-4-26B-A4B", 25.2, 3.8, 5 * 2 * 1024 * 2},
        {"NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", 31.6, 3.2, 6 * 2 * 256 * 2}}) {
    const Model model = io::PresetModel(id);
    EXPECT_NEAR(TotalParams(model) / 1e9, billions, 0.05) << id;
    EXPECT_NEAR(ActiveParams(model) / 1e9, active, 0.05) << id;
    EXPECT_EQ(CacheOf(model).per_token, Bytes(bytes)) << id;
  }
  EXPECT_EQ(TotalParams(io::PresetModel("qwen3-32b")), 32'762'123'264);
  EXPECT_NEAR(WeightBytes(io::PresetModel("Kimi-K2.5")) / GB(1), 594, 0.5);
}

TEST(ModelSize, PartsAndStagesAddUpToTheWhole) {
  std::mt19937 random(1);
  for (const std::string& id : io::DataNames("models")) {
    const Model model = io::PresetModel(id);
    const double whole = WeightBytes(model).value();
    Bytes parts;
    for (const WeightPart& part : WeightParts(model)) parts += part.bytes();
    EXPECT_NEAR(parts.value(), whole, 1e-9 * whole) << id;

    const auto spare = static_cast<SpareLayers>(random() % 4);
    const std::vector<int> chunks = DealLayers(model, spare, 2 + static_cast<int>(random() % 7));
    EXPECT_EQ(std::reduce(chunks.begin(), chunks.end()), model.layers()) << id;
    Bytes weights = -kSixteenBits * (model.encoder_params + (model.tied_embeddings ? EmbeddingParams(model) : 0));
    Bytes cache;
    for (const Stage& stage : StagesOf(model, chunks)) {
      weights += WeightsOf(model, stage).total();
      cache += CacheOf(model, stage, 1).Of(5000);
    }
    EXPECT_NEAR(weights.value(), whole, 1e-9 * whole) << id;
    EXPECT_NEAR(cache / CacheOf(model).Of(5000), 1, 1e-9) << id;
  }
}

TEST(WithWeights, SparesWhatPublishedCheckpointsSpare) {
  const auto attention = [](const char* id, NumberFormat format) {
    return WithWeights(io::PresetModel(id), format).kinds.back().blocks.front().matrices.back().format;
  };
  EXPECT_EQ(attention("Qwen3-30B-A3B", NumberFormat::kInt4), UsualFormat(NumberFormat::kInt4));
  EXPECT_EQ(attention("Qwen3-30B-A3B", NumberFormat::kMxfp4), Format());
  EXPECT_EQ(attention("Qwen3-30B-A3B", NumberFormat::kFp8), kBlockFp8);
  EXPECT_EQ(attention("Qwen3-32B", NumberFormat::kFp8), UsualFormat(NumberFormat::kFp8));
  EXPECT_EQ(attention("DeepSeek-V3", NumberFormat::kInt4), Format());
  EXPECT_EQ(attention("DeepSeek-V3", NumberFormat::kNvfp4), Format());
}

TEST(Scan, TheMeanOverAPromptIsThatOfItsTokens) {
  for (const Scan& scan : {Scan{}, Scan{.window = 128}, Scan{.stride = 128}, Scan{.stride = 4, .top_k = 512}}) {
    double sum = 0;
    for (int token = 0; token < 5000; ++token) sum += scan.Attended(token + 0.5);
    EXPECT_NEAR(scan.MeanAttended(5000), sum / 5000, 1e-6);
  }
}

TEST(Matrix, ARankMustHoldWholeQuantisationGroups) {
  Matrix down = Lower(Mlp{.width = 29568}, 8192).matrices.back();  // 231 groups of 128.
  down.format = UsualFormat(NumberFormat::kInt4);
  EXPECT_TRUE(down.SplitsGroup(2));
  EXPECT_FALSE(down.SplitsGroup(3));
  Matrix keys = Lower(Attention{.heads = 32, .kv_heads = 2, .head_dim = 128, .value_dim = 128}, 4096).matrices[1];
  keys.format = kBlockFp8;
  EXPECT_FALSE(keys.SplitsGroup(8));  // Each rank has a copy of one head.
  keys.out = 2 * 192;
  EXPECT_FALSE(keys.SplitsGroup(2));
  keys.out = 2 * 64;
  EXPECT_TRUE(keys.SplitsGroup(2));
}

TEST(WhyNotTp, KeepsGroupsOfHeadsWhole) {
  EXPECT_EQ(WhyNotTp(io::PresetModel("DeepSeek-V4-Flash"), 8), "");
  EXPECT_EQ(WhyNotTp(io::PresetModel("DeepSeek-V4-Flash"), 16), "TP must divide the groups of heads");
  EXPECT_NE(WhyNotTp(io::PresetModel("NVIDIA-Nemotron-3-Nano-30B-A3B-BF16"), 16), "");
}

}  // namespace
}  // namespace podplan::model
