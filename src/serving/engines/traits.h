// What podplan knows of a serving engine. Each engine's file fills in one EngineTraits, and no other code asks which
// engine it has.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "collective/library.h"
#include "model/stages.h"
#include "serving/engines/controls.h"
#include "serving/engines/engine.h"
#include "serving/engines/kernels.h"
#include "serving/engines/launch.h"
#include "serving/engines/memory.h"
#include "serving/engines/rules.h"

namespace podplan::serving {

using model::SpareLayers;

struct EngineTraits {
  std::string_view title;    // As its makers write it.
  std::string_view version;  // That its rules and flags were read from.
  collective::Library library = collective::Library::kNccl;
  MemoryRules memory;
  Controls controls;
  SpareLayers spare_layers = SpareLayers::kFirstStages;
  bool converts_kv = false;  // Its tools give a checkpoint an FP8 cache when they convert it to FP8 or NVFP4.

  int kv_block_tokens = 1;
  double reserved_output = 0;  // The share of running replies' remaining tokens that must be free to admit a request.
  bool buffers_whole_pass = false;  // Each GPU of a TP group sizes its exchange buffer for all the group's tokens.

  std::span<const Rule> rules;  // Beyond those that every engine has.
  std::span<const PairRule> pair_rules;
  Kernels (*kernels)(const Candidate& candidate) = nullptr;
  // Whether it can run two micro-batches where those kernels dispatch over a network.
  bool (*overlaps)(const Candidate& candidate) = [](const Candidate&) { return false; };

  bool mpi = false;                // One command starts a replica on all its nodes. Otherwise each node runs its own.
  bool kv_port = false;            // A replica of a prefill or decode pool needs a second port.
  bool routes_by_kv_port = false;  // Its router must be told each prefill replica's second port.
  std::string_view image;          // For NVIDIA GPUs; empty where there is no usual one.
  Command (*server_command)(const ServerSettings& server, const std::string& model) = nullptr;  // A shell word.
  Command (*router_command)(const RouterSettings& router) = nullptr;
};

const EngineTraits& TraitsOf(Engine engine);

}  // namespace podplan::serving
