#include "io/traffic/traffic_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <istream>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/random.h"
#include "base/text.h"
#include "io/csv.h"
#include "io/field.h"
#include "io/json.h"
#include "io/lines.h"
#include "io/traffic/columns.h"
#include "io/traffic/timestamp.h"

namespace podplan::io {
namespace {

constexpr int kMostRequestTokens = 100'000'000;
constexpr std::size_t kRowsBetweenReports = 8192;
constexpr double kLatestTime = 1e19;
constexpr Seconds kLongestTrace{10 * 365 * 86400.0};
constexpr std::size_t kLongestJsonLine = std::size_t{16} << 20;

constexpr std::array<double, 4> kTicksPerSecond = {1, 1e3, 1e6, 1e9};

// A trace whose requests would be further apart than this may well not be in seconds.
constexpr Seconds kLongestUsualGap{10};

// Unix times of the years 2001 to 2100, in seconds.
constexpr double kFirstUnixTime = 1e9;
constexpr double kLastUnixTime = 4.1e9;

// Tried in this order where a file does not give the size.
constexpr int kUsualBlockTokens[] = {512, 256, 128, 64, 32, 16, 1024, 2048, 4096, 8, 4, 2, 1};

// A file may give an id to a prompt's unfinished last block, or not.
bool FillsBlocks(const serving::Request& request, std::int64_t block_tokens) {
  return request.blocks == 0 || std::abs(request.input - request.blocks * block_tokens) < block_tokens;
}

// Collects rows, and settles at the end what only the whole file shows: the unit of time and the size of a block.
class TraceBuilder {
 public:
  TraceBuilder(const std::string& name, const TrafficHints& hints, std::function<void()> tick)
      : name_(name), hints_(hints), tick_(std::move(tick)) {
    if (hints.block_tokens) block_sizes_ = {*hints.block_tokens};
  }

  // A block of the request that is added next.
  void AddBlock(std::string_view id) {
    if (trace_.blocks.size() == kMostTraceBlocks) Refuse(kMostTraceBlocks, "block ids");
    std::uint64_t hash = 0;
    for (const unsigned char letter : id) hash = Mix(hash, letter);
    trace_.blocks.push_back(hash);
  }

  // `arrival` is a date or a number.
  void AddRequest(std::string_view arrival, std::int64_t input, std::int64_t output, const std::string& where) {
    if (trace_.requests.size() == kMostTraceRequests) Refuse(kMostTraceRequests, "requests");
    const std::uint32_t first_block = std::exchange(blocks_taken_, static_cast<std::uint32_t>(trace_.blocks.size()));
    const serving::Request request{.arrival = Arrival(arrival, where),
                                   .input = std::max(1, static_cast<int>(input)),
                                   .output = std::max(1, static_cast<int>(output)),
                                   .first_block = first_block,
                                   .blocks = blocks_taken_ - first_block};
    if (input == 0 || output == 0) ++empty_requests_;
    const int expected = block_sizes_.front();
    std::erase_if(block_sizes_, [&](int size) { return !FillsBlocks(request, size); });
    if (block_sizes_.empty()) {
      throw InputError(
          where,
          fmt::format("has {} for {}, which does not make blocks of {}", Counted(request.blocks, "block id"),
                      Counted(request.input, "prompt token"), expected),
          "Give one id for each block, and its size as --block-tokens");
    }
    trace_.requests.push_back(request);
    if (trace_.requests.size() % kRowsBetweenReports == 0) tick_();
  }

  serving::Trace Finish(const TrafficColumns& columns, std::vector<std::string>& warnings) && {
    if (trace_.requests.empty()) throw InputError(name_, "has no requests");
    const double ticks = kTicksPerSecond.at(static_cast<std::size_t>(Unit(columns, warnings)));
    trace_.block_tokens = block_sizes_.front();
    serving::Trace trace = serving::Faster(serving::Normalised(std::move(trace_)), ticks);
    if (trace.duration() > kLongestTrace) {
      throw InputError(name_, fmt::format("spans {}, past the limit of ten years", Format(trace.duration())),
                       "Look for a row with a stray time, or give --time-unit");
    }
    if (empty_requests_ > 0) {
      warnings.push_back(fmt::format("{} has {} with an empty prompt or reply, played as one token.", name_,
                                     Counted(empty_requests_, "request")));
    }
    return trace;
  }

 private:
  [[noreturn]] void Refuse(std::size_t limit, std::string_view what) const {
    throw InputError(name_,
                     fmt::format("has more than the limit of {} {}", FormatNumber(static_cast<double>(limit)), what),
                     "Replay its busiest hours");
  }

