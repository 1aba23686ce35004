// What `pool` and `pool replay` both read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "hardware/system.h"
#include "io/pool/pool_file.h"
#include "pool/pool.h"

namespace podplan::commands {

// The pool file that `option` names, or no nodes if it is not given.
io::PoolFile LoadPoolFile(const Args& args, std::string_view option, const std::optional<hardware::System>& system,
                          const Context& context);

Option PoolSystemOption();

// --system, if given.
std::optional<hardware::System> PoolSystem(const Args& args, const Context& context);

// Throws InputError at `where` if the nodes do not fit the system, or hold too much to add up.
void CheckNodes(const std::vector<pool::Node>& nodes, const std::optional<hardware::System>& system,
                std::string_view where);

Command ReplayCommand();

}  // namespace podplan::commands
