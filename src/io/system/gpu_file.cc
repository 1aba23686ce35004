#include "io/system/gpu_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "io/data.h"
#include "io/system/written.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

using Words = std::set<std::string>;

Field Generations() {
  static const Value table = ParseYaml(FindData("generations.yaml").value(), "generations.yaml");
  return {table, "generations.yaml"};
}

void ReadCapabilities(const Field& field, hardware::Gpu& gpu) {
  if (field["vendor"]) gpu.vendor = field["vendor"].Choice(hardware::kVendors);
  if (field["compute_capability"]) gpu.compute_capability = field["compute_capability"].Number(1, 100);
  if (field["matmul_share"]) gpu.matmul_share = field["matmul_share"].Number(0.01, 1);
}

// With no figures yet. A generation that podplan does not know supplies nothing.
hardware::Gpu GpuOfGeneration(const std::string& generation) {
  hardware::Gpu gpu{.generation = generation};
  const Field own = Generations()[generation];
  if (!own) return gpu;
  ReadCapabilities(own, gpu);
  for (Field like = own["like"]; like; like = Generations()[like.Text()]["like"]) gpu.relatives.push_back(like.Text());
  return gpu;
}

// "NVIDIA A100-SXM4-40GB" as a100, sxm4 and 40gb: brands say nothing of which GPU it is.
Words WordsOf(std::string_view name) {
  std::string spaced = Lower(name);
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  Words words;
  for (const std::string_view word : Split(spaced, ' ')) words.emplace(word);
  for (const char* brand : {"", "nvidia", "geforce", "amd", "instinct", "huawei", "ascend"}) words.erase(brand);
  return words;
}

struct KnownGpu {
  std::vector<Words> names;
  std::vector<std::string> unless;
  std::string system;
};

const std::vector<KnownGpu>& KnownGpus() {
  static const std::vector<KnownGpu> known = [] {
    std::vector<KnownGpu> all;
    for (const std::string& id : DataNames("gpus")) {
      const Value tree = ParseYaml(FindData("gpus/" + id + ".yaml").value(), id);
      const Field file(tree, id);
      KnownGpu& gpu = all.emplace_back(
          KnownGpu{.names = {WordsOf(id), WordsOf(file["gpu"]["name"].Text())}, .system = file["system"].Text()});
      for (const Field& alias : file["aliases"].Items()) gpu.names.push_back(WordsOf(alias.Text()));
      for (const Value& word : tree["unless"].items()) gpu.unless.push_back(word.text());
    }
    return all;
  }();
  return known;
}

}  // namespace

hardware::Gpu GpuFromTree(const Field& field) {
  if (field.value().kind() == Value::Kind::kText) {
    const std::vector<std::string> ids = DataNames("gpus");
    const std::string& id = ids[IndexOfName(field.Text(), ids, field.Where(), "GPU")];
    const Value tree = ParseYaml(GpuSectionText(id), id);
    return GpuFromTree(Field(tree, id)["gpu"]);
  }
  field.AllowOnly({"name", "generation", "vendor", "compute_capability", "matmul_share", "announced", "memory",
                   "memory_bandwidth", "bf16", "fp8", "fp4", "watts"});
  hardware::Gpu gpu = GpuOfGeneration(field["generation"] ? Lower(field["generation"].Text()) : "");
  gpu.name = field["name"].Text();
  ReadCapabilities(field, gpu);
  gpu.announced = field["announced"] && field["announced"].Flag();
  gpu.memory = field["memory"].Quantity<Bytes>();
  gpu.memory_bandwidth = field["memory_bandwidth"].Quantity<Bandwidth>();
  gpu.bf16 = field["bf16"].Quantity<FlopRate>();
  if (field["fp8"]) gpu.fp8 = field["fp8"].Quantity<FlopRate>();
  if (field["fp4"]) gpu.fp4 = field["fp4"].Quantity<FlopRate>();
  if (field["watts"]) gpu.watts = field["watts"].Number(1, 1e6);
  return gpu;
}

Value GpuToTree(const hardware::Gpu& gpu) {
  Value tree = Value::Object({{"name", gpu.name}});
  if (!gpu.generation.empty()) tree.Add("generation", gpu.generation);
  const hardware::Gpu usual = GpuOfGeneration(gpu.generation);
  if (gpu.vendor != usual.vendor) tree.Add("vendor", hardware::kVendors[gpu.vendor]);
  if (gpu.compute_capability != usual.compute_capability) tree.Add("compute_capability", gpu.compute_capability);
  if (gpu.matmul_share != usual.matmul_share) tree.Add("matmul_share", gpu.matmul_share);
  if (gpu.announced) tree.Add("announced", true);
  tree.Add("memory", Written(gpu.memory));
  tree.Add("memory_bandwidth", Written(gpu.memory_bandwidth));
  tree.Add("bf16", Written(gpu.bf16));
  if (gpu.fp8) tree.Add("fp8", Written(*gpu.fp8));
  if (gpu.fp4) tree.Add("fp4", Written(*gpu.fp4));
  if (gpu.watts) tree.Add("watts", gpu.watts);
  return tree;
}

std::string_view GpuSectionText(const std::string& id) {
  const std::string_view text = FindData("gpus/" + id + ".yaml").value();
  return text.substr(text.find("gpu:\n"));
}

std::optional<std::string> PresetWithGpu(std::string_view reported) {
  const Words words = WordsOf(reported);
  std::optional<std::string> preset;
  std::size_t most_words = 0;  // "A100 40GB" says more than "A100".
  for (const KnownGpu& gpu : KnownGpus()) {
    if (std::ranges::any_of(gpu.unless, [&](const std::string& word) { return words.contains(word); })) continue;
    for (const Words& name : gpu.names) {
      if (name.size() <= most_words || !std::ranges::includes(words, name)) continue;
      most_words = name.size();
      preset = gpu.system;
    }
  }
  return preset;
}

std::optional<std::string> PresetForAlias(std::string_view typed) {
  const Words words = WordsOf(typed);
  for (const KnownGpu& gpu : KnownGpus()) {
    if (std::ranges::count(gpu.names, words) > 0) return gpu.system;
  }
  return std::nullopt;
}

std::optional<std::string> GenerationOfArchitecture(const std::string& architecture) {
  for (const auto& [name, generation] : Generations().value().members()) {
    if (std::ranges::count(generation["architectures"].items(), Value(architecture)) > 0) return name;
  }
  return std::nullopt;
}

std::optional<Bandwidth> GpuLinkRate(const std::string& generation) {
  const Field own = Generations()[generation];
  if (!own || !own["link"]) return std::nullopt;
  return own["link"].Quantity<Bandwidth>();
}

}  // namespace podplan::io
