// Views that still read a command's JSON, where the others take its typed result.
#pragma once

#include "base/value.h"
#include "commands/view.h"

namespace podplan::commands {

enum class Style {
  kBySuffix,  // From the key: `_s`, `_bytes`, `_bytes_per_s`, `_flops_per_s`; otherwise a plain number or text.
  kPlain,     // A number with no unit, whatever the key: `tokens_per_s`.
  kPercent,   // 0.57 as 57%.
  kRatio,     // 2 as 2:1.
  kTimes,     // 1.5 as 1.5×.
  kCount,     // 3.2e10 as 32 B.
};

// Null is "-", true is "yes", and a list is joined by commas.
std::string Show(const Value& value, std::string_view key, Style style = Style::kBySuffix);

// Show(object[key], key).
std::string ShowAt(const Value& object, std::string_view key, Style style = Style::kBySuffix);

struct JsonColumn {
  std::string title;
  std::string key;
  Style style = Style::kBySuffix;
};

struct JsonTable {
  std::vector<JsonColumn> columns;
  Value rows;
  std::vector<JsonColumn> bar;
  std::vector<int> marked;
  bool main = false;
  std::optional<int> shown;

  operator report::Block() const;
};

Document JsonView(std::string_view command, const Value& result);

struct CommandView {
  std::string_view command;
  Document (*view)(const Value& result);
};

}  // namespace podplan::commands
