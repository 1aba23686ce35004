#include "training/frameworks/traits.h"

#include <array>

namespace podplan::training {

const FrameworkTraits& TraitsOf(Framework framework) {
  constexpr std::array kInOrderOfFrameworks{Megatron, Megatron2022, Torchtitan};
  static_assert(kInOrderOfFrameworks.size() == kFrameworks.names.size());
  return kInOrderOfFrameworks[static_cast<std::size_t>(framework)]();
}

}  // namespace podplan::training
