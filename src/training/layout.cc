#include "training/layout.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "model/size.h"

namespace podplan::training {
namespace {

// The output head's work, in layers.
double HeadWeight(const model::Model& model) {
  const double head = model::EmbeddingParams(model);
  const double tables = head * (model.has_experts() || model.tied_embeddings ? 1 : 2);
  return head * model.layers() / (model::ActiveParams(model) - tables);
}

// The chunk of `rank` that should give up a layer, or -1 if none can. Taking the latest of its fullest keeps each round
// of an interleaved schedule level across ranks.
int Donor(const std::vector<int>& chunks, int rank, int pp) {
  const int count = static_cast<int>(chunks.size());
  int donor = -1;
  for (int chunk = rank; chunk < count; chunk += pp) {
    const int least = chunk == 0 || chunk == count - 1 ? 0 : 1;
    if (chunks[chunk] > least && (donor < 0 || chunks[chunk] >= chunks[donor])) donor = chunk;
  }
  return donor;
}

std::vector<int> ChunkSizes(const model::Model& model, int pp, int count) {
  const int most = CeilDiv(model.layers(), count);
  std::vector<int> chunks(count, most);
  int excess = most * count - model.layers();
  if (EndsCanGive(model.layers(), count)) {
    const int level = static_cast<int>(std::lround(std::min<double>(most, (excess + HeadWeight(model)) / 2)));
    const int last = std::clamp(level, std::max(0, excess - most), excess);
    chunks.front() -= excess - last;
    chunks.back() -= last;
    return chunks;
  }
  std::vector<double> load(pp);  // Relative to a rank of full chunks.
  load.back() = HeadWeight(model);
  for (; excess > 0; --excess) {
    // Of equally loaded ranks the earliest gives, since it has the most activations in flight.
    int busiest = -1;
    for (int rank = 0; rank < pp; ++rank) {
      if ((busiest < 0 || load[rank] > load[busiest]) && Donor(chunks, rank, pp) >= 0) busiest = rank;
    }
    --chunks[Donor(chunks, busiest, pp)];
    --load[busiest];
  }
  return chunks;
}

}  // namespace

bool EndsCanGive(int layers, int chunks) { return CeilDiv(layers, chunks) * (chunks - 2) <= layers; }

Layout LayOut(const model::Model& model, int pp, int virtual_stages) {
  Layout layout{.chunks = ChunkSizes(model, pp, pp * virtual_stages)};
  std::vector<std::vector<int>> held(pp, std::vector<int>(model.kinds.size()));
  auto layer = model.order.begin();
  for (std::size_t chunk = 0; chunk < layout.chunks.size(); ++chunk) {
    for (int taken = 0; taken < layout.chunks[chunk]; ++taken) ++held[chunk % pp][*layer++];
  }
  for (int rank = 0; rank < pp; ++rank) {
    const Stage stage{.rank = rank, .layers = held[rank], .embedding = rank == 0, .loss = rank == pp - 1};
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
