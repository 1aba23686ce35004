#include "commands/train/question.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/inputs.h"
#include "training/frameworks/traits.h"

namespace podplan::commands {
namespace {

using training::Framework;

constexpr int kMostSequences = 10'000'000;
constexpr int kMostStages = 4096;
constexpr int kMostLoraRank = 4096;

template <typename T>
std::optional<T> FindDeclared(const Args& args, std::string_view name) {
  return args.Declares(name) ? args.Find<T>(name) : std::nullopt;
}

template <typename Enum, std::size_t kCount>
std::optional<Enum> FindDeclared(const Args& args, std::string_view name, const EnumNames<Enum, kCount>& names) {
  return args.Declares(name) ? args.Find(name, names) : std::nullopt;
}

// Whether a choice of two is `word`.
std::optional<bool> FindWhether(const Args& args, std::string_view name, std::string_view word) {
  const std::optional<std::string> given = FindDeclared<std::string>(args, name);
  return given ? std::optional(*given == word) : std::nullopt;
}

plan::TrainingPins ReadPins(const Args& args, const model::Model& model) {
  const plan::TrainingPins pins{.tp = FindDeclared<int>(args, "tp"),
                                .cp = FindDeclared<int>(args, "cp"),
                                .pp = FindDeclared<int>(args, "pp"),
                                .dp = FindDeclared<int>(args, "dp"),
                                .ep = FindDeclared<int>(args, "ep"),
                                .expert_tp = FindDeclared<int>(args, "expert-tp"),
                                .virtual_stages = FindDeclared<int>(args, "virtual-stages"),
                                .micro_batch = FindDeclared<int>(args, "micro-batch"),
                                .zero = FindDeclared<int>(args, "zero"),
                                .shard_copies = FindDeclared<int>(args, "shard-copies"),
                                .recompute = FindDeclared(args, "recompute", training::kRecomputes),
                                .cp_method = FindDeclared(args, "cp-method", training::kCpMethods),
                                .sequence_parallel = FindWhether(args, "sequence-parallel", "on"),
                                .schedule = FindDeclared(args, "schedule", training::kSchedules),
                                .dispatch = FindDeclared(args, "dispatch", training::kDispatches),
                                .cuda_graphs = FindWhether(args, "cuda-graphs", "on"),
                                .bf16_moments = FindWhether(args, "moments", "bf16")};
  if (pins.cp_method && pins.cp == 1) throw InputError("--cp-method", "has no effect at --cp 1", "Leave it out");
  if (pins.dispatch && !model.has_experts()) throw InputError("--dispatch", "the model has no experts", "Leave it out");
  return pins;
}

// The ideal model has no failures unless it is told of some.
std::optional<training::Reliability> ReadReliability(const Args& args) {
  const auto given = [&](const char* name) { return args.Given(name); };
  const std::array names{"mtbf", "checkpoint-time", "storage", "restart-time", "repair-time", "spare-nodes"};
  const auto* first = std::ranges::find_if(names, given);
  const std::optional<bool> on = FindWhether(args, "failures", "on");
  if (first != names.end() && on == false) {
    throw InputError(fmt::format("--{}", *first), "has no effect with --failures off", "Leave out one of them");
  }
  if (!on.value_or(first != names.end() || !args.Flag("ideal"))) return std::nullopt;
  args.Exclude("checkpoint-time", "storage");
  training::Reliability reliability{.mtbf = args.Find<Seconds>("mtbf"),
                                    .checkpoint_time = args.Find<Seconds>("checkpoint-time"),
                                    .storage = args.Find<Bandwidth>("storage"),
                                    .spare_nodes = args.Find<int>("spare-nodes")};
  reliability.restart = args.Find<Seconds>("restart-time").value_or(reliability.restart);
  reliability.repair = args.Find<Seconds>("repair-time").value_or(reliability.repair);
  return reliability;
}

plan::RunLength ReadRunLength(const Args& args) {
  if (!args.Declares("tokens")) return {};
  if (args.Given("tokens")) {
    return {.tokens = args.Find<double>("tokens"),
            .price = FindDeclared<double>(args, "price"),
            .reliability = ReadReliability(args)};
  }
  for (const Option& option : TrainingRunOptions()) {
    if (!args.Declares(option.name) || !args.Given(option.name)) continue;
    throw InputError("--" + option.name, option.name == "price" ? "has no run to price" : "has no run to apply to",
                     "Add --tokens, such as 15T");
  }
  return {};
}

void CheckJob(const training::TrainingJob& job, const model::Model& model) {
  const training::FrameworkTraits& traits = TraitsOf(job.framework);
  const std::string_view framework = training::kFrameworks[job.framework];
  if (std::ranges::count(traits.precisions, job.precision) == 0) {
    throw InputError("--precision",
                     fmt::format("{} does not train in {}", framework, training::kPrecisions[job.precision]),
                     job.frozen() ? "Use bf16; --weights quantises the base" : "Use bf16, or --framework megatron");
  }
  if (job.expert_imbalance > 1 && !model.has_experts()) {
    throw InputError("--expert-imbalance", "the model has no experts", "Leave it out");
  }
  if (!traits.experts && model.has_experts()) {
    throw InputError("--framework", fmt::format("{} cannot train a model with experts", framework),
                     "Use megatron or fsdp");
  }
  if (job.precision == training::Precision::kFp16 && model.has_experts()) {
    throw InputError("--precision", "Megatron does not train experts in fp16", "Use bf16");
  }
  if (traits.adapters && !job.frozen()) {
    throw InputError("--framework", fmt::format("{} is priced only for adapters", framework),
                     "Add --lora, such as 16, or use fsdp");
  }
}

training::TrainingJob ReadJob(const Args& args) {
  const int lora_rank = args.Find<int>("lora").value_or(0);
  const std::optional<model::NumberFormat> weights = args.Find("weights", model::kNumberFormats);
  if (weights && model::BitsOf(*weights) < 16 && lora_rank == 0) {
    throw InputError("--weights", "is for a frozen base in training", "Add --lora, such as 16, or use --precision");
  }
  return {.framework = args.Find("framework", training::kFrameworks)
                           .value_or(lora_rank > 0 ? Framework::kAxolotl : Framework::kMegatron),
          .precision = args.Get("precision", training::kPrecisions),
          .seq = args.Get<int>("seq"),
          .global_batch = args.Get<int>("global-batch"),
          .expert_imbalance = args.Get<double>("expert-imbalance"),
          .overlap = FindWhether(args, "overlap", "on").value_or(true),
          .bf16_gradients = FindWhether(args, "gradients", "bf16"),
          .lora_rank = lora_rank,
          .frozen_format = weights.value_or(model::NumberFormat::kBf16)};
}

Option CountOption(const std::string& name, const std::string& help, double most = kMostGpus, double least = 1) {
  return {.name = name, .type = Type::kInteger, .help = help, .least = least, .most = most};
}

Option WordOption(const std::string& name, const std::string& help, const std::vector<std::string>& choices) {
  return {.name = name, .type = Type::kChoice, .help = help, .choices = choices};
}

template <typename Enum, std::size_t kCount>
Option NamedOption(const std::string& name, const std::string& help, const EnumNames<Enum, kCount>& names,
                   const std::string& fallback = {}) {
  return {.name = name,
          .type = Type::kChoice,
          .help = help,
          .fallback = fallback,
          .choices = names.All(),
          .aliases = names.aliases};
}

std::vector<Option> InGroup(const std::string& group, std::vector<Option> options,
                            const std::vector<Option>& after = {}) {
  for (Option& option : options) option.group = group;
  options.insert(options.end(), after.begin(), after.end());
  return options;
}

}  // namespace

std::vector<Option> TrainingOptions(bool required) {
  Option weights = WeightsOption();
  weights.help = "Format of the frozen base under --lora; int4 is QLoRA";
  Option lora = CountOption("lora", "Freeze the weights, and train adapters of this rank", kMostLoraRank);
  lora.label = "LoRA rank";
  return InGroup(
      "Job",
      {{.name = "seq",
        .type = Type::kInteger,
        .help = "Tokens in a training sequence",
        .fallback = "4096",
        .most = kMostTokens},
       {.name = "global-batch",
        .type = Type::kInteger,
        .help = "Sequences in a training step",
        .most = kMostSequences,
        .required = required},
       NamedOption("framework",
                   "By default megatron, or axolotl with --lora; fsdp is torchtitan, or LLM Foundry for GPT's layers",
                   training::kFrameworks),
       NamedOption("precision", "Precision of the layers' matrix products in training", training::kPrecisions, "bf16"),
       WordOption("gradients", "Precision of gradient sums; by default bf16 for Megatron in FP8, FP4 or with experts",
                  {"fp32", "bf16"}),
       WordOption("overlap", "Whether traffic runs beside compute where the framework can; by default on",
                  {"on", "off"}),
       {.name = "expert-imbalance",
        .type = Type::kNumber,
        .help = "Tokens routed to the busiest expert rank in training, over the mean",
        .fallback = "1",
        .most = 1000}},
      InGroup("Fine-tuning", {lora, weights}));
}

std::vector<Option> TrainingPinOptions() {
  return InGroup(
      "Pins (each is searched unless given)",
      {CountOption("tp", "Tensor-parallel size"), CountOption("cp", "Context-parallel size"),
       CountOption("pp", "Pipeline stages", kMostStages),
       CountOption("dp", "Data-parallel size; with TP, CP and PP pinned, by default all the remaining GPUs"),
       CountOption("ep", "Expert-parallel size"), CountOption("expert-tp", "Tensor-parallel size of experts"),
       CountOption("micro-batch", "Sequences in a micro-batch"),
       NamedOption("schedule", "Pipeline schedule", training::kSchedules),
       CountOption("virtual-stages", "Chunks of layers on each stage; above 1 interleaves", kMostStages),
       CountOption("zero", "What DP shards: 0 nothing, 1 the optimiser, 2 also gradients, 3 also weights", 3, 0),
       CountOption("shard-copies", "Hybrid sharding: how many groups each hold a whole set of shards"),
       NamedOption("recompute", "Recomputation of activations", training::kRecomputes),
       WordOption("sequence-parallel", "Sequence parallelism", {"on", "off"}),
       NamedOption("cp-method", "How context-parallel ranks exchange", training::kCpMethods),
       NamedOption("dispatch", "How tokens reach their experts", training::kDispatches),
       WordOption("cuda-graphs", "CUDA graphs", {"on", "off"}),
       WordOption("moments", "Precision of Adam's moments", {"fp32", "bf16"})});
}

std::vector<Option> TrainingRunOptions() {
  return InGroup(
      "Whole run",
      {{.name = "tokens", .type = Type::kNumber, .help = "Tokens in the whole run, such as 15T", .most = 1e18},
       {.name = "price",
        .type = Type::kNumber,
        .help = "Price of a GPU-hour, one for each system",
        .least = 0,
        .list = true}},
      InGroup(
          "Failures",
          {WordOption("failures", "Whether the run has checkpoints and failures; by default on, but off with --ideal",
                      {"on", "off"}),
           {.name = "mtbf",
            .type = Type::kTime,
            .help = "Mean time between failures of one GPU; by default Llama 3's 50,700 h",
            .label = "MTBF of a GPU"},
           {.name = "checkpoint-time",
            .type = Type::kTime,
            .help = "Pause for one checkpoint; by default its size over --storage"},
           {.name = "storage",
            .type = Type::kBandwidth,
            .help = "Rate at which the job writes checkpoints; by default 125 MB/s a GPU"},
           {.name = "restart-time",
            .type = Type::kTime,
            .help = "From a failure until training resumes; by default 10 min",
            .least = 0},
           {.name = "repair-time",
            .type = Type::kTime,
            .help = "Until a failed node is back; by default 5.5 days",
            .least = 0},
           CountOption("spare-nodes", "Nodes that stand by; by default as many as make the run cheapest", kMostGpus,
                       0)}));
}

plan::TrainingQuestion ReadTrainingQuestion(const Args& args, model::Model model) {
  training::TrainingJob job = ReadJob(args);
  if (const auto stand_in = TraitsOf(job.framework).stand_in) job.framework = stand_in(model).value_or(job.framework);
  CheckJob(job, model);
  const plan::TrainingPins pins = ReadPins(args, model);
  return {.model = std::move(model),
          .job = job,
          .pins = pins,
          .run = ReadRunLength(args),
          .constants = ConstantsUnlessIdeal(args, "training"),
          .collective_constants = ConstantsUnlessIdeal(args, "collective")};
}

}  // namespace podplan::commands
