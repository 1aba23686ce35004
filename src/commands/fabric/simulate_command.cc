#include <algorithm>

#include "commands/fabric/drawing.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/views.h"
#include "commands/inputs.h"
#include "fabric/failures.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

Value JobJson(const simulate::Job& job, const simulate::JobTime& time) {
  return Value::Object({{"collective", collective::kOps[job.op]},
                        {"algorithm", job.AlgorithmName()},
                        {"ranks", job.shape().ranks},
                        {"size_bytes", job.size},
                        {"rounds", time.rounds},
                        {"startup_s", time.startup},
                        {"time_s", time.time},
                        {"alone_s", time.alone},
                        {"lower_bound_s", time.lower_bound},
                        {"busbw_bytes_per_s", job.BusBandwidth(time.time)}});
}

Value KindJson(const simulate::Loads::Kind& kind) {
  return Value::Object(
      {{"name", kind.name}, {"links", kind.links}, {"mean_load", kind.mean}, {"peak_load", kind.peak}});
}

Value HotJson(const simulate::Loads::Hot& hot) {
  return Value::Object({{"from", hot.from}, {"to", hot.to}, {"carried_bytes", hot.carried}, {"load", hot.load}});
}

Value SimulationJson(const SimulationResult& result, const fabric::Graph& graph) {
  const simulate::Simulation& run = result.run;
  Value json = Value::Object({{"fabric", graph.name},
                              {"gpus", graph.gpus()},
                              {"system", result.system},
                              {"routing", simulate::kRoutings[result.routing]},
                              {"placement", simulate::kPlacements[result.placement]},
                              {"failed_links", result.failed_cables},
                              {"failed_switches", result.failed_switches},
                              {"link_efficiency", result.link.efficiency},
                              {"round_latency_s", result.link.latency},
                              {"hop_latency_s", result.link.hop},
                              {"basis", evidence::kBases[result.basis]},
                              {"feasible", !run.unreachable}});
  if (run.unreachable) {
    json.Add("reason", NoRoute(graph, *run.unreachable));
    json.Add("time_s", {});
    json.Add("lower_bound_s", {});
    return json;
  }
  json.Add("time_s", run.time);
  json.Add("lower_bound_s", run.lower_bound);
  json.Add("tightest_cut", Value::Object({{"around", run.tightest_cut.name},
                                          {"gpus", run.tightest_cut.gpus},
                                          {"exit_bytes_per_s", run.tightest_cut.exit}}));
  Value jobs = Value::Array();
  for (std::size_t job = 0; job < result.jobs.size(); ++job) jobs.Append(JobJson(result.jobs[job], run.jobs[job]));
  json.Add("jobs", std::move(jobs));
  json.Add("flows", run.flows);
  json.Add("shared", run.shared);
  json.Add("merged_rounds", run.merged_rounds);
  json.Add("intact_s", result.intact);
  json.Add("tiers", Value::Array(result.loads.kinds, KindJson));
  json.Add("hottest_links", Value::Array(result.loads.hottest, HotJson));
  json.Add("drawing", DrawingJson(result.drawing));
  return json;
}

void Warn(const fabric::Graph& graph, const std::vector<simulate::Job>& jobs, std::vector<std::string>& warnings) {
  const auto flat_ring = [](const simulate::Job& job) {
    return job.algorithm == collective::Algorithm::kRing && job.torus.empty() && job.op != collective::Op::kAllToAll;
  };
  const auto spans = [&](const simulate::Job& job) {
    return flat_ring(job) && job.shape().ranks > graph.scale_up->gpus;
  };
  if (graph.scale_up && std::ranges::any_of(jobs, spans)) {
    warnings.emplace_back(
        "A single ring leaves each scale-up domain by one GPU's link. NCCL runs a ring through every NIC, so it is "
        "faster than this; `podplan collective` prices that.");
  }
  if (graph.switches.empty() && std::ranges::any_of(jobs, flat_ring)) {
    warnings.emplace_back(
        "A single ring uses one of each GPU's links. Without --algorithm, reductions and gathers use them all.");
  }
  if (!graph.scale_up && !graph.is_scale_up() && graph.gpus() > std::ssize(graph.hosts)) {
    warnings.emplace_back("The fabric file has no scale_up key, so GPUs of one host talk through the network.");
  }
}

Answer Simulate(const Args& args, const Context& context) {
  const hardware::System system = LoadBareSystem(args, context);
  const std::string path = args.Given("fabric") || !system.fabric ? args.Get<std::string>("fabric") : *system.fabric;
  const std::vector<Traffic> traffic = ReadTraffic(args);
  const fabric::Graph whole = io::LoadFabric(path, context.files);
  RequireSimulable(whole);
  const fabric::Graph graph = Damaged(args, whole);
  SimulationResult result{.system = system.name,
                          .routing = args.Get("routing", simulate::kRoutings),
                          .placement = args.Get("placement", simulate::kPlacements),
                          .basis = SimulationBasis(args),
                          .failed_cables = whole.cables() - graph.cables(),
                          .jobs = PlaceTraffic(args, whole, graph.gpus(), traffic)};
  const std::vector<int> failed = FailedSwitches(whole, graph);
  for (const int vertex : failed) result.failed_switches.push_back(graph.NameOf(vertex));
  const simulate::Network network(graph, LinkModelsOf(args, system, graph));
  const int runs = result.failed_cables > 0 ? 2 : 1;
  result.link = network.models().fabric;
  result.run = RunJobs(args, context, network, result.jobs, "Simulating", runs);
  if (result.run.unreachable) {
    return {.result = SimulationJson(result, graph),
            .negative = true,
            .report = {.answer = "The collective cannot finish: " + NoRoute(graph, *result.run.unreachable) + "."}};
  }
  result.intact = result.run.time;
  if (result.failed_cables > 0) {
    const simulate::Network intact(whole, network.models());
    result.intact = RunJobs(args, context, intact, result.jobs, "Simulating it intact", runs).time;
  }
  result.loads = LoadsOf(network, result.run);
  result.drawing = Drawing(graph, result.loads.of_link, failed);
  Answer answer{.result = SimulationJson(result, graph), .report = SimulationView(result)};
  Warn(graph, result.jobs, answer.warnings);
  return answer;
}

}  // namespace

Command FabricSimulateCommand() {
  const Option file{.name = "fabric",
                    .type = Type::kInput,
                    .help = "A file from `fabric design` or `fabric import`; by default the system's",
                    .takes = {FileKind::kFabric}};
  return {
      "fabric simulate",
      "Run collectives on a fabric, and find the hottest links",
      Concatenated({{file}, FabricSystemOptions(), TrafficOptions("all_reduce")}),
      {"podplan fabric simulate --fabric examples/fabric.yaml --collective all_to_all --size 256MiB --routing ecmp",
       "podplan fabric simulate --fabric examples/fabric.yaml --collective all_reduce --jobs 4 --placement scattered",
       "podplan fabric simulate --fabric examples/fabric.yaml --collective all_to_all --fail spine0"},
      Simulate,
      {"fabric", "collective", "size", "routing", "placement", "fail"}};
}

}  // namespace podplan::commands
