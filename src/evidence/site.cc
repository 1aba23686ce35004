#include "evidence/site.h"

namespace podplan::evidence {

Constants Adjusted(Constants constants, const std::vector<SiteFactor>& factors) {
  for (const SiteFactor& factor : factors) {
    for (const std::string& name : factor.times) constants.Scale(name, factor.value);
    for (const std::string& name : factor.rates) constants.Scale(name, 1 / factor.value);
  }
  return constants;
}

}  // namespace podplan::evidence
