#include "io/model/model_source.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "io/data.h"
#include "io/json.h"
#include "io/model/hf_config.h"
#include "io/model/model_file.h"
#include "io/model/safetensors.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

namespace fs = std::filesystem;

constexpr Bytes kLargestConfig = MiB(64);

model::Model ReadConfig(const fs::path& path, const Files& files) {
  const Value tree = ParseJson(files.Read(path.string(), kLargestConfig), path.string());
  // Model Optimizer keeps its formats in hf_quant_config.json; beside NAME.json, that is NAME.hf_quant_config.json.
  const bool in_checkpoint = path.stem() == "config";
  const std::string side_path =
      Beside(path.string(), (in_checkpoint ? "" : path.stem().string() + ".") + "hf_quant_config.json");
  const Value side = files.IsFile(side_path) ? ParseJson(files.Read(side_path, kLargestConfig), side_path) : Value();
  std::optional<Field> quantization;
  if (!side.is_null())
    quantization = side["quantization"].is_null() ? Field(side, side_path) : Field(side, side_path)["quantization"];

  model::Model model = ModelFromConfig(Field(tree, path.string()), quantization);
  if (in_checkpoint) model.stored = StoredBytes(path.string(), files);
  if (const auto difference = StoredDifference(model)) model.notes.push_back(*difference);
  return model;
}

model::Model ReadModel(const fs::path& path, const std::string& name, const Files& files) {
  const std::string extension = Lower(path.extension().string());
  if (extension == ".yaml" || extension == ".yml") {
    const Value tree = ParseYaml(files.Read(path.string(), MiB(1)), path.string());
    return ModelFromTree(Field(tree, path.string()));
  }
  model::Model model = ReadConfig(path, files);
  model.name = name;
  return model;
}

// The id, or the id without its organisation, in any case.
std::optional<std::string> FindPreset(const std::string& name) {
  const std::string wanted = Lower(Trim(name));
  for (const std::string& id : DataNames("models")) {
    if (Lower(id) == wanted || Lower(id).ends_with("/" + wanted)) return id;
  }
  return std::nullopt;
}

std::optional<fs::path> FindInHubCache(std::string id, const Files& files) {
  const auto cache = files.HubCache();
  if (!cache) return std::nullopt;
  if (const auto slash = id.find('/'); slash != std::string::npos) id.replace(slash, 1, "--");
  const fs::path repository = fs::path(*cache) / ("models--" + id);
  if (const fs::path head = repository / "refs/main"; files.IsFile(head.string())) {
    fs::path config = repository / "snapshots" / Trim(files.Read(head.string(), KiB(1))) / "config.json";
    if (files.IsFile(config.string())) return config;
  }
  if (const fs::path snapshots = repository / "snapshots"; files.IsFolder(snapshots.string())) {
    for (fs::path path : files.List(snapshots.string())) {
      if (path.filename() == "config.json" && path.parent_path().parent_path() == snapshots) return path;
    }
  }
  return std::nullopt;
}

}  // namespace

model::Model LoadModel(const std::string& name, const Files& files) {
  const fs::path path(name);
  if (files.IsFile(name)) {
    const bool in_checkpoint = path.filename() == "config.json" && path.has_parent_path();
    return ReadModel(path, in_checkpoint ? path.parent_path().string() : name, files);
  }
  if (const fs::path config = path / "config.json"; files.IsFile(config.string()))
    return ReadModel(config, name, files);
  if (const auto id = FindPreset(name)) {
    const Value tree = ParseYaml(*FindData("models/" + *id + ".yaml"), *id);
    return ModelFromTree(Field(tree, *id));
  }
  if (const auto config = FindInHubCache(name, files)) return ReadModel(*config, name, files);
  if (files.IsFolder(name)) throw InputError(name, "holds no config.json", "Name the checkpoint's own folder");
  if (name.ends_with(".json") || name.ends_with(".yaml") || name.starts_with('/') || name.starts_with('.')) {
    throw InputError(name, "no such file", "Check the path");
  }
  throw InputError("--model", fmt::format("{} is not a preset, a file, or in the Hugging Face cache", Quoted(name)),
                   Suggest(name, DataNames("models")) + " Any model's config.json works too");
}

model::Model PresetModel(const std::string& id) { return LoadModel(id, MemoryFiles()); }

}  // namespace podplan::io
