#include "evidence/constants.h"

#include <stdexcept>

#include "evidence/record.h"

namespace podplan::evidence {

void Constants::Set(const std::string& name, double value) { values_[name] = value; }

bool Constants::Has(std::string_view name) const { return values_.contains(name); }

double Constants::Get(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) throw std::logic_error("no calibration constant named " + std::string(name));
  return found->second;
}

double Constants::Get(std::string_view scope, std::string_view name) const {
  thread_local std::string scoped;  // Kept for its capacity: a refit makes millions of look-ups.
  const auto found = values_.find(scoped.assign(scope).append(".").append(name));
  return found == values_.end() ? Get(name) : found->second;
}

bool Constants::Scale(std::string_view name, double factor) {
  const std::string scoped = "." + std::string(name);
  bool found = false;
  for (auto& [key, value] : values_) {
    if (key != name && !key.ends_with(scoped)) continue;
    value *= factor;
    found = true;
  }
  return found;
}

const Record& Constants::record() const {
  static const Record kNone;
  return record_ ? *record_ : kNone;
}

void Constants::set_record(Record record) { record_ = std::make_shared<const Record>(std::move(record)); }

}  // namespace podplan::evidence
