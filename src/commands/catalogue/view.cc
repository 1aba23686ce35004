#include <fmt/core.h>

#include "base/format.h"
#include "commands/json_views.h"

namespace podplan::commands {
namespace {

std::string ModelHeadline(const Value& result) {
  const bool sparse = result["active_params"].number() < result["params"].number();
  return fmt::format("{} has {} parameters{}: {} of {} weights, and {} of {} KV a token.", ShowAt(result, "name"),
                     ShowAt(result, "params", Style::kCount),
                     sparse ? fmt::format(" ({} active)", ShowAt(result, "active_params", Style::kCount)) : "",
                     ShowAt(result, "weight_bytes"), ShowAt(result, "weights"),
                     Format(result["kv_bytes_per_token"].bytes()), ShowAt(result, "kv"));
}

JsonTable KindsTable(const Value& result) {
  JsonTable table{{{"Layers", "layers"},
                   {"Attention", "attention"},
                   {"Heads", "heads"},
                   {"KV heads", "kv_heads"},
                   {"Window", "window"},
                   {"FFN width", "ffn_width"}},
                  result["kinds"]};
  if (result["active_params"].number() < result["params"].number()) {
    table.columns.insert(table.columns.end(),
                         {{"Experts", "experts"}, {"A token", "experts_per_token"}, {"Shared width", "shared_width"}});
  }
  return table;
}

void AddSplit(const Value& split, Document& document) {
  const std::string tokens = Counted(split["tokens"].number(), "token");
  document.Add(Heading{fmt::format("TP{} PP{} DP{} EP{} CP{} on {}", split["tp"].integer(), split["pp"].integer(),
                                   split["dp"].integer(), split["ep"].integer(), split["cp"].integer(),
                                   Counted(split["gpus"].number(), "GPU"))});
  document.Add(Facts{{{"Weights on a GPU", ShowAt(split, "weight_bytes")},
                      {"KV for " + tokens, ShowAt(split, "kv_bytes")},
                      {"Together", ShowAt(split, "memory_bytes")}}});
  document.assumptions.emplace_back("Memory is for the fullest GPU, without workspace. `serve` and `train` add that.");
  if (split["traffic"].items().empty()) {
    document.Add(Paragraph{"Add --tp, --pp, --dp, --ep or --cp to see what a split sends."});
    return;
  }
  document.Add(Heading{fmt::format("What a forward pass over {} sends", tokens)});
  document.Add(JsonTable{.columns = {{"Split", "split"},
                                     {"Collective", "collective"},
                                     {"Ranks", "ranks"},
                                     {"Size", "size_bytes"},
                                     {"Times", "count"},
                                     {"What", "what"}},
                         .rows = split["traffic"],
                         .main = true});
  document.assumptions.emplace_back(
      "Activations and gradients take 16 bits. Sequence parallelism (sp) replaces the tp row. A backward pass sends "
      "about as much again.");
}

Document ModelView(const Value& result) {
  Document document{.answer = ModelHeadline(result)};
  Facts facts{{{"Hidden size", ShowAt(result, "hidden")},
               {"Vocabulary", ShowAt(result, "vocab")},
               {"Longest context", ShowAt(result, "max_context")}}};
  if (result["state_bytes"].number() > 0) {
    facts.items.emplace_back("Linear state", ShowAt(result, "state_bytes") + " a sequence, beside the KV");
  }
  document.Add(facts);
  document.Add(KindsTable(result));
  AddSplit(result["split"], document);
  return document;
}

Document SystemView(const Value& result) {
  Document document{.answer =
                        fmt::format("{} has {} a node and {} in a scale-up domain.", ShowAt(result, "name"),
                                    Counted(result["gpus_per_node"].number(), "GPU"), ShowAt(result, "scale_up_gpus"))};
  document.Add(JsonTable{{{"Level", "name"},
                          {"Link", "link"},
                          {"GPUs", "gpus"},
                          {"Bandwidth", "bandwidth_bytes_per_s"},
                          {"Latency", "latency_s"},
                          {"Oversubscription", "oversubscription", Style::kRatio}},
                         result["levels"]});
  if (result["saved"].is_null()) {
    document.file = result["yaml"].text();
    document.Add(Code{*document.file});
  } else {
    document.answer += fmt::format(" Saved as {}.", ShowAt(result, "saved"));
  }
  return document;
}

Document ListView(const Value& result) {
  Document document{
      .answer = fmt::format("{} systems and {} models are built in. You can also give a system file or a config.json.",
                            result["systems"].items().size(), result["models"].items().size())};
  document.Add(JsonTable{{{"--system", "name"},
                          {"GPU", "gpu"},
                          {"Memory", "memory_bytes"},
                          {"Domain", "scale_up_gpus"},
                          {"Scale-up", "scale_up_bytes_per_s"},
                          {"Network", "network_bytes_per_s"},
                          {"Basis", "basis"}},
                         result["systems"]});
  document.Add(JsonTable{{{"--model", "name"},
                          {"Parameters", "params", Style::kCount},
                          {"Active", "active_params", Style::kCount},
                          {"Format", "weights"},
                          {"Weights", "weight_bytes"}},
                         result["models"]});
  document.assumptions.emplace_back("Memory is what the driver reports. Bandwidths are for one GPU, per direction.");
  return document;
}

}  // namespace

std::vector<CommandView> CatalogueViews() { return {{"model", ModelView}, {"system", SystemView}, {"list", ListView}}; }

}  // namespace podplan::commands
