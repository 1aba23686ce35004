// A language model as a list of layers, each a list of lowered blocks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/block.h"

namespace podplan::model {

struct LayerKind {
  std::vector<Block> blocks;
  int count = 0;  // How many of the model's layers are of this kind.
};

struct Model {
  std::string name;
  int hidden = 0;
  int vocab = 0;
  std::optional<int> max_context;
  bool tied_embeddings = false;
  int learned_positions = 0;    // Rows of a position embedding, as in GPT-2.
  double layer_embeddings = 0;  // Parameters of further tables that tokens are looked up in, as in small Gemmas.
  int streams = 1;              // Residual streams of `hidden` values, all of which pass from stage to stage.

  std::vector<LayerKind> kinds;
  std::vector<int> order;  // For each layer from the input on, its index in `kinds`.

  Format head_format;                     // Of the output head. The input embedding always takes 16 bits.
  NumberFormat kv = NumberFormat::kBf16;  // The checkpoint's choice, which `--kv auto` follows.

  // Counted apart, and in no total. The multi-token prediction layers load only for speculative decoding; each of them
  // drafts one token and shares the output head.
  std::vector<LayerKind> draft;
  double encoder_params = 0;    // Of a vision or audio tower, at 16 bits.
  std::optional<Bytes> stored;  // All the checkpoint's tensors, where its folder says.

  // What the config holds that is not priced. Shown as warnings.
  std::vector<std::string> notes;

  int layers() const { return static_cast<int>(order.size()); }
  void AddLayer(std::vector<Block> blocks);

  Matrix Head() const;

  template <typename Test>
  bool AnyBlock(Test test) const {
    for (const LayerKind& layer : kinds) {
      if (std::ranges::any_of(layer.blocks, test)) return true;
    }
    return false;
  }

  // The fewest query and KV heads in any block, which is what limits TP.
  int heads() const;
  int kv_heads() const;

  // Of the block with the most routed experts; 0 for a dense model.
  int experts() const;
  bool has_experts() const { return experts() > 0; }

  // What kernels and launch rules turn on.
  bool has_state() const;  // Linear attention or Mamba.
  bool has_windows() const;
  bool has_latent_attention() const;
  bool has_sparse_attention() const;
};

// Why no engine can divide the model's heads among `tp` ranks, such as "TP must divide the query heads"; else empty.
std::string_view WhyNotTp(const Model& model, int tp);

// `model` as a checkpoint in `format` would store it. A checkpoint already in that format keeps its own mix.
// Otherwise it follows published checkpoints. Of an expert model, MXFP4 quantises only the routed experts, and so does
// INT4 where attention is latent or linear. NVFP4 leaves latent attention at 16 bits. The rest cover every layer.
Model WithWeights(Model model, NumberFormat format);

// The format that holds most of the parameters, by which a checkpoint is known.
NumberFormat MainFormat(const Model& model);

}  // namespace podplan::model
