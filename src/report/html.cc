#include "report/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "io/json.h"
#include "report/chart_json.h"

namespace podplan::report {
namespace {

// Browsers take seconds to lay out longer tables.
constexpr int kMostRows = 2000;

// The colours that report.css defines.
constexpr std::size_t kColours = 10;

// Safe as text, and in an attribute within single quotes.
std::string Escape(std::string_view text) {
  std::string safe;
  for (const char letter : Printable(text)) {
    switch (letter) {
      case '&':
        safe += "&amp;";
        break;
      case '<':
        safe += "&lt;";
        break;
      case '>':
        safe += "&gt;";
        break;
      case '\'':
        safe += "&#39;";
        break;
      default:
        safe += letter;
    }
  }
  return safe;
}

// Escaped, with `backquoted` spans set as code.
std::string Prose(std::string_view text) {
  const std::vector<std::string_view> pieces = Split(text, '`');
  if (pieces.size() % 2 == 0) return Escape(text);
  std::string html;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    html += i % 2 == 0 ? Escape(pieces[i]) : "<code>" + Escape(pieces[i]) + "</code>";
  }
  return html;
}

// What is free is the absence of a colour.
std::string ColourOf(const std::vector<Column>& parts, std::size_t part) {
  return parts[part].title == "free" ? "unused" : fmt::format("c{}", part % kColours);
}

std::string Legend(const std::vector<Column>& parts) {
  std::string html;
  for (std::size_t part = 0; part < parts.size() && parts.size() > 1; ++part) {
    html += fmt::format("<span class='key {}'>{}</span> ", ColourOf(parts, part), Escape(parts[part].title));
  }
  return html;
}

// Drawn as SVG because the web page's content security policy allows no inline style.
std::string Bar(const std::vector<Column>& parts, const std::vector<double>& shares) {
  std::string html = "<svg viewBox='0 0 1 1' preserveAspectRatio='none' aria-hidden='true'>";
  double reached = 0;
  for (std::size_t part = 0; part < shares.size(); reached += shares[part++]) {
    html += fmt::format("<rect class='{}' x='{:.4f}' width='{:.4f}' height='1'/>", ColourOf(parts, part), reached,
                        shares[part]);
  }
  return html + "</svg>";
}

std::string Render(const Table& table) {
  if (table.columns.empty()) return "";
  const int rows = table.ShownRows(kMostRows);
  const std::vector<std::vector<double>> bars = table.BarShares(rows);
  std::vector<std::string_view> classes;
  std::string html = "<div class='table'><table>\n<thead><tr>";
  for (const Column& column : table.columns) {
    classes.emplace_back(column.numeric() ? " class='number'" : "");
    html += fmt::format("<th{}>{}</th>", classes.back(), Escape(column.title));
  }
  if (!table.bar.empty()) html += "<th class='bar'>" + Legend(table.bar) + "</th>";
  html += "</tr></thead>\n<tbody>\n";
  for (int row = 0; row < rows; ++row) {
    html += std::ranges::count(table.marked, row) > 0 ? "<tr class='marked'>" : "<tr>";
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const std::string cell = table.columns[i].cells[row].Shown();
      // On a phone a row becomes a card, where each cell needs its column's title.
      html += fmt::format("<td{} data-title='{}'>{}</td>",
                          cell.size() > 28 && classes[i].empty() ? " class='long'" : classes[i],
                          Escape(table.columns[i].title), Escape(cell));
    }
    if (!table.bar.empty()) html += "<td class='bar'>" + Bar(table.bar, bars[row]) + "</td>";
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  if (const int hidden = table.rows() - rows; hidden > 0) {
    html +=
        fmt::format("<p class='note'>… and {}; <code>--json</code> has them all.</p>\n", Counted(hidden, "more row"));
  }
  return html;
}

std::string Render(const Heading& heading) { return "<h2>" + Escape(heading.text) + "</h2>\n"; }
std::string Render(const Paragraph& paragraph) { return "<p>" + Prose(paragraph.text) + "</p>\n"; }
std::string Render(const Code& code) { return "<pre><code>" + Escape(code.text) + "</code></pre>\n"; }

std::string Render(const Bullets& bullets) {
  std::string html = "<ul>\n";
  for (const std::string& item : bullets.items) html += "<li>" + Prose(item) + "</li>\n";
  return html + "</ul>\n";
}

std::string Render(const Facts& facts) {
  std::string html = "<dl>\n";
  for (const auto& [label, value] : facts.items) {
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", Escape(label), Prose(value));
  }
  return html + "</dl>\n";
}

std::string Render(const Chart& chart) {
  const bool wide = std::holds_alternative<GraphChart>(chart.figure) || std::holds_alternative<Timeline>(chart.figure);
  return fmt::format(
      "<figure{0}><figcaption>{1}</figcaption><pod-chart role='img' aria-label='{1}' data-figure='{2}'></pod-chart>"
      "</figure>\n",
      wide ? " class='wide'" : "", Escape(chart.title), Escape(io::WriteJson(ChartJson(chart), /*indented=*/false)));
}

bool IsChart(const Block& block) { return std::holds_alternative<Chart>(block); }

// A heading whose whole section is one table of a few columns.
bool StartsNarrowSection(std::span<const Block> rest) {
  if (rest.size() < 2 || !std::holds_alternative<Heading>(rest[0])) return false;
  const auto* table = std::get_if<Table>(&rest[1]);
  const bool ends = rest.size() == 2 || std::holds_alternative<Heading>(rest[2]) || IsChart(rest[2]);
  return table != nullptr && table->columns.size() <= 3 && ends;
}

std::string RenderBlock(const Block& block) {
  return std::visit([](const auto& content) { return Render(content); }, block);
}

// Neighbouring charts and narrow sections are tiles, which share a row where there is room.
std::string RenderBlocks(std::span<const Block> blocks) {
  std::string html;
  std::string tiles;
  const auto end_row = [&] {
    if (!tiles.empty()) html += "<div class='tiles'>\n" + std::exchange(tiles, "") + "</div>\n";
  };
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (IsChart(blocks[i])) {
      tiles += RenderBlock(blocks[i]);
    } else if (StartsNarrowSection(blocks.subspan(i))) {
      tiles += "<section>\n" + RenderBlock(blocks[i]) + RenderBlock(blocks[i + 1]) + "</section>\n";
      ++i;
    } else {
      end_row();
      html += RenderBlock(blocks[i]);
    }
  }
  end_row();
  return html;
}

