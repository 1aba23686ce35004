#include "collective/communicator.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "collective/ideal.h"
#include "collective/methods.h"

namespace podplan::collective {
namespace {

using evidence::Basis;

Basis BasisOf(const hardware::System& system, const Layout& layout, int span, Library library, Op op) {
  // Neither the engines' dispatch kernels nor a run known to use SHARP went into the constants.
  if (op == Op::kAllToAll && library != Library::kNccl) return Basis::kExtrapolated;
  // Nor did TensorRT-LLM's own all-reduce between the nodes of one NVLink domain.
  const bool in_one_rack = !layout.in_one_node() && layout.domains() == 1;
  if (op == Op::kAllReduce && OwnAllReduceOf(library).spans_rack && in_one_rack) return Basis::kExtrapolated;
  const hardware::Level& level = system.levels[system.LevelSpanning(span)];
  const std::vector<std::string>& ops = level.calibrated_for;
  if (!ops.empty() && std::ranges::find(ops, kOps[op]) == ops.end()) return Basis::kExtrapolated;
  if (level.calibrated_up_to) return span <= *level.calibrated_up_to ? Basis::kCalibrated : Basis::kExtrapolated;
  return layout.Reduces(/*scale_up=*/false) ? Basis::kExtrapolated : system.basis;
}

evidence::Spread ReadSpread(const evidence::Constants& constants, std::string_view metric) {
  return {constants.Get(metric, "range_low"), constants.Get(metric, "range_high")};
}

}  // namespace

struct Communicator::State {
  Hops hops;
  std::optional<Methods> methods;  // None for the ideal model, or for one rank.
  std::array<Basis, kOps.names.size()> bases;
  evidence::Spread calibrated;
  evidence::Spread extrapolated;
};

Communicator::Communicator(const hardware::System& system, Group group, Library library,
                           const evidence::Constants* constants) {
  State state{HopsOf(system, group)};
  state.bases.fill(constants ? Basis::kCalibrated : Basis::kIdeal);
  if (constants && group.ranks > 1) {
    const Layout layout(system, group, state.hops);
    state.methods = MethodsOf(system, layout, library, *constants);
    for (std::size_t op = 0; op < state.bases.size(); ++op) {
      state.bases[op] = BasisOf(system, layout, Span(system, group), library, static_cast<Op>(op));
    }
    state.calibrated = ReadSpread(*constants, layout.in_one_node() ? "node" : "network");
    const evidence::Spread beyond = ReadSpread(*constants, "extrapolated");
    const evidence::Spread new_gpu = ReadSpread(*constants, "node");
    state.extrapolated = {std::min({state.calibrated.low, new_gpu.low, beyond.low}),
                          std::max({state.calibrated.high, new_gpu.high, beyond.high})};
  }
  state_ = std::make_shared<State>(std::move(state));
}

Cost Communicator::Price(Op op, Bytes size) const {
  if (!state_->methods) return IdealCost(op, PlainAlgorithm(op), state_->hops, size);
  const std::vector<Method>& methods = (*state_->methods)[op];
  const Method* best = &methods.front();
  Seconds least = best->Time(size);
  for (const Method& method : std::span(methods).subspan(1)) {
    if (size > method.largest) continue;
    if (const Seconds time = method.Time(size); time < least) {
      least = time;
      best = &method;
    }
  }
  return best->CostOf(size);
}

std::vector<Cost> Communicator::Choices(Op op, Bytes size) const {
  if (!state_->methods) return {Price(op, size)};
  std::vector<Cost> costs;
  for (const Method& method : (*state_->methods)[op]) {
    if (size <= method.largest) costs.push_back(method.CostOf(size));
  }
  return costs;
}

Basis Communicator::basis(Op op) const { return state_->bases[static_cast<std::size_t>(op)]; }

evidence::Spread Communicator::spread(Op op) const {
  return basis(op) == Basis::kExtrapolated ? state_->extrapolated : state_->calibrated;
}

}  // namespace podplan::collective
