#include "pool/replay.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <tuple>

#include "pool/holdings.h"
#include "pool/standstill.h"
#include "pool/usage_log.h"

namespace podplan::pool {
namespace {

// A node whose first waiting job could borrow what it lacks: its circle, that deficit and the node.
using Request = std::tuple<int, Bytes, int>;

constexpr int kEventsBetweenReports = 1 << 14;

Tally TallyOf(const std::vector<JobOutcome>& jobs) {
  Tally tally;
  for (const JobOutcome& job : jobs) {
    ++tally.fates[static_cast<std::size_t>(job.fate)];
    tally.admitted += job.admitted ? 1 : 0;
    if (job.waited == Seconds()) continue;
    ++tally.waited;
    tally.waited_as_lender += job.waited_as_lender ? 1 : 0;
    tally.wait += job.waited;
    tally.longest_wait = std::max(tally.longest_wait, job.waited);
  }
  return tally;
}

class Simulation {
 public:
  Simulation(const Pool& pool, const Trace& trace, const ReplayOptions& options);
  Replayed Run() &&;

 private:
  struct Progress {
    int event = kNone;     // The next to do; kNone once the job is over.
    bool late = false;     // A timer brings that event, not the trace.
    bool running = false;  // It holds memory, is not waiting, and has events to come.
    int queue = kNone;     // Where it waits.
    Ticket ticket;
    Bytes wants;  // While it waits, or after it is refused.
    Seconds departs;
  };

  bool Stale(const Timer& timer) const;
  void Ring(const Timer& timer);
  void Advance(Seconds time);
  Usage Now() const;
  void Attempt(int job);
  void Perform(int job);
  void Enqueue(int job, const Need& need);
  void Dequeue(int job);
  void Serve(int queue);
  void Settle();
  bool BorrowFromWaitingNodes(int job);
  void BreakStandstill(Competitors& competitors);
  void SetRunning(int job, bool running);
  int JobOf(const Ticket& ticket) const { return trace_.events[ticket.since.event].subject; }
  Competitors& CompetitorsOn(int node) { return competitors_[options_.pooling ? 0 : node]; }
  Competitors& CompetitorsOf(int job) { return CompetitorsOn(trace_.jobs[job].node); }
  void End(int job, Fate fate);
  void Refuse(int job, Fate fate, Bytes wanted);
  void Fail(const Event& event);

