// A collective placed on a fabric's GPUs.
#pragma once

#include <cstdint>
#include <vector>

#include "base/names.h"
#include "collective/schedule.h"
#include "fabric/graph.h"

namespace podplan::simulate {

struct Job {
  collective::Op op = collective::Op::kAllToAll;
  collective::Algorithm algorithm = collective::Algorithm::kDirect;
  Bytes size;
  std::vector<int> gpus;   // Of each rank.
  int per_domain = 1;      // Ranks in each scale-up domain, if they fill whole ones.
  std::vector<int> torus;  // If set, its rings run both ways along each of these dimensions at once.

  bool rooted() const { return op == collective::Op::kBroadcast || op == collective::Op::kReduce; }
  std::string_view AlgorithmName() const { return torus.empty() ? collective::kAlgorithms[algorithm] : "torus_rings"; }
  collective::Shape shape() const { return {static_cast<int>(gpus.size()), per_domain}; }
  Bandwidth BusBandwidth(Seconds time) const { return size / time * BusFactor(op, shape().ranks); }
};

enum class Placement { kPacked, kScattered };
inline constexpr EnumNames<Placement, 2> kPlacements{"placement", {"packed", "scattered"}};

// Jobs with only their GPUs and `per_domain` set. They take whole scale-up domains (or else hosts), in order or
// shuffled by `seed`. Requires that `ranks` add up to no more than the fabric's GPUs.
std::vector<Job> PlaceJobs(const fabric::Graph& graph, const std::vector<int>& ranks, Placement placement,
                           std::uint64_t seed);

// Gives the job the algorithm whose traffic is most like a library's for large messages: NCCL's through switches, rings
// along every dimension of a torus, and a direct exchange on any other fabric that has no switches.
void ChooseAlgorithm(Job& job, const fabric::Graph& graph);

}  // namespace podplan::simulate
