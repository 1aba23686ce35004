// Small operations on UTF-8 text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace podplan {

std::string_view Trim(std::string_view text);

// ASCII letters only.
std::string Lower(std::string_view text);

// Whether `text` has `part` in any case. `part` is in lower case.
bool HasCaseless(std::string_view text, std::string_view part);

// Keeps empty pieces. The pieces point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string Join(const std::vector<std::string>& pieces, std::string_view separator);

// NFKC, so that full-width digits, no-break spaces and both micro signs read as their plain forms.
std::string Normalize(std::string_view text);

// Replaces control characters other than newline, and bytes that are not UTF-8, so that users' text cannot steer a
// terminal.
std::string Printable(std::string_view text);

// Terminal columns; a Chinese character takes two.
int DisplayWidth(std::string_view text);

// Breaks at spaces into lines of at most `width` columns. A longer word keeps a line to itself.
std::vector<std::string> WrapLines(std::string_view text, int width);

// Users' text in single quotes for a message, shortened if long.
std::string Quoted(std::string_view text);

// One word of a POSIX shell command, quoted only if it needs to be.
std::string ShellWord(std::string_view text);

}  // namespace podplan
