// EngineSettingOptions and ReadEngineSettings of commands/serve/job.h.
#include <fmt/core.h>

#include "base/error.h"
#include "base/format.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"

namespace podplan::commands {
namespace {

constexpr int kMostDrafted = 16;

serving::Speculation ReadSpeculation(const Args& args, const model::Model& model) {
  using serving::Drafter;
  const serving::Speculation speculation{.method = args.Get("speculate", serving::kDrafters),
                                         .draft_tokens = args.Find<int>("draft-tokens").value_or(0),
                                         .acceptance = args.Find<double>("acceptance")};
  if (speculation.method == Drafter::kNone && (speculation.on() || speculation.acceptance)) {
    throw InputError(speculation.on() ? "--draft-tokens" : "--acceptance", "has no effect without a draft",
                     "Add --speculate");
  }
  if (speculation.method == Drafter::kMtp && model.draft.empty()) {
    throw InputError("--speculate", fmt::format("{} has no MTP layers", model.name), "Use eagle or ngram");
  }
  if (speculation.acceptance && !speculation.on()) {
    throw InputError("--acceptance", "holds for one number of drafted tokens", "Add --draft-tokens");
  }
  if (speculation.acceptance > speculation.draft_tokens + 1) {
    throw InputError("--acceptance",
                     fmt::format("a pass over {} yields at most {}", Counted(speculation.draft_tokens, "drafted token"),
                                 speculation.draft_tokens + 1));
  }
  return speculation;
}

}  // namespace

std::vector<Option> EngineSettingOptions() {
  std::vector<Option> options = InGroup(
      "Engine",
      {EngineOption(),
       WeightsOption(),
       KvOption(),
       {.name = "memory-share",
        .type = Type::kShare,
        .help = "The engine's own setting: --gpu-memory-utilization, --mem-fraction-static or free_gpu_memory_fraction",
        .least = 0.01,
        .most = 1},
       {.name = "chunk-tokens",
        .type = Type::kInteger,
        .help = "The most tokens in a pass of one attention-DP group; by default the engine's",
        .least = 16,
        .most = 1 << 20},
       {.name = "max-seqs",
        .type = Type::kInteger,
        .help = "The most requests that one attention-DP group runs at once; by default what the plan needs",
        .most = 1 << 16},
       {.name = "cuda-graphs",
        .type = Type::kChoice,
        .help = "Whether decode passes replay a graph",
        .fallback = "on",
        .choices = {"on", "off"},
        .label = "CUDA graphs"},
       {.name = "redundant-experts",
        .type = Type::kInteger,
        .help = "Further copies of each layer's busiest experts, which turn on load balancing",
        .fallback = "0",
        .least = 0,
        .most = 4096}});
  const std::vector<Option> speculation = InGroup(
      "Speculation", {{.name = "speculate",
                       .type = Type::kChoice,
                       .help = "Draft tokens with the model's MTP layers, an EAGLE-3 head or n-grams of the prompt",
                       .fallback = "none",
                       .choices = serving::kDrafters.All(),
                       .aliases = serving::kDrafters.aliases},
                      {.name = "draft-tokens",
                       .type = Type::kInteger,
                       .help = "Tokens drafted for each pass; by default the best of 1 to 5",
                       .most = kMostDrafted},
                      {.name = "acceptance",
                       .type = Type::kNumber,
                       .help = "Mean tokens that a verifying pass yields on your text; by default a published figure",
                       .most = kMostDrafted + 1}});
  options.insert(options.end(), speculation.begin(), speculation.end());
  return options;
}

serving::EngineSettings ReadEngineSettings(const Args& args, const model::Model& model) {
  const serving::EngineSettings settings{.memory_share = args.Find<double>("memory-share"),
                                         .chunk_tokens = args.Find<int>("chunk-tokens"),
                                         .max_seqs = args.Find<int>("max-seqs"),
                                         .cuda_graphs = args.Find<std::string>("cuda-graphs") != "off",
                                         .redundant_experts = args.Get<int>("redundant-experts"),
                                         .speculation = ReadSpeculation(args, model)};
  if (settings.redundant_experts > 0 && !model.has_experts()) {
    throw InputError("--redundant-experts", "this model has no experts", "Leave it out");
  }
  return settings;
}

}  // namespace podplan::commands
