// What a kind of block is written with. A kind is a struct of sizes that has:
//   kKind          its name in model files
//   Keys()         its sizes and switches, under their keys in model files
//   Lower(hidden)  its operators, for a hidden state of that width
#pragma once

#include <string_view>
#include <vector>

#include "model/block.h"
#include "model/limits.h"

namespace podplan::model {

// Points into the struct that returned it.
struct Key {
  std::string_view name;
  int* size = nullptr;
  bool* flag = nullptr;
  int most = 0;
  bool required = false;
};

inline Key Required(std::string_view name, int& size, int most) { return {name, &size, nullptr, most, true}; }
inline Key Optional(std::string_view name, int& size, int most) { return {name, &size, nullptr, most}; }
inline Key Switch(std::string_view name, bool& flag) { return {name, nullptr, &flag}; }

inline Matrix Whole(std::string_view name, double in, double out) { return {name, in, out, Cut::kWhole}; }
inline Matrix ByOutputs(std::string_view name, double in, double out) { return {name, in, out, Cut::kOutputs}; }
inline Matrix ByInputs(std::string_view name, double in, double out) { return {name, in, out, Cut::kInputs}; }

inline Matrix ByKvHeads(std::string_view name, double in, int heads, double head_dim) {
  return {.name = name, .in = in, .out = heads * head_dim, .cut = Cut::kOutputs, .heads = heads};
}

inline Matrix Fused(Matrix matrix) {
  matrix.fused = true;
  return matrix;
}

// No checkpoint quantises it.
inline Matrix Plain(Matrix matrix) {
  matrix.quantisable = false;
  return matrix;
}

// Besides the one that every block starts with.
inline void AddNorm(double hidden, Block& block) {
  block.vector_params += hidden;
  ++block.kernels;
}

// All its heads score one key for each token. An FP8 key has an FP32 scale.
inline Scan Indexer(int heads, int key_dim, NumberFormat format) {
  return {.heads = heads,
          .kv_heads = 1,
          .entry_width = key_dim,
          .key_width = key_dim,
          .prompt_width = key_dim,
          .indexer = true,
          .format = format,
          .fp8_extra = Bytes(4)};
}

}  // namespace podplan::model
