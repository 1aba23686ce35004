// DeepSeek V4's attention. One entry is both the key and the value for all heads. A token attends to a short window,
// and to entries that each pool `ratio` earlier tokens: all of them, or those that an indexer picks.
#pragma once

#include "model/blocks/vocabulary.h"

namespace podplan::model {

struct CompressedAttention {
  static constexpr std::string_view kKind = "compressed";

  int heads = 0;
  int head_dim = 0;
  int rope_dim = 0;  // The part of `head_dim` that is rotated, and that an FP8 cache keeps at 16 bits.
  int q_rank = 0;
  int output_groups = 0;  // Each group of heads is projected to `output_rank` values, and those to the hidden state.
  int output_rank = 0;
  int window = 0;
  int ratio = 0;        // 0 where there is only the window.
  int index_top_k = 0;  // Pooled entries attended to; 0 for all.
  int index_heads = 0;
  int index_dim = 0;

  std::vector<Key> Keys() {
    return {Required("heads", heads, kMostHeads),
            Required("head_dim", head_dim, kWidestHead),
            Required("rope_dim", rope_dim, kWidestHead),
            Required("q_rank", q_rank, kWidestMatrix),
            Required("output_groups", output_groups, kMostHeads),
            Required("output_rank", output_rank, kWidestHead),
            Required("window", window, kLongestContext),
            Optional("ratio", ratio, kLongestContext),
            Optional("index_top_k", index_top_k, kLongestContext),
            Optional("index_heads", index_heads, kMostHeads),
            Optional("index_dim", index_dim, kWidestHead)};
  }

  Block Lower(double hidden) const {
    // Down, norms, up, RoPE with the cache write, attention, its merge, inverse RoPE, two output products.
    constexpr double kKernels = 9;
    const double queries = 1.0 * heads * head_dim;
    const double grouped = 1.0 * output_groups * output_rank;
    Scan recent = Entries();
    recent.window = window;
    Block block{.matrices = {Whole("wq_a", hidden, q_rank), Fused(Whole("wkv", hidden, head_dim))},
                .heads = Heads{.queries = heads, .kv = 1, .key_dim = head_dim, .value_dim = head_dim},
                .scans = {recent},
                .groups = output_groups,
                .vector_params = 1.0 * q_rank + head_dim + heads,
                .inner_width = queries,
                .kernels = kKernels};
    if (ratio > 0) AddPooledEntries(hidden, block);
    block.matrices.insert(block.matrices.end(),
                          {ByOutputs("wq_b", q_rank, queries), ByOutputs("wo_a", queries / output_groups, grouped),
                           ByInputs("wo_b", grouped, hidden)});
    return block;
  }

  Scan Entries() const {
    constexpr Bytes kScales{8};
    return {.heads = heads,
            .kv_heads = 1,
            .entry_width = head_dim,
            .key_width = head_dim,
            .value_width = head_dim,
            .prompt_width = 2 * head_dim,
            .gathered = true,
            .fp8_extra = Bytes(rope_dim) + kScales};
  }

  void AddPooledEntries(double hidden, Block& block) const {
    constexpr double kIndexerKernels = 6;  // Two projections, RoPE with quantisation, scores, top-k, index look-up.
    Scan pooled = Entries();
    pooled.stride = ratio;
    pooled.top_k = index_top_k;
    block.scans.push_back(pooled);
    AddCompressor("compressor", hidden, head_dim, block);
    if (index_heads == 0) return;
    AddCompressor("indexer.compressor", hidden, index_dim, block);
    block.matrices.insert(block.matrices.end(), {Plain(Fused(Whole("indexer.weights_proj", hidden, index_heads))),
                                                 Whole("indexer.wq_b", q_rank, 1.0 * index_heads * index_dim)});
    block.scans.push_back(Indexer(index_heads, index_dim, NumberFormat::kFp8));
    block.scans.back().stride = ratio;
    block.kernels += kIndexerKernels;
  }

  // It makes a value and a weight for each token, and holds both in FP32 until the pool is full. In a layer with an
  // indexer the pools overlap, which doubles both the width and the tokens held.
  void AddCompressor(std::string_view name, double hidden, int width, Block& block) const {
    constexpr double kKernels = 3;  // Projection, saving the state, pooling with the cache write.
    const double overlap = index_top_k > 0 ? 2 : 1;
    const double made = 2 * overlap * width;
    block.matrices.push_back(Plain(Whole(name, hidden, made)));
    block.buffer += Bytes(4) * made * overlap * ratio;
    block.vector_params += (overlap * ratio + 1) * width;  // Positions within the pool, and a norm.
    block.kernels += kKernels;
  }
};

}  // namespace podplan::model
