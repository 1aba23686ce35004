// What podplan knows of a serving engine. Each engine's file fills in one EngineTraits, and no other code asks which
// engine it has.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "collective/library.h"
#include "model/stages.h"
#include "serving/engines/engine.h"
#include "serving/engines/kernels.h"
#include "serving/engines/launch.h"
#include "serving/engines/rules.h"

namespace podplan::serving {

using model::SpareLayers;

struct EngineTraits {
  std::string_view title;  // As its makers write it.
  collective::Library library = collective::Library::kNccl;
  SpareLayers spare_layers = SpareLayers::kFirstStages;
  bool converts_kv = false;  // Its tools give a checkpoint an FP8 cache when they convert it to FP8 or NVFP4.

  std::span<const Rule> rules;  // Beyond those that every engine has.
  std::span<const PairRule> pair_rules;
  Kernels (*kernels)(const Candidate& candidate) = nullptr;

  bool mpi = false;      // One command starts a replica on all its nodes. Otherwise each node runs its own.
  bool kv_port = false;  // A replica of a prefill or decode pool needs a second port.
  std::string (*server_command)(const ServerSettings& server) = nullptr;
  std::string_view router_command;
};

const EngineTraits& TraitsOf(Engine engine);

}  // namespace podplan::serving
