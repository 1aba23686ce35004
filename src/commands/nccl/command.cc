#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/nccl/json.h"
#include "commands/nccl/runs.h"
#include "diagnose/nccl/job_script.h"
#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/substrings.h"
#include "fabric/name_list.h"
#include "io/data.h"
#include "io/system/system_file.h"

namespace podplan::commands {
namespace {

using diagnose::Diagnosis;
using diagnose::Purpose;

constexpr int kMostJobNodes = 16'384;
constexpr double kMostRowsServed = 100'000;

std::vector<diagnose::Run> LoadBaselines(const Args& args, const Context& context, std::vector<std::string>& warnings) {
  std::vector<diagnose::Run> baselines = LoadRuns(args.List<std::string>("baseline"), context, warnings);
  if (!baselines.empty() &&
      std::ranges::all_of(baselines, [](const diagnose::Run& run) { return WhyVoid(run).has_value(); })) {
    throw InputError("--baseline", fmt::format("{} cannot serve: {}", baselines[0].Where(), *WhyVoid(baselines[0])),
                     "Give a run that is known to be good");
  }
  for (const diagnose::Run& run : baselines) {
    if (const auto why = WhyVoid(run)) {
      warnings.push_back(fmt::format("The baseline at {} was left out: {}.", run.Where(), *why));
    } else if (const auto findings = LogFindings(run); !findings.empty() && findings[0].fault()) {
      warnings.push_back(fmt::format("The baseline at {} has a fault itself. {}", run.Where(), findings[0].summary));
    }
  }
  return baselines;
}

// "H100" of "NVIDIA H100 80GB HBM3": the first word with a digit.
std::string ModelNumber(const std::string& gpu) {
  const auto digit = gpu.find_first_of("0123456789");
  if (digit == std::string::npos) return {};
  const auto start = gpu.find_last_of(" -", digit) + 1;
  return Lower(gpu.substr(start, gpu.find_first_of(" -", digit) - start));
}

// True also where either does not say. The PCIe cards of a model have no NVSwitch behind them.
bool MayHaveGpu(const hardware::System& system, const std::string& gpu) {
  const std::string expected = system.gpu_spec ? ModelNumber(system.gpu_spec->name) : "";
  const std::string found = ModelNumber(gpu);
  const auto card = [](const std::string& name) { return diagnose::HasAny(Lower(name), {"pcie", " nvl"}); };
  return expected.empty() || found.empty() ||
         (found == expected &&
          (!card(gpu) || card(system.gpu_spec->name) || system.levels.front().link != hardware::Link::kSwitch));
}

std::vector<std::string> PresetsWithGpu(const std::string& gpu) {
  if (ModelNumber(gpu).empty()) return {};
  std::vector<std::string> presets = io::DataNames("systems");
  std::erase_if(presets, [&](const std::string& name) { return !MayHaveGpu(io::PresetSystem(name), gpu); });
  return presets;
}

void WarnOfOtherGpus(const std::vector<diagnose::Run>& runs, const hardware::System& system,
                     std::vector<std::string>& warnings) {
  const auto other = std::ranges::find_if(runs, [&](const diagnose::Run& run) { return !MayHaveGpu(system, run.gpu); });
  if (other == runs.end()) return;
  warnings.push_back(fmt::format("{} ran on {}, but {} has {}: check --system before you trust the verdict.",
                                 other->Where(), other->gpu, system.name, system.gpu_spec->name));
}

// A health check must not pass because its reference fits none of its runs.
void RequireSomeComparison(const Args& args, const std::vector<diagnose::Run>& runs,
                           const diagnose::Reference& reference, const std::vector<Diagnosis>& diagnoses) {
  const auto settled = [](const Diagnosis& each) {
    return each.comparison || each.verdict() > diagnose::Verdict::kUnknown;
  };
  if (std::ranges::any_of(diagnoses, settled)) return;
  const auto timed = std::ranges::find_if(runs, [](const diagnose::Run& run) { return !WhyVoid(run); });
  if (timed == runs.end()) return;
  const std::string obstacle = reference.For(*timed).obstacle;
  if (obstacle.empty()) return;
  throw InputError(args.Given("system") ? "--system" : "--baseline",
                   fmt::format("cannot be compared with {}", timed->Where()), obstacle);
}

Answer RunNccl(const Args& args, const Context& context) {
  Answer answer;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const std::vector<diagnose::Run> runs = LoadRuns(args.List<std::string>("logs"), context, answer.warnings);
  double rows = 0;
  for (const diagnose::Run& run : runs) rows += static_cast<double>(run.points.size()) + 1;
  context.LimitWork(rows, kMostRowsServed, "rows", "logs");
  if (!systems.empty()) WarnOfOtherGpus(runs, systems.front(), answer.warnings);
  const diagnose::Reference reference(LoadBaselines(args, context, answer.warnings),
                                      systems.empty() ? std::nullopt : std::optional(systems.front()),
                                      systems.empty() ? nullptr : &io::Calibration("collective"));
  std::vector<Diagnosis> diagnoses;
  diagnoses.reserve(runs.size());
  for (const diagnose::Run& run : runs) diagnoses.push_back(Diagnose(run, reference));
  const std::vector<diagnose::Fleet> fleets = JudgeFleets(runs, diagnoses);
  RequireSomeComparison(args, runs, reference, diagnoses);

  const diagnose::Verdict worst = std::ranges::max_element(diagnoses, {}, &Diagnosis::verdict)->verdict();
  Value runs_json = Value::Array();
  for (std::size_t index = 0; index < runs.size(); ++index) runs_json.Append(RunJson(runs[index], diagnoses[index]));
  answer.result = Value::Object({{"verdict", diagnose::kVerdicts[worst]}});
  const bool unreferenced = !args.Given("system") && !args.Given("baseline");
  answer.result.Add("suggested_systems", PresetsWithGpu(unreferenced ? runs.front().gpu : ""));
  answer.result.Add("fleets", Value::Array(fleets, FleetJson));
  answer.result.Add("runs", std::move(runs_json));
  answer.negative = worst >= diagnose::Verdict::kDegraded;
  return answer;
}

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

Answer RunJob(const Args& args, const Context& context) {
  const diagnose::Job job = ReadJob(args);
  const diagnose::JobScript script = WriteJobScript(job);
  const auto path = args.Find<std::string>("save");
  if (path) context.files.Write(*path, script.text);
  return {Value::Object({{"purpose", diagnose::kPurposes[job.purpose]},
                         {"launcher", diagnose::kLaunchers[job.launcher]},
                         {"nodes", job.nodes},
                         {"runs", script.runs},
                         {"rounds", script.rounds},
                         {"script", script.text},
                         {"saved", path}})};
}

Command NcclCommand() {
  return {
      .name = "nccl",
      .summary = "Explain nccl-tests output, and say whether it is healthy",
      .options = {{.name = "logs",
                   .type = Type::kInput,
                   .help =
                       "What nccl-tests or rccl-tests printed, or its -J file: files, folders, or - for standard input",
                   .list = true,
                   .required = true,
                   .positional = true},
                  SystemOption(false),
                  SetOption(),
                  {.name = "baseline",
                   .type = Type::kInput,
                   .help = "A log or folder of runs known to be good; where one matches, it is used before --system",
                   .list = true}},
      .examples = {"podplan nccl examples/nccl/half-the-nics.log --system hgx-h100",
                   "podplan nccl examples/nccl/half-the-nics.log --baseline examples/nccl/healthy.log",
                   "podplan nccl examples/nccl/pairs"},
      .run = RunNccl};
}

Command JobCommand() {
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
           {.name = "save", .type = Type::kOutput, .help = "Write the script to this file"}},
      .examples =
          {"podplan nccl-job calibrate --nodes 8",
           "podplan nccl-job pairs --hosts 'gpu[01-16]' --launcher mpirun --tests /opt/nccl-tests/build -o pairs.sh"},
      .run = RunJob};
}

}  // namespace

std::vector<Command> NcclCommands() { return {NcclCommand(), JobCommand()}; }

}  // namespace podplan::commands
