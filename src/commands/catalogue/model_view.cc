#include "commands/catalogue/model_view.h"

#include "commands/view.h"
#include "io/model/format_text.h"
#include "model/summary.h"

namespace podplan::commands {
namespace {

constexpr int kKindsShown = 8;

std::string CacheClause(const model::Model& model) {
  const model::Cache cache = CacheOf(model);
  const std::string_view kv = model::kNumberFormats[model.kv];
  const Bytes fixed = cache.FullWindows() + cache.state;
  if (cache.per_token == Bytes()) return fmt::format("at most {} of cache a sequence", Format(fixed));
  const std::string growing = fmt::format("{} of {} KV a token", Format(cache.per_token), kv);
  return fixed == Bytes() ? growing : fmt::format("{} plus {} a sequence", growing, Format(fixed));
}

std::string ModelHeadline(const model::Model& model) {
  return fmt::format("{} has {} parameters{}: {} of {} weights, and {}.", model.name, FormatCount(TotalParams(model)),
                     model.has_experts() ? fmt::format(" ({} active)", FormatCount(ActiveParams(model))) : "",
                     Format(WeightBytes(model)), model::kNumberFormats[MainFormat(model)], CacheClause(model));
}

Facts ModelFacts(const model::Model& model) {
  Facts facts{{{"Hidden size", FormatNumber(model.hidden)},
               {"Vocabulary", FormatNumber(model.vocab)},
               {"Longest context", Cell(model.max_context).Shown()}}};
  const auto add = [&](const char* label, Bytes size, std::string_view what) {
    if (size > Bytes()) facts.items.emplace_back(label, fmt::format("{}{}", Format(size), what));
  };
  const model::Cache cache = CacheOf(model);
  add("Windows", cache.FullWindows(), " a sequence, once they are full");
  add("State", cache.state, " a sequence, whatever its length");
  add("MTP layers", WeightBytes(model.draft),
      fmt::format(" more ({} parameters), loaded only to speculate", FormatCount(TotalParams(model.draft))));
  add("Vision tower", model::kSixteenBits * model.encoder_params,
      fmt::format(" more ({} parameters), which engines load", FormatCount(model.encoder_params)));
  add("Safetensors", model.stored.value_or(Bytes()), " in the checkpoint's files");
  return facts;
}

Table KindsTable(const model::Model& model) {
  Table table{.shown = kKindsShown};
  for (const model::LayerKind& kind : model.kinds) {
    const model::LayerSummary layer = Summarise(kind);
    std::vector<Entry> row = {{"Layers", "layers", layer.layers}, {"Attention", "attention", layer.attention},
                              {"Heads", "heads", layer.heads},    {"KV heads", "kv_heads", layer.kv_heads},
                              {"Window", "window", layer.window}, {"FFN width", "ffn_width", layer.ffn_width}};
    if (model.has_experts()) {
      row.insert(row.end(), {{"Experts", "experts", layer.experts},
                             {"A token", "experts_per_token", layer.experts_per_token},
                             {"Shared width", "shared_width", layer.shared_width}});
    }
    if (model.AnyBlock([](const model::Block& block) { return block.Size("ratio") > 0; })) {
      row.push_back({"Pooled", "ratio", layer.ratio});
    }
    row.push_back({"Formats", "formats", layer.formats});
    table.AddRow(row);
  }
  return table;
}

Table PartsTable(const model::Model& model) {
  Table table;
  for (const model::WeightPart& part : WeightParts(model)) {
    table.AddRow({{"Weights", "part", part.name},
                  {"Format", "format", io::FormatText(part.format)},
                  {"Parameters", "params", Count(part.params)},
                  {"Size", "size_bytes", part.bytes()}});
  }
  return table;
}

void AddSplit(const ModelResult& result, Document& document) {
  const auto [tp, pp, dp, ep, cp] = result.degrees;
  const std::string tokens = Counted(result.tokens, "token");
  document.Add(
      Heading{fmt::format("TP{} PP{} DP{} EP{} CP{} on {}", tp, pp, dp, ep, cp, Counted(result.gpus(), "GPU"))});
  document.Add(Facts{{{"Weights on a GPU", Format(result.footprint.weights.total())},
                      {"KV for " + tokens, Format(result.footprint.kv)},
                      {"Together", Format(result.footprint.total())}}});
  document.assumptions.emplace_back("Memory is for the fullest GPU, without workspace. `serve` and `train` add that.");
  if (result.traffic.empty()) {
    document.Add(Paragraph{"Add --tp, --pp, --dp, --ep or --cp to see what a split sends."});
    return;
  }
  document.Add(Heading{fmt::format("What a forward pass over {} sends", tokens)});
  Table table{.main = true};
  for (const serving::Traffic& traffic : result.traffic) {
    table.AddRow({{"Split", "split", traffic.split},
                  {"Collective", "collective", collective::kOps[traffic.op]},
                  {"Ranks", "ranks", traffic.ranks},
                  {"Size", "size_bytes", traffic.size},
                  {"Times", "count", traffic.count},
                  {"What", "what", traffic.what}});
  }
  document.Add(table);
  document.assumptions.emplace_back(
      "Activations and gradients take 16 bits. Sequence parallelism (sp) replaces the tp row. A backward pass sends "
      "about as much again.");
}

}  // namespace

Document ModelView(const ModelResult& result) {
  Document document{.answer = ModelHeadline(result.model)};
  document.Add(ModelFacts(result.model));
  document.Add(KindsTable(result.model));
  if (result.traffic.empty()) {
    document.Add(PartsTable(result.model));
  } else {
    document.AddDetail(Heading{"Where the weights are"});
    document.AddDetail(PartsTable(result.model));
  }
  AddSplit(result, document);
  return document;
}

}  // namespace podplan::commands
