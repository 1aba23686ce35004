#include "io/model/block_tree.h"

#include <algorithm>

#include "io/model/format_text.h"
#include "model/shape.h"

namespace podplan::io {
namespace {

using model::Block;
using model::Matrix;

model::Shape ShapeNamed(const Field& kind) {
  const std::vector<model::Shape> shapes = model::BlankShapes();
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (const model::Shape& shape : shapes) names.emplace_back(KindOf(shape));
  return shapes[IndexOfName(kind.Text(), names, kind.Where(), "kind of block")];
}

// `allowed` are the keys that `field` may have besides the shape's own.
Block ReadSizes(const Field& field, model::Shape shape, int hidden, std::vector<std::string> allowed) {
  const std::vector<model::Key> keys = KeysOf(shape);
  for (const model::Key& key : keys) allowed.emplace_back(key.name);
  field.AllowOnly(allowed);
  for (const model::Key& key : keys) {
    if (!field[key.name] && !key.required) continue;
    if (key.size != nullptr) {
      *key.size = field[key.name].Int(key.required ? 1 : 0, key.most);
    } else {
      *key.flag = field[key.name].Flag();
    }
  }
  Block block = Lower(shape, hidden);
  if (block.heads && block.heads->queries % block.heads->kv != 0)
    field.Fail("its KV heads or groups must divide heads");
  if ((block.Size("index_heads") > 0) != (block.Size("index_dim") > 0)) {
    field.Fail("an indexer needs both index_heads and index_dim");
  }
  if (block.routing) field["experts_per_token"].Int(1, block.routing->experts);
  return block;
}

void ReadExceptions(const Field& except, Block& block) {
  std::vector<std::string> names;
  for (Matrix& matrix : block.matrices) {
    if (!matrix.quantisable) continue;
    names.emplace_back(matrix.name);
    if (except[matrix.name]) matrix.format = FormatFromText(except[matrix.name]);
  }
  except.AllowOnly(names);
}

model::Format CommonestFormat(const Block& block) {
  std::vector<model::Format> formats;
  for (const Matrix& matrix : block.matrices) {
    if (matrix.quantisable) formats.push_back(matrix.format);
  }
  if (formats.empty()) return {};
  return std::ranges::max(formats, {},
                          [&](const model::Format& format) { return std::ranges::count(formats, format); });
}

}  // namespace

Block BlockFromTree(const Field& field, int hidden) {
  Block block = ReadSizes(field, ShapeNamed(field["kind"]), hidden, {"kind", "weights", "except"});
  const model::Format format = field["weights"] ? FormatFromText(field["weights"]) : model::Format();
  for (Matrix& matrix : block.matrices) {
    if (matrix.quantisable) matrix.format = format;
  }
  if (field["except"]) ReadExceptions(field["except"], block);
  return block;
}

Value BlockToTree(const Block& block) {
  Value tree = Value::Object({{"kind", block.kind}});
  for (const auto& [key, value, is_switch, usual] : block.dimensions) {
    if (!usual) tree.Add(key, is_switch ? Value(value != 0) : Value(value));
  }
  const model::Format common = CommonestFormat(block);
  if (common != model::Format()) tree.Add("weights", FormatText(common));
  Value except = Value::Object();
  for (const Matrix& matrix : block.matrices) {
    if (matrix.quantisable && matrix.format != common) except.Add(matrix.name, FormatText(matrix.format));
  }
  if (!except.members().empty()) tree.Add("except", std::move(except));
  return tree;
}

std::vector<Block> BlocksOfFormatOne(const Field& layer, const Field& weights, int hidden, bool has_experts) {
  constexpr EnumNames<int, 5> kAttentionKinds{"attention kind", {"gqa", "sliding", "mla", "sparse", "linear"}};
  // The indexer of format 1 kept its keys without scales.
  const model::Shape attention[] = {model::Attention(), model::Attention(), model::LatentAttention(),
                                    model::LatentAttention{.index_scales = false}, model::DeltaRule()};
  layer.AllowOnly({"attention", "ffn"});
  weights.AllowOnly({"attention", "dense", "experts"});
  const model::Shape ffn = layer["ffn"]["experts"] ? model::Shape(model::Experts()) : model::Mlp();
  // Every kind of attention took the three switches of GQA.
  std::vector<Block> blocks = {
      ReadSizes(layer["attention"], attention[layer["attention"]["kind"].Choice(kAttentionKinds)], hidden,
                {"kind", "output_gate", "qk_norm", "bias"}),
      ReadSizes(layer["ffn"], ffn, hidden, {})};
  for (Block& block : blocks) {
    for (Matrix& matrix : block.matrices) {
      const char* part = block.heads ? "attention" : matrix.use == model::Use::kExpert ? "experts" : "dense";
      const model::NumberFormat number = weights[part].Choice(model::kNumberFormats);
      if (matrix.quantisable) matrix.format = model::PublishedFormat(number, has_experts);
    }
  }
  return blocks;
}

}  // namespace podplan::io
