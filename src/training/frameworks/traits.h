// What podplan knows of a training framework. Each framework's file fills in one FrameworkTraits, and no other code
// asks which framework it has.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "training/frameworks/rules.h"
#include "training/job.h"

namespace podplan::training {

struct Setting;

struct FrameworkTraits {
  // What it offers. Of two equally good splits the earlier wins, so each list starts with the usual choice.
  std::vector<Precision> precisions;
  std::vector<int> zero_stages;
  std::vector<Recompute> recomputes;  // Those worth searching.
  bool experts = false;

  std::span<const Rule> rules;  // Beyond those that every framework has.
  std::string (*launch)(const Setting& setting, const TrainingSplit& split) = nullptr;
};

const FrameworkTraits& TraitsOf(Framework framework);

const FrameworkTraits& Megatron();
const FrameworkTraits& Megatron2022();
const FrameworkTraits& Torchtitan();

}  // namespace podplan::training
