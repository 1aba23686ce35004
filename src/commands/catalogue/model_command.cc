#include "commands/catalogue/model_command.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/catalogue/model_view.h"
#include "commands/inputs.h"
#include "commands/serving_inputs.h"
#include "io/model/model_file.h"
#include "io/yaml.h"

namespace podplan::commands {
namespace {

serving::Degrees ReadDegrees(const Args& args, const model::Model& model, std::vector<std::string>& warnings) {
  const serving::Degrees degrees{args.Get<int>("tp"), args.Get<int>("pp"), args.Get<int>("dp"), args.Get<int>("ep"),
                                 args.Get<int>("cp")};
  const auto [tp, pp, dp, ep, cp] = degrees;
  if (1.0 * tp * pp * dp * cp > kMostGpus) {
    throw InputError("--dp", fmt::format("TP × PP × DP × CP is over the limit of {} GPUs", kMostGpus));
  }
  RequireTp(model, tp);
  if (pp > model.layers()) throw InputError("--pp", fmt::format("{} is more than the {} layers", pp, model.layers()));
  if (ep > std::max(1, model.experts())) {
    throw InputError("--ep", fmt::format("{} is more than the model's {} routed experts", ep, model.experts()));
  }
  if (tp * dp * cp % ep != 0) {
    warnings.push_back(fmt::format("EP adds no GPUs: to launch this, make TP × DP × CP a multiple of {}.", ep));
  }
  if (tp > model.kv_heads()) {
    warnings.push_back(
        fmt::format("Past TP{} the KV heads are copied, so the cache on each GPU stops shrinking.", model.kv_heads()));
  }
  return degrees;
}

Answer RunModel(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  const model::Model model = LoadServedModel(args, context, warnings);
  const serving::Degrees degrees = ReadDegrees(args, model, warnings);
  const int tokens = args.Get<int>("tokens");
  WarnOfLongContext(model, tokens, warnings);
  if (const auto path = args.Find<std::string>("save")) {
    if (*path != "-" && !path->ends_with(".yaml") && !path->ends_with(".yml"))
      throw InputError("--save", "a model file's name must end in .yaml");
    context.files.Write(*path, io::WriteYaml(io::ModelToTree(model)));
  }
  const ModelResult result{model, degrees, tokens, FootprintOf(model, degrees, tokens),
                           TrafficOf(model, degrees, tokens)};
  return {.result = ModelJson(result), .warnings = warnings, .report = ModelView(result)};
}

Option Degree(const char* name, const char* help) {
  return {.name = name, .type = Type::kInteger, .help = help, .fallback = "1", .most = kMostGpus};
}

}  // namespace

Command ModelCommand() {
  Option model = ModelOption();
  model.positional = true;
  return {.name = "model",
          .summary = "Show a model's size, and what a split of it holds and sends",
          .options = {model,
                      Degree("tp", "Tensor parallel size"),
                      Degree("pp", "Pipeline stages"),
                      Degree("dp", "Data parallel size"),
                      Degree("ep", "Expert parallel size"),
                      Degree("cp", "Context parallel size"),
                      {.name = "tokens",
                       .type = Type::kInteger,
                       .help = "Tokens in a pass, and in the KV cache",
                       .fallback = "1",
                       .most = kMostTokens},
                      WeightsOption(),
                      KvOption(),
                      {.name = "save", .type = Type::kOutput, .help = "Write the model as a YAML file to edit"}},
          .examples = {"podplan model Qwen/Qwen3-32B --tp 8",
                       "podplan model deepseek-ai/DeepSeek-V3 --tp 8 --pp 2 --dp 4 --ep 32 --tokens 4096"},
          .run = RunModel,
          .featured = {"tp", "pp", "dp", "ep", "save"}};
}

}  // namespace podplan::commands
