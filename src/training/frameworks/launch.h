// What the frameworks' launch commands are made of.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "training/setting.h"

namespace podplan::training {

// The memory model leaves the allocator too little room for the fragments of its default mode.
inline constexpr const char* kAllocator = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";

// The lines of a command; each holds the flags of one topic.
class Lines {
 public:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
  std::string Text() const { return Join(lines_, " \\\n  "); }

 private:
  std::vector<std::string> lines_;
};

// To run on every node.
std::string Torchrun(const Setting& setting);

}  // namespace podplan::training
