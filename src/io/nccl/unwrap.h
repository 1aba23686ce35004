// The lines of a log as they were printed, where a terminal broke them at its width.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/lines.h"

namespace podplan::io {

// Also joins a command that backslashes continue, and takes out colour codes and the no-break spaces of web pages.
class LogLines {
 public:
  explicit LogLines(LineReader& lines) : lines_(lines) {}

  // For the text of nccl-tests: joins pieces from here on, if what lies ahead shows that it was wrapped.
  void MendWrapping();

  // Valid until the next call.
  std::optional<std::string_view> Next();

  // Of its first piece.
  std::int64_t number() const { return number_; }

 private:
  std::optional<std::string_view> NextPiece();
  std::string_view WholeCommand(std::string_view first);
  bool GoesOn(std::size_t length, std::string_view next) const;

  LineReader& lines_;
  std::size_t width_ = 0;  // 0 if they were not wrapped.
  std::string cleaned_;
  std::string joined_;
  std::optional<std::string_view> held_;  // The piece after the last line that was handed out.
  std::int64_t number_ = 0;
};

}  // namespace podplan::io
