#include "io/nccl/unwrap.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "io/nccl/clues.h"
#include "io/nccl/table.h"

namespace podplan::io {
namespace {

constexpr std::size_t kNarrowestTerminal = 40;
constexpr std::size_t kWidestTerminal = 400;
constexpr std::size_t kWidestGap = 16;  // Between two columns. A copy loses the spaces at the end of a line.

std::string_view WithoutEndSpaces(std::string_view text) { return text.substr(0, text.find_last_not_of(' ') + 1); }

// "HOST:PID:TID [", which may be all that fits of a debug line.
bool StartsDebugLine(std::string_view text) {
  const std::string_view process = text.substr(0, text.find(" ["));
  const std::string_view word = process.substr(process.rfind(' ') + 1);
  return std::ranges::count(word, ':') >= 2 && NumberIn(word.substr(word.rfind(':') + 1));
}

// Whether the text begins as a line of a log does.
bool StartsLine(std::string_view text) {
  const LineWords words(text);
  return words.all().empty() || std::ranges::count(words.all(), "#") > 0 || StartsDebugLine(text) ||
         IsTestFailure(text) || TableReader::SizeStarted(words.all());
}

bool EndsInBackslash(std::string_view text) { return WithoutEndSpaces(text).ends_with('\\'); }

// No line is longer than the terminal, and many of those that about fill it are followed by the rest of themselves.
std::size_t WrapWidth(std::string_view start) {
  std::vector<std::string_view> lines = Split(start, '\n');
  std::size_t width = 0;
  for (std::string_view& line : lines) width = std::max(width, (line = WithoutEndSpaces(line)).size());
  if (width < kNarrowestTerminal || width > kWidestTerminal) return 0;
  int whole = 0;
  int continued = 0;
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    if (lines[index].size() + kWidestGap < width) continue;
    if (!StartsLine(lines[index + 1])) {
      ++continued;
    } else if (lines[index].size() == width) {
      ++whole;
    }
  }
  return continued >= 2 && 4 * continued > whole ? width : 0;
}

}  // namespace

void LogLines::MendWrapping() {
  if (width_ == 0) width_ = WrapWidth(WithoutAnsiCodes(lines_.ahead()));
}

std::optional<std::string_view> LogLines::NextPiece() {
  const auto piece = lines_.Next();
  if (!piece || (!Has(*piece, "\x1b") && !Has(*piece, "\xC2"))) return piece;
  return cleaned_ = Normalize(WithoutAnsiCodes(*piece));
}

// A piece that falls short of the width ended in spaces, or was broken before a word that did not fit.
bool LogLines::GoesOn(std::size_t length, std::string_view next) const {
  const std::size_t first_word = std::min(next.find(' '), next.size());
  return length <= width_ && length + std::max(kWidestGap, first_word + 1) >= width_ && !StartsLine(next);
}

std::string_view LogLines::WholeCommand(std::string_view first) {
  joined_ = WithoutEndSpaces(first);
  while (joined_.ends_with('\\') && (held_ = NextPiece()) && joined_.size() < LineReader::kLongestLine &&
         !StartsLine(*held_)) {
    joined_.back() = ' ';
    joined_ += WithoutEndSpaces(*std::exchange(held_, std::nullopt));
  }
  return joined_;
}

std::optional<std::string_view> LogLines::Next() {
  const std::optional<std::string_view> first = held_ ? std::exchange(held_, std::nullopt) : NextPiece();
  number_ = lines_.number();
  if (first && EndsInBackslash(*first)) return WholeCommand(*first);
  if (width_ == 0 || !first) return first;
  joined_ = WithoutEndSpaces(*first);
  std::size_t length = joined_.size();
  while ((held_ = NextPiece()) && joined_.size() < LineReader::kLongestLine && GoesOn(length, *held_)) {
    if (length < width_ && !held_->starts_with(' ')) joined_ += ' ';
    const std::string_view piece = WithoutEndSpaces(*held_);
    joined_ += piece;
    length = piece.size();
  }
  return joined_;
}

}  // namespace podplan::io
