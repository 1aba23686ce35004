// Designing and simulating fabrics: whole answers, the error of the approximations, and SimGrid on the same routes.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "commands/run.h"
#include "fabric/designs.h"
#include "io/fabric/fabric_file.h"
#include "simulate/runs.h"
#ifdef PODPLAN_SIMGRID
#include "simulate/simgrid_oracle.h"
#endif

namespace podplan {
namespace {

using collective::Algorithm;
using collective::Op;
using simulate::Routing;

// Of the process so far, so the benchmarks run from the smallest up.
void ReportMemory(benchmark::State& state) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mib"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

fabric::Graph Hosts(int count) { return test::Built({.gpus = count, .radix = 64}).graph; }

fabric::Graph Rails16384() {
  return test::Built({.topology = fabric::Topology::kRail,
                      .gpus = 16384,
                      .gpus_per_node = 8,
                      .radix = 64,
                      .scale_up = test::kNvlink})
      .graph;
}

// The whole command, from reading the fabric file.
commands::Request Simulation(io::Files& files, const fabric::Graph& graph, const commands::TypedOptions& options) {
  files.Write("fabric.yaml", io::WriteFabric(graph));
  commands::Request request{"fabric simulate", options};
  request.options.insert(request.options.end(), {{"fabric", "fabric.yaml"}, {"size", "256MiB"}, {"ideal", "true"}});
  return request;
}

const commands::TypedOptions& AllToAllOptions() {
  static const commands::TypedOptions options = {{"collective", "all_to_all"}, {"routing", "ecmp"}};
  return options;
}

void Repeat(benchmark::State& state, const commands::Request& request, io::Files& files) {
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
  ReportMemory(state);
}

void AllToAll(benchmark::State& state) {
  io::MemoryFiles files;
  Repeat(state, Simulation(files, Hosts(static_cast<int>(state.range(0))), AllToAllOptions()), files);
}
BENCHMARK(AllToAll)->Arg(256)->Arg(1024)->Unit(benchmark::kMillisecond);

void Ring16384(benchmark::State& state, const char* routing) {
  io::MemoryFiles files;
  Repeat(state,
         Simulation(files, Rails16384(), {{"collective", "all_reduce"}, {"algorithm", "ring"}, {"routing", routing}}),
         files);
}
BENCHMARK_CAPTURE(Ring16384, spray, "spray")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Ring16384, ecmp, "ecmp")->Unit(benchmark::kMillisecond);

// With its fabric file.
void Design131072(benchmark::State& state) {
  io::MemoryFiles files;
  Repeat(state,
         {"fabric design", {{"topology", "rail"}, {"gpus", "131072"}, {"radix", "128"}, {"save", "fabric.yaml"}}},
         files);
}
BENCHMARK(Design131072)->Unit(benchmark::kMillisecond);

// Two scattered jobs that share the uplinks, so that the solver runs.
void TwoAllToAlls2400(benchmark::State& state, const char* routing) {
  io::MemoryFiles files;
  const commands::TypedOptions options = {
      {"collective", "all_to_all"}, {"routing", routing}, {"jobs", "2"}, {"placement", "scattered"}};
  const fabric::Graph graph =
      test::Built({.gpus = 2400, .gpus_per_node = 8, .radix = 64, .scale_up = test::kNvlink}).graph;
  Repeat(state, Simulation(files, graph, options), files);
}
BENCHMARK_CAPTURE(TwoAllToAlls2400, spray, "spray")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(TwoAllToAlls2400, ecmp, "ecmp")->Unit(benchmark::kMillisecond);

// Each job's time against an exact run, over 60 draws of three scattered jobs of different sizes on 96 hosts at 3:1.
// Three rings of 32 ranks have 6 phases of 96 flows, so `slices` runs each phase in that many pieces; 0 merges nothing.
void Approximation(benchmark::State& state, Op op, Algorithm algorithm, int slices) {
  const fabric::Graph graph = test::Built({.gpus = 96, .radix = 16, .leaf_taper = 3}).graph;
  const simulate::Network network(graph, {.fabric = {1, Microseconds(3.76)}});
  std::vector<double> errors;
  for ([[maybe_unused]] auto iteration : state) {
    std::mt19937 random(1);
    for (int draw = 0; draw < 60; ++draw) {
      auto jobs = test::Jobs(graph, op, algorithm, {}, 3, simulate::Placement::kScattered, random());
      for (simulate::Job& job : jobs) job.size = MiB(test::Between(random, 16, 1024));
      simulate::Options options{static_cast<Routing>(draw % 2), random()};
      if (slices > 0) options.flow_budget = slices * 6 * 96;
      const simulate::Simulation run = Simulate(network, jobs, options);
      const simulate::Simulation exact = Simulate(network, jobs, test::Exact(options));
      for (std::size_t job = 0; job < jobs.size(); ++job) {
        errors.push_back(100 * std::abs(run.jobs[job].time / exact.jobs[job].time - 1));
      }
    }
  }
  std::ranges::sort(errors);
  state.counters["median_percent"] = errors[errors.size() / 2];
  state.counters["worst_percent"] = errors.back();
}
BENCHMARK_CAPTURE(Approximation, all_to_all, Op::kAllToAll, Algorithm::kDirect, 0)->Iterations(1);
BENCHMARK_CAPTURE(Approximation, ring, Op::kAllReduce, Algorithm::kRing, 0)->Iterations(1);
BENCHMARK_CAPTURE(Approximation, ring_in_16_pieces, Op::kAllReduce, Algorithm::kRing, 16)->Iterations(1);
BENCHMARK_CAPTURE(Approximation, ring_in_4_pieces, Op::kAllReduce, Algorithm::kRing, 4)->Iterations(1);

#ifdef PODPLAN_SIMGRID
// CPU time of SimGrid's run alone, at its fastest, which is with no latency, against podplan's whole command.
void SimGridAllToAll(benchmark::State& state) {
  constexpr unsigned kMostSeconds = 60;
  const fabric::Graph graph = Hosts(static_cast<int>(state.range(0)));
  io::MemoryFiles files;
  const commands::Request request = Simulation(files, graph, AllToAllOptions());
  for ([[maybe_unused]] auto iteration : state) {
    const std::clock_t start = std::clock();
    const Value ours = commands::Run(request, {files}).json;
    const double cpu_s = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    const simulate::Network network(graph, {});
    const test::SimGridTimes theirs =
        test::RunSimGrid(network, test::Jobs(graph, Op::kAllToAll, Algorithm::kDirect, MiB(256)), 1, kMostSeconds);
    const double their_cpu_s = theirs.ends.empty() ? kMostSeconds : theirs.cpu_s;
    state.SetIterationTime(their_cpu_s);
    state.counters["podplan_ms"] = 1000 * cpu_s;
    state.counters["times_faster"] = their_cpu_s / cpu_s;
    if (theirs.ends.empty()) {
      state.SetLabel("at least: SimGrid did not finish");
      continue;
    }
    const double transfer_s = ours["time_s"].number() - ours["round_latency_s"].number();
    state.counters["apart_percent"] = 100 * std::abs(transfer_s / theirs.ends[0] - 1);
  }
}
BENCHMARK(SimGridAllToAll)
    ->Arg(128)
    ->Arg(256)
    ->Arg(1024)
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
#endif

}  // namespace
}  // namespace podplan
