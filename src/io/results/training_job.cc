#include "io/results/training_job.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace podplan::io {
namespace {

// MLPerf's and torchtitan's names for models.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kModelNames = {
    {{"llama31_", "Llama-3.1-"},
     {"llama3 ", "Llama-3.1-"},
     {"llama2_70b_lora", "Llama-2-70b-hf"},
     {"llama4 17bx16e", "Llama-4-Scout-17B-16E"},
     {"llama4 17bx128e", "Llama-4-Maverick-17B-128E"},
     {"gpt_oss ", "gpt-oss-"},
     {"qwen3 ", "Qwen3-"},
     {"gpt_oss_", "gpt-oss-"},
     {"deepseekv3_671b", "DeepSeek-V3"},
     {"deepseek_v3 671B", "DeepSeek-V3"}}};

std::string ModelName(const std::string& logged) {
  for (const auto& [prefix, name] : kModelNames) {
    if (logged.starts_with(prefix)) return std::string(name) + logged.substr(prefix.size());
  }
  return logged;
}

// "parallelism: pp=1, dp_shard=8, tp=2" or, in earlier releases, "['dp_shard', 'tp'], [8, 2]".
Settings MeshSizes(const std::string& mesh) {
  static const RE2 kLists(R"(\[(.*)\], \[(.*)\])");
  Settings sizes;
  std::string names, counts;
  if (!RE2::PartialMatch(mesh, kLists, &names, &counts)) sizes.AddAll(mesh);
  std::erase(names, '\'');
  const std::vector<std::string_view> keys = Split(names, ',');
  const std::vector<std::string_view> values = Split(counts, ',');
  for (std::size_t index = 0; index < std::min(keys.size(), values.size()); ++index) {
    sizes.Add(Trim(keys[index]), Trim(values[index]));
  }
  return sizes;
}

void AddTorchtitanSplit(const Settings& settings, RecordedJob& job) {
  if (!settings.Mentions({"mesh"})) return;
  const Settings sizes = MeshSizes(settings.Text({"mesh"}));
  double gpus = 1;
  for (const auto& [name, size] : sizes.all()) {
    if (name != "ep" && name != "etp") gpus *= sizes.Count({name}).value_or(1);  // Experts regroup the other ranks.
  }
  job.stated["gpus"] = fmt::format("{:.0f}", gpus);
  for (const char* name : {"tp", "cp", "pp"}) job.stated[name] = std::to_string(sizes.Count({name}).value_or(1));
  if (const auto ep = sizes.Count({"ep"})) job.stated["ep"] = std::to_string(*ep);
  // In 2025 the mesh had no dimension for experts. They span CP, and TP or not by a setting that is not logged.
  if (sizes.Mentions({"dp_shard_mod_ep"}) && !(sizes.Count({"tp"}) > 1)) {
    job.stated["ep"] =
        fmt::format("{:.0f}", 1.0 * sizes.Count({"dp_shard_in_ep"}).value_or(1) * sizes.Count({"cp"}).value_or(1));
  }
  if (const auto copies = sizes.Count({"dp_replicate"}); copies > 1)
    job.stated["shard-copies"] = std::to_string(*copies);
  if (sizes.Count({"pp"}) > 1) job.stated.erase("micro-batch");  // The local batch is then cut into micro-batches.
  // The start is logged whole.
  if (settings.Mentions({"micro_batch_size", "local_batch_tokens"})) job.stated.emplace("recompute", "none");
}

// Later releases of torchtitan count their batches in tokens.
void AddBatchesOfTokens(const Settings& settings, RecordedJob& job) {
  const std::optional<int> seq = settings.Count({"seq_length"});
  for (const auto& [flag, name] :
       {std::pair("global-batch", "global_batch_tokens"), {"micro-batch", "local_batch_tokens"}}) {
    const std::optional<int> tokens = settings.Count({name});
    if (seq && tokens && *tokens % *seq == 0) job.stated[flag] = std::to_string(*tokens / *seq);
  }
}

