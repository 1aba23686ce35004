#include "pool/placement.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>

#include "pool/ranked_flow.h"
#include "pool/reach.h"

namespace podplan::pool {
namespace {

std::int64_t Count(Bytes size) { return static_cast<std::int64_t>(size.value()); }
Bytes Size(std::int64_t count) { return Bytes(static_cast<double>(count)); }

struct Share {
  int node = 0;
  Bytes bytes;
};

// What each borrower takes from a hub, and what each lender gives it.
struct HubFlow {
  std::vector<Share> borrowers;
  std::vector<Share> lenders;
  std::vector<int> on_offer;  // Every node that could lend there.
};

// Borrowers, or lenders, that use the same hubs. The flow takes each party as one node, which keeps it small.
struct Party {
  bool borrows = false;
  const std::vector<int>* hubs = nullptr;
  std::vector<Share> members;  // With what each still lacks, or still offers.
  std::size_t served = 0;      // Those before this one have nothing left.
  std::int64_t total = 0;

  // Deals `bytes` out to the members in turn.
  void Deal(std::int64_t bytes, std::vector<Share>& shares) {
    while (bytes > 0) {
      Share& member = members[served];
      const std::int64_t part = std::min(bytes, Count(member.bytes));
      shares.push_back({member.node, Size(part)});
      bytes -= part;
      member.bytes -= Size(part);
      if (member.bytes == Bytes()) ++served;
    }
  }
};

std::vector<Party> Parties(const Pool& pool, const Reach& reach) {
  std::vector<Party> parties;
  std::map<std::pair<bool, std::vector<int>>, std::size_t> index_of;
  for (int node = 0; node < std::ssize(pool.nodes); ++node) {
    const bool borrows = pool.nodes[node].overflow() > Bytes();
    const Bytes bytes = borrows ? pool.nodes[node].overflow() : pool.nodes[node].spare();
    if (Count(bytes) == 0) continue;
    const std::vector<int>& hubs = borrows ? reach.BorrowsAt(node) : reach.LendsAt(node);
    const auto [entry, fresh] = index_of.try_emplace({borrows, hubs}, parties.size());
    if (fresh) parties.push_back({borrows, &hubs});
    parties[entry->second].members.push_back({node, Size(Count(bytes))});
    parties[entry->second].total += Count(bytes);
  }
  return parties;
}

// Overflow runs from borrowers through a hub and lenders to the sink, or straight there if it finds no memory.
std::vector<HubFlow> Route(const Pool& pool, const Reach& reach) {
  std::vector<Party> parties = Parties(pool, reach);
  const int first_hub = static_cast<int>(parties.size());
  const int sink = first_hub + reach.hubs();
  const int unplaced = static_cast<int>(pool.tiers.size());
  std::vector<std::int64_t> supply(sink + 1);
  std::vector<RankedArc> arcs;
  for (int index = 0; index < first_hub; ++index) {
    const Party& party = parties[index];
    for (const int hub : *party.hubs) {
      arcs.push_back(party.borrows ? RankedArc{index, first_hub + hub, party.total, reach.tier(hub)}
                                   : RankedArc{first_hub + hub, index, party.total});
    }
    arcs.push_back({index, sink, party.total, party.borrows ? unplaced : 0});
    if (!party.borrows) continue;
    supply[index] = party.total;
    supply[sink] -= party.total;
  }
  const std::vector<std::int64_t> flow = RankedFlow(supply, arcs, unplaced);
  std::vector<HubFlow> hubs(reach.hubs());
  for (std::size_t index = 0; index < arcs.size(); ++index) {
    const RankedArc& arc = arcs[index];
    if (arc.from >= first_hub) {
      HubFlow& hub = hubs[arc.from - first_hub];
      parties[arc.to].Deal(flow[index], hub.lenders);
      for (const Share& member : parties[arc.to].members) hub.on_offer.push_back(member.node);
    } else if (arc.to != sink) {
      parties[arc.from].Deal(flow[index], hubs[arc.to - first_hub].borrowers);
    }
  }
  return hubs;
}

// Chooses a hub's lenders afresh, largest borrower first, from what the other hubs leave of them. That is never less
// than the flow took, so every borrower gets the same bytes on the same tier.
void Pack(const Pool& pool, HubFlow& hub, int tier, Placement& placement) {
  Offers offers;
  for (const auto& [lender, bytes] : hub.lenders) placement.lent[lender] -= bytes;
  for (const int lender : hub.on_offer) offers.emplace(pool.nodes[lender].spare() - placement.lent[lender], lender);
  std::ranges::stable_sort(hub.borrowers, std::greater(), &Share::bytes);
  for (auto [borrower, need] : hub.borrowers) {
    placement.borrowed[borrower] += need;
    while (need > Bytes()) {
      const auto [offer, lender] = offers.extract(TightestFit(offers, need)).value();
      const Bytes bytes = std::min(offer, need);
      placement.loans.push_back({borrower, lender, tier, bytes});
      placement.lent[lender] += bytes;
      need -= bytes;
      if (offer > bytes) offers.emplace(offer - bytes, lender);
    }
  }
}

Shortfall Explain(const Pool& pool, const Placement& placement) {
  std::int64_t beyond_capacity = 0;
  std::int64_t beyond_spare = 0;
  std::int64_t unplaced = 0;
  for (std::size_t index = 0; index < pool.nodes.size(); ++index) {
    const Node& node = pool.nodes[index];
    beyond_capacity += Count(node.demand - node.capacity);
    beyond_spare += Count(node.overflow() - node.spare());
    unplaced += Count(node.overflow() - placement.borrowed[index]);
  }
  beyond_capacity = std::max<std::int64_t>(0, beyond_capacity);
  beyond_spare = std::max<std::int64_t>(0, beyond_spare);
  return {Size(beyond_capacity), Size(beyond_spare - beyond_capacity), Size(unplaced - beyond_spare)};
}

}  // namespace

Placement Place(const Pool& pool) {
  const Reach reach(pool);
  std::vector<HubFlow> hubs = Route(pool, reach);
  Placement placement{.borrowed = std::vector<Bytes>(pool.nodes.size()), .lent = std::vector<Bytes>(pool.nodes.size())};
  for (const HubFlow& hub : hubs) {
    for (const auto& [lender, bytes] : hub.lenders) placement.lent[lender] += bytes;
  }
  for (int hub = 0; hub < reach.hubs(); ++hub) {
    if (!hubs[hub].borrowers.empty()) Pack(pool, hubs[hub], reach.tier(hub), placement);
  }
  std::ranges::sort(placement.loans, {},
                    [](const Loan& loan) { return std::tuple(loan.borrower, loan.tier, loan.lender); });
  placement.shortfall = Explain(pool, placement);
  return placement;
}

}  // namespace podplan::pool
