// Axolotl, for LoRA and QLoRA on any Hugging Face checkpoint. Keys are those of its example configs.
#include <array>

#include "training/frameworks/launch.h"

namespace podplan::training {
namespace {
namespace axolotl {

using model::NumberFormat;

bool CannotLoad(const Candidate& c) {
  const NumberFormat format = c.job.frozen_format;
  return model::BitsOf(format) < 16 && format != NumberFormat::kInt4 && format != NumberFormat::kInt8;
}

constexpr std::array kRules = std::to_array<Rule>({
    {Scope::kLayer, kAdvised, "--framework", SplitsTheModel,
     "the launch command for Axolotl has only data parallelism"},
    {Scope::kLayer, kAdvised, "--weights", CannotLoad, "Axolotl quantises a base to int8, or to int4 as NormalFloat"},
    {Scope::kShape, kAdvised, "--framework", SplitsTheModel,
     "the launch command for Axolotl has only data parallelism"},
    {Scope::kSharding, kAdvised, "--shard-copies", [](const Candidate& c) { return c.split.shard_copies > 1; },
     "the launch command for Axolotl shards over all of DP"},
    {Scope::kSharding, kAdvised, "--zero",
     [](const Candidate& c) { return c.split.zero > 0 && c.job.frozen_format == NumberFormat::kInt8; },
     "FSDP cannot shard an int8 base"},
});

void AddAdapter(const Setting& setting, Words& config) {
  const TrainingJob& job = setting.job;
  const int bits = model::BitsOf(job.frozen_format);
  config.Add("adapter: {}", bits == 4 ? "qlora" : "lora");
  config.AddIf(bits < 16, "load_in_{}bit: true", bits);
  config.AddIf(bits < 16 && setting.model.has_experts(), "quantize_moe_experts: true");
  config.Add("lora_r: {}\nlora_alpha: {}\nlora_dropout: 0\nlora_target_linear: true", job.lora_rank, 2 * job.lora_rank);
}

std::string Script(const Launch& launch) {
  const TrainingJob& job = launch.setting.job;
  const TrainingSplit& split = launch.split;
  Words script;
  script.Add("cat > podplan_run.yaml <<EOF");
  script.Add(R"(base_model: "${{BASE_MODEL:?the checkpoint, at 16 bits}}")");
  script.Add(R"(datasets: [{{path: "${{DATASET:?}}", type: chat_template}}])");
  AddAdapter(launch.setting, script);
  script.Add("sequence_len: {}\nsample_packing: true", job.seq);
  script.Add("micro_batch_size: {}\ngradient_accumulation_steps: {}", split.micro_batch, split.MicroBatches(job));
  if (launch.steps) script.Add("max_steps: {:.0f}", *launch.steps);
  if (launch.checkpoint_steps) script.Add("save_steps: {:.0f}", *launch.checkpoint_steps);
  script.Add("optimizer: adamw_torch_fused\nlearning_rate: 0.0002\nbf16: true\nflash_attention: true");
  script.Add("gradient_checkpointing: {}", split.recompute == Recompute::kFull);
  script.Add("plugins: [axolotl.integrations.cut_cross_entropy.CutCrossEntropyPlugin]");
  // Without the last key, every GPU loads the whole base before it is sharded.
  script.AddIf(split.zero == 3,
               "fsdp_version: 2\nfsdp_config: {{auto_wrap_policy: TRANSFORMER_BASED_WRAP, reshard_after_forward: true, "
               "cpu_ram_efficient_loading: true}}");
  script.Add("EOF");
  Words command;
  command.Add(kAllocator);
  AddTorchrun(launch.placement, command);
  command.Add("-m axolotl.cli.train podplan_run.yaml");
  script.Add("{}", command.AsCommand());
  return script.AsLines();
}

}  // namespace axolotl
}  // namespace

FrameworkTraits Axolotl() {
  return {.title = "Axolotl",
          .version = "Axolotl 0.20",
          .precisions = {Precision::kBf16},
          .zero_stages = {0, 3},
          .recomputes = {Recompute::kNone, Recompute::kFull},
          .schedules = {Schedule::k1F1B},
          .experts = true,
          .adapters = true,
          .fsdp = true,
          .logit_copies = 0,  // Cut cross-entropy never writes the logits out.
          .rules = axolotl::kRules,
          .launch = axolotl::Script};
}

}  // namespace podplan::training
