// Each node's free memory and what it offers to others, as loans come and go.
#pragma once

#include <vector>

#include "pool/pool.h"
#include "pool/reach.h"

namespace podplan::pool {

// Whether a node lends. A failed one does not, and one with a job waiting lends only through OpenFor.
enum class Lending { kOpen, kWaiting, kFailed };

class Ledger {
 public:
  // Each node's demand is in use for good, and at most its capacity.
  explicit Ledger(const Pool& pool);

  Bytes free(int node) const { return accounts_[node].free; }
  Bytes total_free() const { return total_free_; }

  // The most that a job on this node could hold if it had the pool to itself.
  Bytes ceiling(int node) const { return accounts_[node].ceiling; }

  // Nodes of one circle reach the same lenders.
  int circle(int node) const { return accounts_[node].circle; }

  // What the lenders that a node may use offer now, itself included while it is open.
  Bytes Reachable(int node) const;

  // `bytes` is at most free(node).
  void Take(int node, Bytes bytes);
  void Give(int node, Bytes bytes);

  void Set(int node, Lending lending);

  // What the other waiting nodes that it may borrow from keep back.
  Bytes Withheld(int node) const;

  // Opens such nodes until `bytes` are reachable, and adds them to `opened`.
  void OpenFor(int node, Bytes bytes, std::vector<int>& opened);

  // Takes `bytes`, at most Reachable(), from the nearest tiers by tightest fit. The borrower must be waiting.
  void Borrow(int borrower, Bytes bytes, std::vector<Loan>& loans);

 private:
  struct Account {
    Bytes free;
    Bytes reserve;
    Bytes offered;
    Bytes ceiling;
    Bytes withheld;
    Lending lending = Lending::kOpen;
    bool withholding = false;  // Whether it is in withholding_.
    int circle = 0;
    int first_listing = 0;  // The rest follow, one for each hub that it lends at.
    int end_listing = 0;
  };

  // Most changes are undone or overtaken before anyone borrows from the hub, so its offers are sorted only on demand.
  struct Hub {
    Bytes total;
    Bytes withheld;
    Offers offers;
    std::vector<int> stale;  // Into listings_.
  };

  // One lender's entry in one hub.
  struct Listing {
    Bytes listed;
    int node = 0;
    int hub = 0;
    bool stale = false;
  };

  void Publish(int node);
  const Offers& OffersAt(int hub);

  Reach reach_;
  std::vector<Account> accounts_;
  std::vector<Hub> hubs_;
  std::vector<Listing> listings_;
  std::vector<std::vector<int>> circles_;  // The hubs that hold each lender of a circle exactly once.
  std::vector<int> withholding_;           // Each node that has withheld memory since OpenFor last looked at it.
  Bytes total_free_;
};

}  // namespace podplan::pool
