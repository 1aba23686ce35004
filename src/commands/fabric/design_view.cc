#include <fmt/format.h>

#include "base/text.h"
#include "commands/fabric/views.h"

namespace podplan::commands {
namespace {

using fabric::Topology;

std::string DesignHeadline(const fabric::DesignRequest& request, const PricedDesign& priced) {
  const std::string cables = Counted(static_cast<double>(priced.parts.cables()), "cable");
  const std::string gpus = Counted(request.gpus, "GPU");
  const std::string bisection = Format(priced.design.bisection);
  if (request.topology == Topology::kTorus) {
    return fmt::format("A {} torus of {} takes {} and no switches. Its bisection is {}.", fmt::join(request.dims, "×"),
                       gpus, cables, bisection);
  }
  std::vector<std::string> tiers;
  std::vector<int> switches;
  for (const fabric::TierParts& tier : priced.parts.tiers) {
    tiers.push_back(tier.name);
    switches.push_back(tier.switches);
  }
  return fmt::format("A {} fabric for {} takes {} and {}. Its bisection is {}.", fabric::kTopologies[request.topology],
                     gpus, fabric::SwitchesByTier(tiers, switches), cables, bisection);
}

Facts DesignFacts(const fabric::DesignRequest& request, const PricedDesign& priced) {
  const fabric::Design& design = priced.design;
  const fabric::Bill& bill = priced.bill;
  Facts facts;
  const auto add = [&](const char* label, std::string value) { facts.items.emplace_back(label, std::move(value)); };
  const std::string port = fmt::format("{} ({})", fabric::Gigabits(request.port), Format(request.port));
  const int nics = request.nics_per_node.value_or(request.gpus_per_node);
  add("Nodes",
      fmt::format("{}, with {}{}{} each", FormatNumber(static_cast<double>(design.graph.hosts.size())),
                  request.gpus % request.gpus_per_node == 0 ? "" : "up to ", Counted(request.gpus_per_node, "GPU"),
                  nics == request.gpus_per_node ? "" : " and " + Counted(nics, "NIC")));
  if (request.topology == Topology::kTorus) {
    add("Link", port);
  } else {
    add("Switch", fmt::format("{} ports of {}", FormatNumber(request.radix), port));
  }
  add("Each GPU", Format(design.gpu_bandwidth) + " into the fabric");
  add("Longest path", Counted(design.diameter_hops, "hop") + ", counting cables");
  if (design.largest_gpus) {
    const std::string tiers = Counted(static_cast<double>(priced.parts.tiers.size()), "tier");
    add("Largest size", fmt::format("{} with these switches{}", Counted(*design.largest_gpus, "GPU"),
                                    request.topology == Topology::kDragonfly ? "" : " in " + tiers));
  }
  add("Power", bill.watts ? "about " + Format(*bill.watts) + ", for the products below"
                          : "not known; give watts with --catalogue");
  add("Cost", bill.cost ? Money(*bill.cost, bill.currency) : "not known; give prices with --catalogue");
  return facts;
}

Table TierTable(const fabric::DesignRequest& request, const PricedDesign& priced) {
  Table table;
  for (std::size_t tier = 0; tier < priced.parts.tiers.size(); ++tier) {
    const fabric::TierParts& parts = priced.parts.tiers[tier];
    table.AddRow({{"Tier", "name", parts.name},
                  {"Switches", "switches", parts.switches},
                  {"Cables down", "links_down", parts.cables_down},
                  request.topology == Topology::kDragonfly ? Entry{"Cables across", "links_across", parts.cables_across}
                                                           : Entry{"Cables up", "links_up", parts.cables_up},
                  {"Spare ports", "spare_ports", parts.spare_ports},
                  {"Oversubscription", "oversubscription", Ratio(priced.design.TaperOf(tier))}});
  }
  return table;
}

Table BillTable(const fabric::Bill& bill) {
  Table table;
  for (const fabric::Bill::Line& line : bill.lines) {
    table.AddRow({{"Part", "part", line.part},
                  {"Count", "count", line.count},
                  {"Product", "product", line.product ? Cell(line.product->name) : Cell()},
                  {"Power", "power_watts", line.watts},
                  {"Cost", "cost", line.cost}});
  }
  return table;
}

std::vector<std::string> DesignAssumptions(const fabric::DesignRequest& request, const PricedDesign& priced) {
  std::vector<std::string> notes = {"Bandwidth is per direction, at line rate. Each cable is one port at each end."};
  if (const std::optional<fabric::ScaleUp>& scale_up = priced.design.graph.scale_up) {
    notes.push_back(
        fmt::format("Each {} GPUs also share a scale-up link of {} a GPU, which is not counted among the parts.",
                    FormatNumber(scale_up->gpus), Format(scale_up->bandwidth)));
  }
  if (request.topology == Topology::kRailOnly) {
    notes.emplace_back("Traffic for another rail crosses the scale-up link first.");
  }
  for (const fabric::Bill::Line& line : priced.bill.lines) {
    if (!line.product || line.product->note.empty()) continue;
    const std::string note = fmt::format("{}: {}.", line.product->name, line.product->note);
    if (note != notes.back()) notes.push_back(note);
  }
  return notes;
}

}  // namespace

std::string Money(double amount, const std::string& currency) {
  return FormatNumber(amount) + (currency.empty() ? "" : " " + currency);
}

Document ImpossibleView(const fabric::DesignRequest& request, const fabric::Impossible& impossible) {
  Document document{.answer = fmt::format("This {} fabric cannot be built: {}.", fabric::kTopologies[request.topology],
                                          impossible.reason)};
  if (impossible.nearest.empty()) return document;
  Bullets nearest;
  for (const fabric::Impossible::Changes& changes : impossible.nearest) {
    std::vector<std::string> options;
    for (const auto& [name, value] : changes) options.push_back(fmt::format("--{} {}", name, value));
    nearest.items.push_back(Join(options, " "));
  }
  document.Add(Heading{"Any one of these makes it possible"});
  document.Add(std::move(nearest));
  return document;
}

Document DesignView(const fabric::DesignRequest& request, const PricedDesign& priced) {
  Document document{.answer = DesignHeadline(request, priced), .assumptions = DesignAssumptions(request, priced)};
  document.Add(Chart{"The fabric by tier", priced.drawing});
  if (!priced.parts.tiers.empty()) document.Add(TierTable(request, priced));
  document.Add(DesignFacts(request, priced));
  document.Add(BillTable(priced.bill));
  if (!priced.written.empty()) document.Add(Paragraph{"Wrote " + Join(priced.written, ", ") + "."});
  return document;
}

}  // namespace podplan::commands
