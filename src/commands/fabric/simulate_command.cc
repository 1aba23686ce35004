#include <algorithm>
#include <map>

#include "commands/fabric/inputs.h"
#include "commands/fabric/json.h"
#include "commands/inputs.h"
#include "io/fabric/fabric_file.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kHottestListed = 10;

// One direction of one cable.
struct Loaded {
  int from = 0;
  int to = 0;
  Bytes carried;
  double load = 0;  // The share of the run for which it would be busy at its full rate.
};

// The arcs of one kind of link.
struct Tally {
  int arcs = 0;
  double total = 0;
  double peak = 0;

  void Add(double load) {
    arcs += 1;
    total += load;
    peak = std::max(peak, load);
  }
  Value Json(const std::string& name) const {
    return Value::Object({{"name", name}, {"links", arcs / 2}, {"mean_load", total / arcs}, {"peak_load", peak}});
  }
};

void AddLoads(Value& result, const simulate::Network& network, const simulate::Simulation& run) {
  const fabric::Graph& graph = network.graph();
  const auto load_of = [&](int arc) { return run.carried[arc] / Bandwidth(network.capacities()[arc]) / run.time; };
  std::vector<Loaded> busiest;  // Of each link.
  std::vector<double> link_loads;
  std::map<std::pair<int, int>, Tally> tallies;  // By the tiers at their ends.
  int arc = 0;
  for (const fabric::Link& link : graph.links) {
    Tally& tally = tallies[std::minmax({graph.TierOf(link.a), graph.TierOf(link.b)})];
    Loaded worst;
    for (const int end = arc + 2 * link.cables; arc < end; ++arc) {
      const double load = load_of(arc);
      tally.Add(load);
      if (load <= worst.load) continue;
      worst = {arc % 2 == 0 ? link.a : link.b, arc % 2 == 0 ? link.b : link.a, run.carried[arc], load};
    }
    link_loads.push_back(worst.load);
    if (worst.load > 0) busiest.push_back(worst);
  }
  Value tiers = Value::Array();
  Tally scale_up;
  for (; arc < std::ssize(network.capacities()); ++arc) scale_up.Add(load_of(arc));
  if (scale_up.arcs > 0) tiers.Append(scale_up.Json("scale-up"));
  const auto name = [&](int tier) { return tier < 0 ? "GPU" : graph.tiers[tier]; };
  for (const auto& [ends, tally] : tallies) tiers.Append(tally.Json(name(ends.first) + " to " + name(ends.second)));
  std::ranges::stable_sort(busiest, std::greater<>(),
                           [](const Loaded& loaded) { return static_cast<float>(loaded.load); });
  busiest.resize(std::min(busiest.size(), kHottestListed));
  result.Add("tiers", std::move(tiers));
  result.Add("hottest_links", Value::Array(busiest, [&](const Loaded& loaded) {
               return Value::Object({{"from", graph.NameOf(loaded.from)},
                                     {"to", graph.NameOf(loaded.to)},
                                     {"carried_bytes", loaded.carried},
                                     {"load", loaded.load}});
             }));
  result.Add("drawing", Drawing(graph, link_loads));
}

Value JobJson(const simulate::Job& job, const simulate::JobTime& time) {
  const int ranks = job.shape().ranks;
  return Value::Object({{"collective", collective::kOps[job.op]},
                        {"algorithm", collective::kAlgorithms[job.algorithm]},
                        {"ranks", ranks},
                        {"size_bytes", job.size},
                        {"rounds", time.rounds},
                        {"startup_s", time.startup},
                        {"time_s", time.time},
                        {"alone_s", time.alone},
                        {"lower_bound_s", time.lower_bound},
                        {"busbw_bytes_per_s", job.size / time.time * BusFactor(job.op, ranks)}});
}

