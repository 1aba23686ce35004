#include "training/frameworks/traits.h"

#include <array>

namespace podplan::training {

const FrameworkTraits& TraitsOf(Framework framework) {
  static const std::array in_order{Megatron(), Megatron2022(), Torchtitan(), LlmFoundry(), Axolotl()};
  static_assert(std::tuple_size_v<decltype(in_order)> == kFrameworks.names.size());
  return in_order[static_cast<std::size_t>(framework)];
}

}  // namespace podplan::training
