#include <fmt/core.h>
#include <gtest/gtest.h>

#include "io/model_configs.h"
#include "model/size.h"

namespace podplan::io {
namespace {

using test::ErrorOf;

// The value of one key in each layer's first or last block.
std::vector<int> ByLayer(const model::Model& model, std::string_view key, bool last = false) {
  std::vector<int> values;
  values.reserve(model.order.size());
  for (const int kind : model.order) {
    const std::vector<model::Block>& blocks = model.kinds[kind].blocks;
    values.push_back(blocks.empty() ? -1 : (last ? blocks.back() : blocks.front()).Size(key));
  }
  return values;
}

TEST(ModelConfig, CountsADenseModelAsByHand) {
  const model::Model model = Small("llama", R"("num_key_value_heads": 2)");
  const int layer = 2 * 64 * 64 + 2 * 64 * 16 + 3 * 64 * 256 + 2 * 64;  // Q and O, K and V, FFN, norms.
  EXPECT_EQ(TotalParams(model), 4 * layer + 2 * 1000 * 64 + 64);
  EXPECT_EQ(KvBytesPerToken(model), Bytes(4 * 2 * 16 * 2));
  EXPECT_EQ(CacheOf(model, 8).per_token, CacheOf(model, 2).per_token);
}

TEST(ModelConfig, ReadsGpt2NamesWithTiedEmbeddingsAndATwoMatrixFfn) {
  const model::Model model = ReadConfigText(
      R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12, "n_inner": null, "vocab_size": 50257,
          "n_positions": 1024})");
  EXPECT_NEAR(TotalParams(model), 124.4e6, 0.1e6);
}

TEST(ModelConfig, FollowsEachWayOfPlacingExperts) {
  const auto with = [](const std::string& more) {
    return Small("glm4_moe", kExpertKeys + R"(, "head_dim": 8)" + more);
  };
  const model::Model model = with("");
  EXPECT_EQ(ByLayer(model, "shared_width", true), std::vector({0, 32, 32, 32}));
  EXPECT_EQ(TotalParams(model) - ActiveParams(model), 3 * 14 * (3 * 64 * 32) + 1000 * 64);
  for (const char* way :
       {R"(, "mlp_layer_types": ["sparse", "dense", "sparse", "dense"])", R"(, "moe_layer_freq": [1, 0, 1, 0])",
        R"(, "moe_layers_enum": "0, 2")", R"(, "moe_layers": [0, 2])"}) {
    EXPECT_EQ(ByLayer(with(way), "experts", true), std::vector({16, 0, 16, 0})) << way;
  }
}

TEST(ModelConfig, FollowsEachWayOfDeclaringAWindow) {
  EXPECT_EQ(ByLayer(Small("gemma2"), "window"), std::vector({4096, 0, 4096, 0}));
  EXPECT_EQ(ByLayer(Small("mistral", R"("sliding_window": 16)"), "window"), std::vector(4, 16));
  EXPECT_EQ(ByLayer(Small("qwen2", R"("sliding_window": 16)"), "window"), std::vector(4, 0));
  const model::Model listed = Small("llama", R"("sliding_window": 16, "layer_types":
      ["full_attention", "full_attention", "full_attention", "sliding_attention"])");
  EXPECT_EQ(CacheOf(listed).Of(100), Bytes((3 * 100 + 16) * 2 * 64 * 2));
}

TEST(ModelConfig, FollowsEachWayOfSharingAnIndexer) {
  for (const char* way : {R"("indexer_types": ["full", "shared", "full", "shared"])", R"("index_topk_pattern": "FSFS")",
                          R"("index_topk_freq": 2, "index_skip_topk_offset": 1)"}) {
    const model::Model model =
        Small("glm_moe_dsa", fmt::format(R"({},{},{}, "index_topk": 8, "index_n_heads": 2, "index_head_dim": 16)",
                                         kLatentKeys, kExpertKeys, way));
    EXPECT_EQ(ByLayer(model, "index_heads"), std::vector({2, 0, 2, 0})) << way;
    EXPECT_EQ(KvBytesPerToken(model), Bytes(4 * 20 * 2 + 2 * (16 + 4))) << way;
  }
}

TEST(ModelConfig, ReadsOneBlockALayerFromLettersOrNames) {
  const std::string sizes = R"("mamba_num_heads": 8, "mamba_head_dim": 16, "ssm_state_size": 32, "n_groups": 2,
      "conv_kernel": 4, "n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 32, "moe_latent_size": 8,
      "num_nextn_predict_layers": 1, )";
  const model::Model letters =
      Small("nemotron_h", sizes + R"("hybrid_override_pattern": "ME*-", "mtp_hybrid_override_pattern": "*E")");
  const model::Model names = Small("nemotron_h", sizes + R"("num_hidden_layers": null,
      "layers_block_type": ["mamba", "moe", "attention", "mlp"], "mtp_layers_block_type": ["attention", "moe"])");
  EXPECT_EQ(TotalParams(letters), TotalParams(names));
  EXPECT_EQ(letters.draft[0].blocks, names.draft[0].blocks);
  // The inner width is 128, and the convolution also has 2 × 2 × 32 channels.
  EXPECT_EQ(BlockAt(letters, 0, 0).Params(model::Use::kDense), 64 * (128 + 256 + 8) + 4 * 256 + 128 * 64);
  EXPECT_EQ(CacheOf(letters).state, Bytes(128 * 32 * 4 + 3 * 256 * 2));
  EXPECT_EQ(BlockAt(letters, 1, 0).ActiveParams(), 2 * 64 * 8 + 2 * (2 * 8 * 32));
  EXPECT_EQ(KvBytesPerToken(letters), Bytes(2 * 64 * 2));
}

