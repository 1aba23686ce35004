#include "io/nccl/probes.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "io/field.h"
#include "io/json.h"
#include "io/nccl/headings.h"
#include "io/nccl/knowledge.h"
#include "io/nccl/text.h"

namespace podplan::io {
namespace {

using diagnose::CopyProcess;
using diagnose::CopyTest;
using diagnose::Line;
using diagnose::NicTest;

constexpr int kMostCopyGpus = 1024;

std::string ProbeName(std::string_view text) { return Printable(Trim(text).substr(0, diagnose::kLongestName)); }

std::string_view TextAfter(std::string_view text, std::string_view label) {
  const auto at = text.find(label);
  return at == std::string_view::npos ? std::string_view() : Trim(text.substr(at + label.size()));
}

// "NVIDIA H100 80GB HBM3" of "0: NVIDIA H100 80GB HBM3 (00000000:18:00)"
std::string GpuOfDeviceLine(std::string_view text) {
  return ProbeName(TextAfter(text.substr(0, text.find(" (")), ": "));
}

// The cell of a matrix with this caption, if the row and the column name parts that are measured.
void AddCell(std::string_view caption, int row, int column, double gb_per_s, Line line, CopyTest& test) {
  const bool between_gpus = Has(caption, "GPU(row)") && Has(caption, "GPU(column)");
  if (between_gpus && row == column) return;
  test.cells.push_back({column, between_gpus ? std::optional(row) : std::nullopt, GBps(gb_per_s), line});
}

// Adds the next process. Where each sees only its own GPU, their order on the host numbers the GPUs.
void AddProcess(std::string_view host, std::optional<double> device, std::vector<CopyProcess>& launch) {
  if (std::ssize(launch) >= kMostCopyGpus) return;
  const std::string name = ProbeName(host);
  const auto taken = [&](const CopyProcess& other) { return other.host == name && other.gpu == device; };
  const bool told = device && *device < kMostCopyGpus && std::ranges::none_of(launch, taken);
  const auto earlier = std::ranges::count(launch, name, &CopyProcess::host);
  launch.push_back({name, told ? static_cast<int>(*device) : static_cast<int>(earlier)});
}

// Names the last test of copies. Even under MPI, the others run on the host of the first process.
void NameCopies(std::string name, diagnose::Probes& probes) {
  CopyTest& test = probes.copies.back();
  test.test = std::move(name);
  const bool across = test.test.starts_with("multinode_") && !probes.launches.empty();
  test.launch = across ? std::optional(probes.launches.size() - 1) : std::nullopt;
}

void AddFailedCopies(std::string name, std::string_view error, Line line, diagnose::Probes& probes) {
  probes.copies.push_back({.stop = diagnose::Stop{{line, ProbeName(error)}}});
  NameCopies(std::move(name), probes);
}

// The errors with which perftest may end before it prints its title.
bool IsPerftestSetupError(std::string_view text) {
  return HasAny(text, {"Couldn't allocate MR", "Couldn't create IB resources", "Unable to init the socket connection",
                       "Unable to find the Infiniband/RoCE device", "Couldn't get context for the device"});
}

bool IsPerftestError(std::string_view text) {
  return IsPerftestSetupError(text) ||
         HasAny(text, {"Completion with error", "Failed status ", "Failed to modify QP", "Unable to Connect the HCA",
                       "Failed to exchange data", "Failed to complete run_iter"});
}

// The output of one host.
class ProbeParser {
 public:
  diagnose::Probes probes;

  void Read(std::string_view text, Line line) {
    const LineWords words(text);
    if (words.all().empty()) return;
    if (Has(text, " BW Test")) {
      StartNicTest({.test = ProbeName(text.substr(0, text.find(" Test"))),
                    .ports = Has(text, "Bidirectional") ? 2.0 : 1.0,
                    .line = line});
    } else if (Has(text, " Latency Test") || Has(text, "nvbandwidth Version")) {
      EndNicTest();
    } else if (!in_nic_test_ && IsPerftestSetupError(text)) {
      StartNicTest({.line = line});
      ReadNicError(text, line, probes.nics.back());
    } else if (in_nic_test_) {
      ReadNicLine(text, words.all(), line, probes.nics.back());
    } else {
      ReadCopyLine(text, words.all(), line);
    }
  }

  // One that printed no error has hung if it has no result, or if its sweep broke off within one packet's size.
  void EndNicTest() {
    if (!std::exchange(in_nic_test_, false)) return;
    NicTest& test = probes.nics.back();
    const Bytes reached = test.rows.empty() ? Bytes(0) : test.rows.rbegin()->first;
    const bool broke_off = test.rows.size() > 1 && reached <= KiB(4);
    if (!test.stop && (test.rows.empty() || broke_off)) test.stop = diagnose::Stop{{test.line, ""}};
    if (test.stop) test.stop->reached = reached;
  }

 private:
  void StartNicTest(NicTest test) {
    EndNicTest();
    probes.nics.push_back(std::move(test));
    unit_.reset();
    in_nic_test_ = true;
  }

