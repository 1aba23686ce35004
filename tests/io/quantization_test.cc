#include <gtest/gtest.h>

#include <algorithm>

#include "io/model/format_text.h"
#include "io/model_configs.h"
#include "model/size.h"

namespace podplan::io {
namespace {

// One dense layer and three with experts.
model::Model Quantised(const std::string& section) {
  return Small("glm4_moe", kExpertKeys + R"(, "head_dim": 8, "quantization_config": {)" + section + "}");
}

model::Format FormatAt(const model::Model& model, int layer, std::string_view name) {
  for (const model::Block& block : model.kinds[model.order[layer]].blocks) {
    const auto found = std::ranges::find(block.matrices, name, &model::Matrix::name);
    if (found != block.matrices.end()) return found->format;
  }
  ADD_FAILURE() << name;
  return {};
}

std::string TextAt(const model::Model& model, int layer, std::string_view name) {
  return FormatText(FormatAt(model, layer, name));
}

TEST(Quantization, CountsEachFormatsScalesAndZeroPoints) {
  const std::string group = R"("config_groups": {"g": {"targets": ["Linear"], "weights": {)";
  const std::string quark = R"("global_quant_config": {"weight": )";
  const std::pair<std::string, double> cases[] = {
      {R"("quant_method": "awq", "bits": 4, "group_size": 128)", 4 + 20.0 / 128},
      {R"("quant_method": "gptq", "bits": 8, "group_size": -1)", 8},
      {R"("quant_method": "fp8")", 8},
      {R"("quant_method": "fp8", "weight_block_size": [128, 128])", 8 + 32.0 / 128 / 128},
      {R"("quant_method": "mxfp4")", 4.25},
      {R"("quant_algo": "NVFP4", "group_size": 16)", 4.5},
      {R"("quant_algo": "MXFP8")", 8.25},
      {R"("quant_method": "mxfp8", "weight_block_size": [1, 32])", 8.25},
      {R"("quant_method": "fp8", "weight_block_size": [128, 128], "store_dtype": "mxfp4")", 4.25},
      {R"("quant_method": "fp8", "store_dtype": "fp8")", 8},
      {R"("quant_method": "auto-round", "bits": 4, "group_size": 32, "data_type": "mx_fp")", 4.25},
      {R"("quant_method": "auto-round", "bits": 4, "group_size": 16, "data_type": "nv_fp")", 4.5},
      {R"("quant_method": "auto-round", "bits": 4, "group_size": 32, "data_type": "int")", 4 + 20.0 / 32},
      {R"("global_quant_config": {"weight": {"dtype": "fp4"}})", 4.25},
      {quark + R"([{"dtype": "fp4", "group_size": 16}, {"dtype": "fp8_e4m3"}]})", 4.5},
      {quark + R"([{"dtype": "fp8_e4m3"}, {"dtype": "int4", "group_size": null}]})", 4},
      {quark + R"({"dtype": "uint4", "group_size": 32, "symmetric": false}})", 4.625},
      {quark + R"({"dtype": "fp8_e4m3", "group_size": 32}})", 8.25},
      {quark + R"({}}, "layer_quant_config": {"*mlp.experts*": {"weight": {"dtype": "fp4"}}})", 4.25},
      {quark + R"({}}, "layer_type_quant_config": {"Linear": {"weight": {"dtype": "fp8_e4m3"}}})", 8},
      {R"("quant_method": "mxfp8", "moe_quant_algo": "NVFP4")", 4.5},
      {R"("quant_method": "fp8", "expert_dtype": "nvfp4")", 4.5},
      {R"("load_in_4bit": true)", 4.5},
      {group + R"("num_bits": 4, "type": "int", "group_size": 32, "symmetric": true}}})", 4.5},
      {group + R"("num_bits": 4, "type": "int", "group_size": 32, "symmetric": false}}})", 4.625},
      {group + R"("num_bits": 4, "type": "float", "group_size": 32}}})", 4.25}};
  for (const auto& [section, bits] : cases) {
    const model::Model model = Quantised(section);
    EXPECT_DOUBLE_EQ(8 * FormatAt(model, 1, "experts.up_proj").BytesPerWeight().value(), bits) << section;
    EXPECT_EQ(TextAt(model, 1, "gate"), "bf16") << section;
  }
}

TEST(Quantization, FollowsNamesGlobsAndPatternsUnderAnyPrefix) {
  for (const char* entry : {"model.layers.1.self_attn.o_proj", "language_model.model.layers.1.self_attn*",
                            "layers.1.self_attn", "model.language_model.layers.1.", "*.1.self_attn",
                            R"(re:model\\.layers\\.1\\..*o_proj$)", R"(re:^layers\\.1\\.)",
                            R"(re:.*language_model.*\\.1\\.)", "*language_model.*.1.*", R"(re:backbone.*\\.1\\.)"}) {
    const model::Model model = Quantised(std::string(R"("quant_method": "fp8", "ignore": [")") + entry + R"("])");
    EXPECT_EQ(TextAt(model, 1, "o_proj"), "bf16") << entry;
    EXPECT_EQ(TextAt(model, 2, "o_proj"), "fp8") << entry;
  }
}

TEST(Quantization, FollowsAPatternThatStartsBySayingWhatItIsNot) {
  const model::Model model = Quantised(
      R"("quant_method": "fp8", "ignore": ["re:^(?!.*\\.mlp\\.experts(?:\\.|$))(?!layers\\.[2)]\\.).*proj$"])");
  EXPECT_EQ(TextAt(model, 1, "experts.up_proj"), "fp8");
  EXPECT_EQ(TextAt(model, 1, "shared_experts.up_proj"), "bf16");
  EXPECT_EQ(TextAt(model, 1, "q_proj"), "bf16");
  EXPECT_EQ(TextAt(model, 2, "q_proj"), "fp8");
  for (const std::string pattern : {"(?!a", "(?!a)b|c", "a(?!b)"}) {
    EXPECT_NE(test::ErrorOf([&] {
                Quantised(R"("quant_method": "fp8", "ignore": ["re:)" + pattern + R"("])");
              }).find("cannot read the pattern"),
              std::string::npos);
  }
}

TEST(Quantization, WarnsOfAFormatThatNoMatrixGets) {
  EXPECT_EQ(Quantised(R"("config_groups": {"g": {"targets": ["re:.*moe_block.*"], "input_activations": {},
      "weights": {"num_bits": 4, "type": "float"}}})")
                .notes,
            std::vector<std::string>{
                "No weights are priced as nvfp4: 're:.*moe_block.*' names no matrix that podplan quantises."});
}

