#include "io/system/system_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "io/data.h"
#include "io/field.h"
#include "io/system/gpu_file.h"
#include "io/system/system_tree.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr int kLongestChain = 16;

struct Source {
  std::string name;
  std::string text;
};

// A preset names its GPU, and is shown with that GPU's section in place of the name.
std::optional<std::string> SystemPresetText(const std::string& name) {
  const auto shipped = FindData("systems/" + Lower(Trim(name)) + ".yaml");
  if (!shipped) return std::nullopt;
  constexpr std::string_view kKey = "gpu: ";
  std::string text;
  for (const std::string_view line : Split(Trim(*shipped), '\n')) {
    text += line.starts_with(kKey) ? std::string(GpuSectionText(std::string(line.substr(kKey.size()))))
                                   : std::string(line) + "\n";
  }
  return text;
}

// A preset wins over a file of the same name, so that a request means the same in any folder.
Source Locate(const std::string& name, const std::string& path, const Files& files) {
  if (auto preset = SystemPresetText(name)) return {Lower(Trim(name)), std::move(*preset)};
  if (files.IsFile(path)) return {path, files.Read(path, MiB(1))};
  if (name.find_first_of("/.") != std::string::npos) throw InputError(path, "no such system file", "Check the path");
  if (const auto preset = PresetForAlias(name)) return Locate(*preset, path, files);
  throw InputError("--system", fmt::format("{} is neither a preset nor a file", Quoted(name)),
                   Suggest(name, DataNames("systems")));
}

Value WithoutLines(const Value& tree) {
  Value bare = tree.kind() == Value::Kind::kObject ? Value::Object() : tree;
  for (const auto& [key, member] : tree.members()) bare.Add(key, WithoutLines(member));
  bare.set_line(0);
  return bare;
}

void Merge(Value& base, const Value& changes) {
  if (base.kind() != Value::Kind::kObject || changes.kind() != Value::Kind::kObject) {
    base = changes;
    return;
  }
  base.set_line(changes.line());
  for (const auto& [key, change] : changes.members()) {
    if (Value* existing = base.Find(key)) {
      Merge(*existing, change);
    } else {
      base.Add(key, change);
    }
  }
}

bool SameLinks(const hardware::Level& a, const hardware::Level& b) {
  return a.link == b.link && a.bandwidth == b.bandwidth && a.latency == b.latency &&
         a.oversubscription == b.oversubscription && a.switch_reduction == b.switch_reduction &&
         (!a.scale_up() || a.gpus == b.gpus);
}

bool SameSpeed(const hardware::Gpu& a, const hardware::Gpu& b) {
  return a.generation == b.generation && a.memory_bandwidth == b.memory_bandwidth && a.bf16 == b.bf16 &&
         a.fp8 == b.fp8 && a.fp4 == b.fp4;
}

// What was measured on `base` does not carry over to another GPU, nor to other links or the levels beyond them.
void ForgetMeasurements(const hardware::System& base, Value& tree, const std::string& where) {
  const hardware::System system = SystemFromTree(Field(tree, where));
  const bool both_known = base.gpu_spec && system.gpu_spec;
  if (!both_known || !SameSpeed(base.gpu(), system.gpu()))
    tree.Set("basis", evidence::kBases[evidence::Basis::kExtrapolated]);
  const auto generation = [](const hardware::System& one) { return one.gpu_spec ? one.gpu().generation : ""; };
  bool changed = generation(base) != generation(system);
  for (const hardware::Level& level : system.levels) {
    const auto before = std::ranges::find(base.levels, level.name, &hardware::Level::name);
    changed = changed || before == base.levels.end() || !SameLinks(*before, level);
    if (changed) tree.Find("levels")->Find(level.name)->Set("calibrated_up_to", 0);
  }
}

// Applies `changes` to the tree of `base`. Their own word on what was measured stands.
void Change(const hardware::System& base, const Value& changes, const std::string& where, Value& tree) {
  if (tree["gpu"].kind() == Value::Kind::kText) tree.Set("gpu", GpuToTree(base.gpu()));  // So that figures can change.
  tree = WithoutLines(tree);
  Merge(tree, changes);
  ForgetMeasurements(base, tree, where);
  Merge(tree, changes);
}

