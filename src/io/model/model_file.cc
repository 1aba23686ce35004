#include "io/model/model_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/model/model_limits.h"

namespace podplan::io {
namespace {

using model::Attention;
using model::AttentionKind;
using model::Ffn;

constexpr int kModelFormat = 1;
constexpr std::size_t kMostKinds = 64;

template <typename Part>
struct Count {
  const char* key;
  int Part::*member;
  int most;
  bool optional = false;
};

template <typename Part>
struct Switch {
  const char* key;
  bool Part::*member;
};

constexpr Switch<Attention> kAttentionSwitches[] = {
    {"output_gate", &Attention::output_gate}, {"qk_norm", &Attention::qk_norm}, {"bias", &Attention::bias}};
constexpr Switch<Ffn> kFfnSwitches[] = {{"gated", &Ffn::gated}, {"bias", &Ffn::bias}};

std::vector<Count<Attention>> CountsOf(const Attention& attention) {
  std::vector<Count<Attention>> counts = {{"heads", &Attention::heads, kMostHeads},
                                          {"head_dim", &Attention::head_dim, kWidestHead},
                                          {"value_dim", &Attention::value_dim, kWidestHead}};
  if (attention.latent()) {
    counts.insert(counts.end(), {{"q_rank", &Attention::q_rank, kWidestMatrix, true},
                                 {"kv_rank", &Attention::kv_rank, kWidestMatrix},
                                 {"rope_dim", &Attention::rope_dim, kWidestHead}});
  } else {
    counts.push_back({"kv_heads", &Attention::kv_heads, kMostHeads});
  }
  if (attention.kind == AttentionKind::kSliding) counts.push_back({"window", &Attention::window, kLongestContext});
  if (attention.kind == AttentionKind::kLinear) counts.push_back({"conv_kernel", &Attention::conv_kernel, 64});
  if (attention.kind == AttentionKind::kSparse) {
    counts.insert(counts.end(), {{"index_heads", &Attention::index_heads, kMostHeads},
                                 {"index_dim", &Attention::index_dim, kWidestHead},
                                 {"index_top_k", &Attention::index_top_k, kLongestContext}});
  }
  return counts;
}

std::vector<Count<Ffn>> CountsOf(const Ffn& ffn) {
  if (!ffn.routed()) return {{"width", &Ffn::width, kWidestMatrix}};
  return {{"width", &Ffn::width, kWidestMatrix},
          {"experts", &Ffn::experts, kMostExperts},
          {"experts_per_token", &Ffn::experts_per_token, ffn.experts},
          {"shared_width", &Ffn::shared_width, kWidestMatrix, true}};
}

// `part` says already which kind it is, and so which counts it has.
template <typename Part, typename Switches>
Part ReadPart(const Field& field, Part part, const Switches& switches, std::vector<std::string> keys) {
  const auto counts = CountsOf(part);
  for (const auto& count : counts) keys.emplace_back(count.key);
  for (const auto& option : switches) keys.emplace_back(option.key);
  field.AllowOnly(keys);
  for (const auto& [key, member, most, optional] : counts) {
    if (field[key] || !optional) part.*member = field[key].Int(optional ? 0 : 1, most);
  }
  for (const auto& [key, member] : switches) {
    if (field[key]) part.*member = field[key].Flag();
  }
  return part;
}

template <typename Part, typename Switches>
Value PartTree(Value tree, const Part& part, const Switches& switches) {
  for (const auto& count : CountsOf(part)) {
    if (part.*count.member != 0) tree.Add(count.key, part.*count.member);
  }
  const Part usual;
  for (const auto& [key, member] : switches) {
    if (part.*member != usual.*member) tree.Add(key, part.*member);
  }
  return tree;
}

model::LayerKind ReadKind(const Field& field) {
  field.AllowOnly({"attention", "ffn"});
  const Attention attention{.kind = field["attention"]["kind"].Choice(model::kAttentionKinds), .kv_heads = 1};
  const Ffn ffn{.experts = field["ffn"]["experts"] ? field["ffn"]["experts"].Int(1, kMostExperts) : 0};
  const model::LayerKind kind{ReadPart(field["attention"], attention, kAttentionSwitches, {"kind"}),
                              ReadPart(field["ffn"], ffn, kFfnSwitches, {})};
  if (kind.attention.heads % kind.attention.kv_heads != 0) field["attention"]["kv_heads"].Fail("must divide heads");
  return kind;
}

// Entries such as "dense" or "experts * 58", repeated until there are enough layers.
void ReadLayers(const Field& root, model::Model& model) {
  const std::vector<std::string> names = root["kinds"].Keys();
  if (names.size() > kMostKinds) root["kinds"].Fail(fmt::format("has more than the limit of {} kinds", kMostKinds));
  std::vector<model::LayerKind> kinds;
  kinds.reserve(names.size());
  for (const std::string& name : names) kinds.push_back(ReadKind(root["kinds"][name]));
  const int layers = root["layers"].Int(1, kMostLayers);
  std::vector<std::size_t> pattern;
  for (const Field& entry : root["pattern"].Items()) {
    const std::string text = entry.Text();
    const auto star = text.find('*');
    const auto count = star == std::string::npos ? 1 : ParseInteger(text.substr(star + 1), entry.Where(), 1, layers);
    pattern.insert(pattern.end(), count, IndexOfName(text.substr(0, star), names, entry.Where(), "layer kind"));
    if (std::ssize(pattern) > layers) entry.Fail(fmt::format("runs past the {} layers", layers));
  }
  if (pattern.empty()) root["pattern"].Fail("is empty");
  for (int layer = 0; layer < layers; ++layer) {
    const model::LayerKind& kind = kinds[pattern[layer % pattern.size()]];
    model.AddLayer(kind.attention, kind.ffn);
  }
}

std::vector<std::string> KindNames(const model::Model& model) {
  std::vector<std::string> names;
  for (const model::LayerKind& kind : model.kinds) {
    std::string name =
        fmt::format("{}_{}", model::kAttentionKinds[kind.attention.kind], kind.ffn.routed() ? "experts" : "dense");
    if (std::ranges::count(names, name) > 0) name += fmt::format("_{}", names.size());
    names.push_back(name);
  }
  return names;
}

// The shortest pattern that repeats to give `order`.
std::vector<std::string> Pattern(const std::vector<int>& order, const std::vector<std::string>& names) {
  auto end = order.begin() + 1;
  while (!std::equal(end, order.end(), order.begin())) ++end;
  std::vector<std::string> entries;
  for (auto run = order.begin(); run != end;) {
    const auto next = std::find_if(run, end, [&](int kind) { return kind != *run; });
    entries.push_back(next - run == 1 ? names[*run] : fmt::format("{} * {}", names[*run], next - run));
    run = next;
  }
  return entries;
}

}  // namespace

model::Model ModelFromTree(const Field& root) {
  if (!root["format"]) root.Fail("is not a model file: it has no format key", "A config.json must be named *.json");
  root.AllowOnly({"format", "name", "hidden", "vocab", "max_context", "tied_embeddings", "learned_positions", "weights",
                  "kv", "layers", "pattern", "kinds", "notes"});
  root["format"].Int(kModelFormat, kModelFormat);
  model::Model model{.name = root["name"].Text(),
                     .hidden = root["hidden"].Int(1, kWidestMatrix),
                     .vocab = root["vocab"].Int(1, kWidestMatrix),
                     .tied_embeddings = root["tied_embeddings"] && root["tied_embeddings"].Flag()};
  if (root["max_context"]) model.max_context = root["max_context"].Int(1, kLongestContext);
  if (root["learned_positions"]) model.learned_positions = root["learned_positions"].Int(0, kLongestContext);
  const Field weights = root["weights"];
  weights.AllowOnly({"attention", "dense", "experts"});
  model.weights = {weights["attention"].Choice(model::kNumberFormats), weights["dense"].Choice(model::kNumberFormats),
                   weights["experts"].Choice(model::kNumberFormats)};
  if (root["kv"]) model.kv = root["kv"].Choice(model::kNumberFormats);
  if (root["notes"]) {
    for (const Field& note : root["notes"].Items()) model.notes.push_back(note.Text());
  }
  ReadLayers(root, model);
  return model;
}

Value ModelToTree(const model::Model& model) {
  Value tree =
      Value::Object({{"format", kModelFormat}, {"name", model.name}, {"hidden", model.hidden}, {"vocab", model.vocab}});
  if (model.max_context) tree.Add("max_context", *model.max_context);
  if (model.tied_embeddings) tree.Add("tied_embeddings", true);
  if (model.learned_positions > 0) tree.Add("learned_positions", model.learned_positions);
  tree.Add("weights", Value::Object({{"attention", model::kNumberFormats[model.weights.attention]},
                                     {"dense", model::kNumberFormats[model.weights.dense]},
                                     {"experts", model::kNumberFormats[model.weights.experts]}}));
  tree.Add("kv", model::kNumberFormats[model.kv]);
  const std::vector<std::string> names = KindNames(model);
  tree.Add("layers", model.layers());
  tree.Add("pattern", Pattern(model.order, names));
  Value kinds = Value::Object();
  for (std::size_t index = 0; index < names.size(); ++index) {
    const model::LayerKind& kind = model.kinds[index];
    const Value named = Value::Object({{"kind", model::kAttentionKinds[kind.attention.kind]}});
    kinds.Add(names[index], Value::Object({{"attention", PartTree(named, kind.attention, kAttentionSwitches)},
                                           {"ffn", PartTree(Value::Object(), kind.ffn, kFfnSwitches)}}));
  }
  tree.Add("kinds", std::move(kinds));
  if (!model.notes.empty()) tree.Add("notes", model.notes);
  return tree;
}

}  // namespace podplan::io