TEST(ModelConfig, ReadsBlocksThatASearchResizedReplacedOrRemoved) {
  const model::Model model = Small("nemotron-nas", R"("num_hidden_layers": 3, "block_configs": [
      {"attention": {"n_heads_in_group": 4}, "ffn": {"ffn_mult": 6.5}},
      {"attention": {"no_op": true}, "ffn": {"replace_with_linear": true}},
      {"attention": {"no_op": true}, "ffn": {"no_op": true}}])");
  EXPECT_EQ(ByLayer(model, "kv_heads"), std::vector({2, 0, -1}));
  EXPECT_EQ(BlockAt(model, 0, 1).Size("width"), 512);  // 277, rounded up.
  EXPECT_EQ(BlockAt(model, 1, 0).ActiveParams(), 64 * 64);
}

TEST(ModelConfig, CountsKimisLinearLayersFromOne) {
  const model::Model model = Small("kimi_linear", kLatentKeys + "," + kExpertKeys + R"(, "linear_attn_config":
      {"kda_layers": [1, 2, 3], "full_attn_layers": [4], "num_heads": 4, "head_dim": 16, "short_conv_kernel_size": 4})");
  EXPECT_EQ(ByLayer(model, "kv_rank"), std::vector({0, 0, 0, 16}));
}

TEST(ModelConfig, GivesGemmasFullLayersTheirOwnHeadsInEitherSpelling) {
  const std::string common =
      R"("head_dim": 8, "sliding_window": 16, "attention_k_eq_v": true, "num_kv_shared_layers": 2,
      "use_double_wide_mlp": true,
      "layer_types": ["sliding_attention", "full_attention", "sliding_attention", "full_attention"], )";
  const model::Model plain = Small("gemma4_text", common + R"("global_head_dim": 32, "num_global_key_value_heads": 1)");
  const model::Model by_layer = Small("gemma4_text", common + R"("per_layer_config":
      {"01": {"head_dim": 32, "num_key_value_heads": 1}, "3": {"head_dim": 32, "num_key_value_heads": 1}})");
  EXPECT_EQ(TotalParams(plain), TotalParams(by_layer));
  EXPECT_EQ(BlockAt(plain, 1, 0).ActiveParams(), 2 * 64 * 256 + 64 * 32);  // Q and O, and K alone.
  EXPECT_EQ(CacheOf(plain).per_token, Bytes(2 * 32 * 2));                  // The last two layers keep nothing.
  EXPECT_EQ(ByLayer(plain, "width", true), std::vector({256, 256, 512, 512}));
}

TEST(ModelConfig, ReadsStepsPublishedSpelling) {
  const model::Model model = Small("step3p5", R"("head_dim": 8, "num_key_value_heads": null, "num_attention_groups": 2,
      "moe_num_experts": 16, "moe_top_k": 2, "moe_intermediate_size": 32, "share_expert_dim": 48, "moe_layers_enum": "2,3",
      "sliding_window": 16, "attention_other_setting": {"num_attention_heads": 12}, "num_nextn_predict_layers": 1,
      "layer_types": ["full_attention", "sliding_attention", "sliding_attention", "full_attention", "sliding_attention"])");
  EXPECT_EQ(ByLayer(model, "heads"), std::vector({8, 12, 12, 8}));
  EXPECT_EQ(ByLayer(model, "shared_width", true), std::vector({0, 0, 48, 48}));
  EXPECT_EQ(model.draft[0].blocks[1].Size("window"), 16);
  EXPECT_EQ(model.draft[0].blocks[2].kind, "mlp");
}