  // perftest reports one fault in several lines. The first that is recognised says most.
  static void ReadNicError(std::string_view text, Line line, NicTest& test) {
    if (test.stop && test.stop->error != nullptr) return;
    const diagnose::KnownError* error = KnownErrorIn(text);
    if (!test.stop || error != nullptr) test.stop = diagnose::Stop{{line, ProbeName(text)}, error};
  }

  // A RoCE port has LID 0, and its GID follows on a line of its own.
  void ReadNicLine(std::string_view text, WordSpan words, Line line, NicTest& test) {
    if (const std::string_view device = TextAfter(TextAfter(text, "Device "), ":"); Has(text, "Dual-port")) {
      test.device = ProbeName(device);
    } else if (Has(text, "Number of qps")) {
      test.test += ", queue pairs " + ProbeName(WordAfter(words, ":"));
    } else if (Has(text, " address: LID") || words.front() == "GID:") {
      if (words.front() != "GID:") remote_ = Has(text, "remote");
      (remote_ ? test.peer_address : test.address) = ProbeName(WordAfter(words, Has(text, "LID") ? "LID" : "GID:"));
    } else if (const std::string_view unit = TextAfter(text, "BW average["); !unit.empty()) {
      // Before August 2024, MiB/sec was labelled MB/sec.
      unit_ = unit.starts_with("Gb") ? GBps(1.0 / 8) : MiB(1) / Seconds(1);
    } else if (unit_ && words.size() >= 5 && NumberIn(words[0]) && NumberIn(words[3]) > 0) {
      NicTest::Row& row = test.rows[Bytes(*NumberIn(words[0]))];
      if (const Bandwidth rate = *unit_ * *NumberIn(words[3]); rate > row.rate) row = {rate, line};
    } else if (IsPerftestError(text)) {
      ReadNicError(text, line, test);
    } else if (words.front().starts_with("-----") && !test.rows.empty() && !test.stop) {
      in_nic_test_ = false;  // The rule under a whole table.
    }
  }

  // "Running NAME.", a caption, the columns' numbers, each row behind its own, then "SUM NAME". A test may print
  // several matrices.
  void ReadCopyLine(std::string_view text, WordSpan words, Line line) {
    if (NumberIn(words.front())) {
      if (!caption_.empty() && std::exchange(columns_seen_, true)) ReadMatrixRow(AllWords(text), line);
      return;
    }
    const bool after_matrix = !std::exchange(caption_, {}).empty();
    if (words.front() == "Running" && words.size() == 2) {
      running_ = ProbeName(words[1].substr(0, words[1].find('.')));
      matrices_ = 0;
    } else if (words.front() == "Device" && probes.gpu.empty()) {
      probes.gpu = GpuOfDeviceLine(text);
    } else if (words.front() == "Process" && Has(text, "): device ")) {
      ReadProcess(text, words);
    } else if (Has(text, "bandwidth (GB/s)")) {
      caption_ = text;
      columns_seen_ = false;
      probes.copies.emplace_back();
      const std::string number = ++matrices_ == 1 ? "" : " " + std::to_string(matrices_);
      NameCopies(running_.empty() ? ProbeName(text) : running_ + number, probes);
    } else if (words.front() == "SUM" && after_matrix && words.size() > 2) {
      // A paste may have lost its own "Running" line.
      if (running_.empty() || !words[1].starts_with(running_)) NameCopies(ProbeName(words[1]), probes);
    } else if (words.front() == "ERROR:" || words.front() == "Error:" || Has(text, " in expression ")) {
      if (!running_.empty() || Has(text, " in expression ")) AddFailedCopies(running_, text, line, probes);
    }
  }

  void ReadMatrixRow(WordSpan words, Line line) {
    const double row = *NumberIn(words.front());
    for (int column = 0; row < kMostCopyGpus && column < kMostCopyGpus && column + 1 < std::ssize(words); ++column) {
      const auto rate = NumberIn(words[column + 1]);
      if (rate) AddCell(caption_, static_cast<int>(row), column, *rate, line, probes.copies.back());
    }
  }

  // "Process 5 (HOST): device 1: NVIDIA GB200 (00000009:01:00)", in the order of the processes.
  void ReadProcess(std::string_view text, WordSpan words) {
    const std::string_view host = TextAfter(text.substr(0, text.find("): device ")), "(");
    if (words.size() < 2 || host.empty()) return;
    if (words[1] == "0") probes.launches.emplace_back();
    if (probes.launches.empty() || NumberIn(words[1]) != static_cast<double>(probes.launches.back().size())) return;
    const std::string_view device = TextAfter(text, "): device ");
    AddProcess(host, LeadingNumber(device), probes.launches.back());
    if (probes.host.empty()) probes.host = ProbeName(host);
    if (probes.gpu.empty()) probes.gpu = GpuOfDeviceLine(device);
  }

