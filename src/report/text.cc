#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.h"
#include "base/text.h"

namespace podplan::report {
namespace {

constexpr int kLineWidth = 110;
constexpr int kBarWidth = 24;
constexpr std::array<std::string_view, 5> kShades = {"█", "░", "▓", "▒", "·"};

std::string Spaces(int count) { return std::string(static_cast<std::size_t>(std::max(0, count)), ' '); }

std::string OneLine(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return Printable(text);
}

// Later lines hang under the end of `lead`.
std::string Wrap(const std::string& lead, const std::string& text) {
  const int indent = DisplayWidth(lead);
  return lead + Join(WrapLines(OneLine(text), kLineWidth - indent), "\n" + Spaces(indent)) + "\n";
}

// The legend, then one bar for each row.
std::vector<std::string> Bars(const Table& table, std::size_t rows) {
  const std::vector<std::vector<double>> shares = table.BarShares(static_cast<int>(rows));
  std::vector<std::string> bars(rows + 1);
  for (std::size_t part = 0; part < table.bar.size(); ++part) {
    bars[0] += fmt::format("{} {}  ", kShades[part % kShades.size()], table.bar[part].title);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    double reached = 0;
    for (std::size_t part = 0, drawn = 0; part < table.bar.size(); ++part) {
      reached += shares[row][part];
      const auto end = static_cast<std::size_t>(std::lround(reached * kBarWidth));
      for (; drawn < end; ++drawn) bars[row + 1] += kShades[part % kShades.size()];
    }
  }
  return bars;
}

std::string AsText(const Table& table) {
  if (table.columns.empty()) return "";
  const std::size_t rows = table.ShownRows();
  std::vector<std::string> lines(rows + 1, "  ");
  for (const int row : table.marked) {
    if (static_cast<std::size_t>(row) < rows) lines[row + 1] = "> ";
  }
  for (const Column& column : table.columns) {
    std::vector<std::string> cells = {OneLine(column.title)};
    for (std::size_t row = 0; row < rows; ++row) cells.push_back(OneLine(column.cells[row].Shown()));
    const bool numeric = column.numeric();
    const int width = DisplayWidth(*std::ranges::max_element(cells, {}, DisplayWidth));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding = Spaces(width - DisplayWidth(cells[line]));
      lines[line] += (numeric ? padding + cells[line] : cells[line] + padding) + "  ";
    }
  }
  const std::vector<std::string> bars = Bars(table, rows);
  std::string text;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    text += lines[line] + bars[line];
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  if (const auto hidden = static_cast<double>(table.rows() - rows); hidden > 0) {
    text += fmt::format("  ... and {}; --json has them all\n", Counted(hidden, "more row"));
  }
  return text;
}

std::string AsText(const Heading& heading) { return OneLine(heading.text) + "\n"; }
std::string AsText(const Paragraph& paragraph) { return Wrap("", paragraph.text); }
std::string AsText(const Chart& /*chart*/) { return ""; }

std::string AsText(const Bullets& bullets) {
  std::string text;
  for (const std::string& item : bullets.items) text += Wrap("  - ", item);
  return text;
}

std::string AsText(const Facts& facts) {
  int width = 0;
  for (const auto& [label, value] : facts.items) width = std::max(width, DisplayWidth(label));
  std::string text;
  for (const auto& [label, value] : facts.items) {
    text += Wrap("  " + OneLine(label) + Spaces(width - DisplayWidth(label) + 2), value);
  }
  return text;
}

// Not indented, so that a here-document still works when pasted.
std::string AsText(const Code& code) { return Printable(code.text) + (code.text.ends_with('\n') ? "" : "\n"); }

std::string BlocksAsText(const std::vector<Block>& blocks) {
  std::string text;
  bool under_heading = false;
  for (const Block& block : blocks) {
    const std::string part = std::visit([](const auto& content) { return AsText(content); }, block);
    if (part.empty()) continue;
    text += (under_heading ? "" : "\n") + part;
    under_heading = std::holds_alternative<Heading>(block);
  }
  return text;
}

}  // namespace

std::string RenderText(const Document& document, bool with_details) {
  if (document.file) return *document.file;
  std::string text = OneLine(document.answer) + "\n" + BlocksAsText(document.blocks);
  if (with_details || document.details.empty()) {
    text += BlocksAsText(document.details);
    if (!document.assumptions.empty()) text += "\nAssumptions\n" + AsText(Bullets{document.assumptions});
  } else {
    text += "\nAdd --details for the whole report and its assumptions.\n";
  }
  if (!document.warnings.empty()) text += "\n";
  for (const std::string& warning : document.warnings) text += Wrap("Warning: ", warning);
  return text;
}

}  // namespace podplan::report
