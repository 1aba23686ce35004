#include "io/nccl/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace podplan::io {
namespace {

using diagnose::PrintedHalf;

constexpr double kLargestNumber = 1e15;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWhole(std::string_view word) { return !word.empty() && word.size() < 16 && std::ranges::all_of(word, IsDigit); }
bool IsSpace(char c) { return static_cast<unsigned char>(c) <= ' ' || c == '|' || c == '*' || c == '`' || c == '"'; }

// The length of the mpirun tag that `text` starts with, or 0.
std::size_t TagLength(std::string_view text) {
  const std::size_t close = text.substr(0, 24).find("]<std");
  if (close == std::string_view::npos || text.find_first_not_of("0123456789,", 1) != close) return 0;
  return std::min(text.size(), close + std::string_view("]<stdout>:").size());
}

// Returns the end of the number, or null.
const char* Parse(std::string_view word, double& number) {
  if (word.empty() || !IsDigit(word.front())) return nullptr;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && number <= kLargestNumber ? end : nullptr;
}

// A launcher's label may touch a size that fills its column.
std::string_view WithoutLabel(std::string_view word) { return word.substr(word.find_last_of(":]>") + 1); }

// The words from the size on: "size count type". A type that is not known is believed before an operation that is.
WordSpan FromSize(WordSpan words) {
  constexpr std::string_view kOperations[] = {"sum", "prod", "max", "min", "avg", "mulsum", "none"};
  for (std::size_t at = 0; at + 2 < words.size(); ++at) {
    if (!IsWhole(words[at + 1]) || IsDigit(words[at + 2].front()) || !IsWhole(WithoutLabel(words[at]))) continue;
    const bool operation = at + 3 < words.size() && std::ranges::count(kOperations, words[at + 3]) > 0;
    if (operation || TypeWidth(words[at + 2]) > 0) return words.subspan(at);
  }
  return {};
}

// Times and rates have decimals; a count of wrong elements has them only before an exponent.
bool IsDecimal(std::string_view word) { return Has(word, ".") && NumberIn(word) && !Has(word, "e"); }

std::optional<double> WrongIn(std::string_view word, bool counted) {
  const auto number = LeadingNumber(word);
  // No count starts with a zero, so digits after one belong to a host name that was printed straight after it.
  return number && (!counted || *number < 1 || word.front() == '0') ? 0 : number;
}

}  // namespace

LineWords::LineWords(std::string_view line) {
  std::size_t start = 0;
  for (std::size_t at = 0; at <= line.size() && count_ < words_.size(); ++at) {
    const std::size_t gap = at == line.size() || IsSpace(line[at]) ? 1
                            : line[at] == '['                      ? TagLength(line.substr(at))
                                                                   : 0;
    if (gap == 0) continue;
    if (at > start) words_[count_++] = line.substr(start, at - start);
    start = at + gap;
    at = start - 1;
  }
}

std::vector<std::string_view> AllWords(std::string_view line) {
  std::vector<std::string_view> all;
  for (LineWords words(line); !words.all().empty(); words = LineWords(line)) {
    all.insert(all.end(), words.all().begin(), words.all().end());
    line.remove_prefix(static_cast<std::size_t>(all.back().data() - line.data()) + all.back().size());
  }
  return all;
}

