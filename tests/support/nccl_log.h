// Writes made-up nccl-tests output, for a run whose time is latency + size / algbw.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "io/nccl/log.h"

namespace podplan::test {

inline constexpr std::int64_t kMiB = 1 << 20;
inline constexpr std::int64_t kGiB = 1 << 30;

struct NcclLog {
  std::string test = "all_reduce";  // Or all_gather, reduce_scatter, alltoall.
  std::vector<std::string> hosts = {"a", "b", "c", "d"};
  int per_node = 8;
  std::string gpu = "NVIDIA H100 80GB HBM3";
  double latency_us = 35;
  double busbw_gb = 370;
  std::int64_t first = 1024;
  std::int64_t last = 8 * kGiB;
  std::map<std::int64_t, double> slowdowns;  // By size, of both halves.
  std::string debug;                         // Lines between the ranks and the table.
  int first_device = 0;

  int ranks() const { return static_cast<int>(hosts.size()) * per_node; }
  double factor() const { return (test == "all_reduce" ? 2.0 : 1.0) * (ranks() - 1) / ranks(); }

  std::string Header() const {
    std::string text = fmt::format(
        "# Collective test starting: {}_perf\n"
        "# nThread 1 nGpus 1 minBytes {} maxBytes {} step: 2(factor) warmup iters: 5 iters: 20 validation: 1\n",
        test, first, last);
    for (int rank = 0; rank < ranks(); ++rank) {
      const int device = first_device + rank % per_node;
      text += fmt::format("#  Rank {:2} Group  0 Pid {:6} on {:>10} device {:2} [0000:{:02x}:00] {}\n", rank,
                          100 + rank, hosts[rank / per_node], device, 16 * device, gpu);
    }
    return text + debug +
           "#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   "
           "busbw #wrong\n";
  }

  std::string Rows() const {
    std::string text;
    for (std::int64_t size = first; size <= last; size *= 2) {
      const double slowdown = slowdowns.contains(size) ? slowdowns.at(size) : 1;
      const double time = (latency_us + static_cast<double>(size) * factor() / busbw_gb / 1e3) * slowdown;
      const double algbw = static_cast<double>(size) / time / 1e3;
      const std::string half = fmt::format("  {:7.2f}  {:6.2f}  {:6.2f}", time, algbw, algbw * factor());
      text += fmt::format("{0:12}  {1:12}     float  {2:>6}      -1{3}      0{3}  {4:>5}\n", size,
                          size / 4 / (test == "all_reduce" ? 1 : ranks()),
                          test.find("reduce") == std::string::npos ? "none" : "sum", half,
                          test == "alltoall" ? "N/A" : "0");
    }
    return text;
  }

  std::string Text() const {
    return Header() + Rows() + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 99\n";
  }
};

// One line of NCCL_DEBUG=INFO output.
inline std::string Info(const std::string& host, const std::string& message) {
  return host + ":100:101 [0] NCCL INFO " + message + "\n";
}

// The line in which a host lists its NICs.
inline std::string Devices(const std::string& host, int count) {
  std::string list;
  for (int device = 0; device < count; ++device) list += fmt::format(" [{0}]mlx5_{0}:1/IB", device);
  return Info(host, "NET/IB : Using" + list + " [RO]; OOB eth0:192.0.2.1<0>");
}

inline std::vector<diagnose::Run> ReadRuns(const std::string& text) {
  std::istringstream in(text);
  return io::ReadNcclLog(in, "run.log");
}

}  // namespace podplan::test
