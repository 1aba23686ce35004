#include "model/stages.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"

namespace podplan::model {
namespace {

// The output head's work, in layers.
double HeadWeight(const Model& model) {
  const double head = EmbeddingParams(model);
  const double tables = head * (model.has_experts() || model.tied_embeddings ? 1 : 2);
  return head * model.layers() / (ActiveParams(model) - tables);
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

std::vector<int> LevelChunks(const Model& model, int pp, int count) {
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

std::vector<int> DealLayers(const Model& model, SpareLayers spare, int ranks, int rounds) {
  const int count = ranks * rounds;
  if (spare == SpareLayers::kLevelWork) return LevelChunks(model, ranks, count);
  std::vector<int> chunks(count, model.layers() / count);
  const int extra = model.layers() % count;
  const int end = spare == SpareLayers::kFirstStages ? extra : count - (spare == SpareLayers::kBeforeLastStage ? 1 : 0);
  for (int chunk = end - extra; chunk < end; ++chunk) ++chunks[chunk];
  return chunks;
}

bool EndsCanGive(int layers, int chunks) { return CeilDiv(layers, chunks) * (chunks - 2) <= layers; }

std::vector<Stage> StagesOf(const Model& model, const std::vector<int>& chunks, const std::vector<int>& rank_of_chunk) {
  std::vector<Stage> stages;
  auto layer = model.order.begin();
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const std::size_t rank = rank_of_chunk.empty() ? chunk : rank_of_chunk[chunk];
    if (rank >= stages.size()) stages.resize(rank + 1, {.layers = std::vector<int>(model.kinds.size())});
    Stage& stage = stages[rank];
    for (int taken = 0; taken < chunks[chunk]; ++taken) ++stage.layers[*layer++];
    if (chunk == 0) stage.embedding = true;
    if (chunk + 1 == chunks.size()) stage.head = true;
  }
  return stages;
}

Weights WeightsOf(const Model& model, const Stage& stage, Shard shard) {
  Weights weights;
  for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
    if (stage.layers[kind] == 0) continue;
    const Weights layer = WeightsOf(model.kinds[kind], shard);
    weights.dense += stage.layers[kind] * layer.dense;
    weights.routed += stage.layers[kind] * layer.routed;
  }
  const double table = EmbeddingParams(model) / shard.tp;
  if (stage.embedding) {
    const double others = (model.layer_embeddings + model.encoder_params) / shard.tp;
    weights.dense += kSixteenBits * (table + others + 1.0 * model.learned_positions * model.hidden);
  }
  if (stage.head) {
    weights.dense += kSixteenBits * model.hidden;  // The final norm.
    if (!model.tied_embeddings || !stage.embedding) weights.dense += model.head_format.BytesPerWeight() * table;
  }
  return weights;
}

Cache CacheOf(const Model& model, const Stage& stage, int tp) {
  Cache cache;
  for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
    if (stage.layers[kind] > 0) cache.Add(model.kinds[kind], stage.layers[kind], model.kv, tp);
  }
  return cache;
}

double WorkOf(const Model& model, const Stage& stage) {
  double work = stage.head ? EmbeddingParams(model) : 0;
  for (std::size_t kind = 0; kind < model.kinds.size(); ++kind) {
    for (const Block& block : model.kinds[kind].blocks) work += stage.layers[kind] * block.ActiveParams();
  }
  return work;
}

}  // namespace podplan::model
