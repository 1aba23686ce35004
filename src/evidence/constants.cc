#include "evidence/constants.h"

#include <stdexcept>

namespace podplan::evidence {

double Constants::Get(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) throw std::logic_error("no calibration constant named " + std::string(name));
  return found->second;
}

double Constants::Get(std::string_view scope, std::string_view name) const {
  const auto found = values_.find(std::string(scope).append(".").append(name));
  return found == values_.end() ? Get(name) : found->second;
}

}  // namespace podplan::evidence