TEST(Quantization, ReadsEachWayOfDeclaringACache) {
  const std::string fp8 = R"("quant_method": "fp8", )";
  EXPECT_EQ(Quantised(fp8 + R"("export": {"kv_cache_group": ["*k_proj"]})").kv, model::NumberFormat::kFp8);
  EXPECT_EQ(Quantised(fp8 + R"("export": {"kv_cache_group": []}, "kv_cache_quant_config": {})").kv,
            model::NumberFormat::kBf16);
  for (const char* four : {R"("kv_cache_quant_algo": "NVFP4")", R"("kv_cache_scheme": {"num_bits": 4})"}) {
    EXPECT_EQ(Quantised(fp8 + four).notes,
              std::vector<std::string>{"The checkpoint declares a 4-bit cache, which is priced at 8 bits."});
  }
}

TEST(Quantization, AMixtureLeavesOtherModulesAsTheyWerePublished) {
  const std::string v4 = kExpertKeys + R"(, "compress_ratios": [0, 0, 0, 0], "head_dim": 16,
      "qk_rope_head_dim": 4, "q_lora_rank": 8, "o_groups": 2, "o_lora_rank": 8, "sliding_window": 8, "hc_mult": 2,
      "expert_dtype": "fp4")";
  for (const char* own : {"", R"(, "quantization_config": {"quant_method": "fp8"})",
                          R"(, "quantization_config": {"quant_algo": "MIXED_PRECISION"})"}) {
    MemoryFiles files;
    files.Write("ours/config.json", ConfigText("deepseek_v4", v4 + own));
    files.Write("ours/hf_quant_config.json", R"({"quantization": {"quant_algo": "MIXED_PRECISION",
        "quantized_layers": {"layers.1.ffn.experts": {"quant_algo": "NVFP4"}}, "exclude_modules": ["*.attn.*"]}})");
    const model::Model model = LoadModel("ours", files);
    EXPECT_EQ(TextAt(model, 1, "experts.up_proj"), "nvfp4") << own;
    EXPECT_EQ(TextAt(model, 2, "experts.up_proj"), "mxfp4") << own;
    EXPECT_EQ(FormatAt(model, 1, "wq_b").number, model::NumberFormat::kFp8) << own;
    EXPECT_TRUE(model.notes.empty()) << own;
  }
}