TEST(ModelConfig, CountsATowerAndDraftLayersApart) {
  const model::Model plain = Small("llama");
  const model::Model model =
      ReadConfigText(R"({"vision_config": {"hidden_size": 16, "depth": 2, "intermediate_size": 32}, "text_config": )" +
                     ConfigText("llama", R"("num_nextn_predict_layers": 1)") + "}");
  EXPECT_EQ(WeightBytes(model), WeightBytes(plain));
  EXPECT_EQ(model.encoder_params, 2 * (4 * 16 * 16 + 2 * 16 * 32) + 16 * 64);
  EXPECT_EQ(TotalParams(model.draft), TotalParams(plain.kinds) / 4 + 2 * 64 * 64 + 64);
  EXPECT_EQ(ReadConfigText(R"({"vision_config": {}, "text_config": )" + ConfigText("llama") + "}").notes,
            std::vector<std::string>{"The config does not size its vision tower, which is left out."});
}

TEST(ModelConfig, SizesEachFamilysTower) {
  const auto tower = [](const std::string& type, const std::string& text, const std::string& vision) {
    return ReadConfigText(R"({"vision_config": {"hidden_size": 16, "depth": 2, "intermediate_size": 32)" + vision +
                          R"(}, "text_config": )" + ConfigText(type, R"("head_dim": 8)" + text) + "}")
        .encoder_params;
  };
  const int attention = 4 * 16 * 16, plain = 2 * (attention + 2 * 16 * 32), merger = 64 * 64 + 64 * 64;
  EXPECT_EQ(tower("qwen3_vl", "", R"(, "spatial_merge_size": 2, "deepstack_visual_indexes": [0, 1])"),
            plain + 3 * merger);
  EXPECT_EQ(tower("minimax_m3", "", ""), plain + (16 * 64 + 64 * 64) + (256 * 64 + 64 * 64));
  EXPECT_EQ(tower("glm4v_moe", "", ""), 2 * (attention + 3 * 16 * 64) + 64 * 64 + 64 * 64 + 3 * 64 * 32);
  EXPECT_EQ(tower("mimo_v2", R"(, "v_head_dim": 8, "hybrid_layer_pattern": [0, 0, 0, 0], "moe_layer_freq": [0, 0, 0, 0],
                  "num_nextn_predict_layers": 0)",
                  R"(, "num_heads": 4, "num_key_value_heads": 1, "spatial_merge_size": 2)"),
            2 * (2 * 16 * (4 + 1) * 64 + 3 * 16 * 32) + merger);
}

TEST(ModelConfig, GivesEachBlockOfAPuzzleModelItsOwnSizes) {
  const std::string keys = R"("num_hidden_layers": null, "num_experts": 16, "num_nextn_predict_layers": 1,
      "mtp_block_configs": [{"block_type": "moe", "moe_intermediate_size": 8, "num_experts_per_tok": 1}],
      "block_configs": [{"block_type": "attention"},
          {"block_type": "moe", "moe_intermediate_size": 32, "num_experts_per_tok": 2},
          {"block_type": "moe", "moe_intermediate_size": 48, "num_experts_per_tok": 3, "n_routed_experts": 8)";
  const model::Model model = Small("nemotron_h_puzzle", keys + "}]");
  ASSERT_EQ(model.layers(), 3);
  EXPECT_EQ(BlockAt(model, 1, 0).Size("experts"), 16);
  EXPECT_EQ(BlockAt(model, 2, 0).Size("experts"), 8);
  EXPECT_EQ(BlockAt(model, 2, 0).Size("width"), 48);
  EXPECT_EQ(BlockAt(model, 2, 0).Size("experts_per_token"), 3);
  EXPECT_EQ(model.draft[0].blocks[1].Size("width"), 8);
  EXPECT_TRUE(ErrorOfSmall("nemotron_h_puzzle", keys + R"(, "num_zero_experts": 2}])")
                  .starts_with("config.json: block_configs[2].num_zero_experts: may change the model's size"));
}

TEST(ModelConfig, ReadsAResavedDeepSeekV4AndCountsItsDsparkLayers) {
  const std::string keys = kExpertKeys + R"(, "compress_ratios": [0, 0, 0, 0, 0, 0, 0], "head_dim": 16, "hc_mult": 2,
      "qk_rope_head_dim": 4, "q_lora_rank": 8, "o_groups": 2, "o_lora_rank": 8, "sliding_window": 8,
      "num_nextn_predict_layers": 1)";
  const model::Model plain = Small("deepseek_v4", keys);
  EXPECT_EQ(TotalParams(Small("deepseek_v4", keys + R"(, "qk_nope_head_dim": 12, "v_head_dim": 16)")),
            TotalParams(plain));
  EXPECT_EQ(TotalParams(Small("deepseek_v4", keys + R"(, "dspark_block_size": 5)").draft),
            3 * TotalParams(plain.draft));
}

