// What every split of one serving job has in common.
#pragma once

#include <optional>

#include "evidence/constants.h"
#include "hardware/system.h"
#include "model/model.h"
#include "serving/constants.h"
#include "serving/engines/engine.h"
#include "serving/settings.h"

namespace podplan::serving {

// Make one for a job and share it between splits and threads. It must outlive every Replica made from it.
struct ServingSetup {
  model::Model model;  // Its `weights` and `kv` are the formats served.
  hardware::System system;
  Engine engine = Engine::kVllm;
  ServingConstants constants;
  const evidence::Constants* collective_constants = nullptr;  // Null in the ideal model, as is the next.
  const evidence::Constants* calibration = nullptr;           // That `constants` were read from.
  EngineSettings settings;

  double tokens_per_pass() const { return settings.speculation.TokensPerPass(constants.draft_yield); }
};

// `serving` and `collective` are the constants of data/calibration; two nulls give the ideal model. Throws InputError
// if the system does not know its GPU.
ServingSetup MakeServingSetup(model::Model model, hardware::System system, Engine engine,
                              const evidence::Constants* serving, const evidence::Constants* collective);

// `checkpoint` as `engine` serves it in the formats given; empty ones follow the checkpoint. One converted to FP8 or
// NVFP4 for TensorRT-LLM also gets an FP8 KV cache, as NVIDIA's own conversions do.
model::Model ServedModel(model::Model checkpoint, std::optional<model::NumberFormat> weights,
                         std::optional<model::NumberFormat> kv, Engine engine);

}  // namespace podplan::serving
