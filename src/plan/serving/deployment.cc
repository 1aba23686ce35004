#include "plan/serving/deployment.h"

#include <algorithm>
#include <cmath>

#include "model/size.h"

namespace podplan::plan {
namespace {

// For one attention-DP group. Engines are seldom run, and were not measured, with more.
constexpr int kMostUsersPerGroup = 2048;

// The least count from 1 to `most` that is `enough`, or else `most`.
template <typename Enough>
int Least(int most, Enough enough) {
  for (int too_few = 0; most - too_few > 1;) {
    const int count = too_few + (most - too_few) / 2;
    (enough(count) ? most : too_few) = count;
  }
  return most;
}

}  // namespace

Seconds GenerationTime(const serving::Workload& workload, Seconds tpot) { return tpot * (workload.output - 1); }

Decoder::Decoder(serving::Replica replica, const serving::Workload& workload, Mode mode)
    : replica_(std::move(replica)),
      workload_(workload),
      mode_(mode),
      room_(std::min(replica_.MostSequences(workload.longest()), kMostUsersPerGroup * split().attention_dp)) {
  const model::Model& model = replica_.setup().model;
  prompt_kv_ = model::KvBytesPerSequence(model, model.kv, workload.input, split().tp) * split().tp / split().cp;
}

const serving::ServingRates& Decoder::At(int users) {
  if (const auto known = rates_.find(users); known != rates_.end()) return known->second;
  const auto serve = mode_ == Mode::kAggregated ? serving::ServeAggregated : serving::ServeDecodeOnly;
  return rates_[users] = serve(replica_, workload_, users);
}

int Decoder::UsersForRate(double requests_per_s, int most) {
  return Least(most, [&](int users) { return At(users).requests_per_s >= requests_per_s; });
}

int Decoder::UsersForConcurrency(double concurrency, Seconds prefill) {
  const auto enough = [&](int users) { return Concurrency(users, prefill) >= concurrency; };
  const auto all = static_cast<int>(std::ceil(concurrency));
  if (all == 1 || !enough(all - 1)) return all;
  // Fewer users keep no more than this many in the other pool.
  const double elsewhere = At(all - 1).requests_per_s * prefill.value();
  const int too_few = std::max(0, static_cast<int>(std::ceil(concurrency - elsewhere)) - 1);
  return too_few + Least(all - 1 - too_few, [&](int more) { return enough(too_few + more); });
}

KvPaths::KvPaths(const hardware::System& system, const evidence::Constants* constants) : system_(system) {
  for (hardware::Level level : system.levels) {
    // Every GPU sends at once, so each gets the tapered share.
    level.bandwidth = level.tapered();
    paths_.push_back(pool::PeerPath(level, constants));
  }
}

Deployment::Deployment(Decoder& decoder, int replicas) : decoder_(decoder), replicas_(replicas) {}

Deployment::Deployment(Decoder& decoder, int replicas, const Prefiller& prefiller, int prefill_replicas,
                       const KvPaths& paths)
    : Deployment(decoder, replicas) {
  const Pool senders{prefiller.split, prefill_replicas};
  const Pool receivers{decoder.split(), replicas};
  const pool::Path& path = paths.Spanning(senders.gpus() + receivers.gpus());
  const Bytes bytes = decoder.prompt_kv();
  const int lanes = std::min(prefiller.senders(), decoder.split().tp * decoder.split().pp);
  const double link_rate = std::min(senders.gpus(), receivers.gpus()) / (bytes / path.bandwidth).value();
  prefill_ = {.pool = senders,
              .most_requests_per_s = std::min(prefill_replicas * prefiller.requests_per_s, link_rate),
              .prefill = prefiller.latency,
              .transfer = pool::ReadTime(bytes / lanes, path),
              .transferred = bytes};
  burst_ = prefiller.burst;
}

ServingPlan Deployment::Under(const Aim& aim, int most_users) const {
  ServingPlan plan = aim.requests_per_s
                         ? WithRate(*aim.requests_per_s, most_users)
                         : WithUsers(aim.concurrency ? *aim.concurrency : MostConcurrency(aim.ttft, most_users));
  plan.most_users = most_users;
  return plan;
}

ServingPlan Deployment::WithUsers(int concurrency) const {
  const Seconds prefill = prefill_ ? prefill_->prefill : Seconds();
  const int users = decoder_.UsersForConcurrency(static_cast<double>(concurrency) / replicas_, prefill);
  const double asked = concurrency * decoder_.At(users).requests_per_s / decoder_.Concurrency(users, prefill);
  ServingPlan plan = Plan(users, asked, concurrency);
  if (prefill_ && asked > prefill_->most_requests_per_s) {
    // The users that the prefill pool cannot keep up with wait in its queue.
    plan.requests_per_s = prefill_->most_requests_per_s;
    const Seconds backlog = std::max(Seconds(), Seconds(concurrency / plan.requests_per_s) - plan.latency);
    plan.prefill->wait += backlog;
    plan.ttft += backlog;
    plan.latency += backlog;
  }
  return plan;
}

ServingPlan Deployment::WithRate(double requests_per_s, int most_users) const {
  const int users = decoder_.UsersForRate(requests_per_s / replicas_, most_users);
  const double busy_replicas = requests_per_s / decoder_.At(users).requests_per_s;
  const double concurrency = busy_replicas * decoder_.Concurrency(users, prefill_ ? prefill_->prefill : Seconds());
  return Plan(users, requests_per_s, std::ceil(concurrency));
}

int Deployment::MostConcurrency(std::optional<Seconds> ttft, int most_users) const {
  const auto whole = [](double count) { return static_cast<int>(std::clamp(count, 1.0, kMostConcurrency)); };
  if (!prefill_) return whole(static_cast<double>(replicas_) * most_users);
  const auto too_many = [&](int concurrency) {
    const ServingPlan plan = WithUsers(concurrency);
    return plan.prefill->utilisation > kMostPrefillUtilisation || plan.ttft > ttft.value_or(plan.ttft);
  };
  // The burst alone reaches the target with this many.
  const double bursting = ttft && burst_ > Seconds()
                              ? prefill_->pool.replicas * (1 + (*ttft - prefill_->prefill) / burst_)
                              : kMostConcurrency;
  const int most = whole(std::min(bursting, replicas_ * decoder_.Concurrency(most_users, prefill_->prefill)));
  return too_many(most) ? std::max(1, Least(most, too_many) - 1) : most;
}

// For random arrivals and a fixed service time, the mean wait is half that of M/M/c, here by Sakasegawa's formula. A
// pool that overlaps prompts, by batching, stages or attention DP, counts as that many servers.
Seconds Deployment::Wait(double requests_per_s, double concurrency) const {
  const double most = prefill_->most_requests_per_s;
  const double others = 1 - 1 / concurrency;  // A user does not queue behind itself.
  const double busy = std::min(others * requests_per_s / most, kMostPrefillUtilisation);
  const Seconds service = std::max(prefill_->prefill, Seconds(1 / most));
  const double servers = most * service.value();
  return service / 2 * std::pow(busy, std::sqrt(2 * (servers + 1)) - 1) / (servers * (1 - busy));
}

ServingPlan Deployment::Plan(int users, double requests_per_s, double concurrency) const {
  ServingPlan plan{.pool = {decoder_.split(), replicas_},
                   .prefill = prefill_,
                   .users = users,
                   .rates = decoder_.At(users),
                   .concurrency = concurrency,
                   .requests_per_s = requests_per_s};
  plan.ttft = plan.rates.ttft;
  plan.burst = plan.rates.burst;
  if (std::optional<PrefillPool>& prefill = plan.prefill) {
    prefill->utilisation = requests_per_s / prefill->most_requests_per_s;
    prefill->wait = Wait(requests_per_s, concurrency);
    plan.burst = burst_ * std::max(0.0, concurrency / prefill->pool.replicas - 1);
    plan.ttft += plan.burst + prefill->wait + prefill->prefill + prefill->transfer;
  }
  plan.latency = plan.ttft + GenerationTime(decoder_.workload(), plan.rates.tpot);
  return plan;
}

}  // namespace podplan::plan
