// The ways of running one collective, priced side by side at each size.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collective/crossover.h"
#include "collective/execute.h"
#include "collective/ideal.h"
#include "collective/library.h"
#include "collective/situation.h"
#include "evidence/basis.h"
#include "evidence/constants.h"

namespace podplan::collective {

struct Question {
  Op op = Op::kAllReduce;
  Group group;
  std::optional<hardware::System> system;
  Hops hops;                                       // Of the group on the system, or the one link in its place.
  const evidence::Constants* constants = nullptr;  // Null for the ideal model.
  std::optional<Library> library;                  // By default NCCL, or the ideal model where it lacks an algorithm.
  std::vector<Bytes> sizes;
  std::vector<std::string> algorithms;  // Each once, from AlgorithmNames(). Empty for the best.
  std::vector<double> trace;            // A value for each rank, to follow chunk 0 with. Makes the answer ideal.
};

struct Priced {
  Bytes size;
  Cost cost;
};

struct Comparison {
  evidence::Basis basis = evidence::Basis::kIdeal;
  Spreads spreads;
  std::optional<Library> library;    // Empty for the ideal model.
  std::vector<Priced> rows;          // For each size, each algorithm that was named, or else the best.
  std::vector<Priced> alternatives;  // The others, where none was named.
  std::vector<Crossover> crossovers;
  std::optional<Algorithm> traced;
  std::vector<Arrival> trace;
  std::vector<std::string> warnings;
};

// The textbook's names, then those that only libraries have.
std::vector<std::string> AlgorithmNames();

// Throws InputError for an algorithm that cannot run the collective, and for a trace of the wrong length.
Comparison Compare(const Question& question);

}  // namespace podplan::collective
