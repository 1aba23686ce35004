#include "collective/situation.h"

#include <fmt/core.h>

#include <algorithm>

#include "collective/ideal.h"
#include "collective/layout.h"

namespace podplan::collective {

evidence::Situation SituationOf(const hardware::System& system, Group group, Library library, Op op) {
  if (group.ranks == 1) return {};
  const Layout layout(system, group, HopsOf(system, group));
  evidence::Situation situation{.kind = layout.in_one_node() ? "node" : "network"};
  const bool in_one_rack = !layout.in_one_node() && layout.domains() == 1;
  situation.Has(op == Op::kAllToAll && library != Library::kNccl, "an engine's own all-to-all");
  situation.Has(op == Op::kAllReduce && OwnAllReduceOf(library).spans_rack && in_one_rack,
                "TensorRT-LLM's all-reduce between the nodes of a rack");

  const int span = Span(system, group);
  const hardware::Level& level = system.levels[system.LevelSpanning(span)];
  const std::vector<std::string>& ops = level.calibrated_for;
  if (!ops.empty() && std::ranges::find(ops, kOps[op]) == ops.end()) {
    situation.doubts.push_back(fmt::format("{} on the {} level", kOps[op], level.name));
  } else if (level.calibrated_up_to) {
    if (span > *level.calibrated_up_to) {
      situation.doubts.push_back(fmt::format("{} on the {} level", Counted(span, "GPU"), level.name));
    }
  } else if (system.basis != evidence::Basis::kCalibrated) {
    situation.doubts.emplace_back("this system");
  } else {
    situation.Has(layout.Reduces(/*scale_up=*/false), "reduction in the network's switches");
  }
  return situation;
}

std::string FigureAt(Bytes size) { return size > kLargeMessage ? "large_time_s" : "time_s"; }

Spreads SpreadsOf(const evidence::Confidence& confidence) {
  return {confidence.Of(FigureAt(kLargeMessage)), confidence.Of(FigureAt(2 * kLargeMessage))};
}

}  // namespace podplan::collective
