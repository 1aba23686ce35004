#include "serving/engines/traits.h"

#include <array>

namespace podplan::serving {

extern const EngineTraits kVllmTraits, kSglangTraits, kTrtllmTraits;

const EngineTraits& TraitsOf(Engine engine) {
  static constexpr std::array kAll = {&kVllmTraits, &kSglangTraits, &kTrtllmTraits};
  static_assert(kAll.size() == kEngines.names.size());
  return *kAll.at(static_cast<std::size_t>(engine));
}

}  // namespace podplan::serving
