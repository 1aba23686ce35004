// What the frameworks' launch scripts are made of.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "training/placement.h"
#include "training/setting.h"

namespace podplan::training {

// A split that its framework accepts, with all else that was priced.
struct Launch {
  const Setting& setting;
  const TrainingSplit& split;
  Placement placement;
  std::optional<double> steps;             // Of the whole run.
  std::optional<double> checkpoint_steps;  // Between two checkpoints.
};

// Comments that say what it was written for and where to run it, then the framework's own text.
std::string LaunchScript(const Launch& launch);

// The memory model leaves the allocator too little room for the fragments of its default mode.
inline constexpr const char* kAllocator = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";

// Flags, or lines of a file.
class Words {
 public:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    words_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void AddIf(bool applies, fmt::format_string<Args...> format, Args&&... args) {
    if (applies) Add(format, std::forward<Args>(args)...);
  }

  std::string AsLines() const { return Join(words_, "\n"); }

  // One shell command, continued over as few lines as a terminal shows unwrapped.
  std::string AsCommand() const;

 private:
  std::vector<std::string> words_;
};

// `torchrun` and its flags, to run on every node.
void AddTorchrun(const Placement& placement, Words& command);

// The first block of this kind, or null.
const model::Block* FirstBlock(const model::Model& model, std::string_view kind);

}  // namespace podplan::training
