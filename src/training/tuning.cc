#include "training/tuning.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace podplan::training {
namespace {

// No product comes nearer to a GPU's peak.
constexpr double kMostEfficiency = 0.92;

// Tensor cores at full tilt are held back by the power limit, so a part with more watts for each FLOP of its peak
// sustains more of it. Against the usual part of the generation, where that is known.
double PowerFactor(const hardware::Gpu& gpu, model::NumberFormat format, const evidence::Constants& constants) {
  const std::string usual = gpu.generation + ".watts_per_pflops";
  if (!gpu.watts || !constants.Has(usual)) return 1;
  const double pflops = gpu.Peak(format).value() / 1e15 * model::BitsOf(format) / 16;  // As if at 16 bits.
  return std::pow(*gpu.watts / pflops / constants.Get(usual), constants.Get("power_exponent"));
}

}  // namespace

Tuning TuningFor(const hardware::Gpu& gpu, const TrainingJob& job, const evidence::Constants* constants) {
  if (constants == nullptr) return {};
  const std::string framework(kFrameworks[job.framework]);
  const auto of_framework = [&](std::string_view name) {
    const std::string on_gpu = gpu.generation + "." + framework;
    return constants->Get(constants->Has(on_gpu + "." + std::string(name)) ? on_gpu : framework, name);
  };
  const auto sustained = [&](std::string_view name, model::NumberFormat format) {
    return std::min(kMostEfficiency,
                    gpu.matmul_share * ConstantFor(gpu, *constants, name) * PowerFactor(gpu, format, *constants));
  };
  const auto overlap = [&](std::string_view name) { return job.overlap ? of_framework(name) : 0; };
  const double narrow_speed = constants->Get(kPrecisions[job.precision], "gemm_speed");
  return {
      .gemm_efficiency = sustained("gemm_efficiency", model::NumberFormat::kBf16) * of_framework("gemm_speed"),
      .narrow_gemm_efficiency =
          sustained("gemm_efficiency", FormatOf(job.precision)) * of_framework("gemm_speed") * narrow_speed,
      .grouped_gemm_speed = constants->Get("grouped_gemm_speed"),
      .attention_efficiency =
          sustained("attention_efficiency", model::NumberFormat::kBf16) * of_framework("attention_speed"),
      .score_flops = constants->Get("score_flops"),
      .roofline_rounding = constants->Get("roofline_rounding"),
      .pointwise_cost = of_framework("pointwise_cost"),
      .uncompiled_cost = constants->Get("uncompiled_cost"),
      .cast_cost = constants->Get("cast_cost"),
      .expansion_traffic = Bytes(constants->Get("expansion_traffic_bytes")),
      .optimizer_cost = of_framework("optimizer_cost"),
      .routed_cost = constants->Get("routed_cost"),
      .logit_traffic = Bytes(of_framework("logit_traffic_bytes")),
      .idle_outputs = constants->Get("idle_outputs"),
      .kernel = Seconds(constants->Get("kernel_s")),
      .layer_launch = Seconds(of_framework("layer_launch_s")),
      .routing_launch = Seconds(constants->Get("routing_launch_s")),
      .expert_launch = Seconds(constants->Get("expert_launch_s")),
      .routing_stall = constants->Get("routing_stall"),
      .loss_stall = Seconds(constants->Get("loss_stall_s")),
      .collective_cost = constants->Get("collective_cost"),
      .collective_wait = Seconds(of_framework("collective_wait_s")),
      .tensor_overlap = overlap("tensor_overlap"),
      .expert_overlap = overlap("expert_overlap"),
      .overlap = overlap("overlap"),
      .dispatch_scale_up_efficiency = constants->Get("dispatch_scale_up_efficiency"),
      .dispatch_network_efficiency = constants->Get("dispatch_network_efficiency"),
      .dispatch_network_speed = constants->Get("dispatch_network_speed"),
      .jitter = constants->Get("jitter"),
      .routing_chance = 1,
      .library_reserve = Bytes(constants->Get("library_reserve_bytes")),
      .group_reserve = Bytes(constants->Get("group_reserve_bytes")),
      .fragmentation = constants->Get("fragmentation"),
  };
}

}  // namespace podplan::training
