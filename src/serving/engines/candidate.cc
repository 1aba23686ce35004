#include "serving/engines/candidate.h"

#include <algorithm>

namespace podplan::serving {
namespace {

bool CutsDenseMatrices(const model::Block& block, int ranks) {
  return static_cast<int>(block.inner_width) % ranks != 0 ||
         std::ranges::any_of(block.matrices, [&](const model::Matrix& matrix) {
           return matrix.use == model::Use::kDense && matrix.SplitsGroup(ranks);
         });
}

}  // namespace

int Candidate::redundant_experts() const {
  if (setup.settings.redundant_experts > 0) return setup.settings.redundant_experts;
  if (!can_dispatch() || !stage_spans_nodes() || split.ep > model().experts()) return 0;
  return (split.ep - model().experts() % split.ep) % split.ep;
}

bool Candidate::has_dispatch_kernels() const {
  const hardware::Level& nearest = setup.system.levels.front();
  return nearest.scale_up() && nearest.link != hardware::Link::kPcie && gpu().vendor != hardware::Vendor::kHuawei &&
         !gpu().Before(hardware::kHopper);
}

std::optional<model::Format> Candidate::expert_format() const {
  for (const model::LayerKind& layer : model().kinds) {
    for (const model::Block& block : layer.blocks) {
      const auto found = std::ranges::find(block.matrices, model::Use::kExpert, &model::Matrix::use);
      if (found != block.matrices.end()) return found->format;
    }
  }
  return std::nullopt;
}

bool Candidate::has_weights_in(model::NumberFormat format) const {
  return model().AnyBlock([&](const model::Block& block) {
    return std::ranges::any_of(block.matrices,
                               [&](const model::Matrix& matrix) { return matrix.format.number == format; });
  });
}

bool Candidate::CutsDenseFfn(int ranks) const {
  return model().AnyBlock(
      [&](const model::Block& block) { return !block.heads && !block.routing && CutsDenseMatrices(block, ranks); });
}

bool Candidate::CutsSharedExpert(int ranks) const {
  return model().AnyBlock([&](const model::Block& block) { return block.routing && CutsDenseMatrices(block, ranks); });
}

}  // namespace podplan::serving
