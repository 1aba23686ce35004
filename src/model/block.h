// One block of a layer, lowered to what a GPU runs: matrix products, scans of a cache, a recurrence, routing. Serving
// and training price these operators and never ask what kind of block they came from. The kinds are in model/blocks.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/format.h"

namespace podplan::model {

// Activations, and weights that are not quantised.
inline constexpr Bytes kSixteenBits{2};

// How tensor parallelism divides a matrix.
enum class Cut { kWhole, kOutputs, kInputs };

// Which tokens meet a matrix: all of them, all of them to be scored for routing, or those routed to one expert.
enum class Use { kDense, kRouter, kExpert };

struct Matrix {
  std::string_view name;  // As most checkpoints have it: "q_proj", "experts.down_proj".
  double in = 0;
  double out = 0;
  Cut cut = Cut::kWhole;
  Use use = Use::kDense;
  int heads = 0;       // If set, the outputs are this many KV heads, which TP copies rather than cuts.
  bool fused = false;  // It runs in one kernel with the matrix before it.
  bool quantisable = true;
  Format format;

  double params() const { return in * out; }

  // What one of `ranks` holds of it.
  double ParamsOnRank(int ranks) const;

  // Whether two of `ranks` would have to share a scale, which no engine can load.
  bool SplitsGroup(int ranks) const;
};

// The queries, keys and values that a block's projections make for each token.
struct Heads {
  int queries = 0;
  int kv = 0;
  int key_dim = 0;
  int value_dim = 0;
  bool latent = false;  // One latent is cached for all heads; training expands it to a key and a value for each.
  bool normed = false;  // Queries and keys pass through a norm.
  bool gated = false;   // The output passes through a gate.

  // Past one KV head a rank, heads are copied.
  int KvOnRank(int tp) const { return (kv + tp - 1) / tp; }
};

// Each new token is scored against the entries that earlier ones left in a cache.
struct Scan {
  int heads = 0;
  int kv_heads = 0;
  int entry_width = 0;  // Values in one KV head's entry.
  // Multiply-adds for one head against one entry, to score it and to add it to the output.
  int key_width = 0;
  int value_width = 0;
  int prompt_width = 0;  // Both together in a prompt or in training, where latents are expanded first.

  int window = 0;  // If set, only this many tokens are kept.
  int stride = 1;  // Tokens that one entry stands for.
  int top_k = 0;   // If set, only this many entries are attended to, which an indexer has picked.

  bool indexer = false;   // It only picks entries: it runs whole on every TP rank, with no softmax or backward pass.
  bool gathered = false;  // Its kernel fetches latents by index, in prompts too.
  bool borrowed = false;  // The cache is an earlier layer's.
  std::optional<NumberFormat> format;  // Where the cache's format does not apply.
  Bytes fp8_extra;  // What an FP8 entry takes beyond a byte a value: its scales, and parts kept at 16 bits.

  // For one entry on one of `tp` ranks, in a cache of format `kv`.
  Bytes EntryBytes(NumberFormat kv, int tp) const;

  // The entries that the token after `context` others attends to.
  double Attended(double context) const { return std::min(context, Reach()) / stride; }

  // The same on average over a causal sequence of `length` tokens.
  double MeanAttended(double length) const;

  // The most tokens that the entries it attends to stand for.
  double Reach() const;

  bool operator==(const Scan&) const = default;
};

// A state of fixed size that each token updates, in place of a cache. TP divides it.
struct Recurrence {
  double values = 0;
  double conv_values = 0;      // The last few inputs of a short convolution.
  double flops_per_value = 0;  // For each token.
  int chunk = 64;              // Tokens of a prompt between which the state goes through memory.

  Bytes bytes() const { return Bytes(4) * values + kSixteenBits * conv_values; }  // The state is kept in FP32.
  Flops flops() const { return Flops(flops_per_value * values); }
  bool operator==(const Recurrence&) const = default;
};

// Each token goes to a few of many experts, and so to the ranks that hold them.
struct Routing {
  int experts = 0;
  int per_token = 0;
  int token_width = 0;       // Values sent for each copy of a token.
  int expert_width = 0;      // Between an expert's matrices.
  int groups = 0;            // If set, the experts form this many groups,
  int groups_per_token = 0;  // and a token picks within this many of them.

  bool operator==(const Routing&) const = default;
};

// A size or a switch of a block, under its key in a model file.
struct Dimension {
  std::string_view key;
  int value = 0;
  bool is_switch = false;
  bool usual = false;  // A file may leave it out.

  bool operator==(const Dimension&) const = default;
};

// A block reads the hidden state through a norm and adds its result back.
struct Block {
  std::string_view kind;              // "gqa", "experts": for reports, files and launch commands, never for pricing.
  std::vector<Dimension> dimensions;  // Likewise.

  std::vector<Matrix> matrices;
  std::optional<Heads> heads;  // Of a block that mixes tokens. One that works on each token alone has none.
  std::vector<Scan> scans;
  std::optional<Recurrence> recurrence;
  std::optional<Routing> routing;
  Bytes buffer;    // Kept for each sequence besides the cache, whole on every rank.
  int groups = 0;  // If set, its heads form this many groups, which TP must divide.

  double vector_params = 0;  // Norms and biases: 16 bits, and whole on every rank.
  double inner_width = 0;    // Of the activations between its dense products, which TP divides.
  double kernels = 0;        // In a decode pass, besides its norm and those that quantise, route or absorb latents.
  bool biased = false;       // Its products add a bias.

  // The value under `key`, or 0.
  int Size(std::string_view key) const;

  // Of the matrices with this use; for kExpert, those of one expert.
  double Params(Use use) const;

  // Of one of its matrices, with a copy for each expert.
  double HeldParams(const Matrix& matrix) const;

  // The parameters that a token is multiplied by, the router's aside.
  double ActiveParams() const;

  // Whether TP leaves each rank with a partial sum of the dense matrices' result, which an all-reduce completes.
  bool Reduces() const;

  // The same shape in the same formats.
  bool operator==(const Block& other) const;
};

}  // namespace podplan::model
