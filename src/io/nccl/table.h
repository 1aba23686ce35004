// The rows of an nccl-tests table, which launchers prefix and other output cuts into.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "diagnose/nccl/substrings.h"
#include "diagnose/nccl/transcript.h"

namespace podplan::io {

using diagnose::Has;
using diagnose::HasAny;
using WordSpan = std::span<const std::string_view>;

// The first words of a line. Markdown's bars, stars and backticks, quotes and mpirun's "[1,0]<stdout>:" tags count as
// spaces.
class LineWords {
 public:
  explicit LineWords(std::string_view line);
  WordSpan all() const { return {words_.data(), count_}; }

 private:
  std::array<std::string_view, 48> words_;
  std::size_t count_ = 0;
};

// All of them, for the few lines that may have more: a command, or a row of a wide matrix.
std::vector<std::string_view> AllWords(std::string_view line);

// A whole word as a finite number of at least zero.
std::optional<double> NumberIn(std::string_view word);

// The same for the number that a word starts with, where other output was printed straight after it.
std::optional<double> LeadingNumber(std::string_view word);

// Bytes for each element of a type such as "bfloat16"; 0 for any other word.
int TypeWidth(std::string_view type);

class TableReader {
 public:
  // Takes the layout from a line of column names, and returns whether it was one.
  bool ReadColumnNames(WordSpan words);

  // The size of the row that the words start, if they do.
  static std::optional<Bytes> SizeStarted(WordSpan words);

  // Adds the row that the words start, or completes one that was cut short. Returns whether they did either.
  bool Read(WordSpan words, diagnose::Line line, std::vector<diagnose::PrintedRow>& rows);

  // The last row, while it has a size and no time.
  const diagnose::PrintedRow* untimed() const { return wanted_ == Wanted::kFirstHalf ? &row_ : nullptr; }

 private:
  enum class Wanted { kNothing, kFirstHalf, kSecondHalf };

  std::optional<diagnose::PrintedHalf> HalfAt(WordSpan words) const;
  bool ReadHalves(WordSpan words, std::vector<diagnose::PrintedRow>& rows);

  std::size_t half_width_ = 4;
  Seconds time_unit_ = Microseconds(1);  // Until 2019 it was the millisecond.
  bool cpu_time_ = false;
  bool counts_wrong_ = true;  // Until 2022 the column held the largest rounding error instead.
  Wanted wanted_ = Wanted::kNothing;
  diagnose::PrintedRow row_;
};

}  // namespace podplan::io
