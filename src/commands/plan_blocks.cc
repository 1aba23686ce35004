#include "commands/plan_blocks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kMostTiesNamed = 2;

JsonTable PartsTable(const Value& parts, const JsonColumn& amount) {
  const Value rows = Value::Array(parts.items(), [](Value part) {
    std::string name = part["name"].text();
    std::ranges::replace(name, '_', ' ');
    part.Set("name", name.starts_with("kv ") ? "KV" + name.substr(2) : name);
    return part;
  });
  return {.columns = {{"Part", "name"}, amount, {"Share", "share", Style::kPercent}},
          .rows = rows,
          .bar = {{"share", "share"}}};
}

}  // namespace

std::string ShowTimeAndRange(const Value& plan, const std::string& name) {
  std::string time = ShowAt(plan, name + "_s");
  if (plan[name + "_low_s"] == plan[name + "_high_s"]) return time;
  return fmt::format("{} ({} to {})", time, ShowAt(plan, name + "_low_s"), ShowAt(plan, name + "_high_s"));
}

void AddBreakdown(Document& document, const Value& plan, const std::string& time_heading) {
  document.Add(Heading{time_heading});
  document.Add(PartsTable(plan["time"], {"Time", "time_s"}));
  document.Add(Heading{"Where the fullest GPU's memory goes"});
  document.Add(PartsTable(plan["memory"], {"Size", "size_bytes"}));
}

void AddGates(Document& document, const Value& plan) {
  Facts gates;
  for (const Value& gate : plan["gates"].items()) {
    const std::string& outcome = gate["outcome"].text();
    const std::string_view mark = outcome == "pass" ? "pass" : outcome == "fail" ? "FAIL" : "n/a";
    gates.items.emplace_back(gate["name"].text(), fmt::format("{}: {}", mark, gate["finding"].text()));
  }
  document.Add(Heading{"Gates"});
  document.Add(gates);
}

void AddLaunch(Document& document, const Value& plan) {
  if (plan["launch"].is_null()) return;
  document.Add(Heading{"Launch"});
  document.Add(Code{plan["launch"].text()});
}

void AddTies(Document& document, const Value& result) {
  const std::vector<Value>& plans = result["plans"].items();
  std::vector<std::string> tied;
  for (std::size_t rank = 1; rank < plans.size(); ++rank) {
    if (plans[rank]["tie"].flag()) tied.push_back(plans[rank]["split"].text());
  }
  if (tied.empty()) return;
  const std::string which =
      tied.size() > kMostTiesNamed ? fmt::format("the next {} plans", tied.size()) : Join(tied, "; ");
  document.Add(Paragraph{fmt::format("Within the model's error of {}, and so tied with the best: {}.",
                                     ShowAt(result, "tie_margin", Style::kPercent), which)});
}

void AddRivals(Document& document, const Value& result) {
  Facts rivals;
  for (const Value& rival : result["rejected"].items()) {
    rivals.items.emplace_back(rival["split"].text(), rival["reason"].text());
  }
  if (rivals.items.empty()) return;
  document.Add(Heading{result["plans"].items().empty() ? "What stops the obvious splits" : "Why the rivals lost"});
  document.Add(rivals);
}

void AddFlips(Document& document, const Value& result) {
  if (result["flips"].is_null()) return;
  Bullets flips;
  for (const Value& flip : result["flips"].items()) {
    flips.items.push_back(fmt::format("With {}, {} wins.", flip["change"].text(), flip["split"].text()));
  }
  if (flips.items.empty())
    flips.items.emplace_back("None of the changes tried: doubled memory, faster links and others.");
  document.Add(Heading{"What would change the choice"});
  document.Add(flips);
}

}  // namespace podplan::commands
