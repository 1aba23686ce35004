#include "pool/ledger.h"

#include <algorithm>
#include <map>

namespace podplan::pool {
namespace {

// The tiers for one kind of memory nest, so the last of them reaches every lender that the others do.
bool IsWidest(const std::vector<Tier>& tiers, int tier) {
  return std::none_of(tiers.begin() + tier + 1, tiers.end(),
                      [&](const Tier& later) { return later.lenders == tiers[tier].lenders; });
}

}  // namespace

Ledger::Ledger(const Pool& pool) : reach_(pool), accounts_(pool.nodes.size()), hubs_(reach_.hubs()) {
  const int nodes = static_cast<int>(pool.nodes.size());
  std::map<std::vector<int>, int> circle_of;
  for (int node = 0; node < nodes; ++node) {
    std::vector<int> widest = reach_.BorrowsAt(node);
    std::erase_if(widest, [&](int hub) { return !IsWidest(pool.tiers, reach_.tier(hub)); });
    const auto [entry, fresh] = circle_of.try_emplace(widest, static_cast<int>(circles_.size()));
    if (fresh) circles_.push_back(widest);
    const int first = static_cast<int>(listings_.size());
    for (const int hub : reach_.LendsAt(node)) listings_.push_back({.node = node, .hub = hub});
    accounts_[node] = {.reserve = pool.nodes[node].reserve,
                       .circle = entry->second,
                       .first_listing = first,
                       .end_listing = static_cast<int>(listings_.size())};
    Give(node, pool.nodes[node].capacity - pool.nodes[node].demand);
  }
  for (int node = 0; node < nodes; ++node) {
    Set(node, Lending::kFailed);
    accounts_[node].ceiling = free(node) + Reachable(node);
    Set(node, Lending::kOpen);
  }
}

Bytes Ledger::Reachable(int node) const {
  Bytes total;
  for (const int hub : circles_[circle(node)]) total += hubs_[hub].total;
  return total;
}

void Ledger::Take(int node, Bytes bytes) { Give(node, -bytes); }

void Ledger::Give(int node, Bytes bytes) {
  accounts_[node].free += bytes;
  total_free_ += bytes;
  Publish(node);
}

void Ledger::Set(int node, Lending lending) {
  accounts_[node].lending = lending;
  Publish(node);
}

Bytes Ledger::Withheld(int node) const {
  Bytes total;
  for (const int hub : circles_[circle(node)]) total += hubs_[hub].withheld;
  return reach_.TierBetween(node, node) ? total - accounts_[node].withheld : total;
}

void Ledger::OpenFor(int node, Bytes bytes, std::vector<int>& opened) {
  for (auto index = withholding_.size(); index-- > 0 && Reachable(node) < bytes;) {
    const int lender = withholding_[index];
    if (accounts_[lender].withheld > Bytes()) {
      if (lender == node || !reach_.TierBetween(node, lender)) continue;
      Set(lender, Lending::kOpen);
      opened.push_back(lender);
    }
    accounts_[lender].withholding = false;
    withholding_[index] = withholding_.back();
    withholding_.pop_back();
  }
}

void Ledger::Borrow(int borrower, Bytes bytes, std::vector<Loan>& loans) {
  for (const int hub : reach_.BorrowsAt(borrower)) {
    while (bytes > Bytes() && !OffersAt(hub).empty()) {
      const auto [offer, lender] = *TightestFit(hubs_[hub].offers, bytes);
      loans.push_back({borrower, lender, reach_.tier(hub), std::min(offer, bytes)});
      Take(lender, loans.back().bytes);
      bytes -= loans.back().bytes;
    }
  }
}

void Ledger::Publish(int node) {
  Account& account = accounts_[node];
  const Bytes spare = std::max(Bytes(), account.free - account.reserve);
  const Bytes offered = account.lending == Lending::kOpen ? spare : Bytes();
  const Bytes withheld = account.lending == Lending::kWaiting ? spare : Bytes();
  if (offered == account.offered && withheld == account.withheld) return;
  for (int index = account.first_listing; index < account.end_listing; ++index) {
    Hub& hub = hubs_[listings_[index].hub];
    hub.total += offered - account.offered;
    hub.withheld += withheld - account.withheld;
    if (!std::exchange(listings_[index].stale, true)) hub.stale.push_back(index);
  }
  if (withheld > Bytes() && !std::exchange(account.withholding, true)) withholding_.push_back(node);
  account.offered = offered;
  account.withheld = withheld;
}

const Offers& Ledger::OffersAt(int hub) {
  Offers& offers = hubs_[hub].offers;
  for (const int index : hubs_[hub].stale) {
    Listing& listing = listings_[index];
    listing.stale = false;
    const Bytes offered = accounts_[listing.node].offered;
    if (offered == listing.listed) continue;
    if (listing.listed > Bytes()) offers.erase({listing.listed, listing.node});
    if (offered > Bytes()) offers.emplace(offered, listing.node);
    listing.listed = offered;
  }
  hubs_[hub].stale.clear();
  return offers;
}

}  // namespace podplan::pool
