// A serving job, what is asked of it, and a deployment with its predicted figures.
#pragma once

#include <optional>
#include <string>

#include "base/names.h"
#include "base/units.h"
#include "evidence/constants.h"
#include "hardware/system.h"
#include "model/model.h"
#include "serving/batching.h"
#include "serving/engines/rules.h"
#include "serving/split.h"

namespace podplan::plan {

// kDisaggregated runs prefill and decode in separate pools, and sends each prompt's KV cache between them.
enum class Mode { kAggregated, kDisaggregated };
inline constexpr EnumNames<Mode, 2> kModes{"mode", {"aggregated", "disaggregated"}};

using serving::Role;
constexpr Role RoleOfDecoder(Mode mode) { return mode == Mode::kAggregated ? Role::kBoth : Role::kDecode; }

// The dimensions of a pool that the user has fixed.
struct PoolPins {
  std::optional<int> tp, attention_dp, pp, ep, cp, replicas;

  // A double, because pins may multiply to any size.
  double least_gpus() const;
  bool operator==(const PoolPins&) const = default;
};

// What decides the candidates and their speed.
struct ServingJob {
  model::Model model;
  hardware::System system;
  serving::Engine engine = serving::Engine::kVllm;
  serving::Workload workload;
  int gpus = 1;  // The most that a plan may use.
  std::optional<Mode> mode;
  PoolPins pins;  // Of the pool that decodes.
  PoolPins prefill_pins;
  bool opening_burst = true;  // All users start at once, as in a benchmark. False for a steady stream of requests.
  // Those of data/calibration; all null for the ideal model.
  const evidence::Constants* serving_constants = nullptr;
  const evidence::Constants* collective_constants = nullptr;
  const evidence::Constants* pool_constants = nullptr;
};

// kThroughput counts the GPUs that a plan leaves idle against it; kCost counts only those that it uses.
enum class Goal { kThroughput, kLatency, kGpus, kCost };
inline constexpr EnumNames<Goal, 4> kGoals{"goal", {"throughput", "latency", "gpus", "cost"}};

inline constexpr double kMostConcurrency = 1e9;

// What decides between the candidates. The load is `concurrency` or `requests_per_s`; with neither, it is as high as
// the targets allow.
struct Aim {
  Goal goal = Goal::kThroughput;
  std::optional<Seconds> ttft, tpot;
  std::optional<int> concurrency;
  std::optional<double> requests_per_s;

  bool Allows(Seconds first, Seconds later) const {
    return first <= ttft.value_or(first) && later <= tpot.value_or(later);
  }
  bool has_load() const { return concurrency || requests_per_s; }
  bool saves_gpus() const { return goal == Goal::kGpus || goal == Goal::kCost; }
};

struct Pool {
  serving::ServingSplit split;
  int replicas = 1;

  int gpus() const { return replicas * split.gpus(); }
};

struct PrefillPool {
  Pool pool;
  double most_requests_per_s = 0;  // What its GPUs and the links between the pools can carry.
  double utilisation = 0;          // Of that. Above 1, requests back up.
  Seconds wait;                    // These three and the burst make up the time to first token.
  Seconds prefill;
  Seconds transfer;
  Bytes transferred;  // For each request.
};

struct ServingPlan {
  Pool pool;  // Decodes, and also prefills unless there is a pool for that.
  std::optional<PrefillPool> prefill;

  int users = 0;                // On the busiest replica of `pool`,
  serving::ServingRates rates;  // which then runs like this,
  int most_users = 0;           // and the most that it should admit.

  double concurrency = 0;  // Over all replicas.
  double requests_per_s = 0;
  Seconds ttft;
  Seconds burst;     // The part of `ttft` that comes from all users starting at once.
  Seconds latency;   // Of a whole request.
  double score = 0;  // By the aim's goal; higher is better.

  Mode mode() const { return prefill ? Mode::kDisaggregated : Mode::kAggregated; }
  int gpus() const { return pool.gpus() + (prefill ? prefill->pool.gpus() : 0); }
  bool Meets(const Aim& aim) const { return aim.Allows(ttft, rates.tpot); }
};

std::string Label(const serving::ServingSplit& split);  // "TP8 PP2", "TP1 DP16 EP16".
std::string Label(const ServingPlan& plan);             // "4 × TP8", "2 × TP4 prefill + 3 × TP8 decode".

}  // namespace podplan::plan
