#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "commands/args.h"
#include "commands/nccl/view.h"
#include "diagnose/nccl/job_script.h"
#include "fabric/name_list.h"

namespace podplan::commands {
namespace {

using diagnose::Purpose;

constexpr int kMostJobNodes = 16'384;

// The names go into #SBATCH lines and the names of log files, where quoting cannot protect them.
std::vector<std::string> ReadHosts(const Args& args) {
  std::vector<std::string> hosts = fabric::ExpandNames(args.Get<std::string>("hosts"), "--hosts", kMostJobNodes);
  const auto plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '.' || c == '-' || c == '_';
  };
  std::set<std::string_view> seen;
  for (const std::string& host : hosts) {
    if (!std::ranges::all_of(host, plain) || host.starts_with('-') || host.starts_with('.')) {
      throw InputError("--hosts", fmt::format("{} is not a host name", Quoted(host)),
                       "Use letters, digits, '.', '-' and '_'");
    }
    if (!seen.insert(host).second) throw InputError("--hosts", fmt::format("names {} twice", Quoted(host)));
  }
  if (hosts.empty()) throw InputError("--hosts", "names no host");
  return hosts;
}

diagnose::Job ReadJob(const Args& args) {
  args.Exclude("nodes", "hosts");
  diagnose::Job job{.purpose = args.Get("purpose", diagnose::kPurposes),
                    .launcher = args.Get("launcher", diagnose::kLaunchers),
                    .gpus_per_node = args.Get<int>("gpus-per-node"),
                    .tests = args.Find<std::string>("tests").value_or("")};
  if (args.Given("hosts")) {
    job.hosts = ReadHosts(args);
  } else if (job.launcher == diagnose::Launcher::kMpirun || !args.Given("nodes")) {
    throw InputError("--hosts", "is needed", "Name the hosts, as in gpu[01-08]; with Slurm, --nodes will do instead");
  }
  job.nodes = args.Find<int>("nodes").value_or(static_cast<int>(job.hosts.size()));
  if (job.nodes < 2 && (job.purpose == Purpose::kPairs || job.purpose == Purpose::kAllPairs)) {
    throw InputError(args.Given("nodes") ? "--nodes" : "--hosts", "one host makes no pair", "Give at least two");
  }
  if (job.gpus_per_node == 1 && (job.nodes == 1 || job.purpose == Purpose::kHosts)) {
    throw InputError("--gpus-per-node", "one GPU by itself has nothing to communicate with", "Test pairs of hosts");
  }
  return job;
}

Document JobView(const diagnose::Job& job, const diagnose::JobScript& script, const std::optional<std::string>& saved) {
  const std::string runs = fmt::format("{} in {} on {}", Counted(static_cast<double>(script.runs), "run"),
                                       Counted(script.rounds, "round"), Counted(job.nodes, "node"));
  const std::string_view shell = job.launcher == diagnose::Launcher::kSlurm ? "sbatch" : "bash";
  Document document;
  if (saved) {
    document.answer =
        fmt::format("Wrote a script that makes {}. It ends by printing the command that reads its logs.", runs);
    document.Add(Code{fmt::format("{} {}", shell, ShellWord(*saved))});
  } else {
    document.answer = fmt::format("This script makes {}. Save it, and start it with {}.", runs, shell);
    document.file = script.text;
    document.Add(Code{script.text});
  }
  document.assumptions = {"nccl-tests or rccl-tests is built with MPI, and is at the same path on every host."};
  return document;
}

Answer RunJob(const Args& args, const Context& context) {
  const diagnose::Job job = ReadJob(args);
  const diagnose::JobScript script = WriteJobScript(job);
  const auto path = args.Find<std::string>("save");
  if (path) context.files.Write(*path, script.text);
  return {.result = Value::Object({{"purpose", diagnose::kPurposes[job.purpose]},
                                   {"launcher", diagnose::kLaunchers[job.launcher]},
                                   {"nodes", job.nodes},
                                   {"runs", script.runs},
                                   {"rounds", script.rounds},
                                   {"script", script.text},
                                   {"saved", path}}),
          .report = JobView(job, script, path)};
}

}  // namespace

Command NcclJobCommand() {
  return {
      .name = "nccl-job",
      .summary = "Write a Slurm or mpirun script for the nccl-tests runs that podplan needs",
      .options =
          {{.name = "purpose",
            .type = Type::kChoice,
            .help = "Runs to calibrate from; or to check each host alone, with two partners, or with all",
            .choices = diagnose::kPurposes.All(),
            .required = true,
            .positional = true},
           {.name = "hosts", .help = "Their names, as in gpu[01-08],spare1"},
           {.name = "nodes", .type = Type::kInteger, .help = "How many, for Slurm to choose", .most = kMostJobNodes},
           {.name = "gpus-per-node", .type = Type::kInteger, .help = "GPUs in a host", .fallback = "8", .most = 1024},
           {.name = "launcher",
            .type = Type::kChoice,
            .help = "A script for sbatch, or one that calls Open MPI's mpirun",
            .fallback = "slurm",
            .choices = diagnose::kLaunchers.All()},
           {.name = "tests", .help = "The folder that holds all_reduce_perf on the hosts; by default PATH is searched"},
           {.name = "save",
            .type = Type::kOutput,
            .help = "Write the script to this file",
            .suggested = "nccl-job.sh"}},
      .examples =
          {"podplan nccl-job calibrate --nodes 8",
           "podplan nccl-job pairs --hosts 'gpu[01-16]' --launcher mpirun --tests /opt/nccl-tests/build -o pairs.sh"},
      .run = RunJob,
      .featured = {"hosts", "nodes", "launcher"}};
}

}  // namespace podplan::commands
