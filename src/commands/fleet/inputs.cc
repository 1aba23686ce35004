#include "commands/fleet/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "fabric/name_list.h"
#include "io/fabric/fabric_file.h"
#include "io/topology/topology_file.h"

namespace podplan::commands {

Option TopologyOption() {
  return {.name = "topology",
          .type = Type::kInput,
          .help = "Slurm's topology.conf, ibnetdiscover's output, a fabric file, or one server's topology",
          .group = "The cluster",
          .takes = {FileKind::kTopology, FileKind::kFabric}};
}

std::vector<Option> ScriptOptions() {
  return {{.name = "launcher",
           .type = Type::kChoice,
           .help = "A script for sbatch, or one that calls Open MPI's mpirun",
           .fallback = "slurm",
           .choices = diagnose::kLaunchers.All(),
           .group = "The script"},
          {.name = "tests",
           .help = "The folder that holds all_reduce_perf on the hosts; by default PATH is searched",
           .group = "The script"},
          {.name = "time-limit",
           .type = Type::kTime,
           .help = "After which a run on one or two hosts counts as hung; by default 100s, and 10min to calibrate",
           .group = "The script"}};
}

std::vector<std::string> ReadHosts(const Args& args) {
  if (!args.Given("hosts")) return {};
  std::vector<std::string> hosts = fabric::ExpandNames(args.Get<std::string>("hosts"), "--hosts", kMostJobNodes);
  std::set<std::string> seen;
  for (const std::string& host : hosts) {
    if (!IsPlainHostName(host)) {
      throw InputError("--hosts", fmt::format("{} is not a host name", Quoted(host)),
                       "Use letters, digits, '.', '-' and '_'");
    }
    if (!seen.insert(Lower(host)).second) throw InputError("--hosts", fmt::format("names {} twice", Quoted(host)));
  }
  if (hosts.empty()) throw InputError("--hosts", "names no host");
  return hosts;
}

diagnose::Wiring LoadWiring(const Args& args, const Context& context, const std::vector<std::string>& hosts,
                            std::vector<std::string>& warnings) {
  const auto path = args.Find<std::string>("topology");
  if (!path) return {};
  const std::string text = context.files.Read(*path, io::kLargestTopologyFile);
  diagnose::Wiring wiring;
  if (text.starts_with("hosts:") || text.find("\nhosts:") != std::string::npos) {
    wiring = diagnose::WiringOf(io::ParseFabric(text, *path), hosts);
  } else {
    const io::TopologyFile file = io::ParseTopology(text, *path);
    warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
    if (const auto* server = std::get_if<fabric::Server>(&file.content)) {
      if (!server->gpus.empty()) wiring.gpus_per_host = static_cast<int>(server->gpus.size());
      if (!server->nics.empty()) wiring.nics_per_host = static_cast<int>(server->nics.size());
      return wiring;
    }
    wiring = diagnose::WiringOf(std::get<fabric::Cluster>(file.content), hosts);
  }
  if (wiring.hosts.empty()) {
    throw InputError("--topology", fmt::format("{} names {}", *path, hosts.empty() ? "no host" : "none of --hosts"));
  }
  return wiring;
}

diagnose::HostShape ShapeOfHosts(std::optional<int> gpus, const diagnose::Wiring& wiring,
                                 const hardware::System* system) {
  diagnose::HostShape shape;
  shape.gpus = gpus.value_or(wiring.gpus_per_host.value_or(system != nullptr ? system->gpus_per_node : shape.gpus));
  const bool system_says = system != nullptr && system->nics_per_node > 0;
  shape.nics = std::min(shape.gpus, wiring.nics_per_host.value_or(system_says ? system->nics_per_node : shape.gpus));
  return shape;
}

bool IsPlainHostName(const std::string& name) {
  const auto plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '.' || c == '-' || c == '_';
  };
  return !name.empty() && std::ranges::all_of(name, plain) && !name.starts_with('-') && !name.starts_with('.');
}

diagnose::Job ReadJob(const Args& args, const std::string& name) {
  const bool calibrating = name == diagnose::kPurposes[diagnose::Purpose::kCalibrate];
  const Seconds limit = args.Find<Seconds>("time-limit").value_or(Seconds(calibrating ? 600 : 100));
  if (limit < Seconds(1) || limit > Hours(24)) throw InputError("--time-limit", "must be from 1s to 24 hours");
  return {.name = name,
          .launcher = args.Get("launcher", diagnose::kLaunchers),
          .tests = args.Find<std::string>("tests").value_or(""),
          .whole_sweep = calibrating,
          .limit = limit};
}

std::string RepeatedOptions(const Args& args, const std::vector<std::string>& names) {
  std::string options;
  for (const std::string& name : names) {
    for (const std::string& value : args.Given(name) ? args.List<std::string>(name) : std::vector<std::string>()) {
      options += fmt::format(" --{} {}", name, ShellWord(value));
    }
  }
  return options;
}

std::string WhatItMakes(const diagnose::JobScript& script) {
  return fmt::format("{} in {} on {}, in about {} min, or {} if runs hang",
                     Counted(static_cast<double>(script.runs), "run"), Counted(script.rounds, "round"),
                     Counted(script.nodes, "node"), diagnose::WholeMinutes(script.expected),
                     diagnose::WholeMinutes(script.longest));
}

std::string StartCommand(diagnose::Launcher launcher, const std::string& path) {
  return fmt::format("{} {}", launcher == diagnose::Launcher::kSlurm ? "sbatch" : "bash", ShellWord(path));
}

}  // namespace podplan::commands
