#include "io/calibration.h"

#include <string>

#include "io/data.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr double kWidestPrior = 10;

double PriorSpread(const Field& field) { return field ? field.Number(0, kWidestPrior) : 0; }

std::vector<fit::LevelPriors::Correction> CorrectionPriors(const Field& named) {
  std::vector<fit::LevelPriors::Correction> priors;
  for (const std::string& name : named.Keys()) {
    const Field entry = named[name];
    entry.AllowOnly({"schemes", "latency", "bandwidth", "ramp", "most_bandwidth"});
    fit::LevelPriors::Correction prior{.latency = PriorSpread(entry["latency"]),
                                       .bandwidth = PriorSpread(entry["bandwidth"]),
                                       .ramp = PriorSpread(entry["ramp"])};
    for (const Field& scheme : entry["schemes"].Items()) prior.schemes.push_back(scheme.Choice(hardware::kSchemes));
    if (entry["most_bandwidth"]) prior.most_bandwidth = entry["most_bandwidth"].Number(1, fit::kWidestFactor);
    priors.push_back(std::move(prior));
  }
  return priors;
}

// In the file, the scope or kind that spans all others has this name.
constexpr std::string_view kEveryScope = "all";
std::string ScopeKey(const std::string& scope) { return scope.empty() ? std::string(kEveryScope) : scope; }
std::string ScopeOfKey(const std::string& key) { return key == kEveryScope ? "" : key; }

}  // namespace

std::vector<fit::Parameter> ParametersFromTree(const Field& constants) {
  std::vector<fit::Parameter> parameters;
  for (const std::string& name : constants.Keys()) {
    const Field entry = constants[name];
    entry.AllowOnly({"value", "prior", "spread", "least", "most", "note"});
    if (!entry["prior"]) continue;
    fit::Unknown unknown{entry["prior"].Number(1e-30, 1e30), entry["spread"].Number(1e-3, kWidestPrior)};
    if (entry["least"]) unknown.least = entry["least"].Number(1e-30, unknown.prior);
    if (entry["most"]) unknown.most = entry["most"].Number(unknown.prior, 1e30);
    parameters.push_back({name, unknown});
  }
  return parameters;
}

evidence::Record RecordFromTree(const Value& tree) {
  evidence::Record record;
  for (const Value& trait : tree["traits"].items()) record.envelope.traits.insert(trait.text());
  for (const auto& [name, by_scope] : tree["extents"].members()) {
    for (const auto& [scope, ends] : by_scope.members()) {
      record.envelope.extents[name][ScopeOfKey(scope)] = {ends["least"].number(), ends["most"].number()};
    }
  }
  for (const auto& [figure, stored] : tree["ranges"].members()) {
    evidence::Ranges& ranges = record.ranges[figure];
    ranges.growth = stored["growth"].number();
    for (const auto& [kind, range] : stored["kinds"].members()) {
      ranges.by_kind[ScopeOfKey(kind)] = {range["low"].number(), range["high"].number()};
    }
  }
  return record;
}

Value RecordToTree(const evidence::Record& record) {
  Value extents = Value::Object();
  for (const auto& [name, by_scope] : record.envelope.extents) {
    Value scopes = Value::Object();
    for (const auto& [scope, ends] : by_scope) {
      scopes.Add(ScopeKey(scope),
                 Value::Object({{"least", fit::Rounded(ends.least)}, {"most", fit::Rounded(ends.most)}}));
    }
    extents.Add(name, scopes);
  }
  Value figures = Value::Object();
  for (const auto& [figure, ranges] : record.ranges) {
    Value kinds = Value::Object();
    for (const auto& [kind, range] : ranges.by_kind) {
      kinds.Add(ScopeKey(kind), Value::Object({{"low", range.low}, {"high", range.high}}));
    }
    figures.Add(figure, Value::Object({{"growth", ranges.growth}, {"kinds", kinds}}));
  }
  const std::vector<std::string> traits(record.envelope.traits.begin(), record.envelope.traits.end());
  return Value::Object({{"traits", traits}, {"extents", extents}, {"ranges", figures}});
}

fit::LevelPriors LevelPriors() {
  const std::string path = "calibration/levels.yaml";
  const Value tree = ParseYaml(FindData(path).value(), path);
  const Field root(tree, path);
  const auto link = [&](std::string_view name) {
    const Field entry = root["levels"][name];
    return fit::LevelPriors::Link{PriorSpread(entry["latency"]), PriorSpread(entry["bandwidth"])};
  };
  return {PriorSpread(root["launch"]),
          link("first_scale_up"),
          link("first_network"),
          link("outer"),
          link("passed_through"),
          CorrectionPriors(root["scale_up"]),
          CorrectionPriors(root["network"])};
}

}  // namespace podplan::io
