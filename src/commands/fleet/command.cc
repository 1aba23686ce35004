#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "commands/families.h"
#include "commands/fleet/inputs.h"
#include "commands/fleet/view.h"
#include "commands/inputs.h"
#include "commands/nccl/runs.h"
#include "diagnose/fleet/follow_up.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"

namespace podplan::commands {
namespace {

// A gate must not pass, or blame at random, because its inputs do not belong together.
void RequireSomethingToJudge(const diagnose::Assessment& assessment) {
  const std::vector<diagnose::Trial>& trials = assessment.now.trials.trials;
  const auto wired = [&](const diagnose::Trial& trial) { return assessment.site.IsWired(trial.ends.front().host); };
  if (assessment.site.wired() && !trials.empty() && std::ranges::none_of(trials, wired)) {
    throw InputError("--topology",
                     fmt::format("has none of the hosts in the logs: it names {}, and they name {}",
                                 Quoted(assessment.site.NameOf(0)),
                                 Quoted(assessment.site.NameOf(trials.front().ends.front().host))),
                     "Give the topology of this cluster");
  }
}

void AddFollowUp(const Args& args, const Context& context, const hardware::System* system, FleetResult& result,
                 std::vector<std::string>& warnings) {
  const diagnose::Site& site = result.assessment.site;
  const diagnose::HostShape shape = ShapeOfHosts(result.assessment.now.trials.gpus_per_host, site.wiring(), system);
  diagnose::Job job = ReadJob(args, "follow-up");
  const diagnose::TestPlan plan = PlanFollowUp(result.assessment, shape);
  if (plan.rounds.empty()) return;
  for (int host = 0; host < site.hosts(); ++host) job.hosts.push_back(site.NameOf(host));
  if (const auto odd = std::ranges::find_if_not(job.hosts, IsPlainHostName); odd != job.hosts.end()) {
    if (args.Given("follow-up"))
      warnings.push_back(fmt::format("No follow-up was written: {} is not a host name.", Quoted(*odd)));
    return;
  }
  job.next = "podplan fleet";
  for (const std::string& path : args.List<std::string>("logs")) job.next += " " + ShellWord(path);
  job.next += " \"$logs\"" + RepeatedOptions(args, {"system", "set", "topology", "hosts", "baseline"});
  if (args.Given("tolerance")) job.next += fmt::format(" --tolerance {}", args.Get<double>("tolerance"));
  result.launcher = job.launcher;
  result.follow_up = WriteJobScript(job, plan, shape);
  result.saved = args.Find<std::string>("follow-up");
  if (result.saved) context.files.Write(*result.saved, result.follow_up->text);
}

// Where a port shows as several RDMA devices, a test of one gets only its part of the rate.
void SharePorts(const hardware::System& system, diagnose::LinkTests& tests) {
  const int devices = system.gpu_spec ? io::FamilyOfGpu(system.gpu_spec->name).devices_per_port : 1;
  for (diagnose::Probes& probes : tests.probes) {
    for (diagnose::NicTest& test : probes.nics) test.ports /= devices;
  }
}

Answer RunFleet(const Args& args, const Context& context) {
  Answer answer;
  const std::vector<hardware::System> systems = LoadSystems(args, context);
  const hardware::System* system = systems.empty() ? nullptr : systems.data();
  diagnose::FleetQuestion question{
      .hosts = ReadHosts(args), .system = system, .tolerance = args.Find<double>("tolerance")};
  question.wiring = LoadWiring(args, context, question.hosts, answer.warnings);
  diagnose::LinkTests tests = LoadLinkTests(args.List<std::string>("logs"), context, answer.warnings);
  diagnose::LinkTests earlier = LoadLinkTests(args.List<std::string>("baseline"), context, answer.warnings);
  if (system != nullptr) {
    WarnOfOtherGpus(tests.runs, *system, answer.warnings);
    SharePorts(*system, tests);
    SharePorts(*system, earlier);
  }

  // The assessment holds the runs to the baseline itself. Without a system, it also says which slow paths are usual.
  const diagnose::Reference reference = system != nullptr
                                            ? diagnose::Reference({}, *system, &io::Calibration("collective"))
                                            : diagnose::Reference(earlier.runs, std::nullopt, nullptr);
  question.pile = JudgeEach(std::move(tests), reference, io::NcclTroubleshooting(), context.progress);
  question.baseline = JudgeEach(std::move(earlier), reference, io::NcclTroubleshooting(), context.progress);
  FleetResult result{Assess(std::move(question))};
  RequireSomethingToJudge(result.assessment);
  if (system != nullptr) result.system = system->name;
  answer.warnings.insert(answer.warnings.end(), result.assessment.warnings.begin(), result.assessment.warnings.end());
  AddFollowUp(args, context, system, result, answer.warnings);
  answer.result = FleetJson(result);
  answer.report = FleetView(result);
  answer.negative = result.assessment.verdict() >= diagnose::Acceptance::kIncomplete;
  return answer;
}

Command FleetCommand() {
  std::vector<Option> options = {
      {.name = "logs",
       .type = Type::kInput,
       .help = "What nccl-tests, rccl-tests, hccl_test, ib_write_bw or nvbandwidth printed: files or folders",
       .list = true,
       .required = true,
       .positional = true,
       .takes = {FileKind::kNcclLog, FileKind::kProbeLog}},
      TopologyOption(),
      {.name = "hosts",
       .help = "Those that must have been tested, as in gpu[01-08]; by default all of --topology",
       .group = "The cluster"},
      SystemOption(false),
      SetOption(),
      {.name = "baseline",
       .type = Type::kInput,
       .help = "An earlier folder of the same tests, to show what has changed",
       .list = true,
       .takes = {FileKind::kNcclLog, FileKind::kProbeLog}},
      {.name = "tolerance",
       .type = Type::kShare,
       .help = "The loss from which a run is slow; by default 5% to 10%, from the scatter of good runs",
       .least = 0.005,
       .most = 0.9}};
  for (Option& option : std::span(options).subspan(3)) option.group = "What to hold the runs to";
  options.push_back({.name = "follow-up",
                     .type = Type::kOutput,
                     .help = "Write the script that settles what these runs leave open",
                     .group = "The script",
                     .suggested = "follow-up.sh"});
  for (Option& option : ScriptOptions()) options.push_back(std::move(option));
  return {.name = "fleet",
          .summary = "Accept a cluster from its tests, and name the hosts, NICs and switches at fault",
          .options = std::move(options),
          .examples = {"podplan fleet examples/fleet/june --topology examples/fleet/topology.conf --system hgx-h100",
                       "podplan fleet examples/fleet/june --baseline examples/fleet/may --follow-up follow-up.sh",
                       "podplan fleet examples/fleet/june --topology examples/fleet/topology.conf --html report.html"},
          .run = RunFleet,
          .featured = {"topology", "system", "baseline"}};
}

}  // namespace

std::vector<Command> FleetCommands() { return {FleetCommand(), NcclJobCommand()}; }

}  // namespace podplan::commands
