#include "io/nccl/clues.h"

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "io/nccl/headings.h"
#include "io/nccl/knowledge.h"

namespace podplan::io {
namespace {

using diagnose::Clue;
using diagnose::Clues;
using diagnose::Line;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kLongestExcerpt = 200;
constexpr std::size_t kMostHosts = 100'000;

constexpr std::size_t kTellingLetters = 2;  // Of a network's name, whose end other output may run into.
constexpr std::size_t kMostSettings = 100;
constexpr std::ptrdiff_t kMostUnrecognised = 2;

std::string Excerpt(std::string_view text) { return Printable(Trim(Trim(text).substr(0, kLongestExcerpt))); }

// The count that follows `label`, or 0.
int CountAfter(std::string_view text, std::string_view label) {
  const auto at = text.find(label);
  const auto count = at == kNowhere ? std::nullopt : LeadingNumber(text.substr(at + label.size()));
  return count && *count <= kMostGpus ? static_cast<int>(*count) : 0;
}

diagnose::HostClues& HostOf(const DebugLine& debug, Clues& clues) {
  const std::string_view host = clues.by_host.size() < kMostHosts ? debug.host().substr(0, diagnose::kLongestName) : "";
  const auto known = clues.by_host.find(host);
  return known != clues.by_host.end() ? known->second : clues.by_host[Printable(host)];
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
    std::optional<bool>& ever = HostOf(debug, clues).gpudirect;
    ever = direct || ever == true;
  } else if (transport.starts_with("SHM") || transport.starts_with("direct shared memory")) {
    Note(clues, Clue::kViaSharedMemory, line, message);
  } else if (transport.starts_with("P2P/MNNVL")) {
    Note(clues, Clue::kViaMultiNodeNvlink, line, message);
  }
}

// "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>". Each rank of a host prints it, and a
// shorter copy may have been cut.
void ReadDeviceList(const DebugLine& debug, Line line, Clues& clues) {
  const std::string_view list = debug.message.substr(0, debug.message.find(';'));
  if (Has(list.substr(list.find(':')), "/IB")) Note(clues, Clue::kInfiniband, line, list);
  if (Has(list, "/RoCE")) Note(clues, Clue::kRoce, line, list);
  std::vector<std::string_view> names;
  for (auto at = list.find('['); at != kNowhere; at = list.find('[', at + 1)) {
    if (!LeadingNumber(list.substr(at + 1, 4))) continue;
    const std::string_view rest = list.substr(std::min(list.find(']', at), list.size() - 1) + 1);
    names.push_back(rest.substr(0, std::min(rest.find_first_of(": "), diagnose::kLongestName)));
  }
  diagnose::HostClues& host = HostOf(debug, clues);
  if (names.size() <= host.nics.size()) return;
  host.nics.resize(names.size());
  std::ranges::transform(names, host.nics.begin(), Printable);
  host.nics_line = line;
}

// "NCCL_ALGO set by environment to Ring.", or "NCCL_IB_HCA set to mlx5_0"
void ReadSetting(std::string_view message, Line line, Clues& clues) {
  const std::string_view name = message.substr(0, message.find(' '));
  for (const std::string_view link : {" set by environment to ", " set to "}) {
    if (!message.substr(name.size()).starts_with(link)) continue;
    std::string_view value = Trim(message.substr(name.size() + link.size()));
    if (value.ends_with('.')) value.remove_suffix(1);
    NoteSetting(clues.settings, name, value, line);
  }
}

// "NET/OFI Selected provider is efa", which some versions print as a warning.
void ReadProvider(std::string_view message, Line line, Clues& clues) {
  if (HasAny(message, {"rovider is tcp", "rovider is sockets"})) Note(clues, Clue::kSocketChosen, line, message);
  if (Has(message, "rovider is efa")) Note(clues, Clue::kEfa, line, message);
  if (Has(message, "rovider is cxi")) Note(clues, Clue::kSlingshot, line, message);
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

void NoteMessage(std::string_view text, const diagnose::KnownError* error, std::string_view host, Line line,
                 Clues& clues) {
  const auto alike = std::ranges::count(clues.messages, error, &diagnose::Message::error);
  if (alike >= (error == nullptr ? kMostUnrecognised : 1)) return;
  const std::string excerpt = Excerpt(text);
  if (std::ranges::count(clues.messages, excerpt, &diagnose::Message::text) > 0) return;
  clues.messages.push_back({{line, excerpt}, error, Excerpt(host)});
}

// Where "WARN " stands in "[DEVICE] FILE:LINE WARN MESSAGE", as NCCL wrote it before 2.3.
std::size_t OldWarningMark(std::string_view line) {
  const auto mark = line.find("WARN ");
  const auto device_end = mark == kNowhere ? kNowhere : line.rfind("] ", mark);
  if (device_end == kNowhere || device_end + 2 >= mark) return kNowhere;
  const std::string_view place = Trim(line.substr(device_end + 2, mark - device_end - 2));
  const bool in_source = HasAny(place, {".cu:", ".h:"}) && !Has(place, " ");
  return in_source && NumberIn(place.substr(place.rfind(':') + 1)) ? mark : kNowhere;
}

// "NCCL failure all_reduce.cu:95 'unhandled cuda error'": the early tests' errors lack the word "Test".
bool IsEarlyTestFailure(std::string_view text) {
  constexpr std::string_view kFailure = "failure ";
  const auto at = text.find(kFailure);
  if (at == kNowhere) return false;
  const std::string_view what = text.substr(0, at);
  const std::string_view rest = text.substr(at + kFailure.size());
  const std::string_view place = rest.substr(0, rest.find(' '));
  return (what.ends_with("NCCL ") || what.ends_with("Cuda ")) && Has(place, ".cu:") &&
         LeadingNumber(place.substr(place.rfind(':') + 1));
}

}  // namespace

void NoteIfKnownError(std::string_view text, Line line, Clues& clues) {
  if (const diagnose::KnownError* error = KnownErrorIn(text)) NoteMessage(text, error, {}, line, clues);
}

void NoteSetting(std::map<std::string, diagnose::Evidence, std::less<>>& settings, std::string_view name,
                 std::string_view value, Line line) {
  if (settings.size() >= kMostSettings || settings.contains(name)) return;
  settings[Excerpt(name)] = {line, Excerpt(name) + "=" + Excerpt(value)};
}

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
  if (mark == kNowhere) mark = OldWarningMark(line);
  if (mark == kNowhere) return std::nullopt;
  std::string_view before = line.substr(0, mark);
  // A warning's message keeps the source file that precedes the mark.
  const std::size_t start = warning ? before.rfind(']') + 1 : mark + kMarkLength;
  before = before.substr(0, start);
  for (int field = 0; field < 2; ++field) before = before.substr(0, before.rfind(':'));
  return DebugLine{before, line.substr(start), warning};
}

