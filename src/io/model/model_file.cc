#include "io/model/model_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/model/block_tree.h"
#include "io/model/format_text.h"
#include "model/limits.h"

namespace podplan::io {
namespace {

using model::Block;
using model::LayerKind;

constexpr int kModelFormat = 2;

std::vector<Block> ReadBlocks(const Field& list, int hidden) {
  const std::vector<Field> items = list.Items();
  if (std::ssize(items) > model::kMostBlocks) {
    list.Fail(fmt::format("has more than the limit of {} blocks", model::kMostBlocks));
  }
  std::vector<Block> blocks;
  blocks.reserve(items.size());
  for (const Field& item : items) blocks.push_back(BlockFromTree(item, hidden));
  return blocks;
}

std::vector<std::vector<Block>> ReadKinds(const Field& root, const std::vector<std::string>& names, int hidden) {
  const Field field = root["kinds"];
  if (std::ssize(names) > model::kMostKinds)
    field.Fail(fmt::format("has more than the limit of {}", model::kMostKinds));
  const bool first_format = root["format"].Int(1, kModelFormat) == 1;
  const bool has_experts = first_format && std::ranges::any_of(names, [&](const std::string& name) {
                             return static_cast<bool>(field[name]["ffn"]["experts"]);
                           });
  std::vector<std::vector<Block>> kinds;
  kinds.reserve(names.size());
  for (const std::string& name : names) {
    kinds.push_back(first_format ? BlocksOfFormatOne(field[name], root["weights"], hidden, has_experts)
                                 : ReadBlocks(field[name], hidden));
  }
  return kinds;
}

// Entries such as "dense" or "experts * 58", repeated until there are enough layers.
void ReadLayers(const Field& root, model::Model& model) {
  const std::vector<std::string> names = root["kinds"].Keys();
  const std::vector<std::vector<Block>> kinds = ReadKinds(root, names, model.hidden);
  const int layers = root["layers"].Int(1, model::kMostLayers);
  std::vector<std::size_t> pattern;
  for (const Field& entry : root["pattern"].Items()) {
    const std::string text = entry.Text();
    const auto star = text.find('*');
    const auto count = star == std::string::npos ? 1 : ParseInteger(text.substr(star + 1), entry.Where(), 1, layers);
    pattern.insert(pattern.end(), count, IndexOfName(text.substr(0, star), names, entry.Where(), "layer kind"));
    if (std::ssize(pattern) > layers) entry.Fail(fmt::format("runs past the {} layers", layers));
  }
  if (pattern.empty()) root["pattern"].Fail("is empty");
  for (int layer = 0; layer < layers; ++layer) model.AddLayer(kinds[pattern[layer % pattern.size()]]);
}

std::vector<std::string> KindNames(const model::Model& model) {
  std::vector<std::string> names;
  for (const LayerKind& kind : model.kinds) {
    std::vector<std::string> blocks;
    blocks.reserve(kind.blocks.size());
    for (const Block& block : kind.blocks) {
      if (std::ranges::count(blocks, block.kind) == 0) blocks.emplace_back(block.kind);
    }
    std::string name = blocks.empty() ? "empty" : Join(blocks, "_");
    if (std::ranges::count(names, name) > 0) name += fmt::format("_{}", names.size());
    names.push_back(name);
  }
  return names;
}

// The shortest pattern that repeats to give `order`.
std::vector<std::string> Pattern(const std::vector<int>& order, const std::vector<std::string>& names) {
  auto end = order.begin() + 1;
  while (!std::equal(end, order.end(), order.begin())) ++end;
  std::vector<std::string> entries;
  for (auto run = order.begin(); run != end;) {
    const auto next = std::find_if(run, end, [&](int kind) { return kind != *run; });
    entries.push_back(next - run == 1 ? names[*run] : fmt::format("{} * {}", names[*run], next - run));
    run = next;
  }
  return entries;
}

}  // namespace

model::Model ModelFromTree(const Field& root) {
  if (!root["format"]) root.Fail("is not a model file: it has no format key", "A config.json must be named *.json");
  const int format = root["format"].Int(1, 1'000'000);
  if (format > kModelFormat) {
    root["format"].Fail(fmt::format("is newer than this podplan's {}", kModelFormat), "Upgrade podplan");
  }
  root.AllowOnly({"format", "name", "hidden", "vocab", "max_context", "tied_embeddings", "learned_positions",
                  "layer_embeddings", format == 1 ? "weights" : "head", "kv", "layers", "pattern", "kinds", "draft",
                  "encoder_params", "notes"});
  model::Model model{.name = root["name"].Text(),
                     .hidden = root["hidden"].Int(1, model::kWidestMatrix),
                     .vocab = root["vocab"].Int(1, model::kWidestMatrix),
                     .tied_embeddings = root["tied_embeddings"] && root["tied_embeddings"].Flag()};
  if (root["max_context"]) model.max_context = root["max_context"].Int(1, model::kLongestContext);
  if (root["learned_positions"]) model.learned_positions = root["learned_positions"].Int(0, model::kLongestContext);
  if (root["layer_embeddings"]) model.layer_embeddings = root["layer_embeddings"].Number(0, model::kMostOuterParams);
  if (root["head"]) model.head_format = FormatFromText(root["head"]);
  if (root["kv"]) model.kv = root["kv"].Choice(model::kNumberFormats);
  if (const Field draft = root["draft"]) {
    draft.AllowOnly({"layers", "blocks"});
    model.draft = {{ReadBlocks(draft["blocks"], model.hidden), draft["layers"].Int(1, model::kMostLayers)}};
  }
  if (root["encoder_params"]) model.encoder_params = root["encoder_params"].Number(0, model::kMostOuterParams);
  if (root["notes"]) {
    for (const Field& note : root["notes"].Items()) model.notes.push_back(note.Text());
  }
  ReadLayers(root, model);
  return model;
}

Value ModelToTree(const model::Model& model) {
  Value tree =
      Value::Object({{"format", kModelFormat}, {"name", model.name}, {"hidden", model.hidden}, {"vocab", model.vocab}});
  if (model.max_context) tree.Add("max_context", *model.max_context);
  if (model.tied_embeddings) tree.Add("tied_embeddings", true);
  if (model.learned_positions > 0) tree.Add("learned_positions", model.learned_positions);
  if (model.layer_embeddings > 0) tree.Add("layer_embeddings", static_cast<std::int64_t>(model.layer_embeddings));
  if (model.head_format != model::Format()) tree.Add("head", FormatText(model.head_format));
  tree.Add("kv", model::kNumberFormats[model.kv]);
  const std::vector<std::string> names = KindNames(model);
  tree.Add("layers", model.layers());
  tree.Add("pattern", Pattern(model.order, names));
  Value kinds = Value::Object();
  for (std::size_t index = 0; index < names.size(); ++index) {
    kinds.Add(names[index], Value::Array(model.kinds[index].blocks, BlockToTree));
  }
  tree.Add("kinds", std::move(kinds));
  for (const LayerKind& draft : model.draft) {
    tree.Add("draft", Value::Object({{"layers", draft.count}, {"blocks", Value::Array(draft.blocks, BlockToTree)}}));
  }
  if (model.encoder_params > 0) tree.Add("encoder_params", static_cast<std::int64_t>(model.encoder_params));
  if (!model.notes.empty()) tree.Add("notes", model.notes);
  return tree;
}

}  // namespace podplan::io
