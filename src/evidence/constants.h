#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

namespace podplan::evidence {

struct Record;

// The named constants of one calibrated model, from data/calibration. Look-ups are slow: a model copies what it needs
// into a struct of its own, once.
class Constants {
 public:
  void Set(const std::string& name, double value);
  bool Has(std::string_view name) const;

  // A missing name is a bug, and throws std::logic_error.
  double Get(std::string_view name) const;

  // "scope.name" where that exists, such as "hopper.gemm_efficiency"; otherwise "name".
  double Get(std::string_view scope, std::string_view name) const;

  // Multiplies `name`, in every scope. Returns whether there was any.
  bool Scale(std::string_view name, double factor);

  // Of the fit that they come from. It is empty for constants that were never fitted.
  const Record& record() const;
  void set_record(Record record);

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
  };

  std::unordered_map<std::string, double, Hash, std::equal_to<>> values_;
  std::shared_ptr<const Record> record_;
};

}  // namespace podplan::evidence
