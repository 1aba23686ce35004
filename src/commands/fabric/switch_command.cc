#include <fmt/core.h>

#include "base/error.h"
#include "commands/fabric/inputs.h"
#include "commands/view.h"

namespace podplan::commands {
namespace {

// One way to divide a switch's ports.
struct Division {
  int radix = 0;
  int down = 0;
  Bandwidth port;

  int up() const { return radix - down; }
  std::optional<double> oversubscription() const { return up() > 0 ? std::optional(1.0 * down / up()) : std::nullopt; }
  std::optional<int> two_tier_gpus() const { return up() > 0 ? std::optional(down * radix) : std::nullopt; }
};

Value DivisionJson(const Division& division) {
  return Value::Object({{"down", division.down},
                        {"up", division.up()},
                        {"down_bytes_per_s", division.down * division.port},
                        {"up_bytes_per_s", division.up() * division.port},
                        {"oversubscription", division.oversubscription()},
                        {"two_tier_gpus", division.two_tier_gpus()}});
}

Document SwitchView(const Division& asked, const std::vector<Division>& listed) {
  const std::optional<double> ratio = asked.oversubscription();
  const std::string verdict =
      ratio ? Ratio(ratio).Shown() + (*ratio <= 1 ? ", non-blocking" : " oversubscribed") : "nothing leaves the switch";
  Document document{
      .answer = fmt::format("With {} of {} ports down and {} up, the switch takes in {} and sends up {}: {}.",
                            FormatNumber(asked.down), FormatNumber(asked.radix), FormatNumber(asked.up()),
                            Format(asked.down * asked.port), Format(asked.up() * asked.port), verdict),
      .assumptions = {"Bandwidth is per direction, at the ports' line rate."}};
  Table table;
  for (const Division& division : listed) {
    table.AddRow({{"Down", "down", division.down},
                  {"Up", "up", division.up()},
                  {"Bandwidth down", "down_bytes_per_s", division.down * division.port},
                  {"Bandwidth up", "up_bytes_per_s", division.up() * division.port},
                  {"Oversubscription", "oversubscription", Ratio(division.oversubscription())},
                  {"GPUs in two tiers", "two_tier_gpus", division.two_tier_gpus()}});
  }
  if (listed.size() > 1) table.marked = {asked.down - 1};
  document.Add(std::move(table));
  return document;
}

Answer Switch(const Args& args, const Context& /*context*/) {
  const int radix = args.Get<int>("radix");
  const Division asked{radix, args.Find<int>("down").value_or(radix / 2), args.Get<Bandwidth>("port")};
  if (asked.down > radix) {
    throw InputError("--down", fmt::format("{} is more than the switch's {} ports", asked.down, radix));
  }
  std::vector<Division> listed;
  for (int down = 1; down <= radix; ++down) {
    if (down == asked.down || (!args.Given("down") && down < radix)) listed.push_back({radix, down, asked.port});
  }
  Value result = DivisionJson(asked);
  result.Add("radix", radix);
  result.Add("port_bytes_per_s", asked.port);
  result.Add("splits", Value::Array(listed, DivisionJson));
  result.Add("basis", evidence::kBases[evidence::Basis::kIdeal]);
  return {.result = result, .report = SwitchView(asked, listed)};
}

}  // namespace

Command FabricSwitchCommand() {
  return {
      "fabric switch",
      "How a switch's ports divide, and the oversubscription that follows",
      {{.name = "radix",
        .type = Type::kInteger,
        .help = "Ports on the switch",
        .least = 2,
        .most = fabric::kLargestRadix,
        .required = true},
       {.name = "down",
        .type = Type::kInteger,
        .help = "Ports that face the GPUs; without it, every split is listed",
        .most = fabric::kLargestRadix},
       {.name = "port",
        .type = Type::kBandwidth,
        .help = "Rate of a port, such as 400Gb/s",
        .required = true,
        .implied_unit = "b/s"}},
      {"podplan fabric switch --radix 64 --down 48 --port 400Gb/s", "podplan fabric switch --radix 32 --port 25GB/s"},
      Switch,
      {"down"}};
}

}  // namespace podplan::commands
