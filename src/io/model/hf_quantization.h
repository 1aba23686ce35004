#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/model/config.h"
#include "io/model/module_names.h"
#include "model/block.h"

namespace podplan::io {

// Which format each matrix has, by a config's `quantization_config` or the `quantization` section of Model Optimizer's
// hf_quant_config.json.
class Quantization {
 public:
  Quantization(const Field& section, const Config& config);

  // For the matrix that has these names. None where it is not quantised.
  std::optional<model::Format> FormatOf(const std::vector<std::string>& names, model::Use use) const;

  // Engines quantise the output head only where it is asked for by name.
  model::Format HeadFormat() const;

  bool quantises_cache() const { return quantises_cache_; }

 private:
  void ReadExclusions(const Field& section);
  void ReadListedModules(const Field& listed);
  void ReadGroups(const Field& groups);
  void ReadOverrides(const Field& section);
  void ReadExpertFormat(const Field& section, const Config& config);
  void RefuseUnreadFormats(const Field& section) const;
  void Name(const std::string& pattern, const model::Format& format, const Field& where);

  ModulePatterns excluded_;
  ModulePatterns named_;  // Tagged by their place in `formats_`.
  std::vector<model::Format> formats_;
  std::optional<model::Format> dense_;  // For matrices that are neither excluded nor named.
  std::optional<model::Format> experts_;
  bool quantises_cache_ = false;
  bool spares_head_ = false;  // Whatever a pattern says.
};

}  // namespace podplan::io
