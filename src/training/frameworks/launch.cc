#include "training/frameworks/launch.h"

#include <numeric>

namespace podplan::training {

std::string Torchrun(const Setting& setting) {
  const int gpus = setting.job.gpus;
  if (gpus <= setting.system.gpus_per_node) return fmt::format("torchrun --standalone --nproc-per-node {}", gpus);
  const int per_node = std::gcd(gpus, setting.system.gpus_per_node);
  // Fixed node ranks keep neighbouring ranks on neighbouring nodes, as the plan assumes.
  return fmt::format(
      R"(torchrun --nnodes {} --nproc-per-node {} --node-rank "$NODE_RANK" --master-addr "$MASTER_ADDR")",
      gpus / per_node, per_node);
}

}  // namespace podplan::training
