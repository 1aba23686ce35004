// From options to the serving model, for the commands that time a served model.
#pragma once

#include "commands/args.h"
#include "serving/setup.h"

namespace podplan::commands {

// With --engine, and the constants that --ideal chooses.
serving::ServingSetup ServingSetupOf(const Args& args, model::Model model, hardware::System system);

// Throws InputError at `flag`, listing the sizes that work, unless engines can divide the model's heads by `tp`.
void RequireTp(const model::Model& model, int tp, const std::string& flag = "--tp");

}  // namespace podplan::commands
