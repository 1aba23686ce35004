// A replica that an engine is asked to run, and the facts about it that rules, kernels and launches turn on.
#pragma once

#include <optional>

#include "serving/setup.h"
#include "serving/split.h"

namespace podplan::serving {

// What a replica does.
enum class Role { kBoth, kPrefill, kDecode };

struct Candidate {
  const ServingSetup& setup;
  ServingSplit split;
  Role role = Role::kBoth;

  const model::Model& model() const { return setup.model; }
  const hardware::Gpu& gpu() const { return setup.system.gpu(); }
  const Speculation& speculation() const { return setup.settings.speculation; }

  bool on_amd() const { return gpu().vendor == hardware::Vendor::kAmd; }
  int nodes() const { return setup.system.Nodes(split.gpus()); }
  bool stage_spans_nodes() const { return setup.system.Nodes(split.stage_gpus()) > 1; }
  bool stage_in_one_domain() const { return split.stage_gpus() <= setup.system.ScaleUpGpus(); }

  // Data-centre GPUs from Hopper on, or AMD's, with direct links in a node: what the dispatch kernels are written for.
  bool has_dispatch_kernels() const;

  // Attention-DP groups with whole experts on each GPU, so that tokens could travel to their experts alone.
  bool can_dispatch() const { return split.attention_dp > 1 && split.expert_tp() == 1 && has_dispatch_kernels(); }

  // The user's number or, where there is none, the fewest that share the experts evenly among a wide stage's GPUs.
  // Dispatch kernels and load balancers need that.
  int redundant_experts() const;
  int expert_slots() const { return model().experts() + redundant_experts(); }
  bool has_even_experts() const { return expert_slots() % split.ep == 0; }
  std::optional<model::Format> expert_format() const;
  bool has_weights_in(model::NumberFormat format) const;
  bool fp8_kv() const { return model().kv == model::NumberFormat::kFp8; }

  // Whether `ranks` cannot share a dense FFN, or a shared expert, in whole columns and quantisation groups.
  bool CutsDenseFfn(int ranks) const;
  bool CutsSharedExpert(int ranks) const;

  // Engines pad the vocabulary to a multiple of 64, and no further.
  bool CutsVocabulary(int ranks) const { return (model().vocab + 63) / 64 * 64 % ranks != 0; }
};

}  // namespace podplan::serving
