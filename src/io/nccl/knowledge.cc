#include "io/nccl/knowledge.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "base/text.h"
#include "io/data.h"
#include "io/field.h"
#include "io/system/gpu_file.h"
#include "io/system/system_file.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr const char* kTroubleshootingFile = "nccl/troubleshooting.yaml";
constexpr const char* kFamiliesFile = "nccl/gpus.yaml";

Field TroubleshootingTree() {
  static const Value tree = ParseYaml(FindData(kTroubleshootingFile).value(), kTroubleshootingFile);
  return {tree, kTroubleshootingFile};
}

std::vector<std::string> TextsIn(const Field& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.value().items()) texts.push_back(item.text());
  return texts;
}

diagnose::Check CheckIn(const Field& field) {
  diagnose::Check check;
  if (field["advice"]) check.advice = field["advice"].Text();
  if (field["command"]) check.command = field["command"].Text();
  if (field["rerun"]) check.rerun = field["rerun"].value().text();
  return check;
}

std::vector<diagnose::Cause> CausesIn(const Field& list) {
  std::vector<diagnose::Cause> causes;
  for (const Field& cause : list ? list.Items() : std::vector<Field>()) {
    cause.AllowOnly({"text", "only", "first", "advice", "command", "rerun"});
    causes.push_back({cause["text"].Text(), TextsIn(cause["only"]), TextsIn(cause["first"]), CheckIn(cause)});
  }
  return causes;
}

diagnose::KnownError KnownErrorAt(const Field& field) {
  field.AllowOnly({"signs", "meaning", "source", "code", "role", "vague", "causes", "advice", "command", "rerun"});
  diagnose::KnownError error{{CausesIn(field["causes"]), CheckIn(field)}, field["meaning"].Text()};
  if (field["code"]) error.code = field["code"].Text();
  if (field["role"]) error.role = field["role"].Choice(diagnose::kRoles);
  error.vague = field["vague"] && field["vague"].Flag();
  return error;
}

// Pattern i stands for error i.
RE2::Set CompileSigns() {
  RE2::Set signs(RE2::Latin1, RE2::UNANCHORED);
  for (const Field& error : TroubleshootingTree()["errors"].Items()) {
    if (signs.Add(Join(TextsIn(error["signs"]), "|"), nullptr) < 0) throw std::logic_error(error.Where());
  }
  signs.Compile();
  return signs;
}

}  // namespace

const diagnose::Troubleshooting& NcclTroubleshooting() {
  static const diagnose::Troubleshooting troubleshooting = [] {
    const Field tree = TroubleshootingTree();
    diagnose::Troubleshooting read{.shown = CausesIn(tree["shown"])};
    for (const Field& error : tree["errors"].Items()) read.errors.push_back(KnownErrorAt(error));
    for (const std::string& name : tree["symptoms"].Keys()) {
      const Field symptom = tree["symptoms"][name];
      read.symptoms[name] = {CausesIn(symptom["causes"]), CheckIn(symptom)};
    }
    return read;
  }();
  return troubleshooting;
}

const diagnose::KnownError* KnownErrorIn(std::string_view line) {
  static const RE2::Set signs = CompileSigns();
  std::vector<int> matches;
  if (!signs.Match({line.data(), line.size()}, &matches)) return nullptr;
  return &NcclTroubleshooting().errors[std::ranges::min(matches)];
}

diagnose::GpuFamily FamilyOfGpu(const std::string& reported) {
  static const Value entries = ParseYaml(FindData(kFamiliesFile).value(), kFamiliesFile);
  static const std::deque<RE2> patterns = [] {
    std::deque<RE2> compiled;
    for (const Value& entry : entries.items()) compiled.emplace_back(entry["names"].text());
    return compiled;
  }();
  diagnose::GpuFamily family;
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    if (!RE2::PartialMatch(reported, patterns[index])) continue;
    const Field entry(entries[index], kFamiliesFile);
    if (entry["amd"]) family.amd = entry["amd"].Flag();
    if (entry["linked"]) family.linked = entry["linked"].Flag();
    if (entry["linked_hosts"]) family.linked_hosts = entry["linked_hosts"].Flag();
    if (entry["gpudirect"]) family.gpudirect = entry["gpudirect"].Choice(diagnose::kGpuDirects);
    if (entry["oldest_library"]) family.oldest_library = entry["oldest_library"].Int(0, 1'000'000);
    if (entry["devices_per_port"]) family.devices_per_port = entry["devices_per_port"].Int(1, 8);
  }
  return family;
}

std::vector<std::string> PresetsWithGpu(const std::string& reported) {
  const auto usual = PresetWithGpu(reported);
  if (!usual) return {};
  const std::string gpu = PresetSystem(*usual).gpu().name;
  std::vector<std::string> presets = DataNames("systems");
  std::erase_if(presets, [&](const std::string& name) { return PresetSystem(name).gpu().name != gpu; });
  return presets;
}

bool MayHaveGpu(const hardware::System& system, const std::string& reported) {
  const auto expected = system.gpu_spec ? PresetWithGpu(system.gpu_spec->name) : std::nullopt;
  const auto found = PresetWithGpu(reported);
  if (!expected || reported.empty() || found == expected) return true;
  if (!found) return false;
  // GPUs that differ only in their memory communicate alike.
  const auto links = [](const hardware::System& preset) {
    return std::tuple(preset.levels.front().link, preset.levels.front().bandwidth, preset.gpus_per_node);
  };
  return links(PresetSystem(*found)) == links(PresetSystem(*expected));
}

}  // namespace podplan::io
