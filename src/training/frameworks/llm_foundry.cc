// LLM Foundry as of its published benchmarks: the first FSDP, no compilation, and attention kernels of 2023.
#include <array>

#include "training/frameworks/launch.h"

namespace podplan::training {
namespace {
namespace llm_foundry {

bool IsNoMpt(const Candidate& c) {
  return c.model.AnyBlock([](const model::Block& block) {
    return (block.kind != "gqa" && block.kind != "mlp") || block.Size("window") > 0;
  });
}

constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kLayer, kAdvised, "--framework", IsNoMpt, "LLM Foundry builds only plain attention and dense FFNs"},
    {Scope::kLayer, kAdvised, "--framework", SplitsTheModel, "LLM Foundry has only data parallelism"},
    {Scope::kShape, kAdvised, "--framework", SplitsTheModel, "LLM Foundry has only data parallelism"},
    {Scope::kSharding, kAdvised, "--shard-copies", [](const Candidate& c) { return c.split.shard_copies > 1; },
     "LLM Foundry shards over all of DP"},
});

std::string Script(const Launch& launch) {
  const model::Model& model = launch.setting.model;
  const TrainingJob& job = launch.setting.job;
  const TrainingSplit& split = launch.split;
  Words command;
  command.Add("composer -n {}", launch.placement.gpus_per_node);
  command.AddIf(launch.placement.nodes > 1,
                R"(--world_size {} --node_rank "$NODE_RANK" --master_addr "$MASTER_ADDR" --master_port 29500)",
                split.gpus());
  command.Add(R"(scripts/train/train.py "$YAML" precision=amp_bf16)");
  command.Add("model.n_layers={} model.d_model={} model.n_heads={} model.vocab_size={}", model.layers(), model.hidden,
              model.heads(), model.vocab);
  command.AddIf(model.kv_heads() < model.heads(),
                "model.attn_config.attn_type=grouped_query_attention model.attn_config.kv_n_heads={}",
                model.kv_heads());
  if (const model::Block* mlp = FirstBlock(model, "mlp")) {
    command.Add("model.ffn_config.ffn_type={} model.ffn_config.ffn_hidden_size={}",
                mlp->Size("gated") > 0 ? "mptglu" : "mptmlp", mlp->Size("width"));
  }
  command.Add("model.tie_word_embeddings={}", model.tied_embeddings);
  command.Add("max_seq_len={} global_train_batch_size={} device_train_microbatch_size={}", job.seq, job.global_batch,
              split.micro_batch);
  command.Add("fsdp_config.sharding_strategy={}", split.zero == 3   ? "FULL_SHARD"
                                                  : split.zero == 2 ? "SHARD_GRAD_OP"
                                                                    : "NO_SHARD");
  command.Add("fsdp_config.activation_checkpointing={}", split.recompute == Recompute::kFull);
  if (launch.steps) command.Add("max_duration={:.0f}ba", *launch.steps);
  if (launch.checkpoint_steps) command.Add("save_interval={:.0f}ba", *launch.checkpoint_steps);
  return "# YAML is one of its pretrain/mpt-*.yaml files, with your tokenizer and data.\n" + command.AsCommand();
}

}  // namespace llm_foundry
}  // namespace

FrameworkTraits LlmFoundry() {
  return {.title = "LLM Foundry",
          .version = "LLM Foundry 0.5",
          .precisions = {Precision::kBf16},
          .zero_stages = {3, 2, 0},
          .recomputes = {Recompute::kNone, Recompute::kFull},
          .schedules = {Schedule::k1F1B},
          .fsdp = true,
          .logit_copies = 2,
          .rules = llm_foundry::kRules,
          .launch = llm_foundry::Script};
}

}  // namespace podplan::training
