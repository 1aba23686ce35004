// Dealing a model's layers to pipeline stages, and what each stage then holds.
#pragma once

#include <vector>

#include "model/model.h"
#include "model/size.h"

namespace podplan::model {

// Which chunks take the layers that are left when all have an equal number.
enum class SpareLayers {
  kFirstStages,
  kLastStages,
  kBeforeLastStage,
  // The two ends give up layers or, where they have too few, the ranks with the most work do; the output head counts as
  // work. The embedding and the head may each have a chunk alone, so there may be two more chunks than layers.
  kLevelWork,
};

// The layers in each of `ranks` × `rounds` chunks, from the input on. Chunk c is on rank c % ranks.
std::vector<int> DealLayers(const Model& model, SpareLayers spare, int ranks, int rounds = 1);

// Whether the layers can be dealt with every chunk equal but the first and the last. torchtitan needs that, and an
// interleaved pipeline stalls without it.
bool EndsCanGive(int layers, int chunks);

// What one pipeline rank holds.
struct Stage {
  std::vector<int> layers;  // How many of each of the model's kinds.
  bool embedding = false;
  bool head = false;

  bool operator==(const Stage&) const = default;
};

// For chunks of any sizes that add up to the layers. Chunk c goes to rank `rank_of_chunk[c]`, or by default to rank c.
std::vector<Stage> StagesOf(const Model& model, const std::vector<int>& chunks,
                            const std::vector<int>& rank_of_chunk = {});

// On the fullest GPU of the stage. Engines load an encoder beside the embedding, even to serve text alone.
Weights WeightsOf(const Model& model, const Stage& stage, Shard shard = {});
Cache CacheOf(const Model& model, const Stage& stage, int tp);

// The parameters that a token is multiplied by in the stage.
double WorkOf(const Model& model, const Stage& stage);

}  // namespace podplan::model
