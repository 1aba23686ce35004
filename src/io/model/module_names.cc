#include "io/model/module_names.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <map>

#include "base/text.h"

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

// A glob or a regular expression may name the wrapper anywhere, or start at the layers.
void UseUsualWrapper(std::string& pattern) {
  static const RE2 wrapper(R"(\b(?:model\\?\.)?language_model(?:\\?\.(?:model|backbone))?\b)");
  static const RE2 backbone(R"(\bbackbone(\\?\.))");
  static const RE2 bare(R"(^re:\^?layers\b)");
  RE2::GlobalReplace(&pattern, wrapper, "model");
  RE2::GlobalReplace(&pattern, backbone, R"(model\1)");
  RE2::Replace(&pattern, bare, "re:model.layers");
}

// Where `wanted` first stands in a regular expression outside any group or class.
std::size_t FindOutsideGroups(std::string_view regex, char wanted) {
  int depth = 0;
  bool in_class = false;
  for (std::size_t at = 0; at < regex.size(); ++at) {
    if (regex[at] == '\\') {
      ++at;
    } else if (in_class || regex[at] == '[') {
      in_class = regex[at] != ']';
    } else if (depth == 0 && regex[at] == wanted) {
      return at;
    } else {
      depth += (regex[at] == '(') - (regex[at] == ')');
    }
  }
  return std::string_view::npos;
}

// RE2 has no look-ahead, so those that start `regex` are taken off it and returned. Any other is left to be refused.
std::vector<std::string> TakeNegations(std::string_view& regex) {
  std::vector<std::string> negated;
  if (regex.starts_with('^')) regex.remove_prefix(1);
  if (FindOutsideGroups(regex, '|') != std::string_view::npos) return negated;
  while (regex.starts_with("(?!")) {
    const std::size_t length = FindOutsideGroups(regex.substr(3), ')');
    if (length == std::string_view::npos) break;
    negated.emplace_back(regex.substr(3, length));
    regex.remove_prefix(length + 4);
  }
  return negated;
}

std::string AnchoredRegex(std::string_view regex) {
  std::string pattern = fmt::format("re:{}", regex);
  UseUsualPrefix(pattern);
  UseUsualWrapper(pattern);
  return fmt::format("^(?:{})", pattern.substr(3));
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
  // One for each of `patterns`. A pattern's negations are the next one, which has no tag.
  struct Rule {
    std::optional<std::size_t> tag;
    bool negated = false;
  };
  std::vector<Rule> rules;

  bool AddRule(const std::string& expression, Rule rule) {
    if (patterns.Add(expression, nullptr) < 0) return false;
    rules.push_back(rule);
    return true;
  }

  bool AddRegex(std::string_view regex, std::size_t tag) {
    std::vector<std::string> negated = TakeNegations(regex);
    for (std::string& negation : negated) negation = AnchoredRegex(negation);
    return AddRule(AnchoredRegex(regex), {tag, !negated.empty()}) &&
           (negated.empty() || AddRule(Join(negated, "|"), {}));
  }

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
  if (pattern.starts_with("re:")) return state_->AddRegex(std::string_view(pattern).substr(3), tag);
  if (RE2::PartialMatch(pattern, later_expert)) return true;
  UseUsualPrefix(pattern);
  if (pattern.find_first_of("*?") == std::string::npos) {
    if (pattern.ends_with(".weight")) pattern.resize(pattern.rfind('.'));
    if (pattern.ends_with('.')) pattern.pop_back();
    state_->exact.try_emplace(pattern, tag);
    return true;
  }
  UseUsualWrapper(pattern);
  return state_->AddRule(R"((^|\.))" + GlobAsRegex(pattern), {tag});
}

bool ModulePatterns::Compile() { return state_->rules.empty() || state_->patterns.Compile(); }

std::optional<std::size_t> ModulePatterns::Find(const std::vector<std::string>& names) const {
  std::vector<std::size_t> tags;
  std::vector<int> matched, by_name;
  for (const std::string& name : names) {
    if (!state_->exact.empty()) state_->FindExact(name, tags);
    if (state_->rules.empty() || !state_->patterns.Match(name, &by_name)) continue;
    matched.insert(matched.end(), by_name.begin(), by_name.end());
  }
  // The names are all one matrix's, so a negation that fits any of them holds for the rest.
  std::ranges::sort(matched);
  for (const int index : matched) {
    const auto& [tag, negated] = state_->rules[index];
    if (tag && !(negated && std::ranges::binary_search(matched, index + 1))) tags.push_back(*tag);
  }
  if (tags.empty()) return std::nullopt;
  return std::ranges::min(tags);
}

}  // namespace podplan::io
