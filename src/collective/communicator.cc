#include "collective/communicator.h"

#include <optional>
#include <span>

#include "collective/ideal.h"
#include "collective/methods.h"

namespace podplan::collective {

struct Communicator::State {
  Hops hops;
  std::optional<Methods> methods;  // None for the ideal model, or for one rank.
};

Communicator::Communicator(const hardware::System& system, Group group, Library library,
                           const evidence::Constants* constants) {
  State state{HopsOf(system, group)};
  if (constants && group.ranks > 1)
    state.methods = MethodsOf(system, Layout(system, group, state.hops), library, *constants);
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

}  // namespace podplan::collective
