#include <fmt/core.h>

#include "base/format.h"
#include "base/text.h"
#include "commands/fabric/blocks.h"
#include "commands/json_views.h"

namespace podplan::commands {
namespace {

std::string Gigabits(const Value& rate) { return FormatNumber(rate.bandwidth() / GBps(1) * 8) + " Gb/s"; }

std::string Power(double watts) {
  return watts < 1e6 ? FormatNumber(watts / 1e3) + " kW" : FormatNumber(watts / 1e6) + " MW";
}

Document SwitchView(const Value& result) {
  const Value& ratio = result["oversubscription"];
  const std::string verdict = ratio.is_null() ? "nothing leaves the switch"
                              : ratio.number() <= 1
                                  ? ShowAt(result, "oversubscription", Style::kRatio) + ", non-blocking"
                                  : ShowAt(result, "oversubscription", Style::kRatio) + " oversubscribed";
  Document document{.answer =
                        fmt::format("With {} of {} ports down and {} up, the switch takes in {} and sends up {}: {}.",
                                    ShowAt(result, "down"), ShowAt(result, "radix"), ShowAt(result, "up"),
                                    ShowAt(result, "down_bytes_per_s"), ShowAt(result, "up_bytes_per_s"), verdict)};
  JsonTable table{.columns = {{"Down", "down"},
                              {"Up", "up"},
                              {"Bandwidth down", "down_bytes_per_s"},
                              {"Bandwidth up", "up_bytes_per_s"},
                              {"Oversubscription", "oversubscription", Style::kRatio},
                              {"GPUs in two tiers", "two_tier_gpus"}},
                  .rows = result["splits"]};
  if (table.rows.items().size() > 1) table.marked = {static_cast<int>(result["down"].integer()) - 1};
  document.Add(std::move(table));
  document.assumptions = {"Bandwidth is per direction, at the ports' line rate."};
  return document;
}

Document ImpossibleView(const Value& result) {
  Document document{.answer = fmt::format("This {} fabric cannot be built: {}.", ShowAt(result, "topology"),
                                          ShowAt(result, "reason"))};
  Bullets nearest;
  for (const Value& changes : result["nearest"].items()) {
    std::vector<std::string> options;
    for (const auto& [name, value] : changes.members())
      options.push_back(fmt::format("--{} {}", name, value.integer()));
    nearest.items.push_back(Join(options, " "));
  }
  if (nearest.items.empty()) return document;
  document.Add(Heading{"Any one of these makes it possible"});
  document.Add(std::move(nearest));
  return document;
}

std::string DesignHeadline(const Value& result) {
  const std::string cables = Counted(result["links"].number(), "cable");
  const std::string gpus = Counted(result["gpus"].number(), "GPU");
  const std::string bisection = ShowAt(result, "bisection_bytes_per_s");
  if (!result["dims"].is_null()) {
    std::vector<std::string> dims;
    for (const Value& length : result["dims"].items()) dims.push_back(std::to_string(length.integer()));
    return fmt::format("A {} torus of {} takes {} and no switches. Its bisection is {}.", Join(dims, "×"), gpus, cables,
                       bisection);
  }
  std::vector<std::string> tiers;
  for (const Value& tier : result["tiers"].items()) {
    tiers.push_back(ShowAt(tier, "switches") + " " + tier["name"].text());
  }
  return fmt::format("A {} fabric for {} takes {}{} and {}. Its bisection is {}.", ShowAt(result, "topology"), gpus,
                     Counted(result["switches"].number(), "switch", "switches"),
                     tiers.size() > 1 ? " (" + Join(tiers, ", ") + ")" : "", cables, bisection);
}

Facts DesignFacts(const Value& result) {
  Facts facts;
  const auto add = [&](const char* label, std::string value) { facts.items.emplace_back(label, std::move(value)); };
  const std::string port =
      fmt::format("{} ({})", Gigabits(result["port_bytes_per_s"]), ShowAt(result, "port_bytes_per_s"));
  const bool full = result["gpus"].integer() % result["gpus_per_node"].integer() == 0;
  add("Nodes", fmt::format("{}, with {}{} each", ShowAt(result, "nodes"), full ? "" : "up to ",
                           Counted(result["gpus_per_node"].number(), "GPU")));
  if (result["radix"].is_null()) {
    add("Link", port);
  } else {
    add("Switch", fmt::format("{} ports of {}", ShowAt(result, "radix"), port));
  }
  add("Each GPU", ShowAt(result, "gpu_bytes_per_s") + " into the fabric");
  add("Longest path", Counted(result["diameter_hops"].number(), "hop") + ", counting cables");
  if (!result["largest_gpus"].is_null()) {
    const auto tiers = static_cast<double>(result["tiers"].items().size());
    add("Largest size", fmt::format("{} with these switches{}", Counted(result["largest_gpus"].number(), "GPU"),
                                    result["topology"] == "dragonfly" ? "" : " in " + Counted(tiers, "tier")));
  }
  const Value& watts = result["power_watts"];
  add("Power", watts.is_null() ? "not known; give watts with --catalogue"
                               : "about " + Power(watts.number()) + ", for the products below");
  add("Cost",
      result["cost"].is_null() ? "not known; give prices with --catalogue" : Money(result["cost"], result["currency"]));
  return facts;
}

Document DesignView(const Value& result) {
  if (!result["feasible"].flag()) return ImpossibleView(result);
  Document document{.answer = DesignHeadline(result)};
  document.Add(FabricChart("The fabric by tier", result["drawing"]));
  if (!result["tiers"].items().empty()) {
    JsonTable tiers{.columns = {{"Tier", "name"},
                                {"Switches", "switches"},
                                {"Cables down", "links_down"},
                                {"Cables up", "links_up"},
                                {"Spare ports", "spare_ports"},
                                {"Oversubscription", "oversubscription", Style::kRatio}},
                    .rows = result["tiers"]};
    if (result["topology"] == "dragonfly") tiers.columns[3] = {"Cables across", "links_across"};
    document.Add(std::move(tiers));
  }
  document.Add(DesignFacts(result));
  document.Add(JsonTable{
      {{"Part", "part"}, {"Count", "count"}, {"Product", "product"}, {"Watts", "power_watts"}, {"Cost", "cost"}},
      result["parts"]});
  if (!result["written"].items().empty()) document.Add(Paragraph{"Wrote " + ShowAt(result, "written") + "."});
  document.assumptions.emplace_back("Bandwidth is per direction, at line rate. Each cable is one port at each end.");
  if (!result["scale_up_gpus"].is_null()) {
    document.assumptions.push_back(
        fmt::format("Each {} GPUs also share a scale-up link of {} a GPU, which is not counted among the parts.",
                    ShowAt(result, "scale_up_gpus"), ShowAt(result, "scale_up_bytes_per_s")));
  }
  if (result["topology"] == "rail-only") {
    document.assumptions.emplace_back("Traffic for another rail crosses the scale-up link first.");
  }
  for (const Value& line : result["parts"].items()) {
    const std::string note = fmt::format("{}: {}.", ShowAt(line, "product"), ShowAt(line, "note"));
    if (!line["note"].is_null() && note != document.assumptions.back()) document.assumptions.push_back(note);
  }
  return document;
}

}  // namespace

std::string Money(const Value& amount, const Value& currency) {
  return FormatNumber(amount.number()) + (currency.is_null() ? "" : " " + currency.text());
}

Chart FabricChart(const std::string& title, const Value& drawing) {
  GraphChart chart;
  const auto whole = [](const Value& value) { return static_cast<int>(value.integer()); };
  for (const Value& tier : drawing["tiers"].items()) chart.tiers.push_back(tier.text());
  for (const Value& node : drawing["nodes"].items()) chart.nodes.push_back({node["name"].text(), whole(node["tier"])});
  for (const Value& edge : drawing["edges"].items()) {
    chart.edges.push_back({whole(edge["from"]), whole(edge["to"]), whole(edge["links"])});
    if (edge["load"].is_number()) chart.edges.back().load = edge["load"].number();
  }
  return {title, std::move(chart)};
}

std::vector<CommandView> FabricViews() {
  return {{"fabric switch", SwitchView},
          {"fabric design", DesignView},
          {"fabric simulate", FabricSimulateView},
          {"fabric compare", FabricCompareView}};
}

}  // namespace podplan::commands
