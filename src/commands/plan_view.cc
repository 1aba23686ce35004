#include "commands/plan_view.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace podplan::commands {
namespace {

constexpr std::ptrdiff_t kUnmeasuredShown = 3;

std::string PartTitle(std::string_view name) {
  std::string title(name);
  std::ranges::replace(title, '_', ' ');
  return title.starts_with("kv ") ? "KV" + title.substr(2) : title;
}

template <typename T>
T TotalOf(const std::vector<plan::Part<T>>& parts) {
  T total;
  for (const plan::Part<T>& part : parts) total += part.amount;
  return total;
}

template <typename T>
Table TableOfParts(const std::vector<plan::Part<T>>& parts, std::string_view title, std::string_view key) {
  const T total = TotalOf(parts);
  Table table;
  for (const auto& [name, amount] : parts) {
    if (amount <= T()) continue;
    table.AddRow({{"Part", "name", PartTitle(name)}, {title, key, amount}, {"Share", "share", Percent(amount / total)}},
                 {{"share", "share", amount / total}});
  }
  return table;
}

std::string ChangeWithFlags(const plan::Flip& flip) {
  return flip.flags.empty() ? flip.change : fmt::format("{} ({})", flip.change, flip.flags);
}

}  // namespace

std::string ShowRange(Seconds time, evidence::Spread spread) {
  if (spread.low == spread.high) return Format(time);
  return fmt::format("{} ({} to {})", Format(time), Format(time * spread.low), Format(time * spread.high));
}

std::string AgainstTarget(Seconds time, evidence::Spread spread, std::optional<Seconds> target) {
  if (!target) return "";
  if (time * spread.high <= *target) return fmt::format(", which meets {}", Format(*target));
  if (time * spread.low > *target) return fmt::format(", which misses {}", Format(*target));
  return fmt::format(", {:.0f}% likely to meet {}", 10 * std::round(10 * plan::ChanceWithin(*target / time, spread)),
                     Format(*target));
}

std::string ShowBasis(const evidence::Confidence& confidence) {
  const std::string basis(evidence::kBases[confidence.basis]);
  return confidence.site_runs == 0
             ? basis
             : fmt::format("{}, and rests on {} of your own", basis, Counted(confidence.site_runs, "run"));
}

std::string LargestParts(std::vector<plan::Part<Seconds>> time, std::size_t most) {
  const Seconds total = TotalOf(time);
  std::ranges::stable_sort(time, std::greater(), &plan::Part<Seconds>::amount);
  std::vector<std::string> shares;
  for (const auto& [name, amount] : time) {
    if (shares.size() == most || amount <= Seconds()) break;
    shares.push_back(fmt::format("{} {:.0f}%", PartTitle(name), 100 * amount / total));
  }
  return Join(shares, ", ");
}

void AddBreakdown(Document& document, const std::string& time_heading, const std::vector<plan::Part<Seconds>>& time,
                  const std::vector<plan::Part<Bytes>>& memory) {
  document.AddDetail(Heading{time_heading});
  document.AddDetail(TableOfParts(time, "Time", "time_s"));
  document.AddDetail(Heading{"Where the fullest GPU's memory goes"});
  document.AddDetail(TableOfParts(memory, "Size", "size_bytes"));
}

void AddGates(Document& document, const std::vector<plan::Gate>& gates) {
  Facts raised;
  for (const plan::Gate& gate : gates) {
    if (gate.outcome == plan::Outcome::kUnneeded) continue;
    raised.items.emplace_back(plan::kGateNames[gate.name],
                              (gate.outcome == plan::Outcome::kPass ? "pass: " : "FAIL: ") + gate.finding);
  }
  document.AddDetail(Heading{"Gates"});
  document.AddDetail(raised);
}

void AddFlips(Document& document, const std::vector<plan::Flip>& flips) {
  Bullets lines;
  for (const plan::Flip& flip : flips) {
    lines.items.push_back(fmt::format("With {}, {} wins.", ChangeWithFlags(flip), flip.split));
  }
  if (flips.empty()) lines.items.emplace_back("None of the changes tried: doubled memory, faster links and others.");
  document.AddDetail(Heading{"What would change the choice"});
  document.AddDetail(lines);
}

std::string UnmeasuredWarning(const std::vector<std::string>& unmeasured) {
  const std::ptrdiff_t more = std::max<std::ptrdiff_t>(0, std::ssize(unmeasured) - kUnmeasuredShown);
  const std::vector<std::string> shown(unmeasured.begin(), unmeasured.end() - more);
  return fmt::format("No measurement backs {}{}. Benchmark the plan before buying for it.", Join(shown, ", or "),
                     more > 0 ? fmt::format("; the details list {} more", more) : "");
}

void AddUnmeasured(Document& document, const std::vector<std::string>& unmeasured) {
  if (std::ssize(unmeasured) <= kUnmeasuredShown) return;
  document.AddDetail(Heading{"What no measurement backs"});
  document.AddDetail(Bullets{unmeasured});
}

void AddRivals(Document& document, const std::string& heading, const std::vector<plan::Rival>& rivals,
               std::size_t shown) {
  Facts nearest;
  Facts others;
  for (const plan::Rival& rival : rivals) {
    (nearest.items.size() < shown ? nearest : others).items.emplace_back(rival.split, rival.reason);
  }
  if (!nearest.items.empty()) {
    document.Add(Heading{heading});
    document.Add(nearest);
  }
  if (!others.items.empty()) {
    document.AddDetail(Heading{shown > 0 ? "Further rivals" : heading});
    document.AddDetail(others);
  }
}

void AddRemedies(Document& document, const std::vector<plan::Flip>& remedies) {
  if (remedies.empty()) return;
  Bullets lines;
  for (const plan::Flip& remedy : remedies) {
    lines.items.push_back(fmt::format("With {}: {}.", ChangeWithFlags(remedy), remedy.split));
  }
  document.Add(Heading{"What would work"});
  document.Add(lines);
}

void AddLaunch(Document& document, const std::string& script, int most_lines) {
  if (script.empty()) return;
  const auto lines = std::ranges::count(script, '\n');
  if (lines <= most_lines) {
    document.Add(Heading{"Launch"});
    document.Add(Code{script});
    return;
  }
  document.Add(Paragraph{fmt::format("The launch script has {} lines, and is among the details.", lines)});
  document.AddDetail(Heading{"Launch"});
  document.AddDetail(Code{script});
}

}  // namespace podplan::commands
