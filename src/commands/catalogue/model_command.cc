#include "commands/catalogue/model_command.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/quantity.h"
#include "commands/inputs.h"
#include "commands/serving_inputs.h"
#include "io/model/model_file.h"
#include "io/yaml.h"
#include "model/size.h"
#include "serving/footprint.h"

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

Value KindJson(const model::LayerKind& kind) {
  const model::Block& attention = kind.blocks.front();
  const model::Block& ffn = kind.blocks.back();
  const int window = attention.Size("window");
  return Value::Object({{"layers", kind.count},
                        {"attention", window > 0                          ? "sliding"
                                      : attention.Size("index_top_k") > 0 ? "sparse"
                                                                          : attention.kind},
                        {"heads", attention.Size("heads")},
                        {"kv_heads", attention.heads.value_or(model::Heads()).kv},
                        {"window", window > 0 ? Value(window) : Value()},
                        {"ffn_width", ffn.Size("width")},
                        {"experts", ffn.Size("experts")},
                        {"experts_per_token", ffn.Size("experts_per_token")},
                        {"shared_width", ffn.Size("shared_width")}});
}

Value TrafficJson(const serving::Traffic& traffic) {
  return Value::Object({{"split", traffic.split},
                        {"collective", collective::kOps[traffic.op]},
                        {"ranks", traffic.ranks},
                        {"size_bytes", traffic.size},
                        {"count", traffic.count},
                        {"what", traffic.what}});
}

Value SplitJson(const model::Model& model, serving::Degrees degrees, int tokens) {
  const auto [tp, pp, dp, ep, cp] = degrees;
  const serving::Footprint footprint = FootprintOf(model, degrees, tokens);
  return Value::Object({{"tp", tp},
                        {"pp", pp},
                        {"dp", dp},
                        {"ep", ep},
                        {"cp", cp},
                        {"gpus", tp * pp * dp * cp},
                        {"tokens", tokens},
                        {"weight_bytes", footprint.weights.total()},
                        {"kv_bytes", footprint.kv},
                        {"memory_bytes", footprint.total()},
                        {"traffic", Value::Array(TrafficOf(model, degrees, tokens), TrafficJson)}});
}

Answer RunModel(const Args& args, const Context& context) {
  std::vector<std::string> warnings;
  const model::Model model = LoadServedModel(args, context, warnings);
  const serving::Degrees degrees = ReadDegrees(args, model, warnings);
  const int tokens = args.Get<int>("tokens");
  WarnOfLongContext(model, tokens, warnings);
  if (const auto path = args.Find<std::string>("save")) {
    if (!path->ends_with(".yaml")) throw InputError("--save", "a model file's name must end in .yaml");
    context.files.Write(*path, io::WriteYaml(io::ModelToTree(model)));
  }
  return {Value::Object({{"name", model.name},
                         {"params", TotalParams(model)},
                         {"active_params", ActiveParams(model)},
                         {"weights", model::kNumberFormats[MainFormat(model)]},
                         {"weight_bytes", WeightBytes(model)},
                         {"kv", model::kNumberFormats[model.kv]},
                         {"kv_bytes_per_token", KvBytesPerToken(model)},
                         {"state_bytes", KvBytesPerSequence(model, model.kv, 0)},
                         {"layers", model.layers()},
                         {"hidden", model.hidden},
                         {"vocab", model.vocab},
                         {"max_context", model.max_context},
                         {"kinds", Value::Array(model.kinds, KindJson)},
                         {"split", SplitJson(model, degrees, tokens)}}),
          warnings};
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
