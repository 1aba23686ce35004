#include <gtest/gtest.h>

#include "io/data.h"
#include "io/model/model_file.h"
#include "io/model/model_source.h"
#include "io/yaml.h"
#include "model/size.h"
#include "support/errors.h"

namespace podplan::io {
namespace {

using model::NumberFormat;
using test::ErrorOf;

// Four layers of width 64, with eight heads of 8.
std::string Config(const std::string& type, const std::string& more = "") {
  return R"({"model_type": ")" + type + R"(", "num_hidden_layers": 4, "hidden_size": 64, "num_attention_heads": 8,
             "intermediate_size": 256, "vocab_size": 1000)" +
         (more.empty() ? "" : ", " + more) + "}";
}

model::Model Read(const std::string& text) {
  MemoryFiles files;
  files.Write("config.json", text);
  return LoadModel("config.json", files);
}

std::vector<bool> Windowed(const model::Model& model) {
  std::vector<bool> windowed;
  windowed.reserve(model.order.size());
  for (const int kind : model.order) windowed.push_back(model.kinds[kind].blocks[0].Size("window") > 0);
  return windowed;
}

TEST(ModelConfig, CountsADenseModelAsByHand) {
  const model::Model model = Read(Config("llama", R"("num_key_value_heads": 2)"));
  const int layer = 2 * 64 * 64 + 2 * 64 * 16 + 3 * 64 * 256 + 2 * 64;  // Q and O, K and V, FFN, norms.
  EXPECT_EQ(TotalParams(model), 4 * layer + 2 * 1000 * 64 + 64);
  EXPECT_EQ(KvBytesPerToken(model), Bytes(4 * 2 * 16 * 2));
  EXPECT_EQ(CacheOf(model, 8).per_token, CacheOf(model, 2).per_token);
}

TEST(ModelConfig, ReadsGpt2NamesWithTiedEmbeddingsAndATwoMatrixFfn) {
  const model::Model model = Read(
      R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12, "n_inner": null, "vocab_size": 50257,
          "n_positions": 1024})");
  EXPECT_NEAR(TotalParams(model), 124.4e6, 0.1e6);
}