void AddMlperfOptions(const Settings& settings, RecordedJob& job) {
  if (settings.Text({"model"}) == "llama2_70b_lora") job.inferred["seq"] = "8192";  // By its rules.
  const std::string lowest = Lower(settings.Text({"lowest_precision"}));
  for (const char* precision : {"bf16", "fp8", "fp4"}) {
    if (lowest.find(precision) != std::string::npos) job.stated["precision"] = precision;
  }
}

void AddMegatronStates(const Settings& settings, RecordedJob& job) {
  const std::string sharded = settings.Text({"data_parallel_sharding_strategy"});
  if (settings.Switch({"use_megatron_fsdp"}) == true || settings.Switch({"use_custom_fsdp"}) == true) {
    if (sharded == "optim_grads") job.stated["zero"] = "2";
    if (sharded == "optim_grads_params") job.stated["zero"] = "3";
  }
  if (settings.Switch({"use_torch_fsdp2"}) == true) job.stated["zero"] = "3";
  if (const auto narrow = settings.Switch({"grad_reduce_in_bf16"}); narrow && settings.Switch({"fp16"}) != true) {
    job.stated["gradients"] = *narrow ? "bf16" : "fp32";
  }
  if (settings.Text({"exp_avg_dtype"}) == "torch.bfloat16") job.stated["moments"] = "bf16";
}

void AddMegatronOptions(const Settings& settings, RecordedJob& job) {
  const auto on_or_off = [&](const char* flag, std::optional<bool> on) {
    if (on) job.stated[flag] = *on ? "on" : "off";
  };
  if (settings.Count({"tensor_model_parallel_size"})) {
    for (const char* flag : {"cp", "ep", "virtual-stages"}) job.stated.emplace(flag, "1");
  }
  on_or_off("sequence-parallel", settings.Switch({"sequence_parallel"}));
  on_or_off("cuda-graphs", settings.Switch({"cuda_graph_impl", "enable_cuda_graph"}));
  if (settings.Switch({"external_cuda_graph"}) == true) job.stated["cuda-graphs"] = "on";
  if (settings.Count({"expert_model_parallel_size"}) > 1) {
    if (settings.Text({"moe_token_dispatcher_type"}) == "alltoall") job.stated["dispatch"] = "all_to_all";
    if (settings.Switch({"moe_enable_deepep"}) == true) job.stated["dispatch"] = "deepep";
  }
  if (const auto sharded = settings.Switch({"use_distributed_optimizer"})) job.stated["zero"] = *sharded ? "1" : "0";
  if (settings.Switch({"deepspeed"}) == true && settings.Count({"zero_stage"})) {
    job.stated["zero"] = settings.Text({"zero_stage"});
  }
  if (settings.Switch({"checkpoint_activations"}) == true) job.stated["recompute"] = "full";
  if (settings.Mentions({"recompute_granularity", "activations_checkpoint_granularity", "checkpoint_activations"})) {
    job.stated.emplace("recompute", "none");
  }
  // The argument is as old as Megatron; Transformer Engine and flash attention came after 2022.
  const bool plain_kernels = settings.Mentions({"untie_embeddings_and_output_weights", "checkpoint_activations"}) &&
                             settings.Text({"transformer_impl"}) != "transformer_engine" &&
                             settings.Switch({"use_flash_attn"}) != true;
  job.inferred["framework"] = plain_kernels ? "megatron-2022" : "megatron";
  // Graphs are off unless asked for. Those who submit to MLPerf tune everything, and log little of it.
  if (!settings.Mentions({"platform"})) job.inferred["cuda-graphs"] = "off";
  if (settings.Switch({"overlap_grad_reduce"}) == false && settings.Switch({"tp_comm_overlap"}) != true &&
      !plain_kernels) {
    job.inferred["overlap"] = "off";
  }
}

