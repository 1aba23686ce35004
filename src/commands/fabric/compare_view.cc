#include <algorithm>

#include "commands/fabric/views.h"
#include "fabric/survey/finding.h"

namespace podplan::commands {
namespace {

using plan::FabricEntry;

bool Trains(const FabricComparison& result) { return result.job && !IsServing(*result.job); }

// The figure that a trial is judged by: tokens a second for serving, and otherwise a time.
Cell Judged(const FabricComparison& result, const plan::JobFigures& figures) {
  if (!figures.works()) return {};
  if (!result.job) return Seconds(1 / figures.score);
  return Trains(result) ? Cell(figures.step) : Cell(figures.tokens_per_s);
}

// The names of the trials, from the fabric that has the most.
std::vector<std::string> TrialNames(const plan::FabricChoice& choice) {
  std::vector<std::string> names;
  for (const FabricEntry& entry : choice.fabrics) {
    while (names.size() < entry.trials.size()) names.push_back(entry.trials[names.size()].name);
  }
  return names;
}

plan::JobFigures TrialAt(const FabricEntry& entry, std::size_t index) {
  return index < entry.trials.size() ? entry.trials[index].figures : plan::JobFigures{{.obstacle = "not tried"}};
}

std::string WorkloadPhrase(const FabricComparison& result) {
  std::vector<std::string> collectives;
  for (const Traffic& entry : result.traffic) collectives.push_back(entry.Name());
  return fmt::format("{} on {}", result.job ? Describe(*result.job) : fabric::Some(collectives),
                     Counted(result.gpus, "GPU"));
}

std::string CasesPhrase(const FabricComparison& result) {
  const std::string_view damage = result.damaged ? " with those failures" : "";
  if (!result.job) return std::string(damage);
  if (result.cases.only) return fmt::format(" when {}{}", simulate::kPlacements[*result.cases.only], damage);
  const std::size_t counted = TrialNames(result.choice).size() - result.choice.hopeless.size();
  return counted == 3   ? " when packed, scattered or short of a switch"
         : counted == 2 ? " when packed or scattered"
                        : "";
}

std::string CompareHeadline(const FabricComparison& result) {
  const plan::FabricChoice& choice = result.choice;
  if (!choice.fastest) return fmt::format("None of these fabrics can run the workload, {}.", WorkloadPhrase(result));
  const FabricEntry& fastest = choice.fabrics[*choice.fastest];
  const std::string within =
      fmt::format("within {} of the fastest{}", FormatPercent(result.most_slowdown), CasesPhrase(result));
  if (!choice.cheapest) {
    return fmt::format("For {}, no fabric is always {}. The nearest is {}, up to {} slower.", WorkloadPhrase(result),
                       within, fastest.name, FormatPercent(fastest.slowdown.value_or(0)));
  }
  const FabricEntry& cheapest = choice.fabrics[*choice.cheapest];
  const auto price = [&](const FabricEntry& entry) {
    return choice.priced ? Money(entry.bill.cost.value_or(0), result.currency)
                         : Counted(entry.parts.switches, "switch", "switches");
  };
  const std::string lead = fmt::format("For {}, {} is the {} fabric {}", WorkloadPhrase(result), cheapest.name,
                                       choice.priced ? "cheapest" : "smallest", within);
  if (&cheapest == &fastest) return fmt::format("{}, at {}.", lead, price(cheapest));
  const double slowdown = cheapest.slowdown.value_or(0);
  return fmt::format("{}: {} against {} for {}, and {}.", lead, price(cheapest), price(fastest), fastest.name,
                     slowdown < kNoSlowdown ? "no slower" : "at worst " + FormatPercent(slowdown) + " slower");
}

// For a model, the figures are those of the first case.
Table FabricTable(const FabricComparison& result) {
  std::vector<std::string> titles, keys;
  for (const Traffic& entry : result.traffic) {
    const std::string key = fmt::format("{}_s", collective::kOps[entry.op]);
    titles.push_back(fmt::format("{} {}", collective::kOps[entry.op], Format(entry.size)));
    keys.push_back(
        std::ranges::count(keys, key) == 0 ? key : fmt::format("{}_{}_s", collective::kOps[entry.op], keys.size() + 1));
  }
  Table table{.main = true};
  for (const FabricEntry& entry : result.choice.fabrics) {
    const plan::JobFigures first = TrialAt(entry, 0);
    std::vector<Entry> row = {{"Fabric", "name", entry.name},
                              {"Switches", "switches", entry.graph ? Cell(entry.parts.switches) : Cell()},
                              {"Cables", "links", entry.graph ? Cell(entry.parts.cables()) : Cell()},
                              {"Power", "power_watts", entry.bill.watts},
                              {"Cost", "cost", entry.bill.cost}};
    for (std::size_t index = 0; index < keys.size(); ++index) {
      row.push_back({titles[index], keys[index], Judged(result, TrialAt(entry, index))});
    }
    if (result.job) row.push_back({"Split", "split", first.works() ? Cell(first.split) : Cell()});
    if (Trains(result)) {
      row.insert(row.end(), {{"Step", "step_s", first.step}, {"MFU", "mfu", Percent(first.mfu)}});
    } else if (result.job) {
      row.insert(row.end(), {{"Tokens/s", "tokens_per_s", Judged(result, first)},
                             {"TPOT", "tpot_s", first.tpot},
                             {"TTFT", "ttft_s", first.ttft}});
    }
    row.insert(row.end(), {{"Slowdown", "slowdown", Percent(entry.slowdown)},
                           {"Basis", "basis", first.works() ? Cell(evidence::kBases[first.basis]) : Cell()}});
    table.AddRow(row);
  }
  const auto any = [&](auto known) { return std::ranges::any_of(result.choice.fabrics, known); };
  if (!any([](const FabricEntry& entry) { return entry.bill.watts.has_value(); })) table.DropColumn("power_watts");
  if (!any([](const FabricEntry& entry) { return entry.bill.cost.has_value(); })) table.DropColumn("cost");
  if (result.choice.cheapest) table.marked = {static_cast<int>(*result.choice.cheapest)};
  return table;
}

Table CaseTable(const FabricComparison& result) {
  Table table;
  for (const FabricEntry& entry : result.choice.fabrics) {
    if (!entry.graph) continue;
    const std::string failed = TrialAt(entry, 2).failed_switch;
    table.AddRow({{"Fabric", "name", entry.name},
                  {"Packed", "packed", Judged(result, TrialAt(entry, 0))},
                  {"Scattered", "scattered", Judged(result, TrialAt(entry, 1))},
                  {"One switch out", "failed", Judged(result, TrialAt(entry, 2))},
                  {"Worst to lose", "failed_switch", failed.empty() ? Cell() : Cell(failed)}});
  }
  return table;
}

void AddCompareCharts(Document& document, const FabricComparison& result) {
  const bool serves = result.job && !Trains(result);
  const std::string price_title = result.choice.priced ? "Cost" : "Switches";
  BarChart speed{.y = serves ? Axis{"Tokens/s"} : Axis{"Time", Unit::kSeconds}};
  BarChart price{.y = {price_title}, .series = {{price_title}}};
  for (const std::string& name : TrialNames(result.choice)) speed.series.push_back({name});
  for (const FabricEntry& entry : result.choice.fabrics) {
    if (!TrialAt(entry, 0).works()) continue;
    speed.categories.push_back(entry.name);
    price.categories.push_back(entry.name);
    price.series[0].values.push_back(result.choice.priced ? entry.bill.cost.value_or(0) : entry.parts.switches);
    for (std::size_t index = 0; index < speed.series.size(); ++index) {
      const Cell figure = Judged(result, TrialAt(entry, index));
      speed.series[index].values.push_back(figure.value().is_number() ? figure.value().number() : 0);
    }
  }
  document.Add(Chart{serves ? "Throughput by fabric" : "Time by fabric", std::move(speed)});
  document.Add(Chart{price_title + " by fabric", std::move(price)});
}

std::vector<std::string> CompareAssumptions(const FabricComparison& result) {
  const std::string where = fmt::format("{} of {}", Counted(result.gpus, "GPU"), result.system);
  std::vector<std::string> notes;
  if (result.job) {
    notes = {fmt::format("Each fabric gets its own best plan in each case, on {}. The slowdown is that of its worst "
                         "case, against the fastest fabric in that case.",
                         where),
             result.cases.routing == simulate::Routing::kSpray
                 ? "Traffic spreads evenly over the uplinks. --routing ecmp prices the collisions of hashing."
                 : "Flows are hashed onto the uplinks, and the fullest sets the pace."};
  } else {
    notes = {fmt::format("Each collective is simulated by itself{}, within {}. The slowdown is that of the worst.",
                         result.copies > 1 ? fmt::format(", as {} jobs at once", result.copies) : "", where),
             kTextbookNote,
             RoutingNote(result.cases.routing, result.cases.only.value_or(simulate::Placement::kPacked))};
  }
  if (!result.choice.priced) {
    notes.emplace_back("Not every part has a price, so fewer switches count as cheaper. --catalogue gives prices.");
  }
  return notes;
}

}  // namespace

Document ComparisonView(const FabricComparison& result) {
  Document document{.answer = CompareHeadline(result), .assumptions = CompareAssumptions(result)};
  if (result.choice.fastest) AddCompareCharts(document, result);
  document.Add(FabricTable(result));
  if (result.job && !result.cases.only && result.choice.fastest) {
    document.Add(Heading{Trains(result) ? "The step in each case" : "Tokens a second in each case"});
    document.Add(CaseTable(result));
  }
  Bullets failures;
  for (const FabricEntry& entry : result.choice.fabrics) {
    if (const std::string why = entry.Obstacle(); !why.empty())
      failures.items.push_back(fmt::format("{}: {}.", entry.name, why));
  }
  if (!failures.items.empty()) document.Add(std::move(failures));
  return document;
}

}  // namespace podplan::commands
