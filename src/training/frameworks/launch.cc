#include "training/frameworks/launch.h"

#include "base/format.h"

namespace podplan::training {

std::string LaunchScript(const Launch& launch) {
  const FrameworkTraits& framework = TraitsOf(launch.setting.job.framework);
  const Placement& placement = launch.placement;
  Words script;
  script.Add("# Written for {}. It has not been run on a cluster.", framework.version);
  if (placement.nodes > 1) {
    script.Add("# Run it on every node of: salloc --nodes={} --gpus-per-node={}{}", placement.nodes,
               placement.gpus_per_node,
               placement.segment_nodes > 1 ? fmt::format(" --segment={}", placement.segment_nodes) : "");
  }
  script.Add("{}", framework.launch(launch));
  return script.AsLines();
}

std::string Words::AsCommand() const {
  constexpr std::size_t kWidth = 112;
  std::vector<std::string> lines;
  for (const std::string& word : words_) {
    if (lines.empty() || lines.back().size() + word.size() >= kWidth) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return Join(lines, " \\\n  ");
}

void AddTorchrun(const Placement& placement, Words& command) {
  if (placement.nodes == 1) {
    command.Add("torchrun --standalone --nproc-per-node {}", placement.gpus_per_node);
    return;
  }
  // Fixed node ranks keep neighbouring ranks on neighbouring nodes, as the plan assumes.
  command.Add(R"(torchrun --nnodes {} --nproc-per-node {} --node-rank "$NODE_RANK" --master-addr "$MASTER_ADDR")",
              placement.nodes, placement.gpus_per_node);
}

const model::Block* FirstBlock(const model::Model& model, std::string_view kind) {
  for (const model::LayerKind& layer : model.kinds) {
    const auto block = std::ranges::find(layer.blocks, kind, &model::Block::kind);
    if (block != layer.blocks.end()) return &*block;
  }
  return nullptr;
}

}  // namespace podplan::training
