#include "commands/catalogue/model_view.h"
#include "io/model/block_tree.h"
#include "io/model/format_text.h"
#include "model/summary.h"

namespace podplan::commands {
namespace {

Value KindJson(const model::LayerKind& kind) {
  const model::LayerSummary layer = Summarise(kind);
  return Value::Object({{"layers", layer.layers},
                        {"attention", layer.attention},
                        {"heads", layer.heads},
                        {"kv_heads", layer.kv_heads},
                        {"window", layer.window},
                        {"ffn_width", layer.ffn_width},
                        {"experts", layer.experts},
                        {"experts_per_token", layer.experts_per_token},
                        {"shared_width", layer.shared_width},
                        {"blocks", Value::Array(kind.blocks, io::BlockToTree)}});
}

Value PartJson(const model::WeightPart& part) {
  return Value::Object({{"part", part.name},
                        {"format", io::FormatText(part.format)},
                        {"params", part.params},
                        {"size_bytes", part.bytes()}});
}

Value TrafficJson(const serving::Traffic& traffic) {
  return Value::Object({{"split", traffic.split},
                        {"collective", collective::kOps[traffic.op]},
                        {"ranks", traffic.ranks},
                        {"size_bytes", traffic.size},
                        {"count", traffic.count},
                        {"what", traffic.what}});
}

Value SplitJson(const ModelResult& result) {
  const auto [tp, pp, dp, ep, cp] = result.degrees;
  return Value::Object({{"tp", tp},
                        {"pp", pp},
                        {"dp", dp},
                        {"ep", ep},
                        {"cp", cp},
                        {"gpus", result.gpus()},
                        {"tokens", result.tokens},
                        {"weight_bytes", result.footprint.weights.total()},
                        {"kv_bytes", result.footprint.kv},
                        {"memory_bytes", result.footprint.total()},
                        {"traffic", Value::Array(result.traffic, TrafficJson)}});
}

}  // namespace

Value ModelJson(const ModelResult& result) {
  const model::Model& model = result.model;
  const model::Cache cache = CacheOf(model);
  return Value::Object({{"name", model.name},
                        {"params", TotalParams(model)},
                        {"active_params", ActiveParams(model)},
                        {"weights", model::kNumberFormats[MainFormat(model)]},
                        {"weight_bytes", WeightBytes(model)},
                        {"mtp_params", TotalParams(model.draft)},
                        {"mtp_bytes", WeightBytes(model.draft)},
                        {"vision_params", model.encoder_params},
                        {"checkpoint_bytes", model.stored},
                        {"kv", model::kNumberFormats[model.kv]},
                        {"kv_bytes_per_token", KvBytesPerToken(model)},
                        {"long_kv_bytes_per_token", cache.per_token},
                        {"window_bytes", cache.FullWindows()},
                        {"state_bytes", cache.state},
                        {"layers", model.layers()},
                        {"hidden", model.hidden},
                        {"vocab", model.vocab},
                        {"max_context", model.max_context},
                        {"kinds", Value::Array(model.kinds, KindJson)},
                        {"parts", Value::Array(WeightParts(model), PartJson)},
                        {"split", SplitJson(result)}});
}

}  // namespace podplan::commands
