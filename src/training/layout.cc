#include "training/layout.h"

#include <algorithm>

namespace podplan::training {

Layout LayOut(const model::Model& model, int pp, int virtual_stages) {
  Layout layout{.chunks = DealLayers(model, model::SpareLayers::kLevelWork, pp, virtual_stages)};
  std::vector<int> rank_of_chunk(layout.chunks.size());
  for (int chunk = 0; chunk < pp * virtual_stages; ++chunk) rank_of_chunk[chunk] = chunk % pp;
  const std::vector<model::Stage> held = StagesOf(model, layout.chunks, rank_of_chunk);
  for (int rank = 0; rank < pp; ++rank) {
    const Stage stage{
        .rank = rank, .layers = held[rank].layers, .embedding = held[rank].embedding, .loss = held[rank].head};
    const auto same = std::ranges::find_if(layout.stages, [&](const Stage& other) {
      return other.layers == stage.layers && !other.embedding && !stage.loss;
    });
    layout.stage_of_rank.push_back(static_cast<int>(same - layout.stages.begin()));
    if (same == layout.stages.end()) {
      layout.stages.push_back(stage);
    } else {
      ++same->copies;
    }
  }
  return layout;
}

}  // namespace podplan::training
