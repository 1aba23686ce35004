#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands/fleet/inputs.h"
#include "commands/fleet/view.h"
#include "commands/inputs.h"

namespace podplan::commands {
namespace {

using diagnose::Purpose;

// Under Slurm, --nodes will do in place of names.
diagnose::Site SiteToTest(const Args& args, const Context& context, diagnose::Job& job,
                          std::vector<std::string>& warnings) {
  args.Exclude("nodes", "hosts");
  const std::vector<std::string> hosts = ReadHosts(args);
  diagnose::Site site(LoadWiring(args, context, hosts, warnings));
  if (site.wired()) args.Exclude("nodes", "topology");
  for (const std::string& host : hosts) site.Add(host);
  for (int host = 0; host < site.hosts(); ++host) {
    if (!IsPlainHostName(job.hosts.emplace_back(site.NameOf(host)))) {
      throw InputError("--topology", fmt::format("{} is not a host name", Quoted(job.hosts.back())),
                       "Name the hosts with --hosts");
    }
  }
  if (site.hosts() > kMostJobNodes) {
    throw InputError("--topology", fmt::format("has more than the limit of {} hosts", FormatNumber(kMostJobNodes)),
                     "Name some of them with --hosts");
  }
  if (job.hosts.empty() && (job.launcher == diagnose::Launcher::kMpirun || !args.Given("nodes"))) {
    throw InputError("--hosts", "is needed",
                     "Name the hosts, as in gpu[01-08], or give a --topology; with Slurm, --nodes will do instead");
  }
  for (int host = 0; host < args.Find<int>("nodes").value_or(0); ++host) site.Add(std::to_string(host));
  return site;
}

Document JobView(const diagnose::Job& job, const diagnose::JobScript& script, const std::optional<std::string>& saved) {
  Document document;
  if (saved) {
    document.answer = fmt::format("Wrote a script that makes {}. It ends by printing the command that reads its logs.",
                                  WhatItMakes(script));
    document.Add(Code{StartCommand(job.launcher, *saved)});
  } else {
    document.answer = fmt::format("This script makes {}. Save it, and start it with `{}`.", WhatItMakes(script),
                                  StartCommand(job.launcher, "FILE"));
    document.file = script.text;
    document.Add(Code{script.text});
  }
  document.assumptions = {"nccl-tests or rccl-tests is built with MPI, and is at the same path on every host."};
  return document;
}

Answer RunJob(const Args& args, const Context& context) {
  const Purpose purpose = args.Get("purpose", diagnose::kPurposes);
  diagnose::Job job = ReadJob(args, std::string(diagnose::kPurposes[purpose]));
  std::vector<std::string> warnings;
  const diagnose::Site site = SiteToTest(args, context, job, warnings);
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const diagnose::HostShape shape =
      ShapeOfHosts(args.Find<int>("gpus-per-node"), site.wiring(), systems.empty() ? nullptr : systems.data());
  if (site.hosts() < 2 && (purpose == Purpose::kPairs || purpose == Purpose::kAllPairs)) {
    throw InputError(args.Given("nodes") ? "--nodes" : "--hosts", "one host makes no pair", "Give at least two");
  }
  if (shape.gpus == 1 && (site.hosts() == 1 || purpose == Purpose::kHosts)) {
    throw InputError("--gpus-per-node", "one GPU by itself has nothing to communicate with", "Test pairs of hosts");
  }
  job.next = purpose == Purpose::kCalibrate
                 ? "podplan calibrate \"$logs\"" + RepeatedOptions(args, {"system", "set"}) + " -o cluster.yaml"
                 : "podplan fleet \"$logs\"" + RepeatedOptions(args, {"system", "set", "topology", "hosts"});
  const diagnose::JobScript script = WriteJobScript(job, PlanTests(purpose, site, shape), shape);
  const auto path = args.Find<std::string>("save");
  if (path) context.files.Write(*path, script.text);
  Value result = Value::Object({{"purpose", job.name}, {"launcher", diagnose::kLaunchers[job.launcher]}});
  AddScriptJson(script, path, result);
  return {.result = std::move(result), .warnings = std::move(warnings), .report = JobView(job, script, path)};
}

}  // namespace

Command NcclJobCommand() {
  std::vector<Option> options = {{.name = "purpose",
                                  .type = Type::kChoice,
                                  .help = "Test every host, rail and uplink; make runs to calibrate from; or check "
                                          "each host alone, in pairs, or over every path",
                                  .fallback = "fleet",
                                  .choices = diagnose::kPurposes.All(),
                                  .positional = true},
                                 {.name = "hosts",
                                  .help = "Their names, as in gpu[01-08],spare1; by default all of --topology",
                                  .group = "The cluster"},
                                 {.name = "nodes",
                                  .type = Type::kInteger,
                                  .help = "How many, for Slurm to choose",
                                  .most = kMostJobNodes,
                                  .group = "The cluster"},
                                 TopologyOption(),
                                 {.name = "gpus-per-node",
                                  .type = Type::kInteger,
                                  .help = "GPUs in a host; by default as --topology or --system has, or else 8",
                                  .most = 1024,
                                  .group = "The cluster"},
                                 SystemOption(false),
                                 SetOption()};
  for (Option& option : std::span(options).last(2)) option.group = "The cluster";
  for (Option& option : ScriptOptions()) options.push_back(std::move(option));
  options.push_back({.name = "save",
                     .type = Type::kOutput,
                     .help = "Write the script to this file",
                     .group = "The script",
                     .suggested = "nccl-job.sh"});
  return {
      .name = "nccl-job",
      .summary = "Write a Slurm or mpirun script for the nccl-tests runs that podplan needs",
      .options = std::move(options),
      .examples =
          {"podplan nccl-job --topology examples/fleet/topology.conf --system hgx-h100",
           "podplan nccl-job calibrate --nodes 8",
           "podplan nccl-job pairs --hosts 'gpu[01-16]' --launcher mpirun --tests /opt/nccl-tests/build -o pairs.sh"},
      .run = RunJob,
      .featured = {"hosts", "nodes", "topology", "launcher"}};
}

}  // namespace podplan::commands
