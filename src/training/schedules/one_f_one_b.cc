// One forward pass, then one backward pass; interleaved where a rank has several chunks (arXiv:2104.04473).
#include <algorithm>

#include "training/schedules/schedule.h"

namespace podplan::training {
namespace {
namespace one_f_one_b {

// The forward passes, of one chunk each, that `rank` runs before it starts to alternate with backward passes.
int WarmUp(const Pipeline& p, int rank) {
  const int later = p.stages - 1 - rank;
  if (p.virtual_stages == 1) return std::min(later, p.micro_batches);
  return std::min(2 * later + (p.virtual_stages - 1) * p.stages, p.micro_batches * p.virtual_stages);
}

std::string_view Lacks(const Pipeline& p) {
  return p.virtual_stages > 1 && p.micro_batches % p.stages != 0 ? "PP to divide the micro-batches" : "";
}

// One chunk's work passes through each of the other ranks, there and back.
Seconds Bubble(const Pipeline& p, const RankTime& other) { return (p.stages - 1) * other.total() / p.virtual_stages; }

double Held(const Pipeline& p, int rank) {
  return std::min<double>(p.micro_batches, (WarmUp(p, rank) + 1.0) / p.virtual_stages);
}

// Micro-batches go through each of a rank's chunks in rounds of `stages`.
std::vector<Pass> Order(const Pipeline& p, int rank) {
  const auto level = [&](int nth) { return nth / p.stages % p.virtual_stages; };
  const int each_way = p.micro_batches * p.virtual_stages;
  const int warm_up = WarmUp(p, rank);
  std::vector<Pass> passes;
  for (int nth = 0; nth < each_way + warm_up; ++nth) {
    if (nth < each_way) passes.push_back({PassKind::kForward, level(nth)});
    if (nth >= warm_up) passes.push_back({PassKind::kBackward, p.virtual_stages - 1 - level(nth - warm_up)});
  }
  return passes;
}

}  // namespace one_f_one_b
}  // namespace

const ScheduleTraits k1F1B{.title = "1F1B",
                           .launched_by = "Megatron and torchtitan",
                           .lacks = one_f_one_b::Lacks,
                           .bubble = one_f_one_b::Bubble,
                           .held = one_f_one_b::Held,
                           .order = one_f_one_b::Order};

const ScheduleTraits kInterleaved{.title = "interleaved 1F1B",
                                  .launched_by = "Megatron and torchtitan",
                                  .fewest_virtual_stages = 2,
                                  .most_virtual_stages = 4096,
                                  .lacks = one_f_one_b::Lacks,
                                  .bubble = one_f_one_b::Bubble,
                                  .held = one_f_one_b::Held,
                                  .order = one_f_one_b::Order};

}  // namespace podplan::training
