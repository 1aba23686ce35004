// The matrix of `nvidia-smi topo -m`. It is read as a run of words, because pasting loses tabs, wraps lines and
// garbles the underlined header: a row is a label and the cells that follow it, with X in its own column.
#include <fmt/core.h>
#include <re2/re2.h>

#include <numeric>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/topology/topology_file.h"

namespace podplan::io {
namespace {

using fabric::Path;

// No GPU that is sold without NVLink switches has more. A row that adds up to more counts the same links twice.
constexpr int kMostDirectLinks = 18;
constexpr std::string_view kSmiBlanks = " \n|*";
constexpr const char* kPasteAgain = "Paste the whole output of `nvidia-smi topo -m`";

struct SmiCell {
  bool self = false;
  Path path = Path::kOtherNode;
  int links = 0;
};

struct SmiRow {
  std::string_view label;
  std::vector<SmiCell> cells;
  std::string_view after;  // The word that ended it.
};

std::optional<SmiCell> ReadSmiCell(std::string_view word) {
  static const RE2 bonded(R"(NV([1-9]\d?))");
  if (word == "X") return SmiCell{.self = true};
  if (word == "SOC") return SmiCell{.path = Path::kOtherSocket};  // SYS in old drivers.
  for (Path path = Path::kOneSwitch; path < Path::kOtherNode; path = static_cast<Path>(static_cast<int>(path) + 1)) {
    if (word == fabric::kPaths[path]) return SmiCell{.path = path};
  }
  int links = 0;
  return RE2::FullMatch(word, bonded, &links) ? std::optional(SmiCell{.links = links}) : std::nullopt;
}

// Takes a word off the front of `rest`; an empty one at the end.
std::string_view NextSmiWord(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(kSmiBlanks)));
  const std::string_view word = rest.substr(0, rest.find_first_of(kSmiBlanks));
  rest.remove_prefix(word.size());
  return word;
}

// Reads up to the end of the next run of cells. The row has none if the text ends first.
SmiRow NextSmiRow(std::string_view& rest) {
  SmiRow row;
  while (row.cells.size() <= kMostServerDevices) {
    std::string_view ahead = rest;
    row.after = NextSmiWord(ahead);
    const std::optional<SmiCell> cell = ReadSmiCell(row.after);
    if (row.after.empty() || (!cell && !row.cells.empty())) break;
    if (cell) {
      row.cells.push_back(*cell);
    } else {
      row.label = row.after;
    }
    rest = ahead;
  }
  return row;
}

bool IsGpu(std::string_view label) { return label.starts_with("GPU"); }

// The devices named by the header that `before` ends with; none if it has no header.
std::vector<std::string_view> SmiColumns(std::string_view before) {
  before = before.substr(std::min(before.size(), before.rfind("GPU0")));
  before = before.substr(0, std::min(before.find('\n'), before.find("CPU")));
  std::vector<std::string_view> columns;
  for (std::string_view word = NextSmiWord(before); !word.empty(); word = NextSmiWord(before)) {
    if (word.find_first_of("0123456789") != word.npos && columns.size() <= kMostServerDevices) columns.push_back(word);
  }
  return columns;
}

