// A serving job, what is asked of it, and a deployment with its predicted figures.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/names.h"
#include "base/units.h"
#include "evidence/constants.h"
#include "hardware/system.h"
#include "model/model.h"
#include "serving/batching.h"
#include "serving/deployment.h"
#include "serving/engines/candidate.h"
#include "serving/engines/engine.h"
#include "serving/settings.h"
#include "serving/split.h"
#include "serving/workload.h"

namespace podplan::plan {

// kDisaggregated runs prefill and decode in separate pools, and sends each prompt's KV cache between them. The last two
// are one of those pools on its own.
enum class Mode { kAggregated, kDisaggregated, kDecode, kPrefill };
inline constexpr EnumNames<Mode, 4> kModes{"mode", {"aggregated", "disaggregated", "decode", "prefill"}};

using serving::Role;

// That of ServingPlan::pool.
constexpr Role RoleOfPool(Mode mode) {
  return mode == Mode::kAggregated ? Role::kBoth : mode == Mode::kPrefill ? Role::kPrefill : Role::kDecode;
}

// The dimensions of a pool that the user has fixed.
struct PoolPins {
  std::optional<int> tp, attention_dp, pp, ep, cp, replicas;

  // A double, because pins may multiply to any size.
  double least_gpus(int spare = 0) const;
  bool operator==(const PoolPins&) const = default;
};

// What decides the candidates and their speed.
struct ServingJob {
  model::Model model;
  hardware::System system;
  serving::Engine engine = serving::Engine::kVllm;
  serving::EngineSettings settings;  // A way of speculating with no drafted tokens leaves their number to the search.
  serving::Workload workload;
  int gpus = 1;              // The most that a plan may use.
  int spare = 0;             // Replicas of each pool that may be down while the rest meet the aim.
  std::optional<Mode> mode;  // Empty for either of the first two.
  PoolPins pins;             // Of ServingPlan::pool.
  PoolPins prefill_pins;
  // Those of data/calibration; all null for the ideal model.
  const evidence::Constants* serving_constants = nullptr;
  const evidence::Constants* collective_constants = nullptr;
  const evidence::Constants* pool_constants = nullptr;
  std::function<void(double)> progress;  // May be empty. It hears the share done of each ranking.
};

// kThroughput counts the GPUs that a plan leaves idle against it; kCost counts only those that it uses.
enum class Goal { kThroughput, kLatency, kGpus, kCost };
inline constexpr EnumNames<Goal, 4> kGoals{"goal", {"throughput", "latency", "gpus", "cost"}};

// A speed that people can read along with: 20 tokens a second.
inline constexpr Seconds kUsualTpot = Milliseconds(50);

inline constexpr double kLeastRate = 1e-6;  // Requests a second.

// What decides between the candidates. The load is `concurrency` or `requests_per_s`; with neither, it is the highest
// rate that the targets allow.
struct Aim {
  Goal goal = Goal::kThroughput;
  std::optional<Seconds> ttft, tpot;  // Means.
  std::optional<Seconds> ttft_p99, tpot_p99;
  bool tpot_assumed = false;  // The user gave none, so it yields to the quickest plan where no plan reaches it.
  std::optional<int> concurrency;
  std::optional<double> requests_per_s;

  bool AllowsTtft(Seconds mean, Seconds p99) const {
    return mean <= ttft.value_or(mean) && p99 <= ttft_p99.value_or(p99);
  }
  bool AllowsTpot(Seconds mean, Seconds p99) const {
    return mean <= tpot.value_or(mean) && p99 <= tpot_p99.value_or(p99);
  }
  bool has_load() const { return concurrency || requests_per_s; }
  bool saves_gpus() const { return goal == Goal::kGpus || goal == Goal::kCost; }
};

// Each of an aim's targets.
struct Target {
  std::optional<Seconds> Aim::*limit;
  std::string_view flag;
  std::string_view name;  // "p99 TTFT".
};
inline constexpr std::array<Target, 4> kTargets = {{{&Aim::tpot, "tpot", "TPOT"},
                                                    {&Aim::ttft, "ttft", "TTFT"},
                                                    {&Aim::tpot_p99, "tpot-p99", "p99 TPOT"},
                                                    {&Aim::ttft_p99, "ttft-p99", "p99 TTFT"}}};

struct Pool {
  serving::ServingSplit split;
  int replicas = 1;  // The spare ones included.
  int stranded = 0;  // GPUs between them that are too few for another, and that no other pool takes.

  int gpus() const { return replicas * split.gpus() + stranded; }
};

struct PrefillPool {
  Pool pool;
  Seconds prefill;    // Of a prompt on an idle replica.
  Seconds transfer;   // Until a decoder can run it.
  Bytes transferred;  // For each request.
  int admitted = 0;
};

struct ServingPlan : serving::Service {
  Mode mode = Mode::kAggregated;
  Pool pool;  // The only one, or the one that decodes.
  std::optional<PrefillPool> prefill;

  serving::ServingRates rates;  // Of a replica of `pool`, if that decodes.
  Seconds tpot_p99;
  int admitted = 0;  // The requests that a replica of `pool` is launched to run at once.
  double score = 0;  // By the aim's goal; higher is better.

  // Whether it takes more replicas than it has requests under way, only so that each request runs alone.
  bool mostly_idle() const { return pool.replicas > 2 * std::max(concurrency, 2.0); }
  int gpus() const { return pool.gpus() + (prefill ? prefill->pool.gpus() : 0); }
  std::int64_t users() const { return static_cast<std::int64_t>(std::ceil(concurrency)); }
  bool decodes() const { return mode != Mode::kPrefill; }
  bool Meets(const Aim& aim) const {
    return keeps_up && aim.AllowsTtft(ttft, ttft_p99) && aim.AllowsTpot(tpot, tpot_p99);
  }
  Seconds Reached(const Target& target) const;
};

// An aim with no targets and the load that `plan` carries.
Aim LoadOf(const ServingPlan& plan);

// The engine's rule that `plan` breaks, which only pins can force on it; empty if none.
std::string Refusal(const serving::ServingSetup& setup, const ServingPlan& plan);

// `job` with the mode and the splits of `plan` pinned, and with `replicas` their numbers too.
ServingJob PinnedTo(ServingJob job, const ServingPlan& plan, bool replicas);

std::string Label(const serving::ServingSplit& split);  // "TP8 PP2", "TP1 DP16 EP16".
std::string Label(const ServingPlan& plan);             // "4 × TP8", "2 × TP4 prefill + 3 × TP8 decode".

}  // namespace podplan::plan