TEST(Quantization, CompressedTensorsIgnoresAModuleAndNotItsChildren) {
  const model::Model model = Quantised(R"("quant_method": "compressed-tensors",
      "config_groups": {"g": {"targets": ["Linear"], "weights": {"num_bits": 8, "type": "float"}, "input_activations": {}}},
      "ignore": ["model.layers.1.self_attn", "model.layers.1.self_attn.o_proj"])");
  EXPECT_EQ(TextAt(model, 1, "o_proj"), "bf16");
  EXPECT_EQ(FormatAt(model, 1, "q_proj").number, model::NumberFormat::kFp8);
}

TEST(Quantization, SomeMethodsNarrowOnlyTheRoutedExperts) {
  for (const char* section : {R"("quant_method": "w4afp8")",
                              R"("quant_method": "fp8", "weight_block_size": [128, 128], "store_dtype": "mxfp4")"}) {
    const model::Model model = Quantised(section);
    EXPECT_EQ(FormatAt(model, 1, "q_proj"), model::kBlockFp8) << section;
    EXPECT_EQ(model::BitsOf(FormatAt(model, 1, "experts.up_proj").number), 4) << section;
  }
}

TEST(Quantization, GptqQuantisesTheHeadOnlyWithItsOwnKey) {
  const std::string gptq = R"("quant_method": "gptq", "bits": 4, "group_size": 32, "dynamic": {"lm_head": {}})";
  EXPECT_EQ(Quantised(gptq).head_format, model::Format());
  EXPECT_EQ(Quantised(gptq + R"(, "lm_head": true)").head_format.number, model::NumberFormat::kInt4);
}

TEST(Quantization, IsNotMisledByRoutersTowersOrDrafts) {
  const model::Model model =
      Quantised(R"("quant_method": "fp8", "ignore": ["mlp.gate", "re:.*mlp.gate$", "mtp.layers.0*",
      "model.vision_tower.encoder.layers.0.self_attn.q_proj", "mtp.layers.0.self_attn.q_proj", "visual"])");
  EXPECT_EQ(WeightBytes(model), WeightBytes(Quantised(R"("quant_method": "fp8")")));
}

TEST(Quantization, GivesEachListedModuleItsOwnFormat) {
  const model::Model model = Quantised(R"("quant_algo": "MIXED_PRECISION", "quantized_layers": {
      "model.layers.0.self_attn.q_proj": {"quant_algo": "FP8"}, "lm_head": {"quant_algo": "W4A16_NVFP4"},
      "model.layers.1.mlp.experts": {"quant_algo": "NVFP4"}, "model.layers.2.mlp.experts.0.w2": {"quant_algo": "FP8"}})");
  EXPECT_EQ(TextAt(model, 0, "q_proj"), "fp8");
  EXPECT_EQ(TextAt(model, 0, "k_proj"), "bf16");
  EXPECT_EQ(TextAt(model, 1, "experts.gate_proj"), "nvfp4");
  EXPECT_EQ(TextAt(model, 1, "shared_experts.gate_proj"), "bf16");
  EXPECT_EQ(TextAt(model, 2, "experts.down_proj"), "fp8");
  EXPECT_EQ(FormatText(model.head_format), "nvfp4 weights_only");
}

TEST(Quantization, FollowsGptqsRulesForSomeModules) {
  const model::Model model = Quantised(R"("bits": 4, "group_size": 32,
      "dynamic": {"-:.*self_attn.*": {}, "+:.*shared_experts.*": {"bits": 8}})");
  EXPECT_EQ(TextAt(model, 1, "q_proj"), "bf16");
  EXPECT_EQ(FormatAt(model, 1, "shared_experts.up_proj").number, model::NumberFormat::kInt8);
  EXPECT_EQ(TextAt(model, 1, "experts.up_proj"), "int4 group=32 zero_points");
}

