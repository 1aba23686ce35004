// What a placement means for each node and each loan: memory used, and the time to read what is borrowed.
#pragma once

#include <optional>
#include <vector>

#include "pool/placement.h"
#include "pool/sharing.h"

namespace podplan::pool {

// How the borrowers use what they borrow.
struct Reading {
  Bytes transaction;
  std::optional<Window> window;
  std::optional<Seconds> every;    // The step time, if each step reads all of it.
  std::optional<Bandwidth> local;  // Of a GPU's own memory.
  int reads = 1;                   // How many remote reads to compare with fetching once.
};

// A figure is empty where the path or the reading does not determine it.
struct LoanCost {
  Loan loan;
  std::optional<Bandwidth> path;
  std::optional<Bandwidth> usable;
  std::optional<Seconds> read;         // Alone on its path.
  std::optional<Seconds> shared_read;  // While every other loan is read.
  std::optional<std::string_view> bottleneck;
  std::optional<double> in_flight_needed;
  std::optional<Bandwidth> needed;  // To keep up.
  std::optional<bool> keeps_up;
  std::optional<Seconds> remote_reads;
  std::optional<Seconds> fetch_once;
  std::optional<double> fetch_wins_from_reads;
};

struct NodeUse {
  const Node* node = nullptr;
  Bytes borrowed;
  Bytes lent;
  std::optional<Seconds> read;  // Of all its loans.
  std::optional<Slowdown> slowdown;

  Bytes own() const { return std::min(node->demand, node->capacity); }
  Bytes used() const { return own() + lent; }
  Bytes free() const { return node->capacity - used(); }
  Bytes unplaced() const { return node->overflow() - borrowed; }
};

struct Assessment {
  std::vector<NodeUse> nodes;  // These point into the pool.
  std::vector<LoanCost> loans;
  std::vector<Bytes> borrowed_on_tier;
  Shortfall shortfall;
  Bytes capacity;
  Bytes demand;
  Bytes borrowed;

  bool feasible() const { return shortfall.total() == Bytes(); }
  Bytes free() const { return capacity - demand + shortfall.total(); }
};

Assessment Assess(const Pool& pool, const Placement& placement, const Reading& reading);

}  // namespace podplan::pool
