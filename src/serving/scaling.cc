#include "serving/scaling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "collective/communicator.h"
#include "collective/ideal.h"
#include "serving/operators.h"

namespace podplan::serving {
namespace {

using collective::Cost;
using collective::Op;

constexpr std::string_view kMemoryLever = "double_hbm_bandwidth";
constexpr std::string_view kComputeLever = "double_compute";

double Passes(const ServingSetup& setup, const ScaleJob& job) {
  if (job.phase == Phase::kDecode) return 1;
  return std::max(1.0, std::ceil(job.sequences * job.tokens / setup.constants.chunk_tokens));
}

Batch BatchOf(const ServingSetup& setup, const ScaleJob& job) {
  if (job.phase == Phase::kDecode) return {.decodes = job.sequences, .context = job.tokens};
  return {.prompt_tokens = job.sequences * job.tokens / Passes(setup, job), .prompt_length = job.tokens};
}

// A change of hardware, and its effect on a measured reduction, which no model of the links can redo.
struct Upgrade {
  std::string_view name;
  std::string_view change;
  void (*apply)(hardware::System& system, Cost& measured);
};

void HalveLatency(hardware::System& system, Cost& measured) {
  for (hardware::Level& level : system.levels) level.latency /= 2;
  measured.startup /= 2;
}

void DoubleBandwidth(hardware::System& system, Cost& measured) {
  for (hardware::Level& level : system.levels) level.bandwidth *= 2;
  measured.transfer /= 2;
}

void DoubleMemoryBandwidth(hardware::System& system, Cost& /*measured*/) { system.gpu_spec->memory_bandwidth *= 2; }

void DoubleCompute(hardware::System& system, Cost& /*measured*/) {
  hardware::Gpu& gpu = *system.gpu_spec;
  gpu.bf16 *= 2;
  if (gpu.fp8) *gpu.fp8 *= 2;
  if (gpu.fp4) *gpu.fp4 *= 2;
}

constexpr Upgrade kUpgrades[] = {{kMemoryLever, "Double the HBM bandwidth", DoubleMemoryBandwidth},
                                 {kComputeLever, "Double the FLOP rate", DoubleCompute},
                                 {"halve_link_latency", "Halve the link latency", HalveLatency},
                                 {"double_link_bandwidth", "Double the link bandwidth", DoubleBandwidth}};

// The ideal model's choice is among the textbook algorithms, and the calibrated one's among the libraries.
Lever AlgorithmLever(const ServingSetup& setup, const ScaleJob& job, const ScalePoint& point) {
  const Bytes size = ReductionSize(setup, job);
  const collective::Group group{point.tp};
  Cost best = point.reduction;
  std::string change = "Change the all-reduce: none is faster";
  const auto consider = [&](const Cost& cost, std::string_view owner) {
    if (cost.time() >= best.time()) return;
    best = cost;
    change = fmt::format("Use the {}{}{} all-reduce", owner, owner.empty() ? "" : " ", cost.algorithm);
  };
  if (setup.collective_constants == nullptr) {
    consider(collective::BestIdealCost(Op::kAllReduce, collective::HopsOf(setup.system, group), size), "");
  } else {
    for (std::size_t index = 0; index < collective::kLibraries.names.size(); ++index) {
      const auto library = static_cast<collective::Library>(index);
      const collective::Communicator communicator(setup.system, group, library, setup.collective_constants);
      consider(communicator.Price(Op::kAllReduce, size), collective::kLibraries[library]);
    }
  }
  return {"best_algorithm", change, point.time.total() - Scale(Replica(setup, {point.tp}), job, best).time.total()};
}

}  // namespace

Bytes ReductionSize(const ServingSetup& setup, const ScaleJob& job) {
  return kSixteenBits * setup.model.hidden * BatchOf(setup, job).tokens();
}

ScalePoint Scale(const Replica& replica, const ScaleJob& job, const std::optional<Cost>& measured) {
  const ServingSetup& setup = replica.setup();
  const Batch batch = BatchOf(setup, job);
  const double passes = Passes(setup, job);
  const double cached = job.tokens + (job.phase == Phase::kDecode ? 1 : 0);
  ScalePoint point{
      .tp = replica.split().tp, .memory = replica.Memory(job.sequences, cached), .measured = measured.has_value()};
  Seconds communication;
  for (const Exchange& reduction : replica.Exchanges(batch)) {  // None at TP1, and otherwise one.
    point.reduction = measured.value_or(reduction.cost);
    point.reductions = reduction.count * passes;
    communication = point.reduction.time() * reduction.count;
  }
  point.time.Add(LocalTime(setup, replica.split(), batch, communication), passes);
  point.time[StepPart::kTpReduction] = communication * passes;
  return point;
}

std::optional<Seconds> BreakEven(const ScalePoint& before, const ScalePoint& point) {
  const Seconds allowed = before.time.total() - point.time.local();
  if (point.reductions == 0 || allowed < Seconds()) return std::nullopt;
  return allowed / point.reductions;
}

std::vector<Lever> Levers(const ServingSetup& setup, const ScaleJob& job, const ScalePoint& point) {
  std::vector<Lever> levers;
  for (const Upgrade& upgrade : kUpgrades) {
    ServingSetup upgraded = setup;
    Cost measured = point.reduction;
    upgrade.apply(upgraded.system, measured);
    const ScalePoint after =
        Scale(Replica(upgraded, {point.tp}), job, point.measured ? std::optional(measured) : std::nullopt);
    levers.push_back({upgrade.name, std::string(upgrade.change), point.time.total() - after.time.total()});
  }
  if (point.tp > 1 && !point.measured) levers.push_back(AlgorithmLever(setup, job, point));
  std::ranges::stable_sort(levers, std::greater(), &Lever::saves);
  return levers;
}

bool BoundByReads(const std::vector<Lever>& levers) {
  return std::ranges::find(levers, kMemoryLever, &Lever::name) < std::ranges::find(levers, kComputeLever, &Lever::name);
}

}  // namespace podplan::serving
