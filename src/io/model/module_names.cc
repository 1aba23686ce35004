#include "io/model/module_names.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <map>

namespace podplan::io {
namespace {

// A matrix's own name, and another that it has alone or fused with its neighbours.
constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {{"gate_proj", "w1"},
                                                                         {"down_proj", "w2"},
                                                                         {"up_proj", "w3"},
                                                                         {"gate_proj", "gate_up_proj"},
                                                                         {"up_proj", "gate_up_proj"},
                                                                         {"q_proj", "qkv_proj"},
                                                                         {"k_proj", "qkv_proj"},
                                                                         {"v_proj", "qkv_proj"},
                                                                         {"q_a_proj", "fused_qkv_a_proj"},
                                                                         {"kv_a_proj_with_mqa", "fused_qkv_a_proj"},
                                                                         {"in_proj_qkv", "in_proj_qkvz"},
                                                                         {"in_proj_z", "in_proj_qkvz"},
                                                                         {"wq_a", "fused_wqa_wkv"},
                                                                         {"wkv", "fused_wqa_wkv"},
                                                                         {"wq_a", "q_a_proj"},
                                                                         {"wq_b", "q_b_proj"},
                                                                         {"wkv", "kv_proj"},
                                                                         {"wo_a", "o_a_proj"},
                                                                         {"wo_b", "o_b_proj"},
                                                                         {"indexer.wq_b", "indexer.q_b_proj"},
                                                                         {"index_q_proj", "indexer.q_proj"},
                                                                         {"index_k_proj", "indexer.k_proj"},
                                                                         {"fc1_latent_proj", "routed_expert_down_proj"},
                                                                         {"fc2_latent_proj", "routed_expert_up_proj"}};

std::vector<std::string> ModulesOf(const Config& config, std::string_view key, std::vector<std::string> usual) {
  const Field listed = config[{key}];
  if (!listed) return usual;
  std::vector<std::string> modules;
  for (const Field& module : listed.Items()) modules.push_back(module.Text());
  return modules;
}

// Wrappers put the layers under "language_model.model", "model.language_model", "backbone" and so on.
void UseUsualPrefix(std::string& pattern) {
  constexpr const char* kStart = R"(^(re:\^?)?(\.?\*)?(?:(?:model|language_model|backbone|transformer|thinker)\\?\.))";
  static const RE2 layers(std::string(kStart) + R"(+(?:layers|h)\b)");
  static const RE2 head(std::string(kStart) + R"(*(?:lm_head|head)\b)");
  static const RE2 draft(std::string(kStart) + R"(*mtp\b)");
  if (!RE2::Replace(&pattern, layers, R"(\1\2model.layers)") && !RE2::Replace(&pattern, head, R"(\1\2lm_head)")) {
    RE2::Replace(&pattern, draft, R"(\1\2mtp)");
  }
  if (pattern.starts_with("layers.")) pattern.insert(0, "model.");
}

std::string GlobAsRegex(std::string_view glob) {
  std::string regex;
  for (const char letter : glob) {
    regex += letter == '*' ? ".*" : letter == '?' ? "." : letter == '.' ? "\\." : std::string(1, letter);
  }
  return regex + R"((\.|$))";
}

RE2::Options QuietOptions() {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(64 << 20);
  return options;
}

}  // namespace

ModuleNames::ModuleNames(const Config& config)
    : layers_(config.layers()),
      attention_(ModulesOf(config, "attention_modules", {"self_attn"})),
      mlp_(ModulesOf(config, "mlp_modules", {"mlp"})),
      experts_(ModulesOf(config, "expert_modules", {"mlp.experts.0", "block_sparse_moe.experts.0", "mlp.experts"})),
      shared_(ModulesOf(config, "shared_modules",
                        {"mlp.shared_experts", "mlp.shared_expert", "block_sparse_moe.shared_experts"})) {}

std::vector<std::string> ModuleNames::Of(int layer, const model::Block& block, const model::Matrix& matrix) const {
  std::string_view leaf = matrix.name;
  std::vector<std::string> modules = block.heads ? attention_ : mlp_;
  if (block.kind == "linear") modules = {"linear_attn"};
  if (block.routing && leaf.find('.') != std::string_view::npos) {
    modules = matrix.use == model::Use::kExpert ? experts_ : shared_;
    leaf.remove_prefix(leaf.find('.') + 1);
  }
  std::vector<std::string_view> leaves = {leaf};
  for (const auto& [own, other] : kOtherNames) {
    if (own == leaf) leaves.push_back(other);
  }
  std::vector<std::string> prefixes = {fmt::format("model.layers.{}", layer)};
  if (layer >= layers_) prefixes.insert(prefixes.end(), {"mtp.layers.0", "mtp.0"});
  std::vector<std::string> names;
  for (const std::string& prefix : prefixes) {
    for (const std::string& module : modules) {
      for (const std::string_view name : leaves) names.push_back(fmt::format("{}.{}.{}", prefix, module, name));
    }
  }
  return names;
}

struct ModulePatterns::State {
  Reach reach = Reach::kModuleAndThoseInside;
  std::map<std::string, std::size_t, std::less<>> exact;
  RE2::Set patterns{QuietOptions(), RE2::UNANCHORED};
  std::vector<std::size_t> pattern_tags;

