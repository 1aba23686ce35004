// Replicas put together into a deployment, and its figures under a load. docs/model/serving.md has the formulas.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "plan/serving/plan.h"
#include "pool/path.h"
#include "serving/batching.h"
#include "serving/replica.h"

namespace podplan::plan {

// A prefill pool is planned to be at most this busy, since its queue grows without limit towards 1.
inline constexpr double kMostPrefillUtilisation = 0.9;

// A replica that generates tokens, in one mode. It remembers each load that it was priced at.
class Decoder {
 public:
  Decoder(serving::Replica replica, const serving::Workload& workload, Mode mode);

  const serving::ServingSplit& split() const { return replica_.split(); }
  const serving::Workload& workload() const { return workload_; }
  Mode mode() const { return mode_; }
  int room() const { return room_; }              // The most users whose longest requests it can hold.
  Bytes prompt_kv() const { return prompt_kv_; }  // Summed over the GPUs that receive it, copies included.
  std::size_t evaluated() const { return rates_.size(); }

  const serving::ServingRates& At(int users);

  // The fewest users, up to `most`, at which it completes `requests_per_s`.
  int UsersForRate(double requests_per_s, int most);

  // How long a request stays on it.
  Seconds Stay(int users) { return Seconds(users / At(users).requests_per_s); }

  // Its `users` and those that spend `prefill` in another pool on their way to it, and the inverse of that.
  double Concurrency(int users, Seconds prefill) { return users + At(users).requests_per_s * prefill.value(); }
  int UsersForConcurrency(double concurrency, Seconds prefill);

 private:
  serving::Replica replica_;
  serving::Workload workload_;
  Mode mode_;
  int room_;
  Bytes prompt_kv_;
  std::unordered_map<int, serving::ServingRates> rates_;
};

// A prefill pool's replica.
struct Prefiller : serving::PrefillRates {
  Prefiller(const serving::Replica& replica, const serving::Workload& workload)
      : PrefillRates(serving::ServePrefillOnly(replica, workload)), split(replica.split()) {}

  int senders() const { return split.tp * split.pp; }  // The GPUs that hold one prompt's KV.
  double per_gpu() const { return requests_per_s / split.gpus(); }

  serving::ServingSplit split;
};

// The path that KV takes between two pools, by how many GPUs they cover together.
class KvPaths {
 public:
  KvPaths(const hardware::System& system, const evidence::Constants* constants);

  const pool::Path& Spanning(int gpus) const { return paths_[system_.LevelSpanning(gpus)]; }

 private:
  const hardware::System& system_;
  std::vector<pool::Path> paths_;
};

class Deployment {
 public:
  Deployment(Decoder& decoder, int replicas);
  Deployment(Decoder& decoder, int replicas, const Prefiller& prefiller, int prefill_replicas, const KvPaths& paths);

  // Under the aim's load or, if it has none, the highest that keeps its TTFT with `most_users` on a replica. The plan
  // has no score, and may miss the targets.
  ServingPlan Under(const Aim& aim, int most_users) const;

 private:
  ServingPlan WithUsers(int concurrency) const;
  ServingPlan WithRate(double requests_per_s, int most_users) const;
  int MostConcurrency(std::optional<Seconds> ttft, int most_users) const;
  Seconds Wait(double requests_per_s, double concurrency) const;
  ServingPlan Plan(int users, double requests_per_s, double concurrency) const;

  Decoder& decoder_;
  int replicas_;
  std::optional<PrefillPool> prefill_;  // While idle.
  Seconds burst_;
};

// From a request's first token to its last.
Seconds GenerationTime(const serving::Workload& workload, Seconds tpot);

}  // namespace podplan::plan