  const Trace& trace_;
  const ReplayOptions& options_;
  const int nodes_;
  Holdings holdings_;
  Seconds now_;
  int reached_ = 0;  // The event of the trace whose turn it is.
  UsageLog log_;
  std::vector<int> following_;  // For each event, the next of the same job.
  std::vector<Progress> jobs_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::map<std::pair<int, int>, int> leases_;  // By job and region, the event that began the latest.
  std::vector<std::set<Ticket>> queues_;
  std::vector<int> unsettled_;  // Queues to look at.
  std::set<Request> requests_;
  std::vector<std::optional<Request>> request_of_;
  std::set<Ticket> would_borrow_;  // The jobs behind those requests.
  std::vector<Competitors> competitors_;
  Bytes unserved_;
  Replayed result_;
};

Simulation::Simulation(const Pool& pool, const Trace& trace, const ReplayOptions& options)
    : trace_(trace),
      options_(options),
      nodes_(static_cast<int>(pool.nodes.size())),
      holdings_(pool, trace),
      now_(trace.events.front().time),
      log_(now_, trace.events.back().time - now_),
      following_(trace.events.size(), kNone),
      jobs_(trace.jobs.size(), {.departs = trace.events.back().time}),
      queues_(holdings_.queues()),
      request_of_(nodes_),
      competitors_(options.pooling ? 1 : nodes_),
      result_{.jobs = std::vector<JobOutcome>(trace.jobs.size())} {
  for (int index = static_cast<int>(trace.events.size()); index-- > 0;) {
    const Event& event = trace.events[index];
    if (event.action == Action::kRecover) ++CompetitorsOn(event.subject).hopes;
    if (!event.of_job()) continue;
    following_[index] = std::exchange(jobs_[event.subject].event, index);
    if (event.action == Action::kDepart) jobs_[event.subject].departs = event.time;
  }
}

// Events that keep the trace's times are taken from it in turn, which keeps the heap of timers small.
Replayed Simulation::Run() && {
  const auto ring_before = [&](const std::optional<Timer>& limit) {
    while (!timers_.empty() && (!limit || timers_.top() < *limit)) {
      const Timer timer = timers_.top();
      timers_.pop();
      const bool lease = timer.alarm == Alarm::kLeaseEnds;
      Competitors& competitors = CompetitorsOf(trace_.events[timer.event].subject);
      if (lease) --competitors.hopes;
      Stale(timer) ? BreakStandstill(competitors) : Ring(timer);
    }
  };
  for (int index = 0; index < static_cast<int>(trace_.events.size()); ++index) {
    const Event& event = trace_.events[index];
    const Timer due{event.time, Alarm::kEvent, index};
    ring_before(due);
    const bool on_time = !event.of_job() || (jobs_[event.subject].event == index && !jobs_[event.subject].late);
    if (on_time) Ring(due);
    reached_ = index + 1;
    if (options_.progress && index % kEventsBetweenReports == 0)
      options_.progress(index / static_cast<double>(trace_.events.size()));
  }
  ring_before(std::nullopt);
  Advance(std::max(now_, trace_.events.back().time));
  result_.last = Now();
  result_.tally = TallyOf(result_.jobs);
  result_.history = log_.samples();
  result_.mean = log_.Mean();
  result_.loans = holdings_.loans_made();
  return std::move(result_);
}

bool Simulation::Stale(const Timer& timer) const {
  const Event& event = trace_.events[timer.event];
  if (timer.alarm == Alarm::kLeaseEnds) {
    return !holdings_.Mapped(event.subject, event.region) || leases_.at({event.subject, event.region}) != timer.event;
  }
  return timer.alarm != Alarm::kRefusedJobDeparts && jobs_[event.subject].event != timer.event;
}

void Simulation::Ring(const Timer& timer) {
  Advance(timer.time);
  const Event& event = trace_.events[timer.event];
  const int job = event.subject;
  if (timer.alarm == Alarm::kLeaseEnds) {
    const Bytes before = holdings_.size(job);
    holdings_.Unmap(job, event.region);
    if (jobs_[job].queue != kNone) CompetitorsOf(job).held_by_waiting -= before - holdings_.size(job);
  } else if (timer.alarm == Alarm::kPatienceEnds) {
    Refuse(job, Fate::kGaveUp, jobs_[job].wants);
  } else if (timer.alarm == Alarm::kRefusedJobDeparts) {
    unserved_ -= jobs_[job].wants;
  } else if (event.action == Action::kFail) {
    Fail(event);
  } else if (event.action == Action::kRecover) {
    holdings_.Recover(event.subject);
    --CompetitorsOn(event.subject).hopes;
  } else {
    Attempt(job);
  }
  Settle();
  BreakStandstill(event.of_job() ? CompetitorsOf(job) : CompetitorsOn(event.subject));
  result_.most_borrowed = std::max(result_.most_borrowed, Now().borrowed);
}

Usage Simulation::Now() const {
  return {now_, holdings_.used(), holdings_.on_loan() + holdings_.regions_on_loan(),
          std::min(holdings_.idle(), unserved_)};
}

void Simulation::Advance(Seconds time) {
  if (options_.read_every) result_.remote_traffic += holdings_.on_loan() * ((time - now_) / *options_.read_every);
  now_ = time;
  log_.Record(Now());
}

void Simulation::Attempt(int job) {
  const Event& event = trace_.events[jobs_[job].event];
  const std::optional<Need> need = holdings_.NeedOf(event);
  if (!need || (queues_[need->queue].empty() && holdings_.Deficit(*need) == Bytes())) return Perform(job);
  if (holdings_.TooLarge(job, *need)) return Refuse(job, Fate::kTooLarge, need->bytes);
  if (options_.max_wait) timers_.push({now_ + *options_.max_wait, Alarm::kPatienceEnds, jobs_[job].event});
  Enqueue(job, *need);
}

void Simulation::Perform(int job) {
  const int index = jobs_[job].event;
  const Event& event = trace_.events[index];
  JobOutcome& outcome = result_.jobs[job];
  outcome.admitted = true;
  if (event.action == Action::kDepart) return End(job, Fate::kFinished);
  if (event.action == Action::kRelease) {
    holdings_.Unmap(job, event.region);
  } else if (event.action == Action::kMap || (event.region != kNone && !holdings_.Mapped(job, event.region))) {
    holdings_.Map(job, event.region);
    if (const std::optional<Seconds>& lease = trace_.regions[event.region].lease) {
      leases_[{job, event.region}] = index;
      timers_.push({now_ + *lease, Alarm::kLeaseEnds, index});
      ++CompetitorsOf(job).hopes;
    }
  }
  if (event.action == Action::kArrive || event.action == Action::kGrow) holdings_.Grow(job, event.size);
  if (event.action == Action::kShrink) holdings_.Shrink(job, event.size);
  if (event.action == Action::kRead || event.action == Action::kWrite)
    result_.remote_traffic += holdings_.Remote(event);
  outcome.most_borrowed = std::max(outcome.most_borrowed, holdings_.borrowed(job) + holdings_.mapped_remotely(job));
  const int next = jobs_[job].event = following_[index];
  jobs_[job].late = false;
  SetRunning(job, next != kNone);
  if (next == kNone || (outcome.waited == Seconds() && next > reached_)) return;
  jobs_[job].late = true;
  timers_.push({std::max(now_, trace_.events[next].time + outcome.waited), Alarm::kEvent, next});
}

void Simulation::Enqueue(int job, const Need& need) {
  Progress& progress = jobs_[job];
  progress.queue = need.queue;
  progress.ticket = {!result_.jobs[job].admitted, {now_, Alarm::kEvent, progress.event}};
  unserved_ += progress.wants = need.bytes;
  if (!queues_[need.queue].empty()) would_borrow_.erase(*queues_[need.queue].begin());
  queues_[need.queue].insert(progress.ticket);
  unsettled_.push_back(need.queue);
  SetRunning(job, false);
  if (!options_.max_wait) CompetitorsOf(job).waiting.insert(progress.ticket);
  CompetitorsOf(job).held_by_waiting += holdings_.size(job);
}

void Simulation::Dequeue(int job) {
  Progress& progress = jobs_[job];
  const Seconds waited = now_ - progress.ticket.since.time;
  result_.jobs[job].waited += waited;
  unserved_ -= progress.wants;
  queues_[progress.queue].erase(progress.ticket);
  would_borrow_.erase(progress.ticket);
  CompetitorsOf(job).waiting.erase(progress.ticket);
  CompetitorsOf(job).held_by_waiting -= holdings_.size(job);
  unsettled_.push_back(std::exchange(progress.queue, kNone));
}

// Lets jobs through from the front until one has to wait.
void Simulation::Serve(int queue) {
  std::set<Ticket>& waiting = queues_[queue];
  const bool of_node = queue < nodes_;
  if (of_node && request_of_[queue]) requests_.erase(*std::exchange(request_of_[queue], std::nullopt));
  if (!waiting.empty()) would_borrow_.erase(*waiting.begin());
  if (of_node && !waiting.empty()) holdings_.SetWaiting(queue, true);
  while (!waiting.empty()) {
    const Event& event = trace_.events[waiting.begin()->since.event];
    const std::optional<Need> need = holdings_.NeedOf(event);
    const bool moved = need && need->queue != queue;
    if (const Bytes deficit = need && !moved ? holdings_.Deficit(*need) : Bytes(); deficit > Bytes()) {
      if (!holdings_.MayBorrow(*need)) {
        const int node = trace_.jobs[event.subject].node;
        const int lender = of_node ? queue : trace_.regions[event.region].lender;
        result_.jobs[event.subject].waited_as_lender |= node == lender && holdings_.Lends(node);
        break;
      }
      if (deficit > holdings_.ledger().Reachable(queue)) {
        requests_.insert(request_of_[queue].emplace(holdings_.ledger().circle(queue), deficit, queue));
        would_borrow_.insert(*waiting.begin());
        break;
      }
    }
    Dequeue(event.subject);
    moved ? Enqueue(event.subject, *need) : Perform(event.subject);
  }
  if (of_node) holdings_.SetWaiting(queue, !waiting.empty());
}

// Freed memory goes to its own node's jobs first, then to the borrowers that lack the least.
void Simulation::Settle() {
  for (holdings_.TakeChanged(unsettled_); !unsettled_.empty(); holdings_.TakeChanged(unsettled_)) {
    for (std::size_t next = 0; next < unsettled_.size();) Serve(unsettled_[next++]);
    unsettled_.clear();
    for (auto request = requests_.begin(); request != requests_.end();) {
      const auto [circle, deficit, node] = *request;
      const bool can_borrow = deficit <= holdings_.ledger().Reachable(node);
      if (can_borrow) Serve(node);
      request = requests_.lower_bound({can_borrow ? circle : circle + 1, Bytes(), 0});
    }
    if (!would_borrow_.empty()) BorrowFromWaitingNodes(JobOf(*would_borrow_.begin()));
  }
}

// A node with a job waiting lends nothing, so two such nodes could each keep back what the other needs. The job that
// has waited longest may therefore take their memory too. Returns whether that was enough for it.
bool Simulation::BorrowFromWaitingNodes(int job) {
  const std::optional<Need> need = holdings_.NeedOf(trace_.events[jobs_[job].event]);
  if (!need || !need->own || holdings_.Deficit(*need) > holdings_.Obtainable(need->queue)) return false;
  holdings_.OpenWaitingNodes(*need);
  Dequeue(job);
  Perform(job);
  return true;
}

// Where no memory will ever be freed, waiting is no use: the first in line is served or refused, or else the last of
// the waiting jobs that hold memory gives up.
void Simulation::BreakStandstill(Competitors& competitors) {
  while (competitors.at_standstill()) {
    const int first = JobOf(*competitors.waiting.begin());
    if (!BorrowFromWaitingNodes(first)) {
      const Need need = holdings_.NeedOf(trace_.events[jobs_[first].event]).value_or(Need());
      const Ticket* holder = competitors.YoungestHolder();
      const Bytes of_others = competitors.held_by_waiting + holdings_.regions_on_loan() - holdings_.size(first);
      const bool would_help = holder != nullptr && JobOf(*holder) != first &&
                              (!need.own || holdings_.Deficit(need) <= holdings_.Obtainable(need.queue) + of_others);
      const int refused = would_help ? JobOf(*holder) : first;
      Refuse(refused, would_help ? Fate::kGaveUp : Fate::kStuck, jobs_[refused].wants);
    }
    Settle();
  }
}

void Simulation::SetRunning(int job, bool running) {
  CompetitorsOf(job).hopes += (running ? 1 : 0) - (jobs_[job].running ? 1 : 0);
  jobs_[job].running = running;
}

void Simulation::End(int job, Fate fate) {
  if (jobs_[job].queue != kNone) Dequeue(job);
  SetRunning(job, false);
  holdings_.ReleaseAll(job);
  jobs_[job].event = kNone;
  result_.jobs[job].fate = fate;
}

// The job goes on wanting its memory for as long as the trace has it there.
void Simulation::Refuse(int job, Fate fate, Bytes wanted) {
  const int event = jobs_[job].event;
  wanted += holdings_.size(job);
  End(job, fate);
  unserved_ += jobs_[job].wants = wanted;
  timers_.push({std::max(now_, jobs_[job].departs), Alarm::kRefusedJobDeparts, event});
}

void Simulation::Fail(const Event& event) {
  Failure& failure = result_.failures.emplace_back(Failure{event});
  for (const int job : holdings_.Fail(event.subject)) {
    if (result_.jobs[job].fate != Fate::kRunning) continue;
    const bool own = trace_.jobs[job].node == event.subject;
    (own ? failure.own_jobs : failure.borrowers).push_back(job);
    End(job, own ? Fate::kNodeFailed : Fate::kLenderFailed);
  }
}

}  // namespace

Replayed Replay(const Pool& pool, const Trace& trace, const ReplayOptions& options) {
  if (trace.events.empty()) return {};
  const Pool played{pool.nodes, options.pooling ? pool.tiers : std::vector<Tier>()};
  return Simulation(played, trace, options).Run();
}

}  // namespace podplan::pool
