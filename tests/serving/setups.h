// Serving jobs from presets.
#pragma once

#include <string>

#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "serving/setup.h"

namespace podplan::serving {

inline ServingSetup Ideal(const std::string& model) {
  return MakeServingSetup(io::PresetModel(model), io::PresetSystem("hgx-h100"), Engine::kVllm, nullptr, nullptr);
}

inline ServingSetup Calibrated(const std::string& model, const std::string& system = "hgx-h100",
                               Engine engine = Engine::kVllm) {
  return MakeServingSetup(io::PresetModel(model), io::PresetSystem(system), engine, &io::Calibration("serving"),
                          &io::Calibration("collective"));
}

}  // namespace podplan::serving