class SmiReader {
 public:
  SmiReader(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  TopologyFile Read() {
    static const RE2 start(R"((GPU\d+)[ \n|*]+X(?:[ \n|*]|$))");
    re2::StringPiece label;
    if (!RE2::PartialMatch(text_, start, &label)) throw InputError(name_, "holds no matrix", kPasteAgain);
    const std::size_t offset = label.data() - text_.data();
    rest_ = text_.substr(offset);
    ReadRows(SmiColumns(text_.substr(0, offset)));
    Server server = MakeServer();
    server.links_known =
        text_.substr(0, offset).find("topo -mp") == std::string_view::npos;  // That form hides NVLinks.
    TopologyFile file{TopologyFormat::kNvidiaSmi, std::move(server)};
    if (RE2::PartialMatch(rest_, start)) {
      file.warnings.emplace_back("The file holds several matrices; this is the first.");
      return file;
    }
    static const RE2 row(R"((?m)^[ |*]*((?:GPU|NIC|mlx)\S*)[ |*]+(?:NV\d+|PIX|PXB|PHB|NODE|SYS|SOC)\b)");
    for (re2::StringPiece rest(rest_); RE2::FindAndConsume(&rest, row, &label);) {
      const std::string_view name(label.data(), label.size());
      if (std::ranges::count(rows_, name, &SmiRow::label) == 0)
        Fail(name, fmt::format("the matrix has no column for {}", Quoted(name)));
    }
    return file;
  }

 private:
  [[noreturn]] void Fail(std::string_view at, const std::string& problem) const {
    throw InputError(PlaceOf(text_, at.data() - text_.data(), name_), problem, kPasteAgain);
  }

  void ReadRows(const std::vector<std::string_view>& columns) {
    rows_ = {NextSmiRow(rest_)};
    const std::size_t size = rows_[0].cells.size();
    if (size > kMostServerDevices)
      Fail(rows_[0].label, "goes past the limit of " + Counted(kMostServerDevices, "device"));
    if (size < columns.size()) {
      Fail(rows_[0].label, fmt::format("{} has {} where a path such as NV18, PIX or SYS belongs", rows_[0].label,
                                       rows_[0].after.empty() ? "nothing" : Quoted(rows_[0].after)));
    }
    while (rows_.size() < size) {
      const std::size_t index = rows_.size();
      std::string_view ahead = rest_;
      SmiRow row = NextSmiRow(ahead);
      const bool found = row.cells.size() == size && row.cells[index].self;
      if (found) {
        rest_ = ahead;
      } else if (index < columns.size() && !IsGpu(columns[index])) {
        row = {columns[index]};  // The GPUs' rows say all that is needed of a NIC.
      } else if (IsGpu(row.label) && row.cells.size() != size && !row.cells.empty()) {
        Fail(row.label, fmt::format("{} has {}, and {} has {}", Quoted(row.label),
                                    Counted(std::ssize(row.cells), "path"), rows_[0].label, size));
      } else {
        Fail(rows_.back().label, fmt::format("the matrix has {} columns, but the row after {} is missing", size,
                                             Quoted(rows_.back().label)));
      }
      rows_.push_back(std::move(row));
    }
  }

  // "NIC0: mlx5_0" in the legend.
  std::map<std::string, std::string, std::less<>> NicNames() const {
    static const RE2 entry(R"((NIC\d+): +(\S+))");
    std::map<std::string, std::string, std::less<>> names;
    re2::StringPiece rest(rest_);
    for (std::string label, device; RE2::FindAndConsume(&rest, entry, &label, &device);) names.emplace(label, device);
    return names;
  }

  fabric::Server MakeServer() const {
    fabric::Server server{.vendor = hardware::Vendor::kNvidia};
    const auto names = NicNames();
    for (const SmiRow& row : rows_) {
      if (!IsGpu(row.label)) {
        const auto named = names.find(row.label);
        server.nics.push_back({named == names.end() ? std::string(row.label) : named->second});
        continue;
      }
      fabric::Server::Gpu& gpu = server.gpus.emplace_back(fabric::Server::Gpu{.name = std::string(row.label)});
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        if (IsGpu(rows_[column].label)) {
          gpu.peer_links.push_back(row.cells[column].links);
          gpu.peer_paths.push_back(row.cells[column].path);
        } else {
          gpu.paths.push_back(row.cells[column].links > 0 ? Path::kSwitches : row.cells[column].path);
        }
      }
      gpu.links = std::reduce(gpu.peer_links.begin(), gpu.peer_links.end());
    }
    if (std::ranges::max(server.gpus, {}, &fabric::Server::Gpu::links).links > kMostDirectLinks) {
      for (fabric::Server::Gpu& gpu : server.gpus) {
        gpu.links = std::ranges::max(gpu.peer_links);
        gpu.switched = gpu.links > 0;
        std::ranges::fill(gpu.peer_links, 0);
      }
    }
    return server;
  }

  std::string_view text_;
  const std::string& name_;
  std::string_view rest_;
  std::vector<SmiRow> rows_;
};

}  // namespace

TopologyFile ParseSmiMatrix(std::string_view text, const std::string& name) { return SmiReader(text, name).Read(); }

}  // namespace podplan::io
