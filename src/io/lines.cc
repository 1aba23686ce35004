#include "io/lines.h"

#include <algorithm>
#include <istream>

#include "base/error.h"
#include "io/files.h"

namespace podplan::io {

std::string WithoutAnsiCodes(std::string_view text) {
  constexpr std::string_view kIntroducer = "\x1b[";
  std::string plain;
  plain.reserve(text.size());
  for (auto code = text.find(kIntroducer); code != std::string_view::npos; code = text.find(kIntroducer)) {
    plain += text.substr(0, code);
    text.remove_prefix(code + kIntroducer.size());
    const auto* final_byte = std::ranges::find_if(text, [](char letter) { return letter < '0' || letter > '?'; });
    text = final_byte == text.end() ? "" : std::string_view(final_byte + 1, text.end());
  }
  return plain += text;
}

LineReader::LineReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {
  Refill();
  if (buffer_.starts_with("\xEF\xBB\xBF")) start_ = 3;
}

bool LineReader::Refill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kLongestLine);
  in_.read(&buffer_[kept], kLongestLine);
  if (in_.bad()) throw InputError(name_, "could not be read to its end");
  buffer_.resize(kept + static_cast<std::size_t>(in_.gcount()));
  if (const auto nul = buffer_.find('\0', kept); nul != std::string::npos) {
    throw NotText(name_, number_ + (mid_line_ ? 0 : 1) + std::count(buffer_.data(), buffer_.data() + nul, '\n'));
  }
  // Each carriage return ends a line, unless a line feed follows them.
  for (auto at = buffer_.find('\r', kept); at != std::string::npos; at = buffer_.find('\r', at)) {
    const auto end = std::min(buffer_.find_first_not_of('\r', at), buffer_.size());
    const int next = end < buffer_.size() ? buffer_[end] : in_.peek();
    buffer_.replace(at, end - at, end - at, next == '\n' ? ' ' : '\n');
  }
  return buffer_.size() > kept;
}

std::optional<std::string_view> LineReader::Next() {
  auto end = ahead().find('\n');
  if (end == std::string_view::npos && ahead().size() < kLongestLine && Refill()) end = ahead().find('\n');
  if (ahead().empty()) return std::nullopt;
  const std::string_view line = ahead().substr(0, end);
  if (!mid_line_) ++number_;
  mid_line_ = end == std::string_view::npos;
  start_ += line.size() + (mid_line_ ? 0 : 1);
  return line;
}

}  // namespace podplan::io