TEST(ModelConfig, PlacesDenseAndExpertLayers) {
  const model::Model model = Read(Config("glm4_moe", R"("n_routed_experts": 16, "num_experts_per_tok": 2,
      "moe_intermediate_size": 32, "n_shared_experts": 1, "first_k_dense_replace": 1)"));
  EXPECT_EQ(model.order, std::vector({0, 1, 1, 1}));
  EXPECT_EQ(model.kinds[1].blocks[1].Size("shared_width"), 32);
  EXPECT_EQ(TotalParams(model) - ActiveParams(model), 3 * 14 * (3 * 64 * 32) + 1000 * 64);
}

TEST(ModelConfig, FollowsEachWayOfDeclaringAWindow) {
  const bool full = false;
  const bool sliding = true;
  EXPECT_EQ(Windowed(Read(Config("gemma2"))), std::vector({sliding, full, sliding, full}));
  EXPECT_EQ(Windowed(Read(Config("mistral", R"("sliding_window": 16)"))), std::vector(4, sliding));
  EXPECT_EQ(Windowed(Read(Config("qwen2", R"("sliding_window": 16)"))), std::vector(4, full));
  const model::Model listed = Read(Config("llama", R"("sliding_window": 16, "layer_types":
      ["full_attention", "full_attention", "full_attention", "sliding_attention"])"));
  EXPECT_EQ(KvBytesPerSequence(listed, listed.kv, 100), Bytes((3 * 100 + 16) * 2 * 64 * 2));
}

TEST(ModelConfig, ReadsANestedTextConfigAndNotesTheTower) {
  const model::Model model = Read(R"({"vision_config": {}, "text_config": )" + Config("gemma3_text") + "}");
  EXPECT_EQ(model.kinds[0].blocks[0].Size("head_dim"), 256);
  EXPECT_EQ(model.notes.size(), 1);
}

TEST(ModelConfig, LeavesExcludedModulesUnquantised) {
  const model::Model model = Read(Config("llama", R"("quantization_config": {"ignore": ["re:.*self_attn.*"],
      "config_groups": {"g": {"weights": {"num_bits": 4, "type": "int"}}}})"));
  EXPECT_EQ(model.kinds[0].blocks[0].matrices[0].format.number, NumberFormat::kBf16);
  EXPECT_EQ(model.kinds[0].blocks[1].matrices[0].format.number, NumberFormat::kInt4);
}

TEST(ModelConfig, ReadsAFolderWithItsQuantisationFile) {
  MemoryFiles files;
  files.Write("ours/config.json", Config("llama"));
  files.Write("ours/hf_quant_config.json",
              R"({"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"}})");
  const model::Model model = LoadModel("ours", files);
  EXPECT_EQ(MainFormat(model), NumberFormat::kNvfp4);
  EXPECT_EQ(model.kv, NumberFormat::kFp8);
}

TEST(ModelConfig, FindsAnIdInTheHubCache) {
  struct WithCache : MemoryFiles {
    std::optional<std::string> HubCache() const override { return "hub"; }
  } files;
  files.Write("hub/models--us--small/refs/main", "new\n");
  files.Write("hub/models--us--small/snapshots/aged/config.json", "{}");
  files.Write("hub/models--us--small/snapshots/new/config.json", Config("llama"));
  EXPECT_EQ(LoadModel("us/small", files).hidden, 64);
}

TEST(ModelConfig, ReadsAFileSavedOnWindowsOrByPython) {
  EXPECT_EQ(Read("\xEF\xBB\xBF" + Config("llama", "\r\n\"limit\": [0, Infinity], \"note\": \"NaN\"")).layers(), 4);
}

TEST(ModelConfig, RefusesWhatItCannotPriceByName) {
  EXPECT_TRUE(ErrorOf([] {
                Read(Config("jamba"));
              }).starts_with("config.json: model_type: podplan cannot price the architecture 'jamba'."));
  EXPECT_EQ(ErrorOf([] { Read(Config("llama", R"("layer_types": ["conv", "conv", "conv", "conv"])")); }),
            "config.json: layer_types[0]: podplan cannot price layers of type 'conv'.");
  EXPECT_NE(ErrorOf([] { Read(Config("llama", R"("quantization_config": {"quant_method": "aqlm"})")); }).find("aqlm"),
            std::string::npos);
  EXPECT_NE(ErrorOf([] { Read(Config("mixtral", R"("num_experts_per_tok": 2)")); }), "no error");
}

TEST(ModelConfig, NamesTheKeyAtFault) {
  EXPECT_EQ(ErrorOf([] { Read(Config("llama", R"("num_key_value_heads": 2.7)")); }),
            "config.json: num_key_value_heads: '2.7' is not a whole number. Give a whole number from 1 to 8.");
  EXPECT_EQ(ErrorOf([] { Read(Config("llama", R"("hidden_size": 128)")); }),
            "config.json: gives 'hidden_size' twice with different values. Keep one.");
  EXPECT_EQ(ErrorOf([] { Read(std::string(1000, '[')); }),
            "config.json: is nested deeper than the limit of 64 levels.");
}

TEST(ModelPresets, MatchPublishedSizes) {
  EXPECT_EQ(TotalParams(PresetModel("qwen3-32b")), 32'762'123'264);
  const model::Model deepseek = PresetModel("deepseek-ai/DeepSeek-V3");
  EXPECT_NEAR(TotalParams(deepseek), 671e9, 0.5e9);
  EXPECT_NEAR(ActiveParams(deepseek), 37e9, 0.5e9);
  EXPECT_EQ(CacheOf(deepseek, 8).per_token, Bytes(61 * (512 + 64) * 2));
}

TEST(ModelPresets, SurviveBeingSavedAndRead) {
  for (const std::string& id : DataNames("models")) {
    const model::Model model = PresetModel(id);
    MemoryFiles files;
    files.Write("saved.yaml", WriteYaml(ModelToTree(model)));
    const model::Model again = LoadModel("saved.yaml", files);
    EXPECT_EQ(again.name, id);
    EXPECT_EQ(again.order, model.order) << id;
    EXPECT_EQ(WeightBytes(again), WeightBytes(model)) << id;
  }
}

}  // namespace
}  // namespace podplan::io
