// What each job holds during a replay: its own node's memory, loans and mapped regions. It knows nothing of time.
#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "pool/ledger.h"
#include "pool/trace.h"

namespace podplan::pool {

// What an event must wait for. Each node has a queue for its memory, and after those each region has one for its use.
struct Need {
  int queue = 0;
  Bytes bytes;
  bool own = true;  // For the job's own use, so it may be borrowed; otherwise it is for a region.
};

class Holdings {
 public:
  // A pool with no tiers lends nothing, and there a job maps a region by making its own copy.
  Holdings(const Pool& pool, const Trace& trace);

  int queues() const { return nodes_ + static_cast<int>(trace_.regions.size()); }

  // Empty if the event needs nothing more than its job holds. Using a region whose lease ran out while the job waited
  // needs it mapped again.
  std::optional<Need> NeedOf(const Event& event) const;

  // Whether the job could never have it, even alone in the pool.
  bool TooLarge(int job, const Need& need) const;

  // How much of the need its node lacks.
  Bytes Deficit(const Need& need) const;

  // A node whose memory is out on loan waits for it rather than borrow.
  bool MayBorrow(const Need& need) const { return need.own && !Lends(need.queue) && !failed_[need.queue]; }
  bool Lends(int node) const { return loans_out_[node] > 0; }

  // Each of these is for a need that can be met.
  void Grow(int job, Bytes bytes);
  void Map(int job, int region);

  void Shrink(int job, Bytes bytes);  // The latest loans go back first.
  void Unmap(int job, int region);    // Harmless if it is not mapped.
  void ReleaseAll(int job);
  bool Mapped(int job, int region) const { return mapped_.contains({job, region}); }

  // The jobs that hold any of a node's memory, in order. To be followed by ReleaseAll for each.
  std::vector<int> Fail(int node);
  void Recover(int node);

  // A node with a job waiting lends nothing new, so that the job is not starved.
  void SetWaiting(int node, bool waiting);

  // What a node could borrow if waiting nodes lent too, and making them lend for a need that is within that.
  Bytes Obtainable(int node) const;
  void OpenWaitingNodes(const Need& need) { ledger_.OpenFor(need.queue, Deficit(need), changed_); }

  // The queues that may have become able to move since the last call.
  void TakeChanged(std::vector<int>& queues);

  // The part of a read or write that crosses to another node. A job's own memory is used evenly.
  Bytes Remote(const Event& event) const;

  Bytes size(int job) const { return jobs_[job].local + jobs_[job].borrowed; }
  Bytes borrowed(int job) const { return jobs_[job].borrowed; }
  Bytes mapped_remotely(int job) const { return jobs_[job].mapped_remotely; }
  const Ledger& ledger() const { return ledger_; }
  Bytes used() const { return initially_free_ - ledger_.total_free(); }
  Bytes idle() const { return ledger_.total_free() - free_on_failed_; }
  Bytes on_loan() const { return on_loan_; }
  Bytes regions_on_loan() const { return regions_on_loan_; }
  int loans_made() const { return loans_made_; }

 private:
  struct OfJob {
    Bytes local;
    Bytes borrowed;
    Bytes mapped_remotely;
    std::vector<Loan> loans;
  };
  struct OfRegion {
    int mappings = 0;
    int borrowers = 0;  // Those on other nodes.
  };

  void GiveBack(int node, Bytes bytes);
  void CountMapping(int job, int region, int change);
  bool Holds(int job, int node) const;

  const Pool& pool_;
  const Trace& trace_;
  const int nodes_;
  Ledger ledger_;
  std::vector<OfJob> jobs_;
  std::vector<OfRegion> regions_;
  std::set<std::pair<int, int>> mapped_;  // Job and region.
  std::vector<int> loans_out_;
  std::vector<bool> failed_;
  std::vector<std::vector<int>> users_;  // Jobs that have held a node's memory since it last failed.
  std::vector<int> changed_;
  Bytes initially_free_;
  Bytes free_on_failed_;
  Bytes on_loan_;
  Bytes regions_on_loan_;
  int loans_made_ = 0;
};

}  // namespace podplan::pool
