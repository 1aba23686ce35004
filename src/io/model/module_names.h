// The names by which a quantisation config refers to a model's matrices.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/model/config.h"
#include "model/block.h"

namespace podplan::io {

// Checkpoints, Transformers and the engines each name a matrix their own way, and a config may use any of them.
class ModuleNames {
 public:
  explicit ModuleNames(const Config& config);

  // Such as "model.layers.3.mlp.experts.0.w1". The first expert stands for all.
  std::vector<std::string> Of(int layer, const model::Block& block, const model::Matrix& matrix) const;

 private:
  int layers_;
  std::vector<std::string> attention_, mlp_, experts_, shared_;  // The modules that hold such matrices.
};

// A list of exact names, globs and "re:" patterns, each with a tag. A pattern may start with negative look-aheads.
class ModulePatterns {
 public:
  // What an exact name stands for.
  enum class Reach { kModuleAndThoseInside, kModuleAlone };

  explicit ModulePatterns(Reach reach = Reach::kModuleAndThoseInside);
  ModulePatterns(const ModulePatterns&) = delete;
  ModulePatterns& operator=(const ModulePatterns&) = delete;
  ~ModulePatterns();

  // False if it is a pattern that cannot be parsed.
  [[nodiscard]] bool Add(std::string pattern, std::size_t tag);

  // Call it once, after the last Add. False if the patterns are too many or too large.
  [[nodiscard]] bool Compile();

  // The lowest tag among those that match any of `names`.
  std::optional<std::size_t> Find(const std::vector<std::string>& names) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace podplan::io
