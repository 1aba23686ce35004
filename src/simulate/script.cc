#include "simulate/script.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/arithmetic.h"

namespace podplan::simulate {
namespace {

using collective::Algorithm;
using collective::Op;

constexpr std::size_t kBatch = 1 << 19;

}  // namespace

Script::Script(const Job& job) : job_(job) {
  if (job.torus.empty()) schedule_ = MakeSchedule(job.op, job.algorithm, job.shape());
}

int Script::phases() const {
  const int passes = job_.op == Op::kAllReduce ? 2 : 1;
  return static_cast<int>(job_.torus.empty() ? schedule_.phases.size() : passes * job_.torus.size());
}

int Script::Rounds(int phase) const {
  return job_.torus.empty() ? schedule_.phases[phase].rounds : std::ranges::max(job_.torus) - 1;
}

Bytes Script::ForEachBatch(int phase, const Visit& visit) const {
  if (!job_.torus.empty()) return TorusRound(phase, visit);
  std::vector<Flow> flows;
  int slots = 0;
  // Where all send to all, the reversed flows are the same flows. They then come a destination at a time, which is how
  // the router merges them.
  const bool reverse = job_.algorithm == Algorithm::kDirect && job_.op != Op::kSendRecv && !job_.rooted();
  schedule_.phases[phase].transfers(0, [&](const collective::Transfer& transfer) {
    slots = std::max(slots, transfer.source.count);
    Flow& flow = flows.emplace_back(Flow{job_.gpus[transfer.from], job_.gpus[transfer.to]});
    if (reverse) std::swap(flow.from, flow.to);
    if (flows.size() < kBatch) return;
    visit(flows);
    flows.clear();
  });
  if (!flows.empty()) visit(flows);
  return job_.size * slots / schedule_.chunks;
}

// On a torus of D dimensions the data is cut into 2D buckets. Each is reduced along one dimension after another, and
// gathered in the opposite order. The buckets start on different dimensions and go both ways round, so every link is
// busy in every round. A ring shorter than the longest spreads its bytes over as many rounds.
Bytes Script::TorusRound(int phase, const Visit& visit) const {
  const std::vector<int>& lengths = job_.torus;
  const int dims = static_cast<int>(lengths.size());
  const bool gathers = job_.op == Op::kAllGather || phase >= dims;
  const int stage = gathers ? dims - 1 - phase % dims : phase;
  for (int start = 0; start < dims; ++start) {
    const int dim = (start + stage) % dims;
    const int length = lengths[dim];
    const int stride = std::reduce(lengths.begin(), lengths.begin() + dim, 1, std::multiplies());
    double amount = length - 1;
    for (int done = 0; done <= stage; ++done) amount /= lengths[(start + done) % dims];
    std::vector<Flow> flows;
    for (int rank = 0; rank < std::ssize(job_.gpus); ++rank) {
      const int place = rank / stride % length;
      for (const int step : {1, length - 1}) {
        const int peer = rank + ((place + step) % length - place) * stride;
        flows.push_back({.from = job_.gpus[rank], .to = job_.gpus[peer], .amount = amount});
      }
    }
    visit(flows);
  }
  return job_.size / (2 * dims) / Rounds(phase);
}

double CountFlows(const Job& job) {
  const auto ranks = static_cast<double>(job.gpus.size());
  const double passes = job.op == Op::kAllReduce ? 2 : 1;
  if (const auto dims = static_cast<double>(job.torus.size()); dims > 0) return passes * dims * 2 * dims * ranks;
  switch (job.algorithm) {
    case Algorithm::kDirect:
      return job.op == Op::kSendRecv || job.rooted() ? ranks : passes * ranks * (ranks - 1);
    case Algorithm::kRing:
      return job.op == Op::kAllToAll || job.rooted() ? ranks * (ranks - 1) : passes * ranks;
    case Algorithm::kHalvingDoubling:
      return passes * ranks * CeilLog2(std::ssize(job.gpus));
    case Algorithm::kHierarchical:
      return job.op == Op::kAllToAll ? ranks * (job.per_domain + ranks / job.per_domain) : 2 * passes * ranks;
    default:
      return passes * ranks;
  }
}

}  // namespace podplan::simulate