// Only where every layer is plain attention and one kind of FFN. Other models need their config.
std::optional<Shape> ShapeOf(const Settings& settings) {
  const auto layers = settings.Count({"num_layers"});
  const auto hidden = settings.Count({"hidden_size"});
  const auto heads = settings.Count({"num_attention_heads"});
  const auto vocab = settings.Count({"padded_vocab_size", "vocab_size"});
  const auto ffn = settings.Count({"ffn_hidden_size"});
  const auto gated = settings.Switch({"swiglu", "gated_linear_unit"});
  const int experts = settings.Count({"num_experts", "num_moe_experts"}).value_or(1);
  const std::string every = settings.Text({"moe_layer_freq"});
  const bool some_dense =
      every.starts_with('[') ? every.find('0') != std::string::npos : !every.empty() && every != "1";
  const bool unusual = settings.Switch({"multi_latent_attention"}) == true ||
                       settings.Switch({"is_hybrid_model"}) == true || settings.Count({"mtp_num_layers"}) ||
                       !settings
                            .Text({"hybrid_override_pattern", "hybrid_layer_pattern", "experimental_attention_variant",
                                   "moe_shared_expert_intermediate_size"})
                            .empty() ||
                       (experts > 1 && (gated != true || some_dense));
  if (!layers || !hidden || !heads || !vocab || !ffn || unusual) return std::nullopt;
  const bool grouped = settings.Switch({"group_query_attention"}) != false;
  return Shape{
      .layers = *layers,
      .hidden = *hidden,
      .heads = *heads,
      .kv_heads = grouped ? settings.Count({"num_query_groups", "num_key_value_heads"}).value_or(*heads) : *heads,
      .head_dim = settings.Count({"kv_channels"}).value_or(0),
      .ffn = experts > 1 ? settings.Count({"moe_ffn_hidden_size"}).value_or(*ffn) : *ffn,
      .vocab = *vocab,
      .seq = settings.Count({"seq_length", "encoder_seq_length"}).value_or(1),
      .gated = gated.value_or(false),
      .tied = settings.Switch({"untie_embeddings_and_output_weights"}) == false,
      .experts = experts > 1 ? experts : 0,
      .experts_per_token = settings.Count({"moe_router_topk"}).value_or(2)};
}

}  // namespace

RecordedJob JobOfFramework(const Settings& settings, bool torchtitan) {
  RecordedJob job{.model = ModelName(settings.Text({"model"})),
                  .gpu = settings.Text({"gpu", "platform"}),
                  .shape = ShapeOf(settings),
                  .nodes = settings.Count({"num_nodes"})};
  const auto state = [&](const char* flag, Settings::Names names) {
    if (const auto count = settings.Count(names)) job.stated[flag] = std::to_string(*count);
  };
  state("gpus", {"world_size"});
  state("seq", {"seq_length", "encoder_seq_length"});
  state("global-batch", {"global_batch_size"});
  state("micro-batch", {"micro_batch_size"});
  state("tp", {"tensor_model_parallel_size", "tensor_parallelism"});
  state("lora", {"lora_rank"});
  state("pp", {"pipeline_model_parallel_size"});
  state("cp", {"context_parallel_size"});
  state("ep", {"expert_model_parallel_size"});
  state("virtual-stages", {"virtual_pipeline_model_parallel_size"});
  if (settings.Count({"expert_model_parallel_size"}) > 1) state("expert-tp", {"expert_tensor_parallel_size"});
  if (const auto devices = settings.Count({"devices", "gpus_per_node"}); devices && job.nodes) {
    job.stated.emplace("gpus", fmt::format("{:.0f}", 1.0 * *devices * *job.nodes));
  }
  const std::string recompute = Lower(settings.Text({"recompute_granularity", "activations_checkpoint_granularity"}));
  for (const char* kind : {"full", "selective"}) {
    if (recompute.starts_with(kind)) job.stated["recompute"] = kind;  // torchtitan's are also FullAC and SelectiveAC.
  }
  if (settings.Mentions({"fp8", "fp16", "mesh"})) job.stated["precision"] = "bf16";
  for (const char* precision : {"fp16", "fp8", "fp4"}) {
    if (settings.Switch({precision}) == true) job.stated["precision"] = precision;
  }
  if (torchtitan) {
    job.stated["framework"] = "fsdp";
    AddBatchesOfTokens(settings, job);
    AddTorchtitanSplit(settings, job);
  } else {
    AddMegatronOptions(settings, job);
    AddMegatronStates(settings, job);
    AddMlperfOptions(settings, job);
  }
  return job;
}

}  // namespace podplan::io
