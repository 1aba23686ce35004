#include "base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

namespace podplan {
namespace {

// Calls visit(code point, its bytes) for each character; the code point is -1 for a byte that is not UTF-8.
template <typename Visit>
void ForEachCharacter(std::string_view text, Visit visit) {
  while (!text.empty()) {
    utf8proc_int32_t point = -1;
    const auto read = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &point);
    const std::size_t length = read > 0 ? static_cast<std::size_t>(read) : 1;
    visit(point, text.substr(0, length));
    text.remove_prefix(length);
  }
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool HasCaseless(std::string_view text, std::string_view part) { return Lower(text).find(part) != std::string::npos; }

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) joined += separator;
    joined += piece;
  }
  return joined;
}

std::string Normalize(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  const std::string valid = Printable(text);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(valid.c_str())), std::free);
  return normal ? reinterpret_cast<const char*>(normal.get()) : valid;
}

std::string Printable(std::string_view text) {
  std::string printable;
  ForEachCharacter(text, [&](int point, std::string_view bytes) {
    if (point == '\t') {
      printable += ' ';
    } else if (point < 0 || (point != '\n' && utf8proc_category(point) == UTF8PROC_CATEGORY_CC)) {
      printable += "\uFFFD";
    } else {
      printable += bytes;
    }
  });
  return printable;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  ForEachCharacter(text, [&](int point, std::string_view) { width += point < 0 ? 1 : utf8proc_charwidth(point); });
  return width;
}

std::vector<std::string> WrapLines(std::string_view text, int width) {
  std::vector<std::string> lines(1);
  int column = 0;
  for (const std::string_view word : Split(text, ' ')) {
    const int needed = DisplayWidth(word);
    if (column > 0 && column + 1 + needed > width) {
      lines.emplace_back();
      column = 0;
    } else if (column > 0) {
      lines.back() += ' ';
      ++column;
    }
    lines.back() += word;
    column += needed;
  }
  return lines;
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  return "'" + Printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::string ShellWord(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || std::string_view("_@%+=:,./-").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace podplan
