#include "training/tuning.h"

#include <string>

namespace podplan::training {

Tuning TuningFor(const hardware::Gpu& gpu, const TrainingJob& job, const evidence::Constants* constants) {
  if (constants == nullptr) return {};
  const std::string framework(kFrameworks[job.framework]);
  const auto of_gpu = [&](std::string_view name) { return constants->Get(gpu.generation, name); };
  const auto of_framework = [&](std::string_view name) {
    const std::string on_gpu = gpu.generation + "." + framework;
    return constants->Get(constants->Has(on_gpu + "." + std::string(name)) ? on_gpu : framework, name);
  };
  const auto of_precision = [&](std::string_view name) { return constants->Get(kPrecisions[job.precision], name); };
  const double speed = constants->Get(gpu.name, "sustained_speed") * SixteenBitSpeed(gpu, job, *constants);
  const double gemm = speed * of_gpu("gemm_efficiency") * of_framework("gemm_speed");
  return {
      .gemm_efficiency = gemm,
      .narrow_gemm_efficiency = gemm * of_precision("gemm_speed"),
      .attention_efficiency = speed * of_gpu("attention_efficiency") * of_framework("attention_speed"),
      .score_flops = constants->Get("score_flops"),
      .roofline_rounding = constants->Get("roofline_rounding"),
      .pointwise_cost = of_framework("pointwise_cost"),
      .optimizer_cost = of_framework("optimizer_cost"),
      .routing_cost = constants->Get("routing_cost"),
      .logit_traffic = Bytes(of_framework("logit_traffic_bytes")),
      .idle_outputs = constants->Get("idle_outputs"),
      .kernel = Seconds(constants->Get("kernel_s")),
      .layer_launch = Seconds(of_framework("layer_launch_s")),
      .routing_launch = Seconds(constants->Get("routing_launch_s")),
      .expert_launch = Seconds(constants->Get("expert_launch_s")),
      .loss_stall = Seconds(constants->Get("loss_stall_s")),
      .collective_cost = constants->Get("collective_cost"),
      .collective_wait = Seconds(constants->Get("collective_wait_s")),
      .tensor_overlap = of_framework("tensor_overlap"),
      .expert_overlap = constants->Get("expert_overlap"),
      .scale_up_overlap = of_framework("scale_up_overlap"),
      .network_overlap = of_framework("network_overlap"),
      .jitter = constants->Get("jitter"),
      .routing_chance = 1,
      .library_reserve = Bytes(constants->Get("library_reserve_bytes")),
      .group_reserve = Bytes(constants->Get("group_reserve_bytes")),
      .fragmentation = constants->Get("fragmentation"),
  };
}

double SixteenBitSpeed(const hardware::Gpu& gpu, const TrainingJob& job, const evidence::Constants& constants) {
  return job.narrow() ? 1 : constants.Get(gpu.name, "sixteen_bit_speed");
}

}  // namespace podplan::training
