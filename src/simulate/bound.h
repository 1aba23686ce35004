// A lower bound that holds for any routing: the bytes that must cross a cut, over its bandwidth.
#pragma once

#include <span>
#include <vector>

#include "fabric/cuts.h"
#include "simulate/simulate.h"

namespace podplan::simulate {

class CutBound {
 public:
  struct Tightest {
    Seconds time;
    Cut cut;
  };

  explicit CutBound(const Network& network);

  // Counts flows towards the current round.
  void Add(std::span<const Flow> flows);

  // The bound on that round, whose flows carry their amounts of `size`. It counts `rounds` times towards Total().
  Tightest EndRound(Bytes size, int rounds);

  // The bound on all the rounds so far, in whatever order they run.
  Tightest Total() const;

 private:
  struct Traffic {
    double flows_out = 0;
    double flows_in = 0;
    Bytes total_out, total_in;
  };

  void Tighten(Tightest& tightest, std::size_t partition, std::size_t part, Bytes crossing) const;

  std::vector<fabric::Partition> partitions_;
  std::vector<std::vector<Traffic>> traffic_;  // For each part of each partition.
};

}  // namespace podplan::simulate
