#include "commands/inputs.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/format.h"
#include "commands/system_fabric.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "serving/engines/engine.h"
#include "serving/setup.h"

namespace podplan::commands {

Option ModelOption(bool required) {
  return {.name = "model",
          .type = Type::kModel,
          .help = "A preset such as Qwen/Qwen3-32B, a config.json, its folder, or an id in the Hugging Face cache",
          .required = required};
}

Option WeightsOption() {
  return {.name = "weights",
          .type = Type::kChoice,
          .help = "Format of the weights; by default the checkpoint's",
          .choices = model::kNumberFormats.All(),
          .aliases = model::kNumberFormats.aliases};
}

Option KvOption() {
  return {.name = "kv",
          .type = Type::kChoice,
          .help = "Format of the KV cache; auto follows the checkpoint",
          .fallback = "auto",
          .choices = {"auto", "bf16", "fp16", "fp8"},
          .aliases = model::kNumberFormats.aliases};
}

Option EngineOption() {
  return {.name = "engine",
          .type = Type::kChoice,
          .help = "Serving engine",
          .fallback = "vllm",
          .choices = serving::kEngines.All(),
          .aliases = serving::kEngines.aliases};
}

Option SystemOption(bool required, bool list) {
  return {.name = "system",
          .type = Type::kSystem,
          .help = std::string("A preset such as hgx-h100, or a system file") + (list ? "; several are compared" : ""),
          .list = list,
          .required = required};
}

Option SetOption() {
  return {.name = "set", .help = "Override a field of the system, as in leaf.bandwidth=800Gb/s", .list = true};
}

Option IdealOption() {
  return {.name = "ideal", .type = Type::kFlag, .help = "Use peak rates and no overheads, to check by hand"};
}

model::Model LoadModel(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  model::Model model = io::LoadModel(args.Get<std::string>("model"), context.files);
  warnings.insert(warnings.end(), model.notes.begin(), model.notes.end());
  return model;
}

model::Model LoadServedModel(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  const bool follow = args.Get<std::string>("kv") == "auto";
  return serving::ServedModel(LoadModel(args, context, warnings), args.Find("weights", model::kNumberFormats),
                              follow ? std::nullopt : args.Find("kv", model::kNumberFormats),
                              args.Declares("engine") ? args.Get("engine", serving::kEngines) : serving::Engine::kVllm);
}

void WarnOfLongContext(const model::Model& model, double tokens, std::vector<std::string>& warnings) {
  if (model.max_context && tokens > *model.max_context) {
    warnings.push_back(
        fmt::format("{} tokens is beyond the config's limit of {}; that needs RoPE scaling such as YaRN.",
                    FormatNumber(tokens), FormatNumber(*model.max_context)));
  }
}

std::vector<hardware::System> LoadSystems(const Args& args, const Context& context) {
  for (const std::string change : {"set", "fabric"}) {
    if (args.Declares(change) && args.Given(change) && !args.Given("system")) {
      throw InputError("--" + change, "has no system to change", "Add --system");
    }
  }
  std::vector<hardware::System> systems;
  for (const std::string& name : args.List<std::string>("system")) {
    const auto settings = args.List<std::string>("set");
    hardware::System system = io::LoadSystem(name, settings, context.files);
    if (system.gpu_spec && system.gpu().announced && context.warn) {
      context.warn(
          fmt::format("The {} is announced and not shipping; its figures are preliminary.", system.gpu().name));
    }
    if (args.Declares("fabric") && args.Given("fabric")) system.fabric = args.Get<std::string>("fabric");
    systems.push_back(system.fabric ? WithFabricRates(std::move(system), context, settings) : std::move(system));
  }
  return systems;
}

hardware::System LoadSystem(const Args& args, const Context& context) {
  args.Get<std::string>("system");
  return LoadSystems(args, context).front();
}

const evidence::Constants* ConstantsUnlessIdeal(const Args& args, const std::string& family) {
  return args.Flag("ideal") ? nullptr : &io::Calibration(family);
}

}  // namespace podplan::commands
