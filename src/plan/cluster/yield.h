// What a mix of jobs gets from a cluster.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/cluster/job_planner.h"
#include "plan/cluster/question.h"

namespace podplan::plan {

struct JobYield {
  int gpus = 0;  // That it is given.
  std::vector<std::pair<Strain, JobFigures>> cases;

  const JobFigures& worst() const;
};

struct Yield {
  std::string obstacle;  // Why a job cannot run or meet its need. If set, nothing else is.
  std::vector<JobYield> jobs;
  // The weighted geometric mean of tokens a second, each job in its worst case, over the jobs that have no need or, if
  // all have one, over all. It does not depend on how much a token of one job counts against one of another, and
  // sharing GPUs by the weights is what makes it highest.
  double throughput = 0;
  double score = 0;         // The throughput, or 1 if all jobs have a need.
  evidence::Spread spread;  // The widest of the jobs that count in the throughput.

  Contender AsContender() const;
};

// The jobs of a question on one kind of node.
class JobMix {
 public:
  // `jobs` must outlive it.
  JobMix(const std::vector<ClusterJob>& jobs, const hardware::System& system);

  // The one case of a perfect network.
  const std::vector<FabricCase>& perfect() const { return perfect_; }

  // `claims` has one for each job.
  Yield On(std::span<const FabricCase> cases, int gpus, std::span<const Claim> claims, Effort effort);

  // With the GPUs of each job given.
  Yield On(std::span<const FabricCase> cases, const Yield& allotted, std::span<const Claim> claims);

 private:
  JobYield JobOn(std::size_t job, std::span<const FabricCase> cases, int gpus, Effort effort);
  std::optional<int> FewestNodes(std::size_t job, std::span<const FabricCase> cases, double need, int most,
                                 Effort effort);
  Yield Total(std::vector<JobYield> jobs, std::span<const Claim> claims) const;

  std::vector<std::string> names_;
  std::vector<JobPlanner> planners_;
  std::vector<FabricCase> perfect_;
  int node_;
};

}  // namespace podplan::plan