std::optional<double> NumberIn(std::string_view word) {
  double number = 0;
  const char* end = Parse(word, number);
  return end != nullptr && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

std::optional<double> LeadingNumber(std::string_view word) {
  double number = 0;
  return Parse(word, number) != nullptr ? std::optional(number) : std::nullopt;
}

int TypeWidth(std::string_view type) {
  constexpr std::pair<std::string_view, int> kTypes[] = {
      {"float", 4},  {"double", 8},   {"half", 2},     {"bfloat16", 2}, {"bf16", 2},    {"int8", 1},    {"uint8", 1},
      {"char", 1},   {"int32", 4},    {"uint32", 4},   {"int", 4},      {"int64", 8},   {"uint64", 8},  {"f8e4m3", 1},
      {"f8e5m2", 1}, {"fp8_e4m3", 1}, {"fp8_e5m2", 1}, {"float16", 2},  {"float32", 4}, {"float64", 8},
  };
  const auto* found = std::ranges::find(kTypes, type, &std::pair<std::string_view, int>::first);
  return found == std::end(kTypes) ? 0 : found->second;
}

bool TableReader::ReadColumnNames(WordSpan words) {
  const auto first = std::ranges::find(words, "algbw");
  const auto has = [&](std::string_view name) { return std::find(words.begin(), first, name) != first; };
  const bool milliseconds = has("bytes") && has("N");
  if (first == words.end() || !(milliseconds || (has("size") && has("count")))) return false;
  const auto second = std::find(first + 1, words.end(), "algbw");
  *this = {};
  half_width_ = std::max<std::size_t>(3, static_cast<std::size_t>(second - first) + (second == words.end() ? 1 : 0));
  if (milliseconds) time_unit_ = Microseconds(1000);
  cpu_time_ = has("cputime");
  counts_wrong_ = !milliseconds && std::ranges::find(words, "error") == words.end();
  return true;
}

std::optional<Bytes> TableReader::SizeStarted(WordSpan words) {
  const WordSpan row = FromSize(words);
  return row.empty() ? std::nullopt : std::optional(Bytes(*NumberIn(WithoutLabel(row[0]))));
}

// "time algbw busbw". The first two must agree with the size, loosely: algbw once held a factor of (n-1)/n.
std::optional<PrintedHalf> TableReader::HalfAt(WordSpan words) const {
  if (words.size() < 3) return std::nullopt;
  const auto time = NumberIn(words[0]);
  const auto algbw = NumberIn(words[1]);
  const auto busbw = LeadingNumber(words[2]);
  if (!time || !algbw || !busbw || time_unit_ * *time < Microseconds(0.005)) return std::nullopt;
  const PrintedHalf half{time_unit_ * *time, GBps(*algbw), GBps(*busbw), std::nullopt};
  const Bandwidth implied = row_.size / half.time;
  const Bandwidth rounding = GBps(0.01);
  if (half.algbw > implied * 3 + rounding || (half.algbw < implied / 3 - rounding && !cpu_time_)) return std::nullopt;
  return half;
}

bool TableReader::Read(WordSpan words, diagnose::Line line, std::vector<diagnose::PrintedRow>& rows) {
  WordSpan rest = FromSize(words);
  if (rest.empty()) {
    // The rest of a row, behind any prefix. Other programs' counters are whole numbers.
    for (std::size_t at = 0; wanted_ != Wanted::kNothing && at + 2 < words.size(); ++at) {
      if ((IsDecimal(words[at]) || IsDecimal(words[at + 1])) && ReadHalves(words.subspan(at), rows)) return true;
    }
    return false;
  }
  row_ = {.size = Bytes(*NumberIn(WithoutLabel(rest[0]))),
          .counted = Bytes(*NumberIn(rest[1]) * TypeWidth(rest[2])),
          .line = line};
  rest = rest.subspan(3);
  if (!rest.empty() && !IsDigit(rest[0].front()) && rest[0].front() != '-') {
    row_.reduces = !rest[0].starts_with("none");
    rest = rest.subspan(1);
  }
  // A time below 10 ms has decimals, which tells it from a root.
  const bool has_root =
      !rest.empty() && (rest[0].front() == '-' || (rest[0].find('.') == std::string_view::npos &&
                                                   (LeadingNumber(rest[0]) < 10'000 || rest.size() == 1)));
  if (has_root) {
    row_.rooted = rest[0].front() != '-';
    rest = rest.subspan(1);
  }
  wanted_ = Wanted::kFirstHalf;
  ReadHalves(rest, rows);
  return true;
}

bool TableReader::ReadHalves(WordSpan words, std::vector<diagnose::PrintedRow>& rows) {
  auto half = HalfAt(words);
  if (!half) return false;
  // Someone may have cut the #wrong columns out, along with the names.
  const bool checked =
      half_width_ > 3 && words.size() > 3 && !IsDecimal(words[3]) && !(words.size() == 6 && HalfAt(words.subspan(3)));
  if (checked) half->wrong = WrongIn(words[3], counts_wrong_);
  if (wanted_ == Wanted::kFirstHalf) {
    row_.first = *half;
    rows.push_back(row_);
    wanted_ = Wanted::kSecondHalf;
    ReadHalves(words.subspan(std::min(checked ? half_width_ : 3, words.size())), rows);
  } else {
    rows.back().second = half;
    wanted_ = Wanted::kNothing;
  }
  return true;
}

}  // namespace podplan::io
