#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdint>
#include <istream>
#include <string>

#include "commands/run.h"
#include "io/files.h"
#include "io/nccl/log.h"
#include "support/fake_cluster.h"

namespace podplan {
namespace {

// What 16 hosts print while they connect, in about the proportions of a real log.
std::string Noise() {
  std::string text;
  for (int rank = 0; rank < 128; ++rank) {
    const auto say = [&](const std::string& message) {
      text += test::Info(fmt::format("gpu{:03}", rank / 8), message);
    };
    say("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [2]mlx5_2:1/IB [3]mlx5_3:1/IB [RO]; OOB eth0:192.0.2.1<0>");
    say("NCCL_SOCKET_IFNAME set by environment to eth0");
    say("Trees [0] 1/-1/-1->0->-1 [1] 1/-1/-1->0->8 [2] 1/-1/-1->0->7 [3] 1/-1/-1->0->7 [4] -1/-1/-1->0->7");
    for (int channel = 0; channel < 4; ++channel) {
      const std::string link = fmt::format("Channel {:02}/0 : {}[0] -> {}[1]", channel, rank, rank + 1);
      say(link + " via P2P/CUMEM");
      say(link + " [send] via NET/IB/0/GDRDMA");
      say(link + " [receive] via NET/IB/0/GDRDMA");
      say("threadThresholds 8/8/64 | 128/8/64 | 512 | 512");
    }
    say(fmt::format("comm 0x55d9607ee240 rank {} nranks 128 cudaDev 0 nvmlDev 0 busId 61000 - Init COMPLETE", rank));
  }
  return text;
}

// Serves `noise` many times and then `run`, without ever holding the whole.
class NoisyLog : public std::streambuf {
 public:
  NoisyLog(std::string noise, std::int64_t repeats, std::string run)
      : noise_(std::move(noise)), run_(std::move(run)), left_(repeats) {}

 private:
  int_type underflow() override {
    if (left_ < 0) return traits_type::eof();
    std::string& next = left_-- > 0 ? noise_ : run_;
    setg(next.data(), next.data(), next.data() + next.size());
    return traits_type::to_int_type(next.front());
  }

  std::string noise_;
  std::string run_;
  std::int64_t left_;
};

void CountPeak(benchmark::State& state) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_kib"] = static_cast<double>(usage.ru_maxrss);
}

// The peak is the whole process's, so it would rise with the second size if memory grew with the noise.
void StreamNoise(benchmark::State& state) {
  const std::string noise = Noise();
  const std::int64_t repeats = state.range(0) * 1'000'000 / std::ssize(noise);
  for ([[maybe_unused]] auto pass : state) {
    NoisyLog log(noise, repeats, test::NcclLog().Text());
    std::istream in(&log);
    benchmark::DoNotOptimize(io::ReadNcclLog(in, "noisy.log"));
  }
  state.SetBytesProcessed(state.iterations() * repeats * std::ssize(noise));
  CountPeak(state);
}
BENCHMARK(StreamNoise)->ArgName("megabytes")->Arg(10)->Arg(1000)->Unit(benchmark::kMillisecond);

// The whole command, on a ring of pairs with one slow host.
void JudgeFolder(benchmark::State& state) {
  io::MemoryFiles files;
  const std::int64_t logs = state.range(0);
  for (std::int64_t pair = 0; pair < logs; ++pair) {
    const test::NcclLog log{.hosts = {fmt::format("gpu{}", pair), fmt::format("gpu{}", (pair + 1) % logs)},
                            .busbw_gb = pair < 2 ? 240.0 : 470.0,
                            .first = 8};
    files.Write(fmt::format("logs/{}.log", pair), log.Text());
  }
  const commands::Request request{"nccl", {{"logs", "logs"}, {"system", "hgx-h100"}}};
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
}
BENCHMARK(JudgeFolder)->ArgName("logs")->Arg(1000)->Unit(benchmark::kMillisecond);

// The whole command, on 4,096 hosts under 128 leaves: each alone and with four partners. The peak includes the logs.
void BlameFleet(benchmark::State& state) {
  test::FakeCluster cluster{
      .groups = 128, .per_group = 32, .gpus = 8, .faults = {{"h77", 0.86}, {"leaf9", 0.5}, {"leaf70/up", 0.7}}};
  const diagnose::Site site(cluster.Wiring());
  io::MemoryFiles files;
  int logs = 0;
  for (const auto purpose : {diagnose::Purpose::kHosts, diagnose::Purpose::kPairs, diagnose::Purpose::kPairs}) {
    for (const auto& round : PlanTests(purpose, site, {}).rounds) {
      for (const std::string& log : cluster.Logs({{round}})) files.Write(fmt::format("logs/{}.log", logs++), log);
    }
  }
  files.Write("topology.conf", cluster.SlurmTopology());
  const commands::Request request{"fleet", {{"logs", "logs"}, {"topology", "topology.conf"}, {"system", "hgx-h100"}}};
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(commands::Run(request, {files}));
  state.counters["logs"] = logs;
  CountPeak(state);
}
BENCHMARK(BlameFleet)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace podplan
