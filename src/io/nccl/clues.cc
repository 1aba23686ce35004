#include "io/nccl/clues.h"

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "io/nccl/headings.h"

namespace podplan::io {
namespace {

using diagnose::Clue;
using diagnose::Clues;
using diagnose::Line;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kLongestExcerpt = 200;
constexpr std::size_t kMostHosts = 100'000;

// Variables that can cap a run's speed.
constexpr std::string_view kLimitingSettings[] = {
    "NCCL_ALGO",          "NCCL_PROTO",       "NCCL_IB_DISABLE", "NCCL_IB_HCA",      "NCCL_NET",
    "NCCL_NET_GDR_LEVEL", "NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL",  "NCCL_SHM_DISABLE", "NCCL_NVLS_ENABLE",
    "NCCL_MNNVL_ENABLE",  "NCCL_GRAPH_FILE",  "NCCL_TOPO_FILE",  "NCCL_MAX_CTAS",    "NCCL_MAX_NCHANNELS",
};

std::string Excerpt(std::string_view text) { return Printable(Trim(Trim(text).substr(0, kLongestExcerpt))); }

// The count that follows `label`, or 0.
int CountAfter(std::string_view text, std::string_view label) {
  const auto at = text.find(label);
  const auto count = at == kNowhere ? std::nullopt : LeadingNumber(text.substr(at + label.size()));
  return count && *count <= kMostGpus ? static_cast<int>(*count) : 0;
}

// A sender may stage its data by design, so only the receiving end shows whether GPUDirect RDMA works.
void ReadConnection(const DebugLine& debug, Line line, Clues& clues) {
  const std::string_view message = debug.message;
  const auto via = message.find("via ");
  if (via == kNowhere) return;
  const std::string_view transport = message.substr(via + 4);
  if (transport.starts_with("NET/Socket")) {
    Note(clues, Clue::kViaSocket, line, message);
  } else if (transport.starts_with("NET/") && message.substr(0, via).ends_with("[receive] ")) {
    const bool direct = Has(transport, "/GDRDMA");
    Note(clues, direct ? Clue::kViaGdr : Clue::kViaStagedNet, line, message);
    if (clues.gdr_by_host.size() < kMostHosts) {
      clues.gdr_by_host[std::string(debug.host().substr(0, kLongestExcerpt))] |= direct;
    }
  } else if (transport.starts_with("SHM") || transport.starts_with("direct shared memory")) {
    Note(clues, Clue::kViaSharedMemory, line, message);
  } else if (transport.starts_with("P2P/MNNVL")) {
    Note(clues, Clue::kViaMultiNodeNvlink, line, message);
  }
}

// "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>"
void ReadDeviceList(const DebugLine& debug, Line line, Clues& clues) {
  const std::string_view message = debug.message;
  const std::string_view list = message.substr(0, message.find(';'));
  int devices = 0;
  for (auto at = list.find('['); at != kNowhere; at = list.find('[', at + 1)) {
    if (LeadingNumber(list.substr(at + 1, 4))) ++devices;
  }
  clues.most_rdma_devices = std::max(clues.most_rdma_devices, devices);
  if (devices == 0 || (clues.rdma_devices > 0 && devices >= clues.rdma_devices)) return;
  clues.rdma_devices = devices;
  clues[Clue::kRdmaDevices] = {};
  Note(clues, Clue::kRdmaDevices, line, std::string(debug.host()) + ": " + std::string(list));
}

void ReadSetting(std::string_view message, Line line, Clues& clues) {
  constexpr std::string_view kLink = " set by environment to ";
  const auto link = message.find(kLink);
  const std::string_view name = message.substr(0, link);
  if (link == kNowhere || std::ranges::find(kLimitingSettings, name) == std::end(kLimitingSettings)) return;
  const auto [setting, fresh] = clues.settings.try_emplace(std::string(name));
  if (!fresh) return;
  std::string value = Excerpt(message.substr(link + kLink.size()));
  if (value.ends_with('.')) value.pop_back();
  setting->second = {line, setting->first + "=" + value};
}

// "comm 0x1 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0 MNNVL 0". An NVLink domain counts as one node there.
void ReadCommunicator(std::string_view message, Line line, diagnose::Transcript& transcript) {
  transcript.debug_ranks =
      std::max({transcript.debug_ranks, CountAfter(message, "nranks "), CountAfter(message, "nRanks ")});
  if (CountAfter(message, "MNNVL ") > 0) {
    Note(transcript.run.clues, Clue::kViaMultiNodeNvlink, line, message);
  } else {
    transcript.debug_nodes = std::max(transcript.debug_nodes, CountAfter(message, "nNodes "));
  }
}

void NoteKnownError(std::string_view text, Line line, Clues& clues) {
  const diagnose::KnownError* error = diagnose::KnownErrorIn(text);
  if (error == nullptr || (clues.known_error != nullptr && clues.known_error <= error)) return;
  clues.known_error = error;
  clues[Clue::kKnownError] = {};
  Note(clues, Clue::kKnownError, line, text);
}

}  // namespace

void Note(Clues& clues, Clue clue, Line line, std::string_view text) {
  diagnose::Sighting& sighting = clues[clue];
  if (sighting.count++ > 0) return;
  sighting.line = line;
  sighting.text = Excerpt(text);
}

std::optional<DebugLine> AsDebugLine(std::string_view line) {
  constexpr std::size_t kMarkLength = std::string_view("NCCL INFO ").size();
  auto mark = line.find("NCCL INFO ");
  const bool warning = mark == kNowhere;
  if (warning) mark = line.find("NCCL WARN ");
  if (mark == kNowhere) return std::nullopt;
  std::string_view before = line.substr(0, mark);
  // A warning starts a line of its own, and its message keeps the source file that precedes the mark.
  if (warning) return DebugLine{{}, line.substr(before.rfind(']') + 1), true};
  for (int field = 0; field < 2; ++field) before = before.substr(0, before.rfind(':'));
  return DebugLine{before, line.substr(mark + kMarkLength)};
}

void ReadDebugLine(const DebugLine& debug, Line line, diagnose::Transcript& transcript) {
  Clues& clues = transcript.run.clues;
  const std::string_view message = debug.message;
  constexpr std::string_view kProvider = "NET/OFI Selected ";
  if (debug.warning ? Has(message, kProvider) : message.starts_with(kProvider)) {
    if (HasAny(message, {"rovider is tcp", "rovider is sockets"})) Note(clues, Clue::kSocketChosen, line, message);
  } else if (debug.warning) {
    Note(clues, Has(message, "libibverbs") ? Clue::kNoRdmaDevice : Clue::kWarning, line, message);
    NoteKnownError(message, line, clues);
  } else if (message.starts_with("Channel ") || message.starts_with("Ring ")) {
    ReadConnection(debug, line, clues);
  } else if (message.starts_with("comm ") || message.starts_with("ncclCommInit")) {
    ReadCommunicator(message, line, transcript);
  } else if (message.starts_with("NCCL_")) {
    ReadSetting(message, line, clues);
  } else if (constexpr std::string_view kUsing = "Using network "; message.starts_with(kUsing)) {
    if (clues.network.empty()) clues.network = Excerpt(message.substr(kUsing.size()));
    if (message.starts_with("Using network Socket")) Note(clues, Clue::kSocketChosen, line, message);
  } else if (message.starts_with("NCCL version ")) {
    std::string& library = transcript.run.library;
    if (library.empty()) library = LibraryIn(message, LineWords(message).all());
  } else if (message.starts_with("NET/IB : Using")) {
    ReadDeviceList(debug, line, clues);
  } else if (message.starts_with("NET/IB : No device found") || message.starts_with("Failed to open libibverbs")) {
    Note(clues, Clue::kNoRdmaDevice, line, message);
  } else if (Has(message, "GPU Direct RDMA Disabled")) {
    Note(clues, Clue::kGdrDisabled, line, message);
  } else if (message.starts_with("NVLS multicast support is not") || Has(message, "channels, 0 nvls channels")) {
    Note(clues, Clue::kNvlsOff, line, message);
  }
}

bool IsTestFailure(std::string_view text) {
  return HasAny(text,
                {"Test NCCL failure", "Test CUDA failure", "Test HIP failure", ": Test failure ", ": Test timeout",
                 " failure common.cu:", "Invalid number of GPUs:", "The number of requested GPUs ("});
}

void ReadErrorLine(std::string_view text, Line line, Clues& clues) {
  Note(clues, Clue::kTestFailure, line, text);
  NoteKnownError(text, line, clues);
}

bool ReportsKill(std::string_view text) {
  return HasAny(
      text, {"Segmentation fault", "Bus error", "DUE TO TIME LIMIT", "DUE TO NODE FAILURE", "CANCELLED AT",
             "exited on signal", ": Killed", "Out Of Memory", "Exited with exit code", "exited with non-zero status"});
}

bool ReportsLaunchError(std::string_view text) {
  return HasAny(text, {"not enough slots", "srun: error", "error while loading shared libraries", "command not found",
                       "execve():", "unable to launch the specified", "unable to find the specified",
                       "unable to reliably start", "Host key verification failed", "Could not resolve hostname",
                       "ssh: connect to host", "Permission denied (", "error occurred in MPI_Init"});
}

}  // namespace podplan::io
