// DeepSeek's schedules, which run one micro-batch's forward pass beside another's backward pass (arXiv:2412.19437).
// DualPipe is two DualPipeVs, each the mirror image of the other, so only DualPipeV needs an order.
#include <algorithm>

#include "training/schedules/schedule.h"

namespace podplan::training {
namespace {
namespace dualpipe {

using enum PassKind;

int Chunks(const Pipeline& p) { return p.stages * p.virtual_stages; }

std::string_view LacksFolded(const Pipeline& p) {
  return p.micro_batches < Chunks(p) ? "two micro-batches for each stage" : "";
}

std::string_view LacksMirrored(const Pipeline& p) {
  const bool even = p.stages % 2 == 0 && p.micro_batches % 2 == 0;
  return even && p.micro_batches >= 2 * p.stages
             ? ""
             : "even numbers of stages and micro-batches, and two micro-batches for each stage";
}

// (chunks / 2 - 1)(F&B + B - 3W), for the times of one chunk.
Seconds Bubble(const Pipeline& p, const RankTime& other) {
  const Seconds unfilled = other.forward + std::max(other.weights, 2 * other.backward - 3 * other.weights);
  return std::max(0, Chunks(p) / 2 - 1) * unfilled / p.virtual_stages;
}

double Held(const Pipeline& p, int /*rank*/) {
  return std::min<double>(p.micro_batches, (Chunks(p) + 1.0) / p.virtual_stages);
}

// Level 0 is on the way out and level 1 on the way back.
std::vector<Pass> Order(const Pipeline& p, int rank) {
  std::vector<Pass> passes;
  const auto repeat = [&](int times, std::initializer_list<Pass> round) {
    for (int time = 0; time < times; ++time) passes.insert(passes.end(), round);
  };
  const int onward = p.stages - 1 - rank;
  repeat(2 * onward, {{kForward, 0}});
  repeat(rank + 1, {{kForward, 0}, {kForward, 1}});
  repeat(onward, {{kInputs, 1}, {kWeights}, {kForward, 1}});
  repeat(p.micro_batches - p.stages - onward, {{kForward, 0}, {kBackward, 1}, {kForward, 1}, {kBackward, 0}});
  repeat(onward, {{kBackward, 1}, {kForward, 1}, {kBackward, 0}});
  // The second half of these backward passes put off their weights' gradients.
  for (int nth = 0; nth < 2 * (rank + 1); ++nth) passes.push_back({nth <= rank ? kBackward : kInputs, 1 - nth % 2});
  repeat(onward, {{kWeights}, {kInputs, 0}});
  repeat(rank + 1, {{kWeights}});
  return passes;
}

}  // namespace dualpipe
}  // namespace

const ScheduleTraits kDualPipe{.title = "DualPipe",
                               .launched_by = "DeepSeek's DualPipe library, with your own code for the overlap",
                               .fold = Fold::kMirrored,
                               .splits_backward = true,
                               .pairs_passes = true,
                               .lacks = dualpipe::LacksMirrored,
                               .bubble = dualpipe::Bubble,
                               .held = dualpipe::Held,
                               .order = dualpipe::Order};

const ScheduleTraits kDualPipeV{.title = "DualPipeV",
                                .launched_by = "torchtitan (--framework fsdp) and DeepSeek's DualPipe library",
                                .fold = Fold::kV,
                                .fewest_virtual_stages = 2,
                                .most_virtual_stages = 2,
                                .splits_backward = true,
                                .pairs_passes = true,
                                .lacks = dualpipe::LacksFolded,
                                .bubble = dualpipe::Bubble,
                                .held = dualpipe::Held,
                                .order = dualpipe::Order};

}  // namespace podplan::training
