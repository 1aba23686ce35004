#include <fmt/core.h>

#include <algorithm>

#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {
namespace {

// For a log that names sockets as its network but shows no connection.
bool MustHaveUsedSockets(const Run& run) {
  constexpr Bandwidth kBeyondTcp = GBps(50);
  const auto fast = [&](const Point& point) { return run.Busbw(point.size, point.time) > kBeyondTcp; };
  return run.SpansNodes() && !run.clues[Clue::kViaMultiNodeNvlink] && !run.clues[Clue::kViaGdr] &&
         std::ranges::none_of(run.points, fast);
}

Finding UnevenNics(const Run& run) {
  return {
      .code = "uneven_nics",
      .summary = fmt::format(
          "One host lists {} RDMA devices where another lists {}. Unless they are built differently, some are down.",
          run.clues.FewestNics(), run.clues.MostNics()),
      .evidence = {run.clues.ShortestNicList()}};
}

std::optional<Finding> Sockets(const Run& run) {
  const Clues& clues = run.clues;
  if (!clues[Clue::kViaSocket] && !clues[Clue::kSocketChosen]) return std::nullopt;
  Finding finding{.code = "socket_fallback",
                  .evidence = Seen(run, {Clue::kNoRdmaDevice, Clue::kSocketChosen, Clue::kViaSocket})};
  if (!clues[Clue::kViaSocket] && !MustHaveUsedSockets(run)) {
    finding.code = "socket_unused";
    finding.summary =
        "NCCL chose TCP sockets as its network, but no connection is shown to use them. That is harmless "
        "inside one node or NVLink domain.";
    return finding;
  }
  finding.verdict = Verdict::kDegraded;
  finding.summary = "Traffic went over TCP sockets, which are usually 10 to 100 times slower than RDMA.";
  finding.symptom = "sockets";
  finding.advice = "List the devices from where the job runs.";
  finding.command = Has(clues[Clue::kSocketChosen].text, "NET/OFI") ? "fi_info -l" : "ibv_devinfo";
  return finding;
}

// A plugin's network often lacks GPUDirect RDMA, unless the GPUs are of the kinds that are sold with it.
bool GdrExpected(const Run& run) {
  if (run.family.gpudirect == GpuDirect::kNever || Has(run.clues.network, "Socket")) return false;
  return run.clues.network.starts_with("IB") || Has(run.clues[Clue::kViaStagedNet].text, "NET/IB") ||
         run.family.gpudirect == GpuDirect::kUsual;
}

std::optional<Finding> Staging(const Run& run) {
  const Clues& clues = run.clues;
  std::vector<std::string> without;
  for (const auto& [host, seen] : clues.by_host) {
    if (seen.gpudirect == false) without.push_back(host);
  }
  // A host has no name where a row ran into its line; its other lines speak for it.
  if (without.size() > 1 || clues[Clue::kViaGdr]) std::erase(without, "");
  // NCCL also says "Disabled" of NICs that it goes on not to use, so that line counts only where no connection is
  // shown.
  const bool said_only = !clues[Clue::kViaGdr] && !clues[Clue::kViaStagedNet] && clues[Clue::kGdrDisabled] &&
                         run.nodes > 1 && !clues[Clue::kViaSocket] && !clues[Clue::kSocketChosen] &&
                         !clues[Clue::kViaMultiNodeNvlink];
  if ((without.empty() && !said_only) || (clues[Clue::kSocketChosen] && !clues[Clue::kViaGdr])) return std::nullopt;
  const bool some = static_cast<bool>(clues[Clue::kViaGdr]);
  Finding finding{.code = "gpudirect_off",
                  .summary = fmt::format("GPUDirect RDMA is off{}: network traffic is staged in host memory.",
                                         some ? " on " + Abridged(without) : ""),
                  .evidence = Seen(run, {Clue::kGdrDisabled, Clue::kViaStagedNet})};
  if (!some && !GdrExpected(run)) {
    finding.summary += run.family.gpudirect == GpuDirect::kNever ? " This GPU does not offer it."
                                                                 : " This GPU or network may not offer it.";
    return finding;
  }
  finding.verdict = Verdict::kDegraded;
  finding.summary += " Bandwidth is then lower, and can be erratic.";
  finding.symptom = "gpudirect_off";
  return finding;
}

Finding SharedMemory(const Run& run) {
  Finding finding{.code = "no_peer_access", .evidence = Seen(run, {Clue::kViaSharedMemory})};
  if (run.family.linked) {
    finding.verdict = Verdict::kDegraded;
    finding.summary = "GPUs that have links of their own exchange data through host memory, many times more slowly.";
    finding.symptom = "no_peer_access";
  } else {
    finding.summary =
        "Some GPUs exchange data through host memory. That is normal on PCIe boxes; between GPUs with NVLink it is a "
        "fault.";
  }
  return finding;
}

}  // namespace

std::vector<Finding> TransportFindings(const Run& run) {
  std::vector<Finding> findings;
  if (auto sockets = Sockets(run)) findings.push_back(std::move(*sockets));
  if (auto direct = Staging(run)) findings.push_back(std::move(*direct));
  if (run.clues[Clue::kViaSharedMemory]) findings.push_back(SharedMemory(run));
  if (run.clues.FewestNics() < run.clues.MostNics() && run.SpansNodes()) findings.push_back(UnevenNics(run));
  return findings;
}

}  // namespace podplan::diagnose
