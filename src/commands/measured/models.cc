#include "commands/measured/models.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "io/data.h"
#include "io/model/model_file.h"
#include "io/model/model_source.h"
#include "io/yaml.h"
#include "model/size.h"

namespace podplan::commands {
namespace {

// The model's own name: that in a hub cache's path, or else the last part of a path.
std::string BareName(const std::string& recorded) {
  static const RE2 kCached("models--[^/]+?--([^/]+)");
  static const RE2 kLast("([^/]+)/*$");
  std::string name;
  if (!RE2::PartialMatch(recorded, kCached, &name)) RE2::PartialMatch(recorded, kLast, &name);
  return name;
}

// Fine-tuning leaves a model's shape as it was, and Meta dropped its name from those of the later Llamas.
std::vector<std::string> NamesOfSameShape(const std::string& name) {
  static const RE2 kTuned("(?i)-(instruct|chat|it)(-[0-9]{4})?$");
  std::string base = name;
  RE2::Replace(&base, kTuned, "");
  std::vector<std::string> names = {name, base, base + "-Instruct"};
  for (std::size_t index = 0; index < 3 && Lower(name).starts_with("meta-"); ++index)
    names.push_back(names[index].substr(5));
  return names;
}

}  // namespace

FoundModel Models::Keep(const model::Model& model) {
  FoundModel found{.key = model.name, .name = model.name, .has_experts = model.has_experts()};
  for (const std::string& note : model.notes) context_.warn(note);
  model::Model nameless = model;
  nameless.name = "model";
  const std::string text = io::WriteYaml(io::ModelToTree(nameless));
  if (io::FindData("models/" + model.name + ".yaml") && !context_.files.IsFile(model.name) &&
      !context_.files.IsFolder(model.name)) {
    return found;
  }
  // Named by its content, so that the same model gets the same name when a site is calibrated again.
  std::uint32_t hash = 0;
  for (const unsigned char letter : text) hash = hash * 31 + letter;
  found.key = fmt::format("model-{:08x}.yaml", hash);
  files_.Write(found.key, text);
  return found;
}

FoundModel Models::Typed(const std::string& name) {
  std::optional<FoundModel>& known = by_name_[name];
  if (!known) known = Keep(io::LoadModel(name, context_.files));
  known->typed = Lower(known->key).ends_with(Lower(name)) ? known->key : name;  // A preset, as podplan spells it.
  return *known;
}

const std::optional<FoundModel>& Models::Find(const std::string& name) {
  if (!by_name_.contains(name)) {
    try {
      Typed(name);
    } catch (const InputError&) {
      // A file names a path on another machine as often as not. The caller asks for --model.
    }
  }
  return by_name_[name];
}

std::optional<FoundModel> Models::Recorded(const io::RecordedJob& job, const std::string& file) {
  if (job.shape) {
    io::MemoryFiles config;
    config.Write("config.json", ConfigOf(*job.shape));
    model::Model model = io::LoadModel("config.json", config);
    model.name = fmt::format("the log's model of {} parameters", FormatCount(TotalParams(model)));
    return Keep(model);
  }
  if (job.model.empty() || job.model == "-") return std::nullopt;
  for (const std::string& whole : {io::Beside(file, job.model), job.model, BareName(job.model)}) {
    if (const std::optional<FoundModel>& found = Find(whole)) return found;
  }
  static const RE2 kQuantised("(?i)^(.*?)(?:[-_](fp8|nvfp4|fp4|awq|gptq|int4)(?:[-_](?:dynamic|int4|kv))?)?$");
  std::string name, suffix;
  RE2::FullMatch(BareName(job.model), kQuantised, &name, &suffix);
  for (const std::string& relative : NamesOfSameShape(name)) {
    std::optional<FoundModel> found = relative.empty() ? std::nullopt : Find(relative);
    if (!found) continue;
    suffix = Lower(suffix);
    if (!suffix.empty()) found->weights = suffix == "fp8" ? "fp8" : suffix.ends_with("fp4") ? "nvfp4" : "int4";
    return found;
  }
  return std::nullopt;
}

}  // namespace podplan::commands
