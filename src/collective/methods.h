// The calibrated model: every method that a library could use for each collective. docs/model/collectives.md derives
// the terms.
#pragma once

#include <vector>

#include "collective/layout.h"
#include "collective/library.h"
#include "collective/method.h"
#include "collective/op.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::collective {

// The first method of each list has no size limit.
struct Methods {
  std::vector<Method> all_reduce;
  std::vector<Method> gather;  // all_gather and reduce_scatter.
  std::vector<Method> rooted;  // broadcast and reduce.
  std::vector<Method> all_to_all;
  std::vector<Method> send_recv;

  const std::vector<Method>& operator[](Op op) const;
};

Methods MethodsOf(const hardware::System& system, const Layout& layout, Library library,
                  const evidence::Constants& constants);

// The fixed cost of one NCCL call.
Seconds LaunchOverhead(const hardware::System& system, const evidence::Constants& constants);

}  // namespace podplan::collective
