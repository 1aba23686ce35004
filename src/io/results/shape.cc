#include "io/results/shape.h"

#include "io/json.h"

namespace podplan::io {

std::string ConfigOf(const Shape& shape) {
  if (!shape.gated) {
    return WriteJson(Value::Object({{"model_type", "gpt2"},
                                    {"n_layer", shape.layers},
                                    {"n_embd", shape.hidden},
                                    {"n_head", shape.heads},
                                    {"n_inner", shape.ffn},
                                    {"vocab_size", shape.vocab},
                                    {"n_positions", shape.seq}}));
  }
  Value config = Value::Object({{"model_type", shape.experts > 0 ? "mixtral" : "llama"},
                                {"num_hidden_layers", shape.layers},
                                {"hidden_size", shape.hidden},
                                {"num_attention_heads", shape.heads},
                                {"num_key_value_heads", shape.kv_heads},
                                {"intermediate_size", shape.ffn},
                                {"vocab_size", shape.vocab},
                                {"tie_word_embeddings", shape.tied}});
  if (shape.head_dim > 0) config.Add("head_dim", shape.head_dim);
  if (shape.experts > 0) {
    config.Add("num_local_experts", shape.experts);
    config.Add("num_experts_per_tok", shape.experts_per_token);
  }
  return WriteJson(config);
}

}  // namespace podplan::io