TEST(Quantization, RefusesAnUnknownMethodOrPatternByName) {
  EXPECT_EQ(test::ErrorOf([] { Quantised(R"("quant_method": "fp8", "moe_format": "int4")"); }),
            "config.json: quantization_config.moe_format: podplan does not know which weights are 'int4'. Remove the "
            "key and choose the nearest format with --weights.");
  EXPECT_EQ(test::ErrorOf([] {
              Quantised(R"("config_groups": {"g": {"targets": ["Dense"], "weights": {"num_bits": 8, "type": "int"}}})");
            }),
            "config.json: quantization_config.config_groups.g.targets[0]: podplan does not know which weights 'Dense' "
            "holds. It knows Linear, classes of experts, and modules' names and patterns.");
  EXPECT_EQ(test::ErrorOf([] { Quantised(R"("quant_method": "aqlm")"); }),
            "config.json: quantization_config.quant_method: podplan cannot price the quantisation 'aqlm'. Use the "
            "unquantised model's config and choose the nearest format with --weights.");
  EXPECT_EQ(test::ErrorOf([] { Quantised(R"("quant_method": "fp8", "ignore": ["re:("])"); }),
            "config.json: quantization_config.ignore[0]: podplan cannot read the pattern 're:('.");
}

TEST(Quantization, ReadsAFolderWithItsQuantisationFile) {
  MemoryFiles files;
  files.Write("ours/config.json", ConfigText("llama"));
  files.Write("ours/hf_quant_config.json",
              R"({"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"}})");
  const model::Model model = LoadModel("ours", files);
  EXPECT_EQ(MainFormat(model), model::NumberFormat::kNvfp4);
  EXPECT_EQ(model.kv, model::NumberFormat::kFp8);
}

TEST(Quantization, TheQuantisationFileOutranksAFormatLeftInTheConfig) {
  const std::string int4 = R"("config_groups": {"g": {"weights": {"num_bits": 4, "type": "int"}}})";
  for (const std::string& left : {int4, std::string(R"("quant_method": "fp8")")}) {
    MemoryFiles files;
    files.Write("ours/config.json", ConfigText("llama", R"("quantization_config": {)" + left + "}"));
    files.Write("ours/hf_quant_config.json", R"({"quantization": {"quant_algo": "NVFP4"}})");
    const model::Model model = LoadModel("ours", files);
    EXPECT_EQ(MainFormat(model), model::NumberFormat::kNvfp4) << left;
    EXPECT_EQ(model.notes.size(), 1) << left;
  }
}

TEST(Quantization, WarnsThatEmbeddingsStayAtSixteenBits) {
  EXPECT_EQ(Quantised(R"("config_groups": {"g": {"targets": ["Embedding"], "weights": {"num_bits": 8}}})").notes,
            std::vector<std::string>{"The checkpoint quantises its embeddings, which are priced at 16 bits."});
}

TEST(Safetensors, HeadersOutrankTheIndexAndADifferenceIsReported) {
  MemoryFiles files;
  files.Write("ours/config.json", ConfigText("llama"));
  const auto size = static_cast<int>(WeightBytes(LoadModel("ours", files)).value());
  files.Write(
      "ours/model.safetensors.index.json",
      R"({"metadata": {"total_size": 2000000}, "weight_map": {"a": "one.safetensors", "b": "one.safetensors"}})");
  files.Write("ours/one.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  const model::Model from_index = LoadModel("ours", files);
  ASSERT_EQ(from_index.notes.size(), 1);
  EXPECT_TRUE(from_index.notes[0].starts_with("The checkpoint's safetensors total 2 MB, but its config describes"));

  const std::string header =
      R"({"a": {"data_offsets": [0, 8]}, "b": {"data_offsets": [8, )" + std::to_string(size) + "]}}";
  files.Write("ours/one.safetensors", static_cast<char>(header.size()) + std::string(7, '\0') + header);
  const model::Model from_header = LoadModel("ours", files);
  EXPECT_EQ(from_header.stored, Bytes(size));
  EXPECT_TRUE(from_header.notes.empty());
}

}  // namespace
}  // namespace podplan::io
