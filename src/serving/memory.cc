#include "serving/memory.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "serving/engines/traits.h"

namespace podplan::serving {
namespace {

// Where every GPU gathers all groups' tokens, the default chunk shrinks to keep them within this many.
constexpr double kMostGathered = 32768;
constexpr double kLeastChunk = 2048;

// A default share is raised until this much of the GPU holds KV, while this much of it stays free.
constexpr double kLeastKv = 0.06;
constexpr double kLeastFree = 0.02;

// The KV capacity is `share` × `base` - `taken`.
struct ShareLine {
  Bytes base;
  Bytes taken;
};

ShareLine LineOf(const ServingSetup& setup, Bytes weights, const WorkingMemory& working) {
  const Bytes memory = setup.system.gpu().memory;
  const Bytes driver = setup.constants.driver_reserve;
  switch (TraitsOf(setup.engine).memory.covers) {
    case ShareCovers::kEverything:
      return {memory - driver, weights + working.total() - driver};
    case ShareCovers::kWeightsAndKv:
      return {memory - working.runtime, weights};
    case ShareCovers::kKv:
      break;
  }
  const Bytes free = memory - weights - working.total();
  return free > Bytes() ? ShareLine{free, Bytes()} : ShareLine{Bytes(), -free};
}

}  // namespace

double ChunkTokens(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels) {
  if (const auto asked = setup.settings.chunk_tokens) return std::min<double>(*asked, kernels.most_chunk_tokens);
  if (setup.constants.ideal) return std::numeric_limits<double>::infinity();
  double usual = TraitsOf(setup.engine).memory.usual_chunk(setup.system.gpu());
  if (!kernels.dispatches() && split.expert_tp() > 1) {
    usual = std::min(usual, std::max(kLeastChunk, std::floor(kMostGathered / split.attention_dp)));
  }
  return std::min(usual, kernels.most_chunk_tokens);
}

// The widest block decides. Beside the residual stream, its normed copy and the block's output, an FFN holds its gate,
// its up-projection and their product. Experts also hold each routed copy of a token, before and after.
Bytes ActivationsOfToken(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels) {
  const model::Model& model = setup.model;
  double widest = 0;
  for (const model::LayerKind& layer : model.kinds) {
    for (const model::Block& block : layer.blocks) {
      double values = 3 * block.inner_width / split.tp;
      if (const auto& routing = block.routing) {
        const double rows = 1.0 * split.attention_dp * routing->per_token / split.ep;
        const double gathered = kernels.dispatches() ? 0 : 2.0 * (split.attention_dp - 1);
        values += (gathered + 2 * rows) * routing->token_width + rows * 3 * routing->expert_width / split.expert_tp();
      }
      widest = std::max(widest, values);
    }
  }
  return model::kSixteenBits * (widest + (2.0 + model.streams) * model.hidden);
}

WorkingMemory WorkingMemoryOf(const ServingSetup& setup, const ServingSplit& split, const Kernels& kernels, Role role,
                              PassLimits limits, Bytes activations_of_token) {
  const ServingConstants& constants = setup.constants;
  if (constants.ideal) return {};
  // The sampler runs after the layers have freed their activations, so only the larger of the two counts.
  const double sampled =
      setup.settings.max_seqs.value_or(TraitsOf(setup.engine).memory.usual_sequences(setup.system.gpu()));
  const Bytes logits = Bytes(4) * setup.model.vocab * std::min(sampled, limits.any) * constants.logit_copies;
  WorkingMemory working{.runtime = constants.driver_reserve + constants.runtime +
                                   (split.gpus() > 1 ? constants.collective_buffers : Bytes()),
                        .activations = std::max(logits, activations_of_token * limits.any),
                        .graphs = setup.settings.cuda_graphs && role != Role::kPrefill ? constants.graphs : Bytes()};
  const bool one_kernel = kernels.decode == kernels.prefill;
  if (role != Role::kPrefill)
    working.exchange += ExchangeBuffer(setup, split, kernels.decode, one_kernel ? limits.any : limits.decode);
  if (role == Role::kPrefill || (role == Role::kBoth && !one_kernel)) {
    working.exchange += ExchangeBuffer(setup, split, kernels.prefill, limits.any);
  }
  return working;
}

double MemoryShare(const ServingSetup& setup, const ServingSplit& split, Bytes weights, const WorkingMemory& working,
                   double chunk_tokens) {
  if (setup.settings.memory_share) return *setup.settings.memory_share;
  if (setup.constants.ideal) return 1;
  const hardware::Gpu& gpu = setup.system.gpu();
  const double usual = TraitsOf(setup.engine).memory.usual_share(gpu, split.gpus(), chunk_tokens);
  const ShareLine line = LineOf(setup, weights, working);
  if (line.base == Bytes()) return usual;
  const auto share_for = [&](Bytes kv) { return (kv + line.taken) / line.base; };
  const double safe = share_for(gpu.memory * (1 - kLeastFree) - weights - working.total());
  const double share = std::min(safe, std::max(usual, share_for(gpu.memory * kLeastKv)));
  return std::max(0.01, std::floor(share * 100 + 1e-9) / 100);  // As a launch writes it.
}

ServingMemory DivideMemory(const ServingSetup& setup, Bytes weights, const WorkingMemory& working, double share) {
  const Bytes memory = setup.system.gpu().memory;
  const ShareLine line = LineOf(setup, weights, working);
  return {.capacity = memory,
          .weights = weights,
          .working = working,
          .share = share,
          .kv_capacity =
              std::min(line.base * share - line.taken, memory - weights - working.total()) + setup.settings.kv_surplus};
}

}  // namespace podplan::serving
