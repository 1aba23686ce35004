#include "commands/plan_json.h"

#include "base/quantity.h"

namespace podplan::commands {
namespace {

template <typename T>
Value PartsJson(const std::vector<plan::Part<T>>& parts, std::string_view key) {
  T total;
  for (const auto& part : parts) total += part.amount;
  Value rows = Value::Array();
  for (const auto& [name, amount] : parts) {
    if (amount > T()) rows.Append(Value::Object({{"name", name}, {key, amount}, {"share", amount / total}}));
  }
  return rows;
}

}  // namespace

Option DomainOption() {
  return {.name = "domain",
          .type = Type::kInteger,
          .help = "Sizes of the scale-up domain to compare, in GPUs",
          .most = kMostGpus,
          .list = true};
}

Value ToJson(const std::vector<plan::Part<Seconds>>& time) { return PartsJson(time, "time_s"); }
Value ToJson(const std::vector<plan::Part<Bytes>>& memory) { return PartsJson(memory, "size_bytes"); }

Value ToJson(const std::vector<plan::Gate>& gates) {
  return Value::Array(gates, [](const plan::Gate& gate) {
    Value json = Value::Object(
        {{"name", plan::kGateNames[gate.name]}, {"outcome", plan::kOutcomes[gate.outcome]}, {"finding", gate.finding}});
    for (const auto& [key, figure] : gate.figures.members()) json.Add(key, figure);
    return json;
  });
}

Value ToJson(const plan::Rival& rival) {
  return Value::Object({{"split", rival.split}, {"code", plan::kLosses[rival.loss]}, {"reason", rival.reason}});
}

Value ToJson(const std::vector<plan::Rival>& rivals) {
  return Value::Array(rivals, [](const plan::Rival& rival) { return ToJson(rival); });
}

Value ToJson(const std::vector<plan::Flip>& flips) {
  return Value::Array(flips, [](const plan::Flip& flip) {
    return Value::Object({{"change", flip.change}, {"split", flip.split}, {"flags", flip.flags}});
  });
}

void SetTime(Value& object, const std::string& name, Seconds time, evidence::Spread spread) {
  object.Set(name + "_s", time);
  object.Set(name + "_low_s", time * spread.low);
  object.Set(name + "_high_s", time * spread.high);
}

}  // namespace podplan::commands
