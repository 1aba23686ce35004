#include "io/nccl/probes.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "io/field.h"
#include "io/json.h"
#include "io/nccl/headings.h"
#include "io/nccl/text.h"

namespace podplan::io {
namespace {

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

// The output of one host.
class ProbeParser {
 public:
  diagnose::Probes probes;

  void Read(std::string_view text, Line line) {
    const LineWords words(text);
    if (words.all().empty()) return;
    if (Has(text, " BW Test")) {
      probes.nics.push_back({.test = ProbeName(text.substr(0, text.find(" Test"))), .line = line});
      unit_.reset();
      in_nic_test_ = true;
    } else if (Has(text, " Latency Test") || Has(text, "nvbandwidth Version")) {
      in_nic_test_ = false;
    } else if (in_nic_test_) {
      ReadNicLine(text, words.all(), line, probes.nics.back());
    } else {
      ReadCopyLine(text, words.all(), line);
    }
  }

 private:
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
    } else if (unit_ && words.size() >= 5 && NumberIn(words[0]) && NumberIn(words[3])) {
      const Bandwidth rate = *unit_ * *NumberIn(words[3]);
      if (rate <= test.rate) return;
      test.size = std::max(test.size, Bytes(*NumberIn(words[0])));
      test.rate = rate;
      test.line = line;
    }
  }

  // "Running NAME.", a caption, the columns' numbers, then each row behind its own. A test may print several matrices.
  void ReadCopyLine(std::string_view text, WordSpan words, Line line) {
    if (words.front() == "Running" && words.size() == 2) {
      running_ = ProbeName(words[1].substr(0, words[1].find('.')));
      matrices_ = 0;
    } else if (words.front() == "Device" && probes.gpu.empty()) {
      probes.gpu = GpuOfDeviceLine(text);
    } else if (Has(text, "bandwidth (GB/s)")) {
      caption_ = text;
      columns_seen_ = false;
      probes.copies.push_back({++matrices_ == 1 ? running_ : running_ + " " + std::to_string(matrices_)});
    } else if (!NumberIn(words.front())) {
      caption_.clear();
    } else if (!caption_.empty() && std::exchange(columns_seen_, true) && *NumberIn(words.front()) < kMostCopyGpus) {
      for (int column = 0; column + 1 < std::ssize(words); ++column) {
        const auto rate = NumberIn(words[column + 1]);
        if (rate) AddCell(caption_, static_cast<int>(*NumberIn(words[0])), column, *rate, line, probes.copies.back());
      }
    }
  }

  bool in_nic_test_ = false;
  bool remote_ = false;
  std::optional<Bandwidth> unit_;
  std::string running_;
  int matrices_ = 0;
  std::string caption_;  // Empty outside a matrix of rates.
  bool columns_seen_ = false;
};

// "gpu01" of "gpu01: text". The tools' own labels have a capital letter.
std::string_view HostLabel(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  const bool host = word.size() > 1 && word.ends_with(':') && std::islower(static_cast<unsigned char>(word[0])) != 0;
  return host ? word.substr(0, word.size() - 1) : std::string_view();
}

}  // namespace

bool IsProbeLog(std::string_view start) {
  return HasAny(start, {" BW Test", "nvbandwidth Version", "(column) bandwidth (GB/s)"}) && !Has(start, "nThread");
}

bool IsNvbandwidthJson(std::string_view start) { return Has(start, "\"nvbandwidth\"") && Has(start, "\"testcases\""); }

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
    parser.probes.file = name;
    parser.probes.host = host;
    if (!parser.probes.nics.empty() || !parser.probes.copies.empty()) all.push_back(std::move(parser.probes));
  }
  if (all.empty()) throw InputError(name, "starts like a test of bandwidth, but holds no result");
  return all;
}

diagnose::Probes ParseNvbandwidthJson(std::string_view text, const std::string& name) {
  const Value tree = ParseJson(text, name);
  const Field root = Field(tree, name)["nvbandwidth"];
  diagnose::Probes probes{.file = name};
  if (root["GPU Device list"] && !root["GPU Device list"].Items().empty()) {
    const std::string device = root["GPU Device list"].Items().front().Text();
    probes.gpu = GpuOfDeviceLine(device);
    const std::string_view host = TextAfter(device, "): (");
    probes.host = ProbeName(host.substr(0, host.find(')')));
  }
  for (const Field& testcase : root["testcases"].Items()) {
    const std::string caption = testcase["bandwidth_description"] ? testcase["bandwidth_description"].Text() : "";
    if (!testcase["bandwidth_matrix"] || !Has(caption, "(GB/s)")) continue;
    CopyTest& test = probes.copies.emplace_back(CopyTest{ProbeName(testcase["name"].Text())});
    const std::vector<Field> rows = testcase["bandwidth_matrix"].Items();
    for (int row = 0; row < std::min<int>(std::ssize(rows), kMostCopyGpus); ++row) {
      const std::vector<Field> cells = rows[row].Items();
      for (int column = 0; column < std::min<int>(std::ssize(cells), kMostCopyGpus); ++column) {
        if (const auto rate = NumberIn(cells[column].Text())) AddCell(caption, row, column, *rate, 0, test);
      }
    }
  }
  if (probes.copies.empty()) throw InputError(name, "is nvbandwidth's JSON, but holds no bandwidth");
  return probes;
}

}  // namespace podplan::io
