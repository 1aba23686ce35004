#include "diagnose/nccl/shortfall.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnose/nccl/log_findings.h"

namespace podplan::diagnose {
namespace {

constexpr double kSevere = 4;  // A slowdown beyond what sharing or throttling a link explains.
constexpr std::string_view kPortAdvice = "See which ports are active on that node.";
constexpr std::string_view kPortCheck = "ibv_devinfo | grep -E 'hca_id|state'";
constexpr std::string_view kAcsCheck = "sudo lspci -vvv | grep ACSCtl";

bool CrossesNetwork(const Run& run, const hardware::System* system) {
  if (system != nullptr && run.nodes != 1 && (!run.nodes || system->ScaleUpGpus() > system->gpus_per_node)) {
    return run.ranks > system->ScaleUpGpus();
  }
  return run.SpansNodes();
}

void InsideDomain(const Run& run, Finding& finding) {
  if (!run.nodes) finding.causes.emplace_back("The ranks were on several nodes, which the log does not show.");
  if (run.nodes > 1) {
    finding.causes.emplace_back(
        "The nodes are not in one NVLink domain, or its IMEX service is down, so they used the network.");
  }
  if (run.clues[Clue::kViaSharedMemory]) {
    finding.causes.emplace_back("GPUs without peer access exchange data through host memory, as the log shows.");
  }
  finding.causes.insert(
      finding.causes.end(),
      {"A setting such as NCCL_P2P_DISABLE, or a wrong topology or graph file, keeps NCCL off the fast links.",
       "Links between the GPUs are down, or a PCIe link came up narrow or slow.",
       "PCIe ACS sends transfers between GPUs through the CPU.", "A GPU is throttled, or busy with another job."});
  finding.advice = "The table alone cannot tell these apart. Check the links between the GPUs.";
  finding.command = run.OnAmd() ? "rocm-smi --showtopo" : "nvidia-smi topo -m && nvidia-smi nvlink --status";
}

void FarTooSlow(const Run& run, Finding& finding) {
  const Clues& clues = run.clues;
  if (clues.network.empty() && !clues[Clue::kViaGdr]) {
    finding.causes.emplace_back("NCCL fell back to TCP sockets: the RDMA devices or the network's plugin are missing.");
  }
  if (!clues[Clue::kViaGdr]) finding.causes.emplace_back("GPUDirect RDMA is off.");
  finding.causes.insert(finding.causes.end(),
                        {"The network plugin does not match this version of NCCL.", "All traffic shares one NIC.",
                         "A link is faulty, or RoCE is dropping packets."});
  if (!clues[Clue::kViaGdr]) {
    finding.advice = "The table alone cannot tell these apart. Give podplan what this command prints.";
    finding.command = RerunCommand(run);
  } else if (clues.network.starts_with("IB")) {
    finding.advice = "The log cannot tell these apart. See whether NCCL's own transport is faster.";
    finding.command = RerunCommand(run, "NCCL_NET_PLUGIN=none");
  } else {
    finding.advice = "The log cannot tell these apart. See which plugin and NICs this command lists.";
    finding.command = RerunCommand(run, "NCCL_DEBUG_SUBSYS=INIT,NET");
  }
}

// Three faults leave the same plateau, at a simple fraction of the right one.
void PartOfTheRate(const Run& run, const Comparison& comparison, Finding& finding) {
  const hardware::System* system = comparison.expectation.system;
  const double share = 1 / comparison.top.slowdown();
  const int nics = system == nullptr ? 0 : system->nics_per_node;
  if (run.clues.rdma_devices == 0 || run.clues.rdma_devices != nics) {
    const double working = std::round(share * nics);
    finding.causes.push_back(
        working >= 1 && run.ranks >= run.nodes.value_or(1) * nics
            ? fmt::format("Only some NICs carry traffic: {} of {} would give this plateau.", working, nics)
            : "Only some NICs carry traffic.");
  }
  finding.causes.insert(finding.causes.end(),
                        {"PCIe ACS sends GPUDirect traffic through the CPU, which about halves it.",
                         "ECMP puts several flows on one uplink, or the uplinks are oversubscribed.",
                         "One node is slow, and sets the pace for all."});
  if (nics > 0 && run.clues.rdma_devices == nics) {
    finding.causes.emplace_back("Every NIC was found, but a wrong topology file leaves some idle.");
  }
  if (!run.clues[Clue::kViaGdr]) finding.causes.emplace_back("GPUDirect RDMA is off.");
  const bool debugged = !run.clues.network.empty() || run.clues[Clue::kViaGdr];
  finding.advice = fmt::format(
      "The table alone cannot tell these apart. {}; if that is in order, test the hosts in pairs "
      "with 'podplan nccl-job pairs'.",
      debugged ? "Look for SrcValid+, which means that ACS is on" : "Count the NICs that this command lists");
  finding.command = debugged ? std::string(kAcsCheck) : RerunCommand(run);
}

}  // namespace

bool LacksNics(const Run& run, const hardware::System* system) {
  if (system == nullptr || run.clues.rdma_devices == 0 || !CrossesNetwork(run, system)) return false;
  const int per_node = run.nodes ? *run.ranks * run.groups / *run.nodes : system->gpus_per_node;
  return run.clues.rdma_devices < std::min(per_node, system->nics_per_node);
}

void ExplainLag(const Run& run, const Comparison& comparison, Finding& finding) {
  const Range& top = comparison.top;
  const auto& ring_time = comparison.expectation.ring_time;
  if (ring_time && top.measured.time < ring_time(top.measured.size) * 1.1) {
    finding.causes.emplace_back("NCCL ran a ring, and this is a ring's speed: NCCL_ALGO, or no NVLS.");
  } else {
    finding.causes.emplace_back("Another version of NCCL or of its plugin, or other settings.");
  }
  finding.causes.emplace_back(CrossesNetwork(run, comparison.expectation.system)
                                  ? "Other traffic, uneven routing, or one slow NIC."
                                  : "A throttled GPU, or one link that is down.");
  finding.advice = "Compare it with a --baseline from the same cluster, or see what NCCL picks at each size.";
  finding.command = RerunCommand(run, "NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING");
  for (const auto& [name, setting] : run.clues.settings) finding.evidence.push_back(setting);
}

void ExplainShortfall(const Run& run, const Comparison& comparison, Finding& finding) {
  if (const std::vector<Finding> paths = TransportFindings(run); std::ranges::any_of(paths, &Finding::fault)) {
    finding.causes = {std::ranges::find_if(paths, &Finding::fault)->summary};
    finding.advice = "Put that right first, then run the test again.";
    return;
  }
  const hardware::System* system = comparison.expectation.system;
  const bool network = CrossesNetwork(run, system);
  if (LacksNics(run, system)) {
    finding.evidence.push_back(run.clues[Clue::kRdmaDevices]);
    finding.causes.push_back(
        fmt::format("NCCL found only {} of the {} NICs on a node: the others are down, hidden from the "
                    "job, or left out by NCCL_IB_HCA.",
                    run.clues.rdma_devices, system->nics_per_node));
    finding.advice = kPortAdvice;
    finding.command = kPortCheck;
  } else if (run.clues.rdma_devices < run.clues.most_rdma_devices && network) {
    finding.evidence.push_back(run.clues[Clue::kRdmaDevices]);
    finding.causes.push_back(fmt::format("NCCL found {} NICs on one node and {} on another: some are down or hidden.",
                                         run.clues.rdma_devices, run.clues.most_rdma_devices));
    finding.advice = kPortAdvice;
    finding.command = kPortCheck;
  } else if (!network) {
    InsideDomain(run, finding);
  } else if (comparison.top.slowdown() > kSevere) {
    FarTooSlow(run, finding);
  } else {
    PartOfTheRate(run, comparison, finding);
  }
  if (system != nullptr && network) {
    finding.causes.push_back(fmt::format(
        "The cluster has fewer or slower NICs than {} by design: give the real ones with --set.", system->name));
  }
  for (const auto& [name, setting] : run.clues.settings) finding.evidence.push_back(setting);
}

}  // namespace podplan::diagnose
