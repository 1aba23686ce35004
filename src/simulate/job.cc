#include "simulate/job.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/random.h"

namespace podplan::simulate {
namespace {

using collective::Algorithm;
using collective::Op;

constexpr std::size_t kBatch = 1 << 19;

bool IsRooted(Op op) { return op == Op::kBroadcast || op == Op::kReduce; }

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

Algorithm UsualAlgorithm(Op op, collective::Shape shape) {
  if (op == Op::kAllToAll || op == Op::kSendRecv) return Algorithm::kDirect;
  return !IsRooted(op) && Applies(op, Algorithm::kHierarchical, shape) ? Algorithm::kHierarchical : Algorithm::kRing;
}

double CountFlows(const Job& job) {
  const auto ranks = static_cast<double>(job.gpus.size());
  const double passes = job.op == Op::kAllReduce ? 2 : 1;
  switch (job.algorithm) {
    case Algorithm::kDirect:
      return job.op == Op::kSendRecv || IsRooted(job.op) ? ranks : passes * ranks * (ranks - 1);
    case Algorithm::kRing:
      return job.op == Op::kAllToAll || IsRooted(job.op) ? ranks * (ranks - 1) : passes * ranks;
    case Algorithm::kHalvingDoubling:
      return passes * ranks * CeilLog2(std::ssize(job.gpus));
    case Algorithm::kHierarchical:
      return job.op == Op::kAllToAll ? ranks * (job.per_domain + ranks / job.per_domain) : 2 * passes * ranks;
    default:
      return passes * ranks;
  }
}

Bytes ForEachBatch(const Job& job, const collective::Schedule& schedule, const collective::Phase& phase,
                   const std::function<void(std::vector<Flow>&)>& visit) {
  std::vector<Flow> flows;
  int slots = 0;
  // Where all send to all, the reversed flows are the same flows. They then come a destination at a time, which is how
  // the router merges them.
  const bool reverse = job.algorithm == Algorithm::kDirect && job.op != Op::kSendRecv && !IsRooted(job.op);
  phase.transfers(0, [&](const collective::Transfer& transfer) {
    slots = std::max(slots, transfer.source.count);
    Flow& flow = flows.emplace_back(Flow{job.gpus[transfer.from], job.gpus[transfer.to]});
    if (reverse) std::swap(flow.from, flow.to);
    if (flows.size() < kBatch) return;
    visit(flows);
    flows.clear();
  });
  if (!flows.empty()) visit(flows);
  return job.size * slots / schedule.chunks;
}

}  // namespace podplan::simulate
