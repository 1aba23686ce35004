// How every other module prices communication.
#pragma once

#include <memory>
#include <vector>

#include "base/units.h"
#include "collective/cost.h"
#include "collective/library.h"
#include "collective/op.h"
#include "evidence/basis.h"
#include "evidence/constants.h"
#include "hardware/system.h"

namespace podplan::collective {

// A group of ranks on one system. Set up once, then priced quickly for any collective and size.
class Communicator {
 public:
  // `constants` are those of data/calibration/collective.json. Null gives the ideal model, which runs the flat ring
  // (all_to_all and send_recv go direct). Throws InputError if the group does not fit in the system.
  Communicator(const hardware::System& system, Group group, Library library, const evidence::Constants* constants);

  // With the algorithm that the library would pick. Free for one rank. Never falls as the size grows.
  Cost Price(Op op, Bytes size) const;

  // Every algorithm and protocol that the library could use at this size. Price() gives the fastest.
  std::vector<Cost> Choices(Op op, Bytes size) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace podplan::collective