  // Any run of whole parts of the name may be listed: "mlp.gate" matches the router, and never "mlp.gate_proj".
  void FindExact(std::string_view name, std::vector<std::size_t>& tags) const {
    for (std::size_t start = 0; start < name.size(); start = std::min(name.find('.', start), name.size()) + 1) {
      for (std::size_t end = start; end < name.size();) {
        end = std::min(name.find('.', end + 1), name.size());
        const std::string_view run = name.substr(start, end - start);
        const auto next = exact.lower_bound(run);
        if (next == exact.end() || !next->first.starts_with(run)) break;
        if (next->first == run && (end == name.size() || reach != Reach::kModuleAlone)) tags.push_back(next->second);
      }
    }
  }
};

ModulePatterns::ModulePatterns(Reach reach) : state_(std::make_unique<State>()) { state_->reach = reach; }

ModulePatterns::~ModulePatterns() = default;

bool ModulePatterns::Add(std::string pattern, std::size_t tag) {
  // Some configs name every matrix of every expert, in tens of thousands of entries.
  static const RE2 later_expert(R"(\.experts\.[1-9]\d*\.)");
  const bool regex = pattern.starts_with("re:");
  if (!regex && RE2::PartialMatch(pattern, later_expert)) return true;
  UseUsualPrefix(pattern);
  if (!regex && pattern.find_first_of("*?") == std::string::npos) {
    if (pattern.ends_with(".weight")) pattern.resize(pattern.rfind('.'));
    if (pattern.ends_with('.')) pattern.pop_back();
    state_->exact.try_emplace(pattern, tag);
    return true;
  }
  const std::string expression = regex ? "^(?:" + pattern.substr(3) + ")" : R"((^|\.))" + GlobAsRegex(pattern);
  if (state_->patterns.Add(expression, nullptr) < 0) return false;
  state_->pattern_tags.push_back(tag);
  return true;
}

bool ModulePatterns::Compile() { return state_->pattern_tags.empty() || state_->patterns.Compile(); }

std::optional<std::size_t> ModulePatterns::Find(const std::vector<std::string>& names) const {
  std::vector<std::size_t> tags;
  std::vector<int> matched;
  for (const std::string& name : names) {
    if (!state_->exact.empty()) state_->FindExact(name, tags);
    if (state_->pattern_tags.empty() || !state_->patterns.Match(name, &matched)) continue;
    for (const int index : matched) tags.push_back(state_->pattern_tags[index]);
  }
  if (tags.empty()) return std::nullopt;
  return std::ranges::min(tags);
}

}  // namespace podplan::io
