#include "simulate/job.h"

#include <algorithm>

#include "base/random.h"
#include "fabric/torus.h"

namespace podplan::simulate {
namespace {

// The dimensions of the first `ranks` GPUs of a torus.
std::vector<int> SlabOf(const std::vector<int>& torus, int ranks) {
  std::vector<int> dims;
  for (const int length : torus) {
    if (ranks == 1) break;
    dims.push_back(ranks % length == 0 ? length : ranks);
    ranks /= dims.back();
  }
  return dims;
}

std::vector<int> GpusInOrder(const fabric::Graph& graph, Placement placement, std::uint64_t seed) {
  std::vector<std::pair<int, int>> units;  // First GPU and count.
  if (graph.scale_up) {
    const int domain = graph.scale_up->gpus;
    for (int first = 0; first + domain <= graph.gpus(); first += domain) units.emplace_back(first, domain);
  } else {
    for (const fabric::Host& host : graph.hosts) units.emplace_back(host.first_gpu, host.gpus);
  }
  if (placement == Placement::kScattered) Shuffle(units, seed);
  std::vector<int> gpus;
  for (const auto& [first, count] : units) {
    for (int gpu = first; gpu < first + count; ++gpu) gpus.push_back(gpu);
  }
  while (std::ssize(gpus) < graph.gpus()) gpus.push_back(static_cast<int>(gpus.size()));  // A last, partial domain.
  return gpus;
}

}  // namespace

std::vector<Job> PlaceJobs(const fabric::Graph& graph, const std::vector<int>& ranks, Placement placement,
                           std::uint64_t seed) {
  const std::vector<int> gpus = GpusInOrder(graph, placement, seed);
  const int domain = graph.scale_up ? graph.scale_up->gpus : 1;
  std::vector<Job> jobs;
  int first = 0;
  for (const int count : ranks) {
    jobs.push_back({.gpus = {gpus.begin() + first, gpus.begin() + first + count},
                    .per_domain = first % domain == 0 && count % domain == 0 ? domain : 1});
    first += count;
  }
  return jobs;
}

void ChooseAlgorithm(Job& job, const fabric::Graph& graph) {
  using collective::Algorithm, collective::Op;
  const bool layered = !job.rooted() && Applies(job.op, Algorithm::kHierarchical, job.shape());
  job.algorithm = layered ? Algorithm::kHierarchical : Algorithm::kRing;
  if (job.op == Op::kAllToAll || job.op == Op::kSendRecv) {
    job.algorithm = Algorithm::kDirect;
  } else if (graph.switches.empty() && !job.rooted()) {
    job.torus = SlabOf(fabric::TorusDimensions(graph), job.shape().ranks);
    job.algorithm = job.torus.empty() ? Algorithm::kDirect : Algorithm::kRing;
  }
}

}  // namespace podplan::simulate
