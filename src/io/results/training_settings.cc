#include "io/results/training_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <deque>

#include "base/text.h"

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
    "hybrid_override_pattern";

// A setting that is printed as prose. The pattern's group is its value.
struct Sentence {
  const char* pattern;
  const char* name;
};
constexpr std::array<Sentence, 17> kSentences = {{
    {R"(using world size: (\d+))", "world_size"},
    {R"(registered\. Starting with (\d+) processes)", "world_size"},
    {R"(dummy tokens \(new size: (\d+))", "padded_vocab_size"},
    {R"re("submission_benchmark", "value": "(\w+))re", "model"},
    {R"re("submission_platform", "value": "(\d+)x)re", "num_nodes"},
    {R"re("submission_platform", "value": "\d+x([^"]+))re", "platform"},
    {R"re("accelerator_model_name": ?"([^"]+))re", "gpu"},
    {R"re("global_batch_size", "value": (\d+))re", "global_batch_size"},
    {R"re("max_sequence_length", "value": (\d+))re", "seq_length"},
    {R"(INFO - Building (\w+ \d[\w.-]*))", "model"},
    {R"((?:CUDA|GPU) capacity: (.+?)(?: \(\d+\))? with)", "gpu"},
    {R"(local batch size (\d+))", "micro_batch_size"},
    {R"(, global batch size (\d+))", "global_batch_size"},
    {R"(sequence length (\d+), total steps)", "seq_length"},
    {R"(Applied (\w+) activation checkpointing)", "recompute_granularity"},
    {R"((Float8)[\w ]* training active)", "fp8"},
    {R"(Building (?:\d-D )?device mesh with (.*))", "mesh"},
}};

// MLPerf's and torchtitan's names for models.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kModelNames = {
    {{"llama31_", "Llama-3.1-"},
     {"llama3 ", "Llama-3.1-"},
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
  if (const auto copies = sizes.Count({"dp_replicate"}); copies > 1)
    job.stated["shard-copies"] = std::to_string(*copies);
  if (sizes.Count({"pp"}) > 1) job.stated.erase("micro-batch");  // The local batch is then cut into micro-batches.
  if (settings.Mentions({"micro_batch_size"})) job.stated.emplace("recompute", "none");  // The start is logged whole.
}

void AddMegatronOptions(const Settings& settings, RecordedJob& job) {
  const auto on_or_off = [&](const char* flag, std::optional<bool> on) {
    if (on) job.stated[flag] = *on ? "on" : "off";
  };
  if (job.stated.contains("tp")) {
    for (const char* flag : {"cp", "ep", "virtual-stages"}) job.stated.emplace(flag, "1");
  }
  on_or_off("sequence-parallel", settings.Switch({"sequence_parallel"}));
  on_or_off("cuda-graphs", settings.Switch({"cuda_graph_impl", "enable_cuda_graph"}));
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
  const bool unusual = settings.Switch({"multi_latent_attention"}) == true ||
                       !settings.Text({"hybrid_override_pattern", "moe_shared_expert_intermediate_size"}).empty() ||
                       (experts > 1 && (gated != true || (!every.empty() && every != "1")));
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

std::string TrainingSettingCue() {
  std::string cue = fmt::format(R"( (?:{})(?: \.\.|: ))", kArgumentNames);
  for (const Sentence& sentence : kSentences) cue.append("|").append(sentence.pattern);
  return cue;
}

bool ReadTrainingSetting(std::string_view line, Settings& settings) {
  static const RE2 kArgument(fmt::format(R"((?:^| )({})(?: \.+|:) '?([^\s']+)'?\s*$)", kArgumentNames), RE2::Latin1);
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (const Sentence& sentence : kSentences) patterns.emplace_back(sentence.pattern, RE2::Latin1);
    return patterns;
  }();
  std::string name, value;
  bool found = RE2::PartialMatch(line, kArgument, &name, &value);
  if (found) settings.Add(name, value);
  for (std::size_t index = 0; index < kSentences.size(); ++index) {
    if (!RE2::PartialMatch(line, kPatterns[index], &value)) continue;
    settings.Add(kSentences[index].name, value);
    found = true;
  }
  return found;
}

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
  state("tp", {"tensor_model_parallel_size"});
  state("pp", {"pipeline_model_parallel_size"});
  state("cp", {"context_parallel_size"});
  state("ep", {"expert_model_parallel_size"});
  state("virtual-stages", {"virtual_pipeline_model_parallel_size"});
  if (settings.Count({"expert_model_parallel_size"}) > 1) state("expert-tp", {"expert_tensor_parallel_size"});
  if (const auto devices = settings.Count({"devices"}); devices && job.nodes) {
    job.stated.emplace("gpus", fmt::format("{:.0f}", 1.0 * *devices * *job.nodes));
  }
  const std::string recompute = settings.Text({"recompute_granularity", "activations_checkpoint_granularity"});
  if (recompute == "full" || recompute == "selective") job.stated["recompute"] = recompute;
  if (settings.Mentions({"fp8", "fp16", "mesh"})) job.stated["precision"] = "bf16";
  for (const char* precision : {"fp16", "fp8", "fp4"}) {
    if (settings.Switch({precision}) == true) job.stated["precision"] = precision;
  }
  if (torchtitan) {
    job.stated["framework"] = "fsdp";
    AddTorchtitanSplit(settings, job);
  } else {
    AddMegatronOptions(settings, job);
  }
  return job;
}

}  // namespace podplan::io