void AddRun(Value& result, const std::vector<simulate::Job>& jobs, const simulate::Simulation& run) {
  result.Add("time_s", run.time);
  result.Add("lower_bound_s", run.lower_bound);
  result.Add("tightest_cut", Value::Object({{"around", run.tightest_cut.name},
                                            {"gpus", run.tightest_cut.gpus},
                                            {"exit_bytes_per_s", run.tightest_cut.exit}}));
  Value rows = Value::Array();
  for (std::size_t job = 0; job < jobs.size(); ++job) rows.Append(JobJson(jobs[job], run.jobs[job]));
  result.Add("jobs", std::move(rows));
  result.Add("flows", run.flows);
  result.Add("shared", run.shared);
  result.Add("merged_rounds", run.merged_rounds);
}

void Warn(const fabric::Graph& graph, const std::vector<simulate::Job>& jobs, std::vector<std::string>& warnings) {
  const auto flat_ring = [](const simulate::Job& job) {
    return job.algorithm == collective::Algorithm::kRing && job.op != collective::Op::kAllToAll;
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
        "A single ring uses one of each GPU's links. A library that runs a ring each way along every dimension is "
        "faster than this.");
  }
  if (!graph.scale_up && !graph.is_scale_up() && graph.gpus() > std::ssize(graph.hosts)) {
    warnings.emplace_back("The fabric file has no scale_up key, so GPUs of one host talk through the network.");
  }
}

Answer Simulate(const Args& args, const Context& context) {
  const hardware::System system = LoadSystem(args, context);
  const std::string path = args.Given("fabric") || !system.fabric ? args.Get<std::string>("fabric") : *system.fabric;
  const std::vector<Traffic> traffic = ReadTraffic(args);
  const fabric::Graph whole = io::LoadFabric(path, context.files);
  const fabric::Graph graph = Damaged(args, whole);
  const std::vector<simulate::Job> jobs = PlaceTraffic(args, graph, graph.gpus(), traffic);
  const simulate::Network network(graph, LinkModelsOf(args, system, graph));
  const std::int64_t failed = CountParts(whole).cables() - CountParts(graph).cables();
  const int runs = failed > 0 ? 2 : 1;
  const simulate::Simulation run = RunJobs(args, context, network, jobs, "Simulating", runs);
  Answer answer{Value::Object({{"fabric", graph.name},
                               {"gpus", graph.gpus()},
                               {"system", system.name},
                               {"routing", args.Get<std::string>("routing")},
                               {"placement", args.Get<std::string>("placement")},
                               {"failed_links", failed},
                               {"link_efficiency", network.models().fabric.efficiency},
                               {"round_latency_s", network.models().fabric.latency},
                               {"basis", evidence::kBases[SimulationBasis(args)]},
                               {"feasible", !run.unreachable}})};
  if (run.unreachable) {
    answer.negative = true;
    answer.result.Add("reason", NoRoute(graph, *run.unreachable));
    answer.result.Add("time_s", {});
    answer.result.Add("lower_bound_s", {});
    return answer;
  }
  AddRun(answer.result, jobs, run);
  const auto intact = [&] {
    return RunJobs(args, context, simulate::Network(whole, network.models()), jobs, "Simulating it intact", runs).time;
  };
  answer.result.Add("intact_s", failed > 0 ? intact() : run.time);
  AddLoads(answer.result, network, run);
  Warn(graph, jobs, answer.warnings);
  return answer;
}

}  // namespace

Command FabricSimulateCommand() {
  const Option file{"fabric", Type::kInput, "A file from `fabric design` or `fabric import`; by default the system's"};
  return {
      "fabric simulate",
      "Run collectives on a fabric, and find the hottest links",
      Concatenated({{file}, TrafficOptions(""), FabricSystemOptions()}),
      {"podplan fabric simulate --fabric examples/fabric.yaml --collective all_to_all --size 256MiB --routing ecmp",
       "podplan fabric simulate --fabric examples/fabric.yaml --collective all_reduce --jobs 4 --placement scattered",
       "podplan fabric simulate --fabric examples/fabric.yaml --collective all_to_all --fail spine0"},
      Simulate};
}

}  // namespace podplan::commands