Value Resolve(const Source& source, const Files& files, int chain) {
  Value own = ParseYaml(source.text, source.name);
  const Field root(own, source.name);
  if (!root["format"]) root.Fail("is not a system file: it has no format key", "Start from `podplan system hgx-h100`");
  if (root["format"].Int(1, 1'000'000) > kSystemFormat) {
    root["format"].Fail(fmt::format("is newer than this podplan's {}", kSystemFormat), "Upgrade podplan");
  }
  if (root.Keys().size() > 100 || (root["levels"] && root["levels"].Keys().size() > 100)) {
    root.Fail("has too many keys");
  }
  if (!root["name"]) own.Set("name", std::filesystem::path(source.name).stem().string());
  if (root["fabric"]) own.Set("fabric", Beside(source.name, root["fabric"].Text()));
  if (!root["extends"]) return own;
  if (chain >= kLongestChain) root["extends"].Fail(fmt::format("loops, or runs past {} files", kLongestChain));
  const std::string parent = root["extends"].Text();
  const Source base = Locate(parent, Beside(source.name, parent), files);
  Value tree = Resolve(base, files, chain + 1);
  Change(SystemFromTree(Field(tree, base.name)), own, source.name, tree);
  return tree;
}

// "levels.leaf.latency=5us" or, for short, "leaf.latency=5us", as a change to `tree`.
Value ReadSetting(const std::string& setting, const Value& tree) {
  const auto equals = setting.find('=');
  if (equals == std::string::npos) {
    throw InputError("--set", fmt::format("{} has no '='", Quoted(setting)), "Write it like leaf.bandwidth=800Gb/s");
  }
  const std::string_view key = Trim(std::string_view(setting).substr(0, equals));
  std::vector<std::string_view> path = Split(key, '.');
  if (path.size() > 3 || path[0] == "extends" || path[0] == "format") {
    throw InputError("--set", fmt::format("{} is not a field that can be set", Quoted(key)));
  }
  if (path.size() > 1 && path[0] != "gpu" && path[0] != "host" && path[0] != "power" && path[0] != "sites") {
    if (path[0] != "levels") path.insert(path.begin(), "levels");
    const std::vector<std::string> levels = Field(tree, "--set")["levels"].Keys();
    if (std::ranges::find(levels, path[1]) == levels.end()) {
      throw InputError("--set", fmt::format("this system has no level {}", Quoted(path[1])), Suggest(path[1], levels));
    }
  }
  const std::string_view text = Trim(std::string_view(setting).substr(equals + 1));
  if (text.empty()) throw InputError("--set", fmt::format("{} has no value", Quoted(key)));
  Value change = text == "null" ? Value() : Value(text);
  for (; !path.empty(); path.pop_back()) change = Value::Object({{path.back(), change}});
  return change;
}

}  // namespace

hardware::System LoadSystem(const std::string& name, const std::vector<std::string>& overrides, const Files& files) {
  const Source source = Locate(name, name, files);
  const Value tree = Resolve(source, files, 0);
  const hardware::System system = SystemFromTree(Field(tree, source.name));
  return overrides.empty() ? system : WithOverrides(system, overrides);
}

hardware::System WithOverrides(const hardware::System& system, const std::vector<std::string>& overrides) {
  Value tree = SystemToTree(system);
  const hardware::System base = SystemFromTree(Field(tree, system.name));  // Rounded as the changed one will be.
  Value changes = Value::Object();
  for (const std::string& setting : overrides) Merge(changes, ReadSetting(setting, tree));
  const auto sets_rate = [](const Value::Member& level) { return !level.value["bandwidth"].is_null(); };
  if (changes.Find("nics_per_node") != nullptr && std::ranges::none_of(changes["levels"].members(), sets_rate)) {
    throw InputError("--set", "nics_per_node alone does not change the network's rate",
                     "Also set its bandwidth for each GPU, as in leaf.bandwidth=200Gb/s");
  }
  Change(base, changes, "--set", tree);
  return SystemFromTree(Field(tree, "--set"));
}

bool IsSystemPreset(const std::string& name) { return SystemPresetText(name).has_value(); }

hardware::System PresetSystem(const std::string& name) { return LoadSystem(name, {}, MemoryFiles()); }

std::string SystemText(const std::string& name, const std::vector<std::string>& overrides, const Files& files) {
  const hardware::System system = LoadSystem(name, overrides, files);
  Source source = Locate(name, name, files);
  if (IsSystemPreset(source.name) && overrides.empty()) return std::move(source.text);
  return (system.fabric ? "# The fabric's rates replace those of the levels that it covers.\n" : "") +
         WriteSystem(system);
}

std::string WriteSystem(const hardware::System& system) { return WriteYaml(SystemToTree(system)); }

}  // namespace podplan::io
