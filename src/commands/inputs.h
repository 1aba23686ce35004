// The options that most commands share, and what they load.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "evidence/constants.h"
#include "hardware/system.h"
#include "model/model.h"

namespace podplan::commands {

// The longest context or sequence, in tokens.
inline constexpr int kMostTokens = 100'000'000;

Option ModelOption(bool required = true);
Option WeightsOption();
Option KvOption();
Option EngineOption();
Option SystemOption(bool required = true, bool list = false);
Option SetOption();     // Declare it wherever SystemOption is.
Option FabricOption();  // In place of any fabric that the system names.
Option IdealOption();

// --model as its checkpoint stores it. Adds the model's notes to `warnings`.
model::Model LoadModel(const Args& args, const Context& context, std::vector<std::string>& warnings);

// The same as --engine serves it, with --weights and --kv applied.
model::Model LoadServedModel(const Args& args, const Context& context, std::vector<std::string>& warnings);

void WarnOfLongContext(const model::Model& model, double tokens, std::vector<std::string>& warnings);

// Each --system with every --set applied, and with the rates of the fabric that it names, if any.
std::vector<hardware::System> LoadSystems(const Args& args, const Context& context);

// The one --system; throws InputError if there is none.
hardware::System LoadSystem(const Args& args, const Context& context);

// data/calibration/FAMILY.json, or null with --ideal.
const evidence::Constants* ConstantsUnlessIdeal(const Args& args, const std::string& family);

}  // namespace podplan::commands
