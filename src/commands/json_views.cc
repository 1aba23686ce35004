#include "commands/json_views.h"

#include <stdexcept>

#include "base/text.h"

namespace podplan::commands {

// Weak, so that a family can drop its list without a change here.
[[gnu::weak]] std::vector<CommandView> ScaleViews();
[[gnu::weak]] std::vector<CommandView> ServeViews();
[[gnu::weak]] std::vector<CommandView> TrainViews();
[[gnu::weak]] std::vector<CommandView> NcclViews();
[[gnu::weak]] std::vector<CommandView> CalibrateViews();
[[gnu::weak]] std::vector<CommandView> CollectiveViews();
[[gnu::weak]] std::vector<CommandView> FabricViews();
[[gnu::weak]] std::vector<CommandView> ImportViews();
[[gnu::weak]] std::vector<CommandView> PoolViews();
[[gnu::weak]] std::vector<CommandView> CatalogueViews();

namespace {

Cell CellOf(const Value& value, std::string_view key, Style style) {
  if (style == Style::kPercent) return {value, FormatPercent};
  if (style == Style::kCount) return {value, FormatCount};
  if (style == Style::kRatio) return {value, [](double x) { return Ratio(x).Shown(); }};
  if (style == Style::kTimes) return {value, [](double x) { return Times(x).Shown(); }};
  if (style == Style::kPlain) return {value, FormatNumber};
  if (key.ends_with("bytes_per_s")) return {value, [](double x) { return Format(Bandwidth(x)); }};
  if (key.ends_with("flops_per_s")) return {value, [](double x) { return Format(FlopRate(x)); }};
  if (key.ends_with("_s") && !key.ends_with("_per_s")) return {value, [](double x) { return Format(Seconds(x)); }};
  if (key.ends_with("bytes")) return {value, [](double x) { return Format(Bytes(x)); }};
  return {value, FormatNumber};
}

std::vector<report::Column> Filled(const std::vector<JsonColumn>& columns, const Value& rows) {
  std::vector<report::Column> filled;
  for (const auto& [title, key, style] : columns) {
    filled.push_back({title, key});
    for (const Value& row : rows.items()) filled.back().cells.push_back(CellOf(row[key], key, style));
  }
  return filled;
}

}  // namespace

std::string Show(const Value& value, std::string_view key, Style style) { return CellOf(value, key, style).Shown(); }
std::string ShowAt(const Value& object, std::string_view key, Style style) { return Show(object[key], key, style); }

JsonTable::operator report::Block() const {
  return Table{Filled(columns, rows), Filled(bar, rows), marked, main, shown};
}

Document JsonView(std::string_view command, const Value& result) {
  for (const auto family : {ScaleViews, ServeViews, TrainViews, NcclViews, CalibrateViews, CollectiveViews, FabricViews,
                            ImportViews, PoolViews, CatalogueViews}) {
    if (family == nullptr) continue;
    for (const auto& [name, view] : family()) {
      if (name == command) return view(result);
    }
  }
  throw std::logic_error("a command has no view");
}

}  // namespace podplan::commands
