// Finds the models that results and logs name.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "commands/command.h"
#include "io/results/recorded_run.h"
#include "model/model.h"

namespace podplan::commands {

struct FoundModel {
  std::string key;    // A preset, or a file among Models::files(). It has no spaces.
  std::string name;   // For people.
  std::string typed;  // As --model would take it; empty for a model that a log gave by its sizes.
  bool has_experts = false;
  std::string weights;  // The format that the end of its name stood for, as in Qwen3-32B-FP8.
};

// It copies each model that is no preset into memory, so that a site's overlay can keep it when the original is gone.
class Models {
 public:
  explicit Models(const Context& context) : context_(context) {}

  // As --model takes it. Throws InputError.
  FoundModel Typed(const std::string& name);

  // By its sizes, or else by its name or path, whole or in part. `file` recorded it.
  std::optional<FoundModel> Recorded(const io::RecordedJob& job, const std::string& file);

  io::MemoryFiles& files() { return files_; }

 private:
  const std::optional<FoundModel>& Find(const std::string& name);
  FoundModel Keep(const model::Model& model);

  const Context& context_;
  io::MemoryFiles files_;
  std::map<std::string, std::optional<FoundModel>> by_name_;
};

}  // namespace podplan::commands
