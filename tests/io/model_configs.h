// Small Hugging Face configs.
#pragma once

#include <string>

#include "io/json.h"
#include "io/model/model_source.h"
#include "support/errors.h"

namespace podplan::io {

// Four layers of width 64, with eight heads of 8. `more` adds members or replaces them.
inline std::string ConfigText(const std::string& type, const std::string& more = "") {
  Value config = Value::Object({{"model_type", type},
                                {"num_hidden_layers", 4},
                                {"hidden_size", 64},
                                {"num_attention_heads", 8},
                                {"num_key_value_heads", 8},
                                {"intermediate_size", 256},
                                {"vocab_size", 1000}});
  const Value changes = ParseJson("{" + more + "}", "more");
  for (const auto& [key, value] : changes.members()) config.Set(key, value);
  return WriteJson(config);
}

inline model::Model ReadConfigText(const std::string& text) {
  MemoryFiles files;
  files.Write("config.json", text);
  return LoadModel("config.json", files);
}

inline model::Model Small(const std::string& type, const std::string& more = "") {
  return ReadConfigText(ConfigText(type, more));
}

inline std::string ErrorOfSmall(const std::string& type, const std::string& more) {
  return test::ErrorOf([&] { Small(type, more); });
}

inline const model::Block& BlockAt(const model::Model& model, int layer, int block) {
  return model.kinds[model.order[layer]].blocks[block];
}

// The keys of small latent attention and of sixteen experts.
inline const std::string kLatentKeys =
    R"("kv_lora_rank": 16, "q_lora_rank": 32, "qk_nope_head_dim": 8, "qk_rope_head_dim": 4, "v_head_dim": 8)";
inline const std::string kExpertKeys = R"("n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 32,
    "n_shared_experts": 1, "first_k_dense_replace": 1)";

}  // namespace podplan::io
