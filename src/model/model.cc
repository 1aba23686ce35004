#include "model/model.h"

#include <algorithm>
#include <array>
#include <utility>

namespace podplan::model {
namespace {

// 1 where no block has heads.
int Fewest(const Model& model, int Heads::*count) {
  int fewest = 0;
  for (const LayerKind& layer : model.kinds) {
    for (const Block& block : layer.blocks) {
      if (block.heads && (fewest == 0 || *block.heads.*count < fewest)) fewest = *block.heads.*count;
    }
  }
  return std::max(1, fewest);
}

bool AnyScan(const Model& model, int Scan::*limit) {
  return model.AnyBlock([&](const Block& block) {
    return std::ranges::any_of(block.scans, [&](const Scan& scan) { return scan.*limit > 0; });
  });
}

void Convert(const Model& model, NumberFormat number, std::vector<Block>& blocks) {
  const bool experts = model.has_experts();
  const bool plain_attention = !model.has_latent_attention() && !model.has_state();
  const bool experts_only =
      experts && (number == NumberFormat::kMxfp4 || (number == NumberFormat::kInt4 && !plain_attention));
  const bool spares_attention = number == NumberFormat::kNvfp4 && model.has_latent_attention();
  const Format format = PublishedFormat(number, experts);
  for (Block& block : blocks) {
    for (Matrix& matrix : block.matrices) {
      const bool spared = (experts_only && matrix.use != Use::kExpert) || (spares_attention && block.heads);
      matrix.format = matrix.quantisable && !spared ? format : Format();
    }
  }
}

}  // namespace

void Model::AddLayer(std::vector<Block> blocks) {
  auto kind = std::ranges::find(kinds, blocks, &LayerKind::blocks);
  if (kind == kinds.end()) kind = kinds.insert(kind, {std::move(blocks)});
  ++kind->count;
  for (const Block& block : kind->blocks) streams = std::max(streams, block.Size("streams"));
  order.push_back(static_cast<int>(kind - kinds.begin()));
}

Matrix Model::Head() const {
  return {.name = "lm_head", .in = 1.0 * hidden, .out = 1.0 * vocab, .cut = Cut::kOutputs, .format = head_format};
}

int Model::heads() const { return Fewest(*this, &Heads::queries); }

int Model::kv_heads() const { return Fewest(*this, &Heads::kv); }

int Model::experts() const {
  int most = 0;
  for (const LayerKind& layer : kinds) {
    for (const Block& block : layer.blocks) {
      if (block.routing) most = std::max(most, block.routing->experts);
    }
  }
  return most;
}

bool Model::has_state() const {
  return AnyBlock([](const Block& block) { return block.recurrence.has_value(); });
}

bool Model::has_windows() const { return AnyScan(*this, &Scan::window); }

bool Model::has_latent_attention() const {
  return AnyBlock([](const Block& block) { return block.heads && block.heads->latent; });
}

bool Model::has_sparse_attention() const { return AnyScan(*this, &Scan::top_k); }

std::string_view WhyNotTp(const Model& model, int tp) {
  for (const LayerKind& layer : model.kinds) {
    for (const Block& block : layer.blocks) {
      if (!block.heads) continue;
      if (block.heads->queries % tp != 0) return "TP must divide the query heads";
      if (block.groups % tp != 0) return "TP must divide the groups of heads";
      if (block.heads->kv % tp == 0) continue;
      if (block.recurrence && block.heads->kv > 1)
        return "TP must divide linear attention's key heads, or Mamba's groups";
      if (tp % block.heads->kv != 0) return "TP must divide the KV heads, or copy them evenly";
    }
  }
  return {};
}

Model WithWeights(Model model, NumberFormat format) {
  if (MainFormat(model) == format) return model;
  // Layers that differed only in their formats become one kind.
  std::vector<LayerKind> kinds = model.kinds;
  for (LayerKind& layer : kinds) Convert(model, format, layer.blocks);
  for (LayerKind& layer : model.draft) Convert(model, format, layer.blocks);
  const std::vector<int> order = std::exchange(model.order, {});
  model.kinds.clear();
  for (const int kind : order) model.AddLayer(kinds[kind].blocks);
  model.head_format = {};
  return model;
}

NumberFormat MainFormat(const Model& model) {
  std::array<double, kNumberFormats.names.size()> params{};
  for (const LayerKind& layer : model.kinds) {
    for (const Block& block : layer.blocks) {
      for (const Matrix& matrix : block.matrices) {
        params[static_cast<std::size_t>(matrix.format.number)] += layer.count * block.HeldParams(matrix);
      }
    }
  }
  return static_cast<NumberFormat>(std::ranges::max_element(params) - params.begin());
}

}  // namespace podplan::model
