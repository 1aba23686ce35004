#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/model/config.h"
#include "io/model/module_names.h"
#include "model/block.h"

namespace podplan::io {

// Which format each matrix has, by a config's `quantization_config` and the `quantization` section of Model Optimizer's
// hf_quant_config.json.
class Quantization {
 public:
  // At least one of the two is given.
  Quantization(const std::optional<Field>& own, const std::optional<Field>& side, const Config& config);

  // For the matrix that has these names. None where it is not quantised.
  std::optional<model::Format> FormatOf(const std::vector<std::string>& names, model::Use use) const;

  // Engines quantise the output head only where it is asked for by name.
  model::Format HeadFormat() const;

  bool quantises_cache() const { return quantises_cache_; }

  // Call it last: it also warns of a format that no matrix was given.
  std::vector<std::string> Notes() const;

 private:
  struct Named {
    model::Format format;
    std::string example;  // The first of the names or patterns that have it.
  };

  void Read(const Field& section, const std::optional<Field>& own, const Config& config);
  void ReadMixture(const Field& section, const std::optional<Field>& own, const Config& config);
  void ReadCache(const Field& section);
  void ReadExclusions(const Field& section, Config::Keys keys);
  void ReadListedModules(const Field& listed);
  void ReadGroups(const Field& groups);
  void ReadOverrides(const Field& section);
  void ReadExpertFormat(const Field& section, const Config& config);
  void RefuseUnreadFormats(const Field& section) const;
  void Name(const std::string& pattern, const model::Format& format, const Field& where);
  model::Format Give(const model::Format& format) const;

  ModulePatterns excluded_;
  ModulePatterns named_;  // Tagged by their place in `formats_`.
  std::vector<Named> formats_;
  mutable std::vector<model::Format> given_;
  std::vector<std::string> notes_;
  std::optional<model::Format> dense_;  // For matrices that are neither excluded nor named.
  std::optional<model::Format> experts_;
  bool quantises_cache_ = false;
  bool spares_head_ = false;  // Whatever a pattern says.
};

}  // namespace podplan::io
