#include "pool/holdings.h"

#include <algorithm>

namespace podplan::pool {

Holdings::Holdings(const Pool& pool, const Trace& trace)
    : pool_(pool),
      trace_(trace),
      nodes_(static_cast<int>(pool.nodes.size())),
      ledger_(pool),
      jobs_(trace.jobs.size()),
      regions_(trace.regions.size()),
      loans_out_(nodes_),
      failed_(nodes_),
      users_(nodes_),
      initially_free_(ledger_.total_free()) {}

std::optional<Need> Holdings::NeedOf(const Event& event) const {
  const int node = trace_.jobs[event.subject].node;
  if (event.action == Action::kArrive || event.action == Action::kGrow) return Need{node, event.size};
  if (event.region == kNone || event.action == Action::kRelease || Mapped(event.subject, event.region)) return {};
  const Region& region = trace_.regions[event.region];
  if (pool_.tiers.empty()) return Need{node, region.size};
  if (regions_[event.region].mappings == 0) return Need{region.lender, region.size, false};
  if (region.sharing == Sharing::kShared) return {};
  return Need{nodes_ + event.region, region.size, false};
}

bool Holdings::TooLarge(int job, const Need& need) const {
  return need.own && size(job) + need.bytes > ledger_.ceiling(need.queue);
}

Bytes Holdings::Deficit(const Need& need) const {
  if (need.queue >= nodes_ || failed_[need.queue]) return std::max(need.bytes, Bytes(1));
  const Bytes kept = need.own ? Bytes() : pool_.nodes[need.queue].reserve;
  return std::max(Bytes(), need.bytes + kept - ledger_.free(need.queue));
}

void Holdings::Grow(int job, Bytes bytes) {
  OfJob& held = jobs_[job];
  const int node = trace_.jobs[job].node;
  const Bytes local = std::min(bytes, ledger_.free(node));
  if (held.local == Bytes()) users_[node].push_back(job);
  ledger_.Take(node, local);
  held.local += local;
  if (local == bytes) return;
  const std::size_t first = held.loans.size();
  ledger_.Borrow(node, bytes - local, held.loans);
  for (std::size_t loan = first; loan < held.loans.size(); ++loan) {
    ++loans_made_;
    ++loans_out_[held.loans[loan].lender];
    users_[held.loans[loan].lender].push_back(job);
  }
  held.borrowed += bytes - local;
  on_loan_ += bytes - local;
}

void Holdings::Shrink(int job, Bytes bytes) {
  OfJob& held = jobs_[job];
  while (bytes > Bytes() && !held.loans.empty()) {
    Loan& loan = held.loans.back();
    const Bytes returned = std::min(bytes, loan.bytes);
    GiveBack(loan.lender, returned);
    for (Bytes* amount : {&bytes, &loan.bytes, &held.borrowed, &on_loan_}) *amount -= returned;
    if (loan.bytes == Bytes()) {
      --loans_out_[loan.lender];
      held.loans.pop_back();
    }
  }
  GiveBack(trace_.jobs[job].node, bytes);
  held.local -= bytes;
}

void Holdings::Map(int job, int region) {
  if (!mapped_.emplace(job, region).second) return;
  const Region& exposed = trace_.regions[region];
  if (pool_.tiers.empty()) return Grow(job, exposed.size);
  if (regions_[region].mappings == 0) ledger_.Take(exposed.lender, exposed.size);
  users_[exposed.lender].push_back(job);
  CountMapping(job, region, 1);
}

void Holdings::Unmap(int job, int region) {
  if (mapped_.erase({job, region}) == 0) return;
  const Region& exposed = trace_.regions[region];
  if (pool_.tiers.empty()) return Shrink(job, exposed.size);
  CountMapping(job, region, -1);
  GiveBack(exposed.lender, regions_[region].mappings == 0 ? exposed.size : Bytes());
}

void Holdings::ReleaseAll(int job) {
  for (auto next = mapped_.lower_bound({job, 0}); next != mapped_.end() && next->first == job;) {
    Unmap(job, (next++)->second);
  }
  Shrink(job, size(job));
  jobs_[job] = OfJob();
}

std::vector<int> Holdings::Fail(int node) {
  if (!failed_[node]) free_on_failed_ += ledger_.free(node);
  failed_[node] = true;
  ledger_.Set(node, Lending::kFailed);
  changed_.push_back(node);
  std::vector<int> jobs = std::exchange(users_[node], {});
  std::ranges::sort(jobs);
  jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
  std::erase_if(jobs, [&](int job) { return !Holds(job, node); });
  return jobs;
}

void Holdings::Recover(int node) {
  if (failed_[node]) free_on_failed_ -= ledger_.free(node);
  failed_[node] = false;
  changed_.push_back(node);
}

void Holdings::SetWaiting(int node, bool waiting) {
  ledger_.Set(node, failed_[node] ? Lending::kFailed : waiting ? Lending::kWaiting : Lending::kOpen);
}

Bytes Holdings::Obtainable(int node) const {
  return failed_[node] ? Bytes() : ledger_.Reachable(node) + ledger_.Withheld(node);
}

void Holdings::TakeChanged(std::vector<int>& queues) {
  queues.insert(queues.end(), changed_.begin(), changed_.end());
  changed_.clear();
}

Bytes Holdings::Remote(const Event& event) const {
  if (event.region != kNone) {
    const bool local = pool_.tiers.empty() || trace_.regions[event.region].lender == trace_.jobs[event.subject].node;
    return local ? Bytes() : event.size;
  }
  return borrowed(event.subject) == Bytes() ? Bytes() : event.size * (borrowed(event.subject) / size(event.subject));
}

void Holdings::GiveBack(int node, Bytes bytes) {
  ledger_.Give(node, bytes);
  if (failed_[node]) free_on_failed_ += bytes;
  changed_.push_back(node);
}

void Holdings::CountMapping(int job, int region, int change) {
  const Region& exposed = trace_.regions[region];
  OfRegion& held = regions_[region];
  held.mappings += change;
  changed_.push_back(nodes_ + region);
  if (trace_.jobs[job].node == exposed.lender) return;
  if (held.borrowers == 0 || held.borrowers + change == 0) regions_on_loan_ += exposed.size * change;
  held.borrowers += change;
  jobs_[job].mapped_remotely += exposed.size * change;
  loans_out_[exposed.lender] += change;
  loans_made_ += std::max(0, change);
}

bool Holdings::Holds(int job, int node) const {
  if (trace_.jobs[job].node == node) return true;
  for (auto next = mapped_.lower_bound({job, 0}); next != mapped_.end() && next->first == job; ++next) {
    if (trace_.regions[next->second].lender == node) return true;
  }
  return std::ranges::any_of(jobs_[job].loans, [&](const Loan& loan) { return loan.lender == node; });
}

}  // namespace podplan::pool
