#include "training/layout.h"

#include <algorithm>
#include <functional>

namespace podplan::training {
namespace {

// Each rank also holds what its mirror image does.
std::vector<model::Stage> Mirrored(const std::vector<model::Stage>& held) {
  std::vector<model::Stage> both = held;
  for (std::size_t rank = 0; rank < held.size(); ++rank) {
    const model::Stage& mirror = held[held.size() - 1 - rank];
    std::ranges::transform(both[rank].layers, mirror.layers, both[rank].layers.begin(), std::plus());
    both[rank].embedding |= mirror.embedding;
    both[rank].head |= mirror.head;
  }
  return both;
}

}  // namespace

Layout LayOut(const model::Model& model, const TrainingSplit& split) {
  const Fold fold = TraitsOf(split.schedule).fold;
  Layout layout{.chunks = DealLayers(model, model::SpareLayers::kLevelWork, split.pp, split.virtual_stages)};
  std::vector<int> rank_of_chunk(layout.chunks.size());
  for (int chunk = 0; chunk < split.chunks(); ++chunk) rank_of_chunk[chunk] = RankOfChunk(fold, split.pp, chunk);
  std::vector<model::Stage> held = StagesOf(model, layout.chunks, rank_of_chunk);
  if (fold == Fold::kMirrored) {
    held = Mirrored(held);
    layout.share = 0.5;
  }
  for (int rank = 0; rank < split.pp; ++rank) {
    const auto same =
        std::ranges::find_if(layout.stages, [&](const model::Stage& other) { return other == held[rank]; });
    layout.stage_of_rank.push_back(static_cast<int>(same - layout.stages.begin()));
    if (same == layout.stages.end()) {
      layout.stages.push_back({held[rank], rank});
    } else {
      ++same->copies;
    }
  }
  return layout;
}

}  // namespace podplan::training
