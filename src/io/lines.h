// Terminal output, a line at a time.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace podplan::io {

// Removes colour codes and other control sequences.
std::string WithoutAnsiCodes(std::string_view text);

// Streams lines in constant memory. They may end in LF, CRLF or CR. A NUL, which every line of UTF-16 has, is refused.
// Other stray bytes pass, because processes that share a log cut each other's characters.
class LineReader {
 public:
  // A longer line comes in pieces, which share its number.
  static constexpr std::size_t kLongestLine = std::size_t{1} << 16;

  // Throws InputError at `name`, now or later, if `in` is not text or cannot be read.
  LineReader(std::istream& in, std::string name);

  // What has been read and not yet handed out: at first, the start of the text.
  std::string_view ahead() const { return std::string_view(buffer_).substr(start_); }

  // The next line, without its end. It is valid until the next call.
  std::optional<std::string_view> Next();
  std::int64_t number() const { return number_; }
  bool mid_line() const { return mid_line_; }  // Whether the last piece stopped short of a line end.

 private:
  bool Refill();

  std::istream& in_;
  std::string name_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::int64_t number_ = 0;
  bool mid_line_ = false;
};

}  // namespace podplan::io