  // In the file's own unit.
  Seconds Arrival(std::string_view text, const std::string& where) {
    const bool dated = text.find(':') != std::string_view::npos;
    if (!trace_.requests.empty() && dated != dated_) {
      throw InputError(where, fmt::format("its time, {}, is not written like those before it", Quoted(text)));
    }
    dated_ = dated;
    if (dated) {
      if (const std::optional<Seconds> time = ParseTimestamp(text)) return *time;
      throw InputError(where, fmt::format("{} is not a date and time such as 2023-11-16 18:17:03.98", Quoted(text)),
                       "A spreadsheet may have cut it short; use the file as it was recorded");
    }
    const double number = ParseNumber(text, where, 0, kLatestTime);
    fractional_ = fractional_ || number != std::floor(number);
    return Seconds(number);
  }

  TimeUnit Unit(const TrafficColumns& columns, std::vector<std::string>& warnings) const {
    const std::optional<TimeUnit> stated = dated_ ? TimeUnit::kSeconds : columns.named_unit;
    if (stated && hints_.time_unit.value_or(*stated) != *stated) {
      throw InputError("--time-unit", fmt::format("does not apply: {} says what its times are", name_));
    }
    if (stated || hints_.time_unit) return stated ? *stated : *hints_.time_unit;
    const auto [first, last] = std::ranges::minmax(trace_.requests, {}, &serving::Request::arrival);
    for (std::size_t unit = 0; unit < kTicksPerSecond.size(); ++unit) {
      const Seconds since_1970 = first.arrival / kTicksPerSecond.at(unit);
      if (since_1970.value() >= kFirstUnixTime && since_1970.value() < kLastUnixTime)
        return static_cast<TimeUnit>(unit);
    }
    const Seconds span = last.arrival - first.arrival;
    if (span == Seconds() || (fractional_ && !columns.may_be_fractional_ms)) return TimeUnit::kSeconds;
    if (!fractional_ && columns.usual_unit) return *columns.usual_unit;
    if (fractional_ && span < kLongestUsualGap * static_cast<double>(trace_.requests.size() - 1)) {
      warnings.push_back(
          fmt::format("The times in {} are taken for seconds. If they are not, add --time-unit.", name_));
      return TimeUnit::kSeconds;
    }
    throw InputError(
        "--time-unit",
        fmt::format("is needed: the times in {} span {} if they are seconds and {} if they are milliseconds", name_,
                    Format(span), Format(span / 1e3)),
        "Give s, ms, us or ns");
  }

  const std::string& name_;
  const TrafficHints& hints_;
  std::function<void()> tick_;
  serving::Trace trace_;
  std::vector<int> block_sizes_{std::begin(kUsualBlockTokens), std::end(kUsualBlockTokens)};  // That suit every row.
  std::uint32_t blocks_taken_ = 0;
  int empty_requests_ = 0;
  bool dated_ = false;
  bool fractional_ = false;
};

TrafficColumns ReadCsvRows(LineReader& lines, const std::string& name, TraceBuilder& trace) {
  CsvReader csv(lines, name, [](const CsvReader& row) { return FindTrafficColumns(row.header()).found() > 0; });
  const TrafficColumns columns = RequireTrafficColumns(csv.header(), name);
  while (csv.Next()) {
    // A list such as "[1, 2]" or "1 2".
    std::string ids = columns.blocks ? csv.Text(*columns.blocks) : "";
    std::ranges::replace_if(
        ids, [](char letter) { return std::string_view("[],;|").find(letter) != std::string_view::npos; }, ' ');
    for (const std::string_view id : Split(ids, ' ')) {
      if (!id.empty()) trace.AddBlock(id);
    }
    const std::int64_t input = csv.Integer(*columns.input, 0, kMostRequestTokens);
    const std::int64_t output = csv.Integer(*columns.output, 0, kMostRequestTokens);
    trace.AddRequest(csv.Numeral(*columns.arrival), input, output, csv.Where());
  }
  return columns;
}

// A number or a string, without losing digits.
std::string Spelled(const Field& field) {
  return field.value().is_number() ? fmt::format("{}", field.value().number()) : field.Text();
}

// Joins the pieces of long lines, such as those that hold a prompt's text.
template <typename Visit>
void ForEachWholeLine(LineReader& lines, const std::string& name, Visit visit) {
  std::string line;
  std::int64_t number = 0;
  for (bool more = true; more;) {
    const std::optional<std::string_view> piece = lines.Next();
    more = piece.has_value();
    if (!more || lines.number() != number) {
      if (!Trim(line).empty()) visit(line, fmt::format("{}:{}", name, number));
      line.clear();
      number = lines.number();
    }
    line += piece.value_or("");
    if (line.size() > kLongestJsonLine) {
      throw InputError(fmt::format("{}:{}", name, number), "is longer than the limit of 16 MiB");
    }
  }
}

// Rows usually have the same keys, so their names are matched again only when they change.
class JsonRows {
 public:
  explicit JsonRows(TraceBuilder& trace) : trace_(trace) {}

