#pragma once

#include <map>
#include <string>
#include <string_view>

namespace podplan::evidence {

// The named constants of one calibrated model, from data/calibration. Look-ups are slow: a model copies what it needs
// into a struct of its own, once.
class Constants {
 public:
  void Set(const std::string& name, double value) { values_[name] = value; }
  bool Has(std::string_view name) const { return values_.contains(name); }

  // A missing name is a bug, and throws std::logic_error.
  double Get(std::string_view name) const;

  // "scope.name" where that exists, such as "hopper.gemm_efficiency"; otherwise "name".
  double Get(std::string_view scope, std::string_view name) const;

 private:
  std::map<std::string, double, std::less<>> values_;
};

}  // namespace podplan::evidence