  bool in_nic_test_ = false;
  bool remote_ = false;
  std::optional<Bandwidth> unit_;
  std::string running_;
  int matrices_ = 0;
  std::string caption_;  // Empty outside a matrix of rates.
  bool columns_seen_ = false;
};

// The object that has the key "nvbandwidth", without what a launcher or a progress bar printed round it.
std::string_view NvbandwidthObject(std::string_view text) {
  for (auto at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
    const auto key = text.find_first_not_of(" \t\r\n", at + 1);
    if (key == std::string_view::npos || !text.substr(key).starts_with("\"nvbandwidth\"")) continue;
    text.remove_prefix(at);
    return text.substr(0, text.rfind('}') + 1);
  }
  return text;
}

// "0: NVIDIA GB200 (00000008:01:00): (HOST)"
void ReadDeviceEntries(const std::vector<Field>& entries, diagnose::Probes& probes) {
  std::vector<CopyProcess> launch;
  for (const Field& entry : entries) {
    const std::string device = entry.Text();
    if (probes.gpu.empty()) probes.gpu = GpuOfDeviceLine(device);
    const std::string_view host = TextAfter(device, "): (");
    if (!host.empty()) AddProcess(host.substr(0, host.find(')')), std::nullopt, launch);
  }
  if (launch.empty()) return;
  probes.host = launch.front().host;
  probes.launches.push_back(std::move(launch));
}

void ReadTestcase(const Field& testcase, diagnose::Probes& probes) {
  if (testcase["error"] || (testcase["status"] && Lower(testcase["status"].Text()) == "error")) {
    const std::string error = testcase["error"] ? testcase["error"].Text() : "status: " + testcase["status"].Text();
    return AddFailedCopies(ProbeName(testcase["name"].Text()), error, 0, probes);
  }
  const std::string caption = testcase["bandwidth_description"] ? testcase["bandwidth_description"].Text() : "";
  if (!testcase["bandwidth_matrix"] || !Has(caption, "(GB/s)")) return;
  CopyTest& test = probes.copies.emplace_back();
  NameCopies(ProbeName(testcase["name"].Text()), probes);
  const std::vector<Field> rows = testcase["bandwidth_matrix"].Items();
  for (int row = 0; row < std::min<int>(std::ssize(rows), kMostCopyGpus); ++row) {
    const std::vector<Field> cells = rows[row].Items();
    for (int column = 0; column < std::min<int>(std::ssize(cells), kMostCopyGpus); ++column) {
      if (const auto rate = NumberIn(cells[column].Text())) AddCell(caption, row, column, *rate, 0, test);
    }
  }
}

// "gpu01" of "gpu01: text". The tools' own labels have a capital letter.
std::string_view HostLabel(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  const bool host = word.size() > 1 && word.ends_with(':') && std::islower(static_cast<unsigned char>(word[0])) != 0;
  return host ? word.substr(0, word.size() - 1) : std::string_view();
}

}  // namespace

bool IsProbeLog(std::string_view start) {
  return (HasAny(start, {" BW Test", "nvbandwidth Version", "(column) bandwidth (GB/s)"}) ||
          IsPerftestSetupError(start)) &&
         !Has(start, "nThread");
}

bool IsNvbandwidthJson(std::string_view start) {
  return Has(start, "\"nvbandwidth\"") && HasAny(start, {"\"testcases\"", "\"error\""});
}

std::vector<diagnose::Probes> ReadProbeLog(LogLines& lines, const std::string& name) {
  FileTally tally{name};
  std::map<std::string, ProbeParser> by_host;
  while (const auto text = lines.Next()) {
    tally.CountEntry(lines.number());
    const std::string_view host = HostLabel(*text);
    by_host[ProbeName(host)].Read(text->substr(host.empty() ? 0 : host.size() + 1), lines.number());
  }
  std::vector<diagnose::Probes> all;
  for (auto& [host, parser] : by_host) {
    parser.EndNicTest();
    parser.probes.file = name;
    if (!host.empty()) parser.probes.host = host;
    if (!parser.probes.nics.empty() || !parser.probes.copies.empty()) all.push_back(std::move(parser.probes));
  }
  if (all.empty()) throw InputError(name, "starts like a test of bandwidth, but holds no result");
  return all;
}

diagnose::Probes ParseNvbandwidthJson(std::string_view text, const std::string& name) {
  const Value tree = ParseJson(NvbandwidthObject(text), name);
  const Field root = Field(tree, name)["nvbandwidth"];
  diagnose::Probes probes{.file = name};
  if (root["GPU Device list"]) ReadDeviceEntries(root["GPU Device list"].Items(), probes);
  for (const Field& testcase : root["testcases"] ? root["testcases"].Items() : std::vector<Field>()) {
    ReadTestcase(testcase, probes);
  }
  if (root["error"]) AddFailedCopies("", root["error"].Text(), 0, probes);
  if (probes.copies.empty()) throw InputError(name, "is nvbandwidth's JSON, but holds no bandwidth");
  return probes;
}

}  // namespace podplan::io
