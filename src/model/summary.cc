#include "model/summary.h"

#include <algorithm>

#include "model/size.h"

namespace podplan::model {
namespace {

void DescribeMixer(const Block& block, LayerSummary& summary) {
  summary.attention = block.kind;
  summary.heads = block.Size("heads");
  summary.kv_heads = block.heads.value_or(Heads()).kv;
  if (block.Size("window") > 0) summary.window = block.Size("window");
  if (block.Size("ratio") > 0) {
    summary.ratio = block.Size("ratio");
  } else if (summary.window) {
    summary.attention = "sliding";
  } else if (block.Size("index_top_k") > 0) {
    summary.attention = block.Size("index_heads") > 0 ? "sparse" : "sparse, shared picks";
  }
}

std::string_view RoleOf(const Block& block, const Matrix& matrix) {
  if (!matrix.quantisable) return "other";
  if (block.heads) return block.recurrence ? "linear attention or Mamba" : "attention";
  return matrix.use == Use::kExpert ? "routed experts" : "dense FFNs";
}

void AddPart(const WeightPart& part, std::vector<WeightPart>& parts) {
  const auto same = std::ranges::find_if(
      parts, [&](const WeightPart& other) { return other.name == part.name && other.format == part.format; });
  if (same != parts.end()) {
    same->params += part.params;
  } else if (part.params > 0) {
    parts.push_back(part);
  }
}

}  // namespace

LayerSummary Summarise(const LayerKind& layer) {
  LayerSummary summary{.layers = layer.count};
  for (const Block& block : layer.blocks) {
    if (block.heads) DescribeMixer(block, summary);
    if (block.Size("width") > 0) {
      summary.ffn_width = block.Size("width");
      summary.experts = block.Size("experts");
      summary.experts_per_token = block.Size("experts_per_token");
      summary.shared_width = block.Size("shared_width");
    }
    for (const Matrix& matrix : block.matrices) {
      const std::string_view format = kNumberFormats[matrix.format.number];
      if (matrix.quantisable && std::ranges::count(summary.formats, format) == 0) summary.formats.emplace_back(format);
    }
  }
  return summary;
}

std::vector<WeightPart> WeightParts(const Model& model) {
  std::vector<WeightPart> parts;
  for (const LayerKind& layer : model.kinds) {
    for (const Block& block : layer.blocks) {
      AddPart({"other", {}, layer.count * block.vector_params}, parts);
      for (const Matrix& matrix : block.matrices) {
        AddPart({RoleOf(block, matrix), matrix.format, layer.count * block.HeldParams(matrix)}, parts);
      }
    }
  }
  const double positions = 1.0 * model.learned_positions * model.hidden;
  AddPart({"embeddings", {}, EmbeddingParams(model) + model.layer_embeddings + positions}, parts);
  AddPart({"output head", model.head_format, model.tied_embeddings ? 0 : EmbeddingParams(model)}, parts);
  AddPart({"other", {}, 1.0 * model.hidden}, parts);
  std::ranges::stable_sort(parts, std::greater(), &WeightPart::bytes);
  return parts;
}

}  // namespace podplan::model