std::string Fold(std::string_view title, const std::string& content) {
  return fmt::format("<details open><summary>{}</summary>\n{}</details>\n", Escape(title), content);
}

// Each heading starts a fold. They are open, so that a saved report can be searched and printed whole.
std::string RenderDetails(std::span<const Block> rest) {
  const auto is_heading = [](const Block& block) { return std::holds_alternative<Heading>(block); };
  std::string html;
  while (!rest.empty()) {
    const auto* heading = std::get_if<Heading>(&rest.front());
    const auto start = rest.begin() + (heading != nullptr ? 1 : 0);
    const auto end = std::find_if(start, rest.end(), is_heading);
    html += Fold(heading != nullptr ? heading->text : "Details", RenderBlocks({start, end}));
    rest = {end, rest.end()};
  }
  return html;
}

bool ShowsFile(const Document& document) {
  return std::ranges::any_of(document.blocks, [&](const Block& block) {
    const auto* code = std::get_if<Code>(&block);
    return code != nullptr && code->text == document.file;
  });
}

}  // namespace

std::string RenderArticle(const Document& document) {
  std::string html = fmt::format("<article>\n<h1 class='answer{}'>{}</h1>\n", document.negative ? " negative" : "",
                                 Prose(document.answer));
  html += "<pre class='command' aria-label='Command line'><code>" + Escape(document.command_line) + "</code></pre>\n";
  for (const std::string& warning : document.warnings) html += "<p class='warning'>" + Prose(warning) + "</p>\n";
  html += RenderBlocks(document.blocks);
  if (document.file && !ShowsFile(document)) html += Render(Code{*document.file});
  std::string folds = RenderDetails(document.details);
  if (!document.assumptions.empty()) folds += Fold("Assumptions", Render(Bullets{document.assumptions}));
  if (!folds.empty()) html += "<section class='details'>\n" + folds + "</section>\n";
  return html + "</article>\n";
}

std::string RenderHtml(const Document& document, std::optional<std::string_view> script) {
  std::string ending;
  if (std::ranges::any_of(document.blocks, IsChart) || std::ranges::any_of(document.details, IsChart)) {
    ending = script ? fmt::format("<script>{}</script>\n", *script)
                    : fmt::format(
                          "<p class='warning'>The charts are missing: this podplan was built without them. {}.</p>\n",
                          kHowToGetScripts);
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>podplan: {}</title>
<style>{}</style>
</head>
<body class="standalone">
{}{}<footer>Made by podplan {}</footer>
</body>
</html>
)",
                     Escape(document.answer), FindWebFile("report.css").value_or(""), RenderArticle(document), ending,
                     PODPLAN_VERSION);
}

}  // namespace podplan::report
