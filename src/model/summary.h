// A model as a report describes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/model.h"

namespace podplan::model {

// The layer's token mixer and its FFN. Either may be absent, and then has sizes of 0.
struct LayerSummary {
  int layers = 0;
  std::string_view attention = "none";  // A kind of block, or "sliding" or "sparse" where that says more.
  int heads = 0;
  int kv_heads = 0;
  std::optional<int> window;
  std::optional<int> ratio;  // Tokens to a pooled entry.
  int ffn_width = 0;
  int experts = 0;
  int experts_per_token = 0;
  int shared_width = 0;
  std::vector<std::string> formats;
};

LayerSummary Summarise(const LayerKind& layer);

struct WeightPart {
  std::string_view name;  // "attention", "routed experts".
  Format format;
  double params = 0;

  Bytes bytes() const { return format.BytesPerWeight() * params; }
};

// By role and format, the largest first. They add up to TotalParams and WeightBytes.
std::vector<WeightPart> WeightParts(const Model& model);

}  // namespace podplan::model
