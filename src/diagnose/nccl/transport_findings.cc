#include <fmt/core.h>

#include <algorithm>

#include "diagnose/nccl/log_findings.h"
#include "diagnose/nccl/substrings.h"

namespace podplan::diagnose {
namespace {

void AddSettings(const Run& run, std::initializer_list<const char*> names, Finding& finding) {
  for (const char* name : names) {
    if (const auto set = run.clues.settings.find(name); set != run.clues.settings.end()) {
      finding.evidence.push_back(set->second);
    }
  }
}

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
          run.clues.rdma_devices, run.clues.most_rdma_devices),
      .evidence = Seen(run, {Clue::kRdmaDevices})};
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
  AddSettings(run, {"NCCL_IB_DISABLE", "NCCL_NET", "NCCL_IB_HCA"}, finding);
  finding.causes = {
      "The RDMA devices, libibverbs or the network's NCCL plugin are missing, often only in the container.",
      "NCCL_IB_DISABLE, NCCL_NET or NCCL_IB_HCA rules the devices out.", "Their ports are down.",
      "The cluster has no RDMA network; give a --baseline with NCCL_DEBUG=INFO, or its --system, and this is judged by "
      "its speed alone."};
  finding.advice = "List the devices from where the job runs.";
  finding.command = Has(clues[Clue::kSocketChosen].text, "NET/OFI") ? "fi_info -l" : "ibv_devinfo";
  return finding;
}

// Consumer GPUs never have GPUDirect RDMA. A plugin's network often lacks it too, unless the GPUs are of the kinds that
// are sold with it.
bool GdrExpected(const Run& run) {
  if (HasAny(run.gpu, {"GeForce", "TITAN", "Radeon RX"}) || Has(run.clues.network, "Socket")) return false;
  return run.clues.network.starts_with("IB") || Has(run.clues[Clue::kViaStagedNet].text, "NET/IB") ||
         HasAny(run.gpu, {"A100", "A800", "H100", "H20", "H800", "B200", "B300", "Instinct"});
}

std::optional<Finding> GpuDirect(const Run& run) {
  const Clues& clues = run.clues;
  std::vector<std::string> without;
  for (const auto& [host, direct] : clues.gdr_by_host) {
    // A host has no name where a row ran into its line; its other lines speak for it.
    if (!direct && (!host.empty() || clues.gdr_by_host.size() == 1)) without.push_back(host);
  }
  // NCCL also says "Disabled" of NICs that it goes on not to use, so that line counts only where no connection is
  // shown.
  const bool said_only = clues.gdr_by_host.empty() && clues[Clue::kGdrDisabled] && run.nodes > 1 &&
                         !clues[Clue::kViaSocket] && !clues[Clue::kSocketChosen] && !clues[Clue::kViaMultiNodeNvlink];
  if ((without.empty() && !said_only) || (clues[Clue::kSocketChosen] && !clues[Clue::kViaGdr])) return std::nullopt;
  const bool some = static_cast<bool>(clues[Clue::kViaGdr]);
  Finding finding{.code = "gpudirect_off",
                  .summary = fmt::format("GPUDirect RDMA is off{}: network traffic is staged in host memory.",
                                         some ? " on " + Abridged(without) : ""),
                  .evidence = Seen(run, {Clue::kGdrDisabled, Clue::kViaStagedNet})};
  if (!some && !GdrExpected(run)) {
    finding.summary += " This GPU or network may not offer it.";
    return finding;
  }
  finding.verdict = Verdict::kDegraded;
  finding.summary += " Bandwidth is then lower, and can be erratic.";
  AddSettings(run, {"NCCL_NET_GDR_LEVEL"}, finding);
  finding.causes = {
      "Neither the peer-memory module nor DMA-BUF is available, as happens after a kernel or driver upgrade.",
      "The NIC is further from the GPU than NCCL_NET_GDR_LEVEL allows, or a virtual machine hides the "
      "PCIe layout."};
  const bool too_far = Has(clues[Clue::kGdrDisabled].text, "distance");
  if (too_far) std::ranges::reverse(finding.causes);
  finding.advice =
      too_far ? "See how far each NIC is from its GPU; the default limit is PXB." : "Check the module on each host.";
  finding.command = too_far ? (run.OnAmd() ? "lspci -tv" : "nvidia-smi topo -m") : "lsmod | grep -E 'peer_?mem'";
  return finding;
}

Finding SharedMemory(const Run& run) {
  Finding finding{.code = "no_peer_access",
                  .summary =
                      "Some GPUs exchange data through host memory. That is normal on PCIe boxes; between GPUs "
                      "with NVLink it is a fault.",
                  .evidence = Seen(run, {Clue::kViaSharedMemory}),
                  .advice = "See which GPUs can reach each other.",
                  .command = run.OnAmd() ? "rocm-smi --showtopo" : "nvidia-smi topo -p2p r"};
  AddSettings(run, {"NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL"}, finding);
  return finding;
}

}  // namespace

std::vector<Finding> TransportFindings(const Run& run) {
  std::vector<Finding> findings;
  if (auto sockets = Sockets(run)) findings.push_back(std::move(*sockets));
  if (auto direct = GpuDirect(run)) findings.push_back(std::move(*direct));
  if (run.clues[Clue::kViaSharedMemory]) findings.push_back(SharedMemory(run));
  if (run.clues.rdma_devices < run.clues.most_rdma_devices && run.SpansNodes()) findings.push_back(UnevenNics(run));
  return findings;
}

}  // namespace podplan::diagnose
