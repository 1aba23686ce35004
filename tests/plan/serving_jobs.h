// Serving jobs from presets.
#pragma once

#include <string>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "plan/serving/plan.h"

namespace podplan::plan {

inline ServingJob JobOf(const std::string& model, const std::string& system, int gpus, serving::Workload workload,
                        serving::Engine engine = serving::Engine::kVllm) {
  return {.model = io::PresetModel(model),
          .system = io::PresetSystem(system),
          .engine = engine,
          .workload = workload,
          .gpus = gpus,
          .serving_constants = &io::Calibration("serving"),
          .collective_constants = &io::Calibration("collective"),
          .pool_constants = &io::Calibration("pool")};
}

}  // namespace podplan::plan
