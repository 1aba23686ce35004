#include "io/results/training_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <deque>

namespace podplan::io {
namespace {

// Megatron prints "name ..... value", and NeMo and Megatron Bridge "name: value".
constexpr const char* kArgumentNames =
    "world_size|devices|num_nodes|(?:tensor_model|pipeline_model|virtual_pipeline_model|expert_model|expert_tensor|"
    "context)"
    "_parallel_size|(?:micro|global)_batch_size|(?:encoder_)?seq_length|sequence_parallel|use_distributed_optimizer|"
    "zero_stage|deepspeed|(?:recompute|activations_checkpoint)_(?:granularity|method)|checkpoint_activations|fp4|fp8|"
    "fp16|"
    "overlap_grad_reduce|tp_comm_overlap|enable_cuda_graph|cuda_graph_impl|transformer_impl|use_flash_attn|"
    "num_layers|(?:ffn_|moe_ffn_)?hidden_size|num_attention_heads|num_query_groups|num_key_value_heads|"
    "group_query_attention|kv_channels|swiglu|gated_linear_unit|(?:padded_)?vocab_size|untie_embeddings_and_output_"
    "weights|"
    "num_(?:moe_)?experts|moe_router_topk|moe_layer_freq|moe_shared_expert_intermediate_size|multi_latent_attention|"
    "hybrid_(?:override|layer)_pattern|is_hybrid_model|experimental_attention_variant|mtp_num_layers|"
    "use_(?:torch_fsdp2|custom_fsdp|megatron_fsdp)|data_parallel_sharding_strategy|grad_reduce_in_bf16|exp_avg_dtype|"
    "moe_enable_deepep|moe_token_dispatcher_type|external_cuda_graph";

// A setting that is printed as prose. The pattern's group is its value.
struct Sentence {
  const char* pattern;
  const char* name;
};
constexpr Sentence kSentences[] = {
    {R"(using world size: (\d+))", "world_size"},
    {R"(registered\. Starting with (\d+) processes)", "world_size"},
    {R"(GLOBAL_RANK: \d+, MEMBER: \d+/(\d+))", "world_size"},
    {R"(dummy tokens \(new size: (\d+))", "padded_vocab_size"},
    {R"re("submission_benchmark", "value": "(\w+))re", "model"},
    {R"re("submission_platform", "value": "(\d+)x)re", "num_nodes"},
    {R"re("submission_platform", "value": "(?:\d+x)?([^"]+))re", "platform"},
    {R"re("number_of_nodes": ?"?(\d+))re", "num_nodes"},
    {R"re("accelerators_per_node": ?"?(\d+))re", "gpus_per_node"},
    {R"re("lora_rank", "value": (\d+))re", "lora_rank"},
    {R"re("tensor_parallelism", "value": (\d+))re", "tensor_parallelism"},
    {R"re("pipeline_parallelism", "value": (\d+))re", "pipeline_model_parallel_size"},
    {R"re("context_parallelism", "value": (\d+))re", "context_parallel_size"},
    {R"re("expert_parallelism", "value": (\d+))re", "expert_model_parallel_size"},
    {R"re("micro_batch_size", "value": (\d+))re", "micro_batch_size"},
    {R"re("lowest_numerical_precision_linear", "value": "(\w+))re", "lowest_precision"},
    {R"re("accelerator_model_name": ?"([^"]+))re", "gpu"},
    {R"re("global_batch_size", "value": (\d+))re", "global_batch_size"},
    {R"re("max_sequence_length", "value": (\d+))re", "seq_length"},
    {R"(INFO - Building (\w+ \d[\w.-]*))", "model"},
    {R"(Model (\w+ \d[\w.-]*) size: )", "model"},
    {R"((?:CUDA|GPU) capacity: (.+?)(?: \(\d+\))? with)", "gpu"},
    {R"(local batch size (\d+))", "micro_batch_size"},
    {R"(, global batch size (\d+))", "global_batch_size"},
    {R"(initialized with (\d+) tokens per DP rank)", "local_batch_tokens"},
    {R"(DP rank, (\d+) tokens per train step)", "global_batch_tokens"},
    {R"((?:sequence|maximum context) length (\d+), total steps)", "seq_length"},
    {R"(Applied (\w+) activation checkpointing)", "recompute_granularity"},
    {R"((Float8)[\w ]* training active)", "fp8"},
    {R"(Swapped to (Float8|MX)Linear)", "fp8"},
    {R"(Building (?:\d-D )?device mesh with (.*))", "mesh"},
};

}  // namespace

std::string TrainingSettingCue() {
  std::string cue = fmt::format(R"( (?:{})(?: \.\.|: ))", kArgumentNames);
  for (const Sentence& sentence : kSentences) cue.append("|").append(sentence.pattern);
  return cue;
}

bool ReadTrainingSetting(std::string_view line, Settings& settings) {
  static const RE2 kArgument(fmt::format(R"((?:^| )({})(?: \.+|:) '?(\[.*\]|[^\s']+)'?\s*$)", kArgumentNames),
                             RE2::Latin1);
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (const Sentence& sentence : kSentences) patterns.emplace_back(sentence.pattern, RE2::Latin1);
    return patterns;
  }();
  std::string name, value;
  bool found = RE2::PartialMatch(line, kArgument, &name, &value);
  if (found) settings.Add(name, value);
  for (std::size_t index = 0; index < kPatterns.size(); ++index) {
    if (!RE2::PartialMatch(line, kPatterns[index], &value)) continue;
    settings.Add(kSentences[index].name, value);
    found = true;
  }
  return found;
}

}  // namespace podplan::io