TEST(ModelConfig, FindsAnIdInTheHubCache) {
  struct WithCache : MemoryFiles {
    std::optional<std::string> HubCache() const override { return "hub"; }
  } files;
  files.Write("hub/models--us--small/refs/main", "new\n");
  files.Write("hub/models--us--small/snapshots/aged/config.json", "{}");
  files.Write("hub/models--us--small/snapshots/new/config.json", ConfigText("llama"));
  EXPECT_EQ(LoadModel("us/small", files).hidden, 64);
}

TEST(ModelConfig, ReadsAFileSavedOnWindowsOrByPython) {
  const std::string members = ConfigText("llama").substr(1);
  EXPECT_EQ(ReadConfigText("\xEF\xBB\xBF{\r\n\"limit\": [0, Infinity], \"note\": \"NaN\"," + members).layers(), 4);
}

TEST(ModelConfig, RefusesWhatItCannotPriceByName) {
  EXPECT_EQ(ErrorOfSmall("exaone_moe", ""),
            "config.json: model_type: podplan cannot price the architecture 'exaone_moe'. If it is made of blocks that "
            "podplan knows, write a model file (docs/models.md).");
  EXPECT_EQ(ErrorOfSmall("llama", R"("layer_types": ["conv", "conv", "conv", "conv"])"),
            "config.json: layer_types[0]: podplan cannot price layers of type 'conv'.");
  for (const std::string key :
       {"mamba_d_state", "num_zero_experts", "ffn_lora_rank", "num_attention_heads_per_layer"}) {
    EXPECT_TRUE(ErrorOfSmall("llama", '"' + key + R"(": 4)")
                    .starts_with("config.json: " + key + ": may change the model's size"));
    EXPECT_EQ(Small("llama", '"' + key + R"(": 0)").layers(), 4);
  }
}

TEST(ModelConfig, NeverGuessesASize) {
  const Value whole = ParseJson(ConfigText("deepseek_v3", kLatentKeys + "," + kExpertKeys), "whole");
  for (const auto& [left_out, unused] : whole.members()) {
    if (left_out == "num_key_value_heads") continue;  // Latent attention has none.
    Value config = Value::Object();
    for (const auto& [key, value] : whole.members()) {
      if (key != left_out) config.Add(key, value);
    }
    EXPECT_NE(ErrorOf([&] { ReadConfigText(WriteJson(config)); }).find(left_out), std::string::npos) << left_out;
  }
}

TEST(ModelConfig, NamesTheKeyAtFault) {
  EXPECT_EQ(ErrorOfSmall("llama", R"("num_key_value_heads": 2.7)"),
            "config.json: num_key_value_heads: '2.7' is not a whole number. Give a whole number from 1 to 8.");
  EXPECT_EQ(ErrorOf([] { ReadConfigText(R"({"hidden_size": 128,)" + ConfigText("llama").substr(1)); }),
            "config.json: gives 'hidden_size' twice with different values. Keep one.");
  EXPECT_EQ(ErrorOf([] { ReadConfigText(std::string(1000, '[')); }),
            "config.json: is nested deeper than the limit of 64 levels.");
}

TEST(ModelConfig, AResavedWrapperLendsItsTypeToTheLanguageModel) {
  const model::Model wrapped = ReadConfigText(R"({"model_type": "llama", "text_config": )" + ConfigText("") + "}");
  EXPECT_EQ(TotalParams(wrapped), TotalParams(Small("llama")));
}

}  // namespace
}  // namespace podplan::io
