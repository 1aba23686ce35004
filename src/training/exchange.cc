#include "training/exchange.h"

#include "base/arithmetic.h"
#include "hardware/roofline.h"
#include "model/expert_load.h"

namespace podplan::training {
namespace {

// A byte for each value, and an FP32 scale for every 128.
constexpr Bytes kFp8Dispatch{1 + 4.0 / 128};

// One way, for tokens of `size`. The two kinds of link work at once, on different tokens.
Seconds DeepEpTime(const Machine& machine, const TrainingSplit& split, const BlockShape& shape, Bytes size) {
  const hardware::System& system = machine.system();
  const Tuning& tuning = machine.tuning();
  const model::Routing& routing = *shape.block.routing;
  const Ranks group{split.expert_gpus(), 1, split.segment};
  const int domains = CeilDiv(group.count, Together(system, group));
  const Bytes tokens = size * shape.sent_tokens / routing.per_token;

  // Each of the ranks that share an expert gets the token, and a rank's own stay where they are.
  const double copies = PartsReached(routing, split.ep) * split.expert_tp * (1 - 1.0 / group.count);
  const hardware::Level& inside = system.levels[system.LevelSpanning(std::min(group.count, system.ScaleUpGpus()))];
  const Seconds fan_out = copies * tokens / (inside.tapered() * tuning.dispatch_scale_up_efficiency);

  const hardware::Level& outermost = LevelOf(system, group);
  const double crossings = PartsReached(routing, domains) * (1 - 1.0 / domains);
  const double speed = NeedsOwnCode(machine.job(), split) ? 1 : tuning.dispatch_network_speed;
  const Seconds network = crossings * tokens / (outermost.tapered() * tuning.dispatch_network_efficiency * speed);

  // Ranks first trade their counts of tokens, and then the tokens.
  return tuning.collective_wait + 2 * outermost.latency +
         hardware::Roofline(fan_out, network, tuning.roofline_rounding);
}

}  // namespace

bool RunsDeepEp(const hardware::System& system, const TrainingSplit& split) {
  using enum hardware::Link;
  const int domain = system.ScaleUpGpus();
  const int ranks = split.expert_gpus();
  const hardware::Link network = system.levels.back().link;
  const bool crosses =
      (network == kInfiniband || network == kRoce) && (domain > system.gpus_per_node || ranks % domain == 0);
  // Kernels are compiled for powers of two within a node, and for at most 20 domains.
  const bool compiled = ranks > system.gpus_per_node ? ranks <= 20 * domain : (ranks & (ranks - 1)) == 0;
  return system.gpu().Since(hardware::kHopper) && system.levels.front().link == kSwitch && compiled &&
         (ranks <= domain || crosses);
}

Dispatch UsualDispatch(const Setting& setting, const TrainingSplit& split) {
  const FrameworkTraits& framework = TraitsOf(setting.job.framework);
  const bool own_code = NeedsOwnCode(setting.job, split);
  if (!(framework.deepep || own_code) || !RunsDeepEp(setting.system, split)) return Dispatch::kAllToAll;
  return own_code && setting.job.narrow() ? Dispatch::kDeepEpFp8 : Dispatch::kDeepEp;
}

Seconds ExchangeTime(Machine& machine, const TrainingSplit& split, const BlockShape& shape) {
  using collective::Op;
  if (!shape.block.routing) return {};
  if (split.dispatch != Dispatch::kAllToAll) {
    const double width = shape.block.routing->token_width;
    const Bytes outward = split.dispatch == Dispatch::kDeepEpFp8 ? kFp8Dispatch : kActivation;
    return DeepEpTime(machine, split, shape, outward * width) + DeepEpTime(machine, split, shape, kActivation * width);
  }
  // Experts that are split by TP also gather their tokens and scatter the results.
  const Ranks sharers{split.expert_tp, 1, split.segment};
  return 2 * machine.Time(Op::kAllToAll, ExpertGroup(split), shape.sent) +
         machine.Time(Op::kAllGather, sharers, shape.sent * split.expert_tp) +
         machine.Time(Op::kReduceScatter, sharers, shape.sent * split.expert_tp);
}

}  // namespace podplan::training
