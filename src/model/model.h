// A language model as a list of layer kinds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "model/number_format.h"

namespace podplan::model {

enum class AttentionKind {
  kGqa,      // Multi-head and grouped-query attention over the whole context.
  kSliding,  // GQA over the last `window` tokens.
  kMla,      // Latent attention: one compressed KV vector for all heads.
  kSparse,   // MLA over the `index_top_k` tokens that a small indexer picks.
  kLinear,   // A gated delta rule: a fixed state in place of a KV cache.
};
inline constexpr EnumNames<AttentionKind, 5> kAttentionKinds{"attention kind",
                                                             {"gqa", "sliding", "mla", "sparse", "linear"}};

struct Attention {
  AttentionKind kind = AttentionKind::kGqa;
  int heads = 0;      // Query heads; value heads for kLinear.
  int kv_heads = 0;   // 1 for latent kinds; key heads for kLinear.
  int head_dim = 0;   // Of a query or key; for latent kinds, without `rope_dim`.
  int value_dim = 0;  // Of a value head.
  int window = 0;     // kSliding only.

  int q_rank = 0;  // Latent kinds; 0 where queries are not compressed.
  int kv_rank = 0;
  int rope_dim = 0;

  int index_heads = 0;  // kSparse only.
  int index_dim = 0;
  int index_top_k = 0;

  int conv_kernel = 0;  // kLinear only.

  bool output_gate = false;  // The query projection also yields a gate for the output.
  bool qk_norm = false;
  bool bias = false;

  bool latent() const { return kind == AttentionKind::kMla || kind == AttentionKind::kSparse; }
  bool operator==(const Attention&) const = default;
};

struct Ffn {
  int width = 0;      // Of the dense FFN, or of one routed expert.
  bool gated = true;  // Three matrices (SwiGLU) rather than two (GELU).
  bool bias = false;
  int experts = 0;  // 0 for a dense FFN.
  int experts_per_token = 0;
  int shared_width = 0;  // Of all shared experts together.

  bool routed() const { return experts > 0; }
  int matrices() const { return gated ? 3 : 2; }
  bool operator==(const Ffn&) const = default;
};

struct LayerKind {
  Attention attention;
  Ffn ffn;
  int count = 0;  // How many of the model's layers are of this kind.
};

// How a checkpoint stores each part. Embeddings, the output head, norms and routers always take 16 bits.
struct WeightFormats {
  NumberFormat attention = NumberFormat::kBf16;
  NumberFormat dense = NumberFormat::kBf16;  // Dense FFNs and shared experts.
  NumberFormat experts = NumberFormat::kBf16;
};

struct Model {
  std::string name;
  int hidden = 0;
  int vocab = 0;
  std::optional<int> max_context;
  bool tied_embeddings = false;
  int learned_positions = 0;  // Rows of a position embedding, as in GPT-2.

  std::vector<LayerKind> kinds;
  std::vector<int> order;  // For each layer from the input on, its index in `kinds`.

  WeightFormats weights;
  NumberFormat kv = NumberFormat::kBf16;  // The checkpoint's choice, which `--kv auto` follows.

  // What the config holds that is not priced, such as a vision tower. Shown as warnings.
  std::vector<std::string> notes;

  int layers() const { return static_cast<int>(order.size()); }
  bool has_experts() const;

  // The fewest query and KV heads in any layer, which is what limits TP.
  int heads() const;
  int kv_heads() const;

  // Of the layer with the most routed experts; 0 for a dense model.
  int experts() const;

  void AddLayer(const Attention& attention, const Ffn& ffn);
};

// `model` as a checkpoint in `format` would store it. A checkpoint already in that format keeps its own mix.
// Otherwise MXFP4 and INT4 quantise only the routed experts of an expert model, NVFP4 leaves latent attention at 16
// bits, and the other formats cover every layer, as published checkpoints do.
Model WithWeights(Model model, NumberFormat format);

// The format that holds most of the parameters, by which a checkpoint is known.
NumberFormat MainFormat(const Model& model);

}  // namespace podplan::model
