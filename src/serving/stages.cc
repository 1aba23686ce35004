#include "serving/stages.h"

#include <algorithm>

#include "model/stages.h"
#include "serving/engines/traits.h"

namespace podplan::serving {

std::vector<Stage> MakeStages(const ServingSetup& setup, const ServingSplit& split) {
  const model::Model& model = setup.model;
  const model::Shard shard{split.tp, split.ep, 1.0 * split.expert_tp()};
  std::vector<Stage> stages;
  stages.reserve(split.pp);
  for (const model::Stage& held : StagesOf(model, DealLayers(model, TraitsOf(setup.engine).spare_layers, split.pp))) {
    stages.push_back({WeightsOf(model, held, shard).total(), CacheOf(model, held, split.tp), WorkOf(model, held)});
  }
  return stages;
}

Bytes Workspace(const ServingSetup& setup, const ServingSplit& split) {
  const ServingConstants& constants = setup.constants;
  const Bytes reserved = setup.system.gpu().memory * (1 - constants.memory_share) + constants.runtime;
  if (constants.activation_copies == 0) return reserved;
  double widest = 0;  // The values that one token of a pass has alive in an FFN.
  for (const model::LayerKind& layer : setup.model.kinds) {
    for (const model::Block& block : layer.blocks) {
      if (block.heads) continue;
      const model::Routing routing = block.routing.value_or(model::Routing());
      const double inner = block.routing ? 1.0 * routing.expert_width * routing.per_token : block.inner_width;
      widest = std::max(widest, inner / split.tp + setup.model.hidden + 1.0 * routing.token_width * routing.per_token);
    }
  }
  return reserved + model::kSixteenBits * widest * constants.chunk_tokens * constants.activation_copies;
}

}  // namespace podplan::serving
