// Schedules that put off the weights' gradients to fill bubbles with them (Qi et al., arXiv:2401.10241).
#include <algorithm>

#include "training/schedules/schedule.h"

namespace podplan::training {
namespace {
namespace zero_bubble {

using enum PassKind;

std::string_view Lacks(const Pipeline& p) {
  return p.micro_batches < p.stages * p.virtual_stages ? "a micro-batch for each chunk of the model" : "";
}

// (p - 1)(F + B - 2W). The wait for the first forward pass stays, since clipping the gradient ends each step on all
// ranks at once.
Seconds Bubble(const Pipeline& p, const RankTime& other) {
  const Seconds unfilled = other.forward + std::max(Seconds(), other.backward - 2 * other.weights);
  return (p.stages - 1) * unfilled / p.virtual_stages;
}

// Every rank holds as much as 1F1B's first: what it has not run backward, and what awaits its weights' gradients.
double Held(const Pipeline& p, int /*rank*/) { return std::min(p.stages, p.micro_batches); }

// As 1F1B, but rank r stays r passes behind with the weights' gradients.
std::vector<Pass> StraightOrder(const Pipeline& p, int rank) {
  const int warm_up = p.stages - 1 - rank;
  std::vector<Pass> passes;
  for (int nth = 0; nth < p.micro_batches + warm_up + rank; ++nth) {
    if (nth < p.micro_batches) passes.push_back({kForward});
    if (nth >= warm_up && nth < p.micro_batches + warm_up) passes.push_back({kInputs});
    if (nth >= warm_up + rank) passes.push_back({kWeights});
  }
  return passes;
}

// Level 0 is on the way out and level 1 on the way back.
std::vector<Pass> FoldedOrder(const Pipeline& p, int rank) {
  std::vector<Pass> passes;
  const auto repeat = [&](int times, std::initializer_list<Pass> round) {
    for (int time = 0; time < times; ++time) passes.insert(passes.end(), round);
  };
  const int onward = p.stages - rank;
  repeat(2 * onward - 1, {{kForward, 0}});
  repeat(rank, {{kForward, 1}, {kForward, 0}});
  repeat(onward, {{kForward, 1}, {kInputs, 1}, {kWeights}});
  repeat(p.micro_batches - p.stages - onward + 1,
         {{kForward, 0}, {kInputs, 0}, {kWeights}, {kForward, 1}, {kInputs, 1}, {kWeights}});
  repeat(onward - 1, {{kInputs, 0}, {kWeights}, {kForward, 1}, {kInputs, 1}, {kWeights}});
  repeat(rank, {{kInputs, 0}, {kInputs, 1}});
  repeat(onward, {{kInputs, 0}, {kWeights}});
  repeat(2 * rank, {{kWeights}});
  return passes;
}

}  // namespace zero_bubble
}  // namespace

const ScheduleTraits kZeroBubble{.title = "zero-bubble ZB1P",
                                 .launched_by = "Sea AI's fork of Megatron",
                                 .splits_backward = true,
                                 .lacks = zero_bubble::Lacks,
                                 .bubble = zero_bubble::Bubble,
                                 .held = zero_bubble::Held,
                                 .order = zero_bubble::StraightOrder};

const ScheduleTraits kZbv{.title = "zero-bubble ZBV",
                          .launched_by = "torchtitan (--framework fsdp) and Sea AI's fork of Megatron",
                          .fold = Fold::kV,
                          .fewest_virtual_stages = 2,
                          .most_virtual_stages = 2,
                          .splits_backward = true,
                          .lacks = zero_bubble::Lacks,
                          .bubble = zero_bubble::Bubble,
                          .held = zero_bubble::Held,
                          .order = zero_bubble::FoldedOrder};

}  // namespace podplan::training