  void Add(const Value& value, const std::string& where) {
    const Field row(value, where);
    if (std::vector<std::string> keys = row.Keys(); keys != keys_ || keys_.empty()) {
      const TrafficColumns before = std::exchange(columns_, RequireTrafficColumns(keys, where));
      if (!keys_.empty() && keys_[*before.arrival] != keys[*columns_.arrival]) {
        row.Fail(fmt::format("has no {}, as the rows before it do", Quoted(keys_[*before.arrival])));
      }
      keys_ = std::move(keys);
    }
    if (columns_.blocks && row[keys_[*columns_.blocks]]) {
      for (const Field& id : row[keys_[*columns_.blocks]].Items()) trace_.AddBlock(Spelled(id));
    }
    const std::int64_t input = row[keys_[*columns_.input]].Integer(0, kMostRequestTokens);
    const std::int64_t output = row[keys_[*columns_.output]].Integer(0, kMostRequestTokens);
    trace_.AddRequest(Spelled(row[keys_[*columns_.arrival]]), input, output, where);
  }

  const TrafficColumns& columns() const { return columns_; }

 private:
  TraceBuilder& trace_;
  TrafficColumns columns_;
  std::vector<std::string> keys_;
};

// A comment, or the fence of a pasted block.
bool IsRemark(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

std::string_view AfterRemarks(std::string_view text) {
  for (text = Trim(text); IsRemark(text);) text = Trim(text.substr(std::min(text.find('\n'), text.size())));
  return text;
}

TrafficColumns ReadJsonLines(LineReader& lines, const std::string& name, TraceBuilder& trace) {
  JsonRows rows(trace);
  ForEachWholeLine(lines, name, [&](std::string_view line, const std::string& where) {
    if (!IsRemark(Trim(line))) rows.Add(ParseJson(line, where), where);
  });
  return rows.columns();
}

// An array must be held whole, so it has the limit of one line.
TrafficColumns ReadJsonArray(LineReader& lines, const std::string& name, TraceBuilder& trace) {
  std::string text;
  ForEachWholeLine(lines, name, [&](std::string_view line, const std::string&) {
    text.append(line).append("\n");
    if (text.size() > kLongestJsonLine) {
      throw InputError(name, "is one JSON array, of more than the limit of 16 MiB",
                       "Put a request on each line with jq -c '.[]'");
    }
  });
  const Value array = ParseJson(text, name);
  JsonRows rows(trace);
  for (std::size_t index = 0; index < array.items().size(); ++index) {
    rows.Add(array[index], fmt::format("{}: request {}", name, index + 1));
  }
  return rows.columns();
}

}  // namespace

bool LooksLikeTraffic(std::string_view start) {
  std::string first_line(Split(AfterRemarks(start), '\n').front());
  std::ranges::replace_if(
      first_line, [](char letter) { return letter == ';' || letter == '\t' || letter == ':'; }, ',');
  const std::vector<std::string_view> cells = Split(first_line, ',');
  return FindTrafficColumns({cells.begin(), cells.end()}).found() == 3;
}

serving::Trace ParseTraffic(std::istream& in, const std::string& name, const TrafficHints& hints,
                            std::vector<std::string>& warnings, const std::function<void(double)>& progress) {
  const auto size = static_cast<double>(in.seekg(0, std::ios::end).tellg());  // Negative for a pipe.
  in.seekg(0).clear();
  LineReader lines(in, name);
  const std::string_view start = AfterRemarks(lines.ahead());
  if (start.starts_with("version https://git-lfs")) {
    throw InputError(name, "is a Git LFS pointer, not the trace", "Fetch it with git lfs pull");
  }
  const auto read = start.starts_with('{') ? ReadJsonLines : (start.starts_with('[') ? ReadJsonArray : ReadCsvRows);
  TraceBuilder trace(name, hints, [&] {
    if (progress && !in.eof()) progress(size > 0 ? static_cast<double>(in.tellg()) / size : 0);
  });
  const TrafficColumns columns = read(lines, name, trace);
  return std::move(trace).Finish(columns, warnings);
}

}  // namespace podplan::io
