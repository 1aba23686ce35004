#include "serving/dispatch.h"

#include <algorithm>
#include <cmath>

namespace podplan::serving {
namespace {

// Of `places` that hold equal shares of the experts, how many a token's experts lie in.
double PlacesReached(double places, int experts_per_token) {
  return places * (1 - std::pow(1 - 1 / places, experts_per_token));
}

// The copies of a token that cross each kind of link.
struct Copies {
  double scale_up = 0;
  double network = 0;
};

Copies CopiesOf(const Dispatch& dispatch, double domain) {
  const double ranks = dispatch.ranks;
  const int experts = dispatch.experts_per_token;
  const double neighbours = (domain - 1) / ranks;  // The shares of the experts in the rest of this domain,
  const double strangers = 1 - domain / ranks;     // and in other domains.
  switch (dispatch.kernel) {
    case ExpertKernel::kDeepEpLowLatency:
    case ExpertKernel::kMoriLowLatency:
      return {experts * neighbours, experts * strangers};  // One for each expert, straight to its GPU.
    case ExpertKernel::kDeepEpHighThroughput:
    case ExpertKernel::kMoriHighThroughput:
      // One for each domain, whose scale-up links then relay it to each GPU.
      return {PlacesReached(ranks, experts) * (1 - 1 / domain), PlacesReached(ranks / domain, experts) * strangers};
    case ExpertKernel::kNvlinkOneSided:
    case ExpertKernel::kGather:
      break;
  }
  return {PlacesReached(ranks, experts) * neighbours, PlacesReached(ranks, experts) * strangers};  // One for each GPU.
}

const DispatchConstants& ConstantsOf(ExpertKernel kernel, const ServingConstants& constants) {
  if (kernel == ExpertKernel::kDeepEpLowLatency || kernel == ExpertKernel::kMoriLowLatency)
    return constants.low_latency;
  return kernel == ExpertKernel::kNvlinkOneSided ? constants.one_sided : constants.high_throughput;
}

// The narrowest of the levels of one kind that `gpus` span, and the latency of the furthest.
struct Links {
  Bandwidth bandwidth;
  Seconds latency;
};

Links LinksAcross(const hardware::System& system, int gpus) {
  const int outermost = system.LevelSpanning(gpus);
  const hardware::Level& level = system.levels[outermost];
  Links links{level.bandwidth, level.latency};
  for (int index = outermost; index >= 0 && system.levels[index].scale_up() == level.scale_up(); --index) {
    links.bandwidth = std::min(links.bandwidth, system.levels[index].tapered());
  }
  // A mesh gives its whole bandwidth only to all peers at once.
  if (level.link == hardware::Link::kMesh && level.gpus) links.bandwidth *= (gpus - 1.0) / (*level.gpus - 1);
  return links;
}

}  // namespace

collective::Cost DispatchCost(const hardware::System& system, const ServingConstants& constants,
                              const Dispatch& dispatch) {
  const DispatchConstants& kernel = ConstantsOf(dispatch.kernel, constants);
  const int domain = std::min(dispatch.ranks, system.ScaleUpGpus());
  const Copies copies = CopiesOf(dispatch, domain);
  collective::Cost cost{
      .algorithm = kExpertKernels[dispatch.kernel],
      .rounds = 1,
      .sent = dispatch.payload * (copies.scale_up + copies.network),
      .startup = kernel.start + LinksAcross(system, dispatch.ranks).latency * constants.dispatch_trips};
  if (domain > 1) {
    cost.transfer = dispatch.payload * copies.scale_up / (LinksAcross(system, domain).bandwidth * kernel.efficiency);
  }
  if (dispatch.ranks > domain) {
    const Bandwidth network = LinksAcross(system, dispatch.ranks).bandwidth * constants.dispatch_network_efficiency;
    cost.transfer = std::max(cost.transfer, dispatch.payload * copies.network / network);
  }
  return cost;
}

}  // namespace podplan::serving
