// The training model's constants for one GPU, framework and precision.
#pragma once

#include "base/units.h"
#include "evidence/constants.h"
#include "hardware/system.h"
#include "training/job.h"

namespace podplan::training {

// data/calibration/training.json explains each. The defaults are the ideal model.
struct Tuning {
  double gemm_efficiency = 1;
  double narrow_gemm_efficiency = 1;  // At the job's precision.
  double grouped_gemm_speed = 1;
  double attention_efficiency = 1;
  double score_flops = 0;
  double roofline_rounding = 0;
  double pointwise_cost = 0;
  double uncompiled_cost = 1;
  double cast_cost = 1;
  Bytes expansion_traffic;
  double optimizer_cost = 1;
  double routed_cost = 1;
  Bytes logit_traffic;
  double idle_outputs = 0;
  Seconds kernel;

  Seconds layer_launch;
  Seconds routing_launch;
  Seconds expert_launch;
  double routing_stall = 0;
  Seconds loss_stall;

  double collective_cost = 1;
  Seconds collective_wait;
  double tensor_overlap = 0;
  double expert_overlap = 0;
  double overlap = 0;
  double dispatch_scale_up_efficiency = 1;
  double dispatch_network_efficiency = 1;
  double dispatch_network_speed = 1;
  double jitter = 0;
  double routing_chance = 0;

  Bytes library_reserve;
  Bytes group_reserve;
  double fragmentation = 0;
};

// Null `constants` give the ideal model.
Tuning TuningFor(const hardware::Gpu& gpu, const TrainingJob& job, const evidence::Constants* constants);

}  // namespace podplan::training