// Nearly every line of a large log comes here, and in a unit this large GCC would not inline the comparisons.
[[gnu::flatten]] void ReadDebugLine(const DebugLine& debug, Line line, diagnose::Transcript& transcript) {
  Clues& clues = transcript.run.clues;
  const std::string_view message = debug.message;
  constexpr std::string_view kProvider = "NET/OFI Selected ";
  if (debug.warning ? Has(message, kProvider) : message.starts_with(kProvider)) {
    ReadProvider(message, line, clues);
  } else if (debug.warning) {
    if (Has(message, "libibverbs")) Note(clues, Clue::kNoRdmaDevice, line, message);
    NoteMessage(message, KnownErrorIn(message), debug.host(), line, clues);
  } else if (message.starts_with("Channel ") || message.starts_with("Ring ")) {
    ReadConnection(debug, line, clues);
  } else if (message.starts_with("comm ") || message.starts_with("ncclCommInit")) {
    ReadCommunicator(message, line, transcript);
  } else if (message.starts_with("NCCL_")) {
    ReadSetting(message, line, clues);
  } else if (constexpr std::string_view kUsing = "Using network "; message.starts_with(kUsing)) {
    std::string& network = HostOf(debug, clues).network;
    if (network.empty()) network = Excerpt(message.substr(kUsing.size(), kTellingLetters));
    if (clues.network.empty()) clues.network = Excerpt(message.substr(kUsing.size()));
    if (message.starts_with("Using network Socket")) Note(clues, Clue::kSocketChosen, line, message);
  } else if (message.starts_with("NCCL version ")) {
    std::string& library = HostOf(debug, clues).library;
    if (library.empty()) library = LibraryIn(message, LineWords(message).all());
    if (transcript.run.library.empty()) transcript.run.library = library;
  } else if (message.starts_with("NET/IB : Using")) {
    ReadDeviceList(debug, line, clues);
  } else if (message.starts_with("NET/IB : No device found") || message.starts_with("Failed to open libibverbs")) {
    Note(clues, Clue::kNoRdmaDevice, line, message);
  } else if (Has(message, "GPU Direct RDMA Disabled")) {
    Note(clues, Clue::kGdrDisabled, line, message);
  } else if (message.starts_with("NVLS multicast support is not") || Has(message, "channels, 0 nvls channels")) {
    Note(clues, Clue::kNvlsOff, line, message);
  } else if (Has(message, "nvls channels")) {
    Note(clues, Clue::kNvlsOn, line, message);
  } else if (message.starts_with("NET/OFI Running on") && Has(message, "NCCL_TOPO_FILE")) {
    NoteSetting(clues.settings, "NCCL_TOPO_FILE", Trim(message).substr(Trim(message).rfind(' ') + 1), line);
  } else if (message.starts_with("ncclMaxSharedMem")) {
    NoteIfKnownError(message, line, clues);
  }
}

bool IsTestFailure(std::string_view text) {
  return HasAny(text,
                {"Test NCCL failure", "Test CUDA failure", "Test HIP failure", ": Test failure ", ": Test timeout",
                 " failure common.cu:", "Invalid number of GPUs:", "The number of requested GPUs ("}) ||
         IsEarlyTestFailure(text);
}

void ReadErrorLine(std::string_view text, Line line, Clues& clues) {
  Note(clues, Clue::kTestFailure, line, text);
  NoteIfKnownError(text, line, clues);
}

bool ReportsKill(std::string_view text) {
  return HasAny(text, {"Segmentation fault", "Bus error", "DUE TO TIME LIMIT", "DUE TO NODE FAILURE", "CANCELLED AT",
                       "exited on signal", ": Killed", "oom-kill", "oom_kill", "Out Of Memory", "Exited with exit code",
                       "exited with non-zero status"});
}

bool ReportsOtherError(std::string_view text) {
  return HasAny(text, {" ERROR", "libmpi.so", "undefined symbol", "Memory access fault", "Pcie atomics not enabled"});
}

bool ReportsLaunchError(std::string_view text) {
  return HasAny(text, {"not enough slots", "srun: error", "error while loading shared libraries", "command not found",
                       "execve():", "unable to launch the specified", "unable to find the specified",
                       "unable to reliably start", "Host key verification failed", "Could not resolve hostname",
                       "ssh: connect to host", "Permission denied (", "error occurred in MPI_Init"});
}

}  // namespace podplan::io
