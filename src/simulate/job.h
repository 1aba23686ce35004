// A collective placed on a fabric's GPUs.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/names.h"
#include "collective/schedule.h"
#include "fabric/graph.h"
#include "simulate/router.h"

namespace podplan::simulate {

struct Job {
  collective::Op op = collective::Op::kAllToAll;
  collective::Algorithm algorithm = collective::Algorithm::kDirect;
  Bytes size;
  std::vector<int> gpus;  // Of each rank.
  int per_domain = 1;     // Ranks in each scale-up domain, if they fill whole ones.

  collective::Shape shape() const { return {static_cast<int>(gpus.size()), per_domain}; }
  Bandwidth BusBandwidth(Seconds time) const { return size / time * BusFactor(op, shape().ranks); }
};

enum class Placement { kPacked, kScattered };
inline constexpr EnumNames<Placement, 2> kPlacements{"placement", {"packed", "scattered"}};

// Jobs with only their GPUs and `per_domain` set. They take whole scale-up domains (or else hosts), in order or
// shuffled by `seed`. Requires that `ranks` add up to no more than the fabric's GPUs.
std::vector<Job> PlaceJobs(const fabric::Graph& graph, const std::vector<int>& ranks, Placement placement,
                           std::uint64_t seed);

// The textbook algorithm whose traffic is most like NCCL's for large messages.
collective::Algorithm UsualAlgorithm(collective::Op op, collective::Shape shape);

// About how many flows must be routed, counting rounds that repeat once. Takes no time.
double CountFlows(const Job& job);

// Calls `visit` with the flows of one round of `phase`, not yet planned, a batch at a time. Returns the size of each:
// in every schedule, the transfers of a round are equal.
Bytes ForEachBatch(const Job& job, const collective::Schedule& schedule, const collective::Phase& phase,
                   const std::function<void(std::vector<Flow>&)>& visit);

}  // namespace podplan::simulate
