#include "io/model/format_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/limits.h"

namespace podplan::io {
namespace {

using model::Format;

constexpr std::pair<std::string_view, int Format::*> kFormatCounts[] = {
    {"group", &Format::group}, {"rows", &Format::rows}, {"scale_bits", &Format::scale_bits}};
constexpr std::pair<std::string_view, bool Format::*> kFormatFlags[] = {{"zero_points", &Format::zero_points},
                                                                        {"weights_only", &Format::weights_only}};

void ApplyWord(std::string_view word, const Field& field, Format& format) {
  const std::size_t equals = word.find('=');
  for (const auto& [name, count] : kFormatCounts) {
    if (equals == std::string_view::npos || word.substr(0, equals) != name) continue;
    const int least = count == &Format::rows ? 1 : 0;
    format.*count = static_cast<int>(ParseInteger(word.substr(equals + 1), field.Where(), least, model::kWidestMatrix));
    return;
  }
  for (const auto& [name, flag] : kFormatFlags) {
    if (word != name) continue;
    format.*flag = true;
    return;
  }
  field.Fail(fmt::format("{} is not a part of a format", Quoted(word)),
             "Use group=N, rows=N, scale_bits=N, zero_points or weights_only");
}

}  // namespace

std::string FormatText(const Format& format) {
  const Format usual = model::UsualFormat(format.number);
  std::string text(model::kNumberFormats[format.number]);
  for (const auto& [name, count] : kFormatCounts) {
    if (format.*count != usual.*count) text += fmt::format(" {}={}", name, format.*count);
  }
  for (const auto& [name, flag] : kFormatFlags) {
    if (format.*flag) text += fmt::format(" {}", name);
  }
  return text;
}

Format FormatFromText(const Field& field) {
  const std::string text = field.Text();
  const std::vector<std::string_view> words = Split(Trim(text), ' ');
  Format format = model::UsualFormat(model::kNumberFormats.Parse(words.front(), field.Where()));
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (!words[index].empty()) ApplyWord(words[index], field, format);
  }
  return format;
}

}  // namespace podplan::io
