// The options that `fleet` and `nccl-job` share, and what they load.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "diagnose/fleet/plan.h"
#include "diagnose/fleet/script.h"
#include "hardware/system.h"

namespace podplan::commands {

inline constexpr int kMostJobNodes = 16'384;

Option TopologyOption();
std::vector<Option> ScriptOptions();

// --hosts, each once; empty if it is not given.
std::vector<std::string> ReadHosts(const Args& args);

// --topology, of those hosts if there are any; empty if it is not given.
diagnose::Wiring LoadWiring(const Args& args, const Context& context, const std::vector<std::string>& hosts,
                            std::vector<std::string>& warnings);

// `gpus` if that is known, else by the wiring, else by the system, which may be null.
diagnose::HostShape ShapeOfHosts(std::optional<int> gpus, const diagnose::Wiring& wiring,
                                 const hardware::System* system);

// The names go into #SBATCH lines and the names of log files, where quoting cannot protect them.
bool IsPlainHostName(const std::string& name);

// A job with ScriptOptions() applied.
diagnose::Job ReadJob(const Args& args, const std::string& name);

// " --system ... --topology ...", as they were given, for the command that reads a script's logs.
std::string RepeatedOptions(const Args& args, const std::vector<std::string>& names);

// "2,304 runs in 9 rounds on 256 nodes, in about 5 min (18.2 min if runs hang)"
std::string WhatItMakes(const diagnose::JobScript& script);

// "sbatch FILE" or "bash FILE"
std::string StartCommand(diagnose::Launcher launcher, const std::string& path);

}  // namespace podplan::commands
