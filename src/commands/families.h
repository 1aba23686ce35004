// The commands, by family. Each family is declared in FAMILY/command.cc.
#pragma once

#include <vector>

#include "commands/command.h"

namespace podplan::commands {

std::vector<Command> ScaleCommands();
std::vector<Command> ServeCommands();
std::vector<Command> TrainCommands();
std::vector<Command> NcclCommands();
std::vector<Command> FleetCommands();
std::vector<Command> ExplainCommands();
std::vector<Command> CalibrateCommands();
std::vector<Command> CollectiveCommands();
std::vector<Command> FabricCommands();
std::vector<Command> ImportCommands();
std::vector<Command> ClusterCommands();
std::vector<Command> PoolCommands();
std::vector<Command> CatalogueCommands();

}  // namespace podplan::commands
