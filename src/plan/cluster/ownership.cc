#include "plan/cluster/ownership.h"

namespace podplan::plan {

Ownership OwnershipOf(const ClusterQuestion& question, const Cluster& cluster) {
  const Tenure& tenure = question.tenure;
  const Purchase& purchase = cluster.purchase;
  const Seconds busy = tenure.kept() * tenure.utilisation;
  Ownership ownership;
  if (tenure.power_price) ownership.energy = purchase.electricity;
  ownership.total = purchase.cost + ownership.energy.value_or(0);
  ownership.per_gpu_hour = ownership.total / purchase.gpus / (busy / Hours(1));

  double given_out = 0;
  for (const JobYield& job : cluster.yield.jobs) given_out += job.gpus;
  for (std::size_t index = 0; index < question.jobs.size(); ++index) {
    const JobYield& job = cluster.yield.jobs[index];
    const auto* training = std::get_if<TrainingQuestion>(&question.jobs[index].job);
    // A set load makes no more tokens than it is asked for.
    const double tokens_per_s =
        training != nullptr ? job.worst().score : question.jobs[index].claim.need.value_or(job.worst().score);
    const double per_token = ownership.total * job.gpus / given_out / (tokens_per_s * busy.value());
    JobCost& cost = ownership.jobs.emplace_back(JobCost{per_token * 1e6});
    if (training == nullptr || !training->run.tokens) continue;
    cost.run_time = Seconds(*training->run.tokens / tokens_per_s);
    cost.per_run = per_token * *training->run.tokens;
  }
  return ownership;
}

}  // namespace podplan::plan
