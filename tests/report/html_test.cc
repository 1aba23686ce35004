#include "report/html.h"

#include <gtest/gtest.h>

#include <cmath>

#include "io/json.h"
#include "report/chart_json.h"

namespace podplan::report {
namespace {

bool Has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

Document WithChart() {
  Document document{.answer = "Stay at TP8.", .assumptions = {"BF16 weights"}, .command_line = "podplan scale"};
  document.Add(Paragraph{"Body"});
  document.Add(Chart{"Step time", BarChart{.categories = {"TP8"}, .series = {{"Local", {0.002}}}}});
  return document;
}

TEST(Html, LeadsWithTheAnswerAndItsCommand) {
  const std::string html = RenderArticle(WithChart());
  EXPECT_LT(html.find("Stay at TP8."), html.find("podplan scale"));
  EXPECT_LT(html.find("podplan scale"), html.find("Body"));
  EXPECT_LT(html.find("Body"), html.find("BF16 weights"));
  EXPECT_TRUE(Has(html, "BF16 weights"));
}

TEST(Html, UsersTextStaysTextEverywhere) {
  const std::string text = "'><x-tag>&`</title><x-tag>`";
  Document document{
      .answer = text, .assumptions = {text}, .file = text + "!", .warnings = {text}, .command_line = text};
  document.blocks = {Heading{text},
                     Paragraph{text},
                     Bullets{{text}},
                     Facts{{{text, text}}},
                     Code{text},
                     Table{.columns = {{text, "a", {text}}}, .bar = {{text, "a", {text}}}},
                     Chart{text, HeatMap{.rows = {text}, .columns = {text}}}};
  const std::string html = RenderHtml(document, "");
  EXPECT_FALSE(Has(html, "<x-tag"));
  EXPECT_FALSE(Has(html, "'&gt;"));
  EXPECT_TRUE(Has(html, "<h2>&#39;&gt;&lt;x-tag&gt;&amp;"));
}

TEST(Html, TableMarksRowsScalesBarsAndCountsWhatItHides) {
  Table table{.marked = {1}, .shown = 2};
  for (const Seconds local : {Milliseconds(3), Milliseconds(1), Seconds(9)}) {
    table.AddRow({{"Local", "local_s", local}}, {{"local", "local_s", local}, {"sync", "sync_s", Milliseconds(1)}});
  }
  Document document;
  document.Add(table);
  const std::string html = RenderArticle(document);
  EXPECT_TRUE(Has(html, "<tr class='marked'><td class='number' data-title='Local'>1 ms</td>"));
  // The longest bar shown is 3 + 1 ms.
  EXPECT_TRUE(Has(html, "<rect class='c1' x='0.7500' width='0.2500'"));
  EXPECT_TRUE(Has(html, "and 1 more row"));
}

TEST(Html, EachHeadingOfTheDetailsStartsAnOpenFold) {
  Document document{.assumptions = {"BF16"}};
  document.details = {Paragraph{"a"}, Heading{"<Memory>"}, Paragraph{"b"}, Paragraph{"c"}};
  EXPECT_TRUE(Has(RenderArticle(document),
                  "<details open><summary>Details</summary>\n<p>a</p>\n</details>\n"
                  "<details open><summary>&lt;Memory&gt;</summary>\n<p>b</p>\n<p>c</p>\n</details>\n"
                  "<details open><summary>Assumptions</summary>"));
}

TEST(Html, CarriesTheScriptOnlyForCharts) {
  EXPECT_TRUE(Has(RenderHtml(WithChart(), "draw()"), "<script>draw()</script>"));
  EXPECT_FALSE(Has(RenderHtml({.answer = "No chart."}, "draw()"), "<script>"));
}

TEST(Html, WithoutTheScriptKeepsTheTextAndSaysWhatIsMissing) {
  const std::string html = RenderHtml(WithChart(), std::nullopt);
  EXPECT_TRUE(Has(html, "<p>Body</p>"));
  EXPECT_TRUE(Has(html, "The charts are missing: this podplan was built without them. Install Node"));
  EXPECT_FALSE(Has(html, "<script>"));
}

TEST(ChartJson, WritesPointsAsTuplesAndInfinityAsNull) {
  const LineChart lines{.x = {"Size", Unit::kBytes, true}, .series = {{"Measured", {{8, 2.5, "a"}, {16, INFINITY}}}}};
  const Value json = ChartJson({"Time", lines});
  EXPECT_EQ(io::WriteJson(json["x"], false), R"({"title":"Size","unit":"bytes","log":true})");
  EXPECT_EQ(io::WriteJson(json["series"].items()[0]["points"], false), R"([[8,2.5,"a"],[16,null,""]])");
}

}  // namespace
}  // namespace podplan::report
