#include "serving/replay/replay.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/event_queue.h"
#include "serving/replay/router.h"

namespace podplan::serving {
namespace {

constexpr int kSamples = 2000;
constexpr int kEventsBetweenReports = 1 << 10;

class Simulation {
 public:
  Simulation(const Trace& trace, const DeploymentSpec& spec)
      : trace_(trace),
        spec_(spec),
        entry_router_(spec.routing, spec.seed),
        decode_router_(Routing::kLeastLoaded, spec.seed + 1) {
    result_.outcomes.resize(trace.requests.size());
    AddPool(spec.prefill ? *spec.prefill : spec.pool, spec.offload);
    entry_replicas_ = replicas_.size();
    if (spec.prefill) AddPool(spec.pool, std::nullopt);
  }

  // Arrivals go before other events at the same time, so that requests which come together share a pass.
  Replayed Run(const std::function<void(double)>& progress) && {
    std::size_t arrived = 0;
    for (std::int64_t step = 1; arrived < trace_.requests.size() || !events_.empty(); ++step) {
      if (arrived < trace_.requests.size() &&
          (events_.empty() || trace_.requests[arrived].arrival <= events_.next_time())) {
        Arrive(static_cast<int>(arrived++));
      } else {
        const auto [now, event] = events_.Pop();
        Handle(event, now);
      }
      if (progress && step % kEventsBetweenReports == 0) progress(ShareDone(arrived));
    }
    return std::move(result_);
  }

 private:
  // A replica's due time, or else a request's arrival at the decode pool.
  struct Event {
    std::optional<std::size_t> replica;
    int request = 0;
  };

  void AddPool(const PoolSpec& pool, const std::optional<OffloadSpec>& offload) {
    for (int count = 0; count < pool.replicas; ++count) {
      std::vector<OffloadTier*> tiers;
      for (int group = 0; offload && group < pool.replica.groups; ++group) {
        if (!offload->shared || tiers_.empty()) tiers_.push_back({*offload});
        tiers.push_back(&tiers_.back());
      }
      replicas_.emplace_back(pool.replica, trace_, result_.outcomes, std::move(tiers));
    }
  }

  std::span<const Scheduler> Entry() const { return std::span(replicas_).first(entry_replicas_); }
  std::span<const Scheduler> Decoders() const { return std::span(replicas_).last(spec_.pool.replicas); }

  void Arrive(int index) {
    const Request& request = trace_.requests[index];
    SampleUntil(request.arrival);
    if (request.input + request.output > spec_.longest) return;
    const Destination to = entry_router_.Route(Entry(), trace_.BlocksOf(request));
    Send(index, to.replica, to.group, request.arrival);
  }

  void Send(int request, std::size_t replica, int group, Seconds now) {
    Scheduler& scheduler = replicas_[replica];
    const std::optional<Seconds> was_due = scheduler.due();
    scheduler.Accept(request, group, now);
    if (scheduler.due() != was_due) events_.Push(*scheduler.due(), {.replica = replica});
  }

  void Handle(const Event& event, Seconds now) {
    SampleUntil(now);
    if (!event.replica) {
      const Destination to = decode_router_.Route(Decoders(), {});
      return Send(event.request, entry_replicas_ + to.replica, to.group, now);
    }
    Scheduler& scheduler = replicas_[*event.replica];
    if (scheduler.due() != now) return;  // An arrival brought it forward.
    for (const Handover& handover : scheduler.Advance()) events_.Push(handover.time, {.request = handover.request});
    if (scheduler.due()) events_.Push(*scheduler.due(), event);
  }

  void SampleUntil(Seconds now) {
    for (int count = static_cast<int>(result_.samples.size()); count < kSamples; ++count) {
      Sample sample{.time = trace_.duration() * (count + 0.5) / kSamples};
      if (sample.time >= now || trace_.duration() == Seconds()) return;
      for (const Scheduler& replica : replicas_) {
        const int waiting = replica.waiting();
        sample.waiting += waiting;
        sample.running += replica.load() - waiting;
      }
      for (const Scheduler& replica : Decoders()) sample.kv_share += replica.kv_share() / spec_.pool.replicas;
      result_.samples.push_back(sample);
    }
  }

  double ShareDone(std::size_t arrived) const {
    auto done = static_cast<double>(arrived);
    for (const Scheduler& replica : replicas_) done -= replica.load();
    return done / static_cast<double>(trace_.requests.size());
  }

  const Trace& trace_;
  const DeploymentSpec& spec_;
  Replayed result_;
  std::deque<OffloadTier> tiers_;
  std::vector<Scheduler> replicas_;  // Those that prefill come first.
  std::size_t entry_replicas_ = 0;
  Router entry_router_, decode_router_;
  EventQueue<Event> events_;
};

}  // namespace

Replayed Replay(const Trace& trace, const DeploymentSpec& deployment, const std::function<void(double)>& progress) {
  return Simulation(trace, deployment).Run(progress);
}

}  // namespace podplan::serving
