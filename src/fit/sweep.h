// One collective on one group of ranks, timed at several sizes.
#pragma once

#include <vector>

#include "base/units.h"
#include "collective/communicator.h"

namespace podplan::fit {

struct Sweep {
  struct Row {
    Bytes size;
    Seconds time;
  };
  collective::Op op = collective::Op::kAllReduce;
  collective::Group group;
  std::vector<Row> rows;  // By increasing size; never empty.

  // What `ranks` would take for each row, in seconds.
  std::vector<double> TimesOn(const collective::Communicator& ranks) const {
    std::vector<double> times;
    times.reserve(rows.size());
    for (const Row& row : rows) times.push_back(ranks.Price(op, row.size).time().value());
    return times;
  }
};

// The model prices reduce_scatter as all_gather, and reduce as broadcast. This gives the latter of each pair.
constexpr collective::Op Twin(collective::Op op) {
  using enum collective::Op;
  return op == kReduceScatter ? kAllGather : op == kReduce ? kBroadcast : op;
}

}  // namespace podplan::fit
