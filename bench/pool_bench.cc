#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cstdint>
#include <random>
#include <string>

#include "commands/run.h"
#include "io/files.h"
#include "io/system/system_file.h"
#include "pool/placement.h"
#include "pool/tiers.h"

namespace podplan {
namespace {

// Demands of 20 to 136 GB on 80 GB GPUs: nearly half overflow, and the pool is 97% full. With teams, each GPU lends
// only to its own team and one other.
pool::Pool CrowdedPool(int gpus, int teams) {
  std::mt19937 random(1);
  pool::Pool pool{.tiers = pool::SystemTiers(io::PresetSystem("hgx-h100"), {}, nullptr)};
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const Bytes demand(std::uniform_int_distribution<std::int64_t>(20'000'000'000, 136'000'000'000)(random));
    pool::Node& node =
        pool.nodes.emplace_back(pool::Node{fmt::format("gpu{}", gpu), pool::Memory::kGpu, gpu, GB(80), demand});
    if (teams == 0) continue;
    node.group = fmt::format("team{}", random() % teams);
    node.lends_to = {node.group, fmt::format("team{}", random() % teams)};
  }
  return pool;
}

void Place(benchmark::State& state) {
  const pool::Pool pool = CrowdedPool(static_cast<int>(state.range(0)), static_cast<int>(state.range(1)));
  for ([[maybe_unused]] auto pass : state)
    state.counters["loans"] = static_cast<double>(pool::Place(pool).loans.size());
}
BENCHMARK(Place)
    ->ArgNames({"nodes", "teams"})
    ->Args({10'000, 0})
    ->Args({10'000, 50})
    ->Args({100'000, 0})
    ->Unit(benchmark::kMillisecond);

// Jobs of up to 100 GB arrive on random GPUs, grow, read and depart, and keep the pool about two thirds full.
std::string BusyTrace(int gpus, int events) {
  std::mt19937 random(1);
  std::string text;
  for (int gpu = 0; gpu < gpus; ++gpu) text += fmt::format("node gpu{} 80GB\n", gpu);
  const int running = gpus;
  for (int second = 0; second < events / 4 + running; ++second) {
    const auto exists = [&](int job) { return job >= 0 && job < events / 4; };
    if (exists(second))
      text += fmt::format("{}s arrive j{} gpu{} {}GB\n", second, second, random() % gpus, 1 + random() % 100);
    if (const int job = second - running / 4; exists(job)) text += fmt::format("{}s grow j{} 4GB\n", second, job);
    if (const int job = second - running / 2; exists(job)) text += fmt::format("{}s read j{} 1TB\n", second, job);
    if (const int job = second - running; exists(job)) text += fmt::format("{}s depart j{}\n", second, job);
  }
  return text;
}

// The whole command: reading the trace, checking its rules, and playing it with and without a pool.
void Replay(benchmark::State& state) {
  io::MemoryFiles files;
  files.Write("trace", BusyTrace(static_cast<int>(state.range(0)), 1'000'000));
  const commands::Request request{"pool replay", {{"trace", "trace"}, {"system", "hgx-h100"}, {"max-wait", "10min"}}};
  for ([[maybe_unused]] auto pass : state) {
    const Value result = commands::Run(request, {files}).json;
    state.counters["events"] = result["event_count"].number();
    state.counters["loans"] = result["pooled"]["loans"].number();
    state.counters["waited"] = result["pooled"]["waited"].number();
  }
}
BENCHMARK(Replay)->ArgName("nodes")->Arg(256)->Arg(10'000)->MeasureProcessCPUTime()->UseRealTime()->Unit(
    benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
