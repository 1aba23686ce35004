#include "commands/train/question.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "commands/inputs.h"
#include "training/frameworks/traits.h"

namespace podplan::commands {
namespace {

constexpr int kMostSequences = 10'000'000;
constexpr int kMostStages = 4096;

template <typename T>
std::optional<T> FindDeclared(const Args& args, std::string_view name) {
  return args.Declares(name) ? args.Find<T>(name) : std::nullopt;
}

template <typename Enum, std::size_t kCount>
std::optional<Enum> FindDeclared(const Args& args, std::string_view name, const EnumNames<Enum, kCount>& names) {
  return args.Declares(name) ? args.Find(name, names) : std::nullopt;
}

plan::TrainingPins ReadPins(const Args& args) {
  plan::TrainingPins pins{.tp = FindDeclared<int>(args, "tp"),
                          .cp = FindDeclared<int>(args, "cp"),
                          .pp = FindDeclared<int>(args, "pp"),
                          .ep = FindDeclared<int>(args, "ep"),
                          .expert_tp = FindDeclared<int>(args, "expert-tp"),
                          .virtual_stages = FindDeclared<int>(args, "virtual-stages"),
                          .micro_batch = FindDeclared<int>(args, "micro-batch"),
                          .zero = FindDeclared<int>(args, "zero"),
                          .shard_copies = FindDeclared<int>(args, "shard-copies"),
                          .recompute = FindDeclared(args, "recompute", training::kRecomputes),
                          .cp_method = FindDeclared(args, "cp-method", training::kCpMethods)};
  if (const auto on = FindDeclared<std::string>(args, "sequence-parallel")) pins.sequence_parallel = *on == "on";
  if (pins.cp_method && pins.cp == 1) throw InputError("--cp-method", "has no effect at --cp 1", "Leave it out");
  return pins;
}

plan::RunLength ReadRunLength(const Args& args) {
  const plan::RunLength run{FindDeclared<double>(args, "tokens"), FindDeclared<double>(args, "price")};
  if (run.price && !run.tokens) throw InputError("--price", "has no run to price", "Add --tokens, such as 15T");
  return run;
}

void CheckJob(const training::TrainingJob& job, const model::Model& model) {
  const training::FrameworkTraits& traits = TraitsOf(job.framework);
  const std::string_view framework = training::kFrameworks[job.framework];
  if (std::ranges::count(traits.precisions, job.precision) == 0) {
    throw InputError("--precision",
                     fmt::format("{} does not train in {}", framework, training::kPrecisions[job.precision]),
                     "Use bf16, or --framework megatron");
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
}

Option Pin(const std::string& name, const std::string& what, double most = kMostGpus, double least = 1) {
  return {.name = name, .type = Type::kInteger, .help = "Pin " + what, .least = least, .most = most};
}

Option Pin(const std::string& name, const std::string& what, const std::vector<std::string>& choices) {
  return {.name = name, .type = Type::kChoice, .help = "Pin " + what, .choices = choices};
}

}  // namespace

std::vector<Option> TrainingOptions(bool required) {
  return {{.name = "seq",
           .type = Type::kInteger,
           .help = "Tokens in a training sequence",
           .fallback = "4096",
           .most = kMostTokens},
          {.name = "global-batch",
           .type = Type::kInteger,
           .help = "Sequences in a training step",
           .most = kMostSequences,
           .required = required},
          {.name = "framework",
           .type = Type::kChoice,
           .help = "Training framework; fsdp is torchtitan",
           .fallback = "megatron",
           .choices = training::kFrameworks.All()},
          {.name = "precision",
           .type = Type::kChoice,
           .help = "Precision of the layers' matrix products in training",
           .fallback = "bf16",
           .choices = training::kPrecisions.All()},
          {.name = "expert-imbalance",
           .type = Type::kNumber,
           .help = "Tokens routed to the busiest expert rank in training, over the mean",
           .fallback = "1",
           .most = 1000}};
}

std::vector<Option> TrainingPinOptions() {
  return {Pin("micro-batch", "the sequences in a micro-batch"),
          Pin("tp", "the tensor-parallel size"),
          Pin("sequence-parallel", "sequence parallelism", std::vector<std::string>{"on", "off"}),
          Pin("pp", "the pipeline stages", kMostStages),
          Pin("virtual-stages", "the chunks of layers on each stage; above 1 interleaves", kMostStages),
          Pin("cp", "the context-parallel size"),
          Pin("cp-method", "how context-parallel ranks exchange", training::kCpMethods.All()),
          Pin("ep", "the expert-parallel size"),
          Pin("expert-tp", "the tensor-parallel size of experts"),
          Pin("zero", "what DP shards: 0 nothing, 1 the optimiser, 2 also gradients, 3 also weights", 3, 0),
          Pin("shard-copies", "hybrid sharding: how many groups each hold a whole set of shards"),
          Pin("recompute", "the recomputation of activations", training::kRecomputes.All())};
}

std::vector<Option> TrainingRunOptions() {
  return {{.name = "tokens", .type = Type::kNumber, .help = "Tokens in the whole run, such as 15T", .most = 1e18},
          {.name = "price", .type = Type::kNumber, .help = "Price of a GPU-hour, in any currency", .least = 0}};
}

plan::TrainingQuestion ReadTrainingQuestion(const Args& args, model::Model model) {
  const training::TrainingJob job{.framework = args.Get("framework", training::kFrameworks),
                                  .precision = args.Get("precision", training::kPrecisions),
                                  .seq = args.Get<int>("seq"),
                                  .global_batch = args.Get<int>("global-batch"),
                                  .expert_imbalance = args.Get<double>("expert-imbalance")};
  CheckJob(job, model);
  return {.model = std::move(model),
          .job = job,
          .pins = ReadPins(args),
          .run = ReadRunLength(args),
          .constants = ConstantsUnlessIdeal(args, "training"),
          .collective_constants = ConstantsUnlessIdeal(args, "collective")};
}

}  // namespace podplan::commands
