#include "io/calibration.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "io/data.h"
#include "io/yaml.h"
#include "serving/engines/engine.h"
#include "training/job.h"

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

std::vector<std::string> Texts(const Field& list) {
  std::vector<std::string> texts;
  for (const Field& item : list ? list.Items() : std::vector<Field>()) texts.push_back(item.Text());
  return texts;
}

evidence::Interval EndsOf(const Field& ends) {
  const double least = ends["least"].Number(1e-30, 1e30);
  return {least, ends["most"].Number(least, 1e30)};
}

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

std::vector<std::string> KeysIfAny(const Field& mapping) {
  return mapping ? mapping.Keys() : std::vector<std::string>();
}

evidence::Spread SpreadFromTree(const Field& ends) {
  return {ends["low"].Number(1e-9, 1), ends["high"].Number(1, 1e9)};
}

Value SpreadToTree(evidence::Spread spread) { return Value::Object({{"low", spread.low}, {"high", spread.high}}); }

evidence::Envelope EnvelopeFromTree(const Field& tree) {
  evidence::Envelope envelope;
  for (const std::string& trait : Texts(tree["traits"])) envelope.traits.insert(trait);
  for (const std::string& name : KeysIfAny(tree["extents"])) {
    const Field by_scope = tree["extents"][name];
    envelope.extents[name][""] = EndsOf(by_scope[kEveryScope]);
    for (const std::string& scope : by_scope.Keys())
      envelope.extents[name][ScopeOfKey(scope)] = EndsOf(by_scope[scope]);
  }
  return envelope;
}

Value EnvelopeToTree(const evidence::Envelope& envelope) {
  Value extents = Value::Object();
  for (const auto& [name, by_scope] : envelope.extents) {
    Value scopes = Value::Object();
    for (const auto& [scope, ends] : by_scope) {
      scopes.Add(ScopeKey(scope),
                 Value::Object({{"least", fit::Rounded(ends.least)}, {"most", fit::Rounded(ends.most)}}));
    }
    extents.Add(name, scopes);
  }
  const std::vector<std::string> traits(envelope.traits.begin(), envelope.traits.end());
  return Value::Object({{"traits", traits}, {"extents", extents}});
}

evidence::Record RecordFromTree(const Field& root) {
  evidence::Record record{EnvelopeFromTree(root)};
  for (const std::string& figure : KeysIfAny(root["ranges"])) {
    const Field stored = root["ranges"][figure];
    evidence::Ranges& ranges = record.ranges[figure];
    ranges.growth = stored["growth"].Number(0, 100);
    for (const std::string& kind : stored["kinds"].Keys()) {
      ranges.by_kind[ScopeOfKey(kind)] = SpreadFromTree(stored["kinds"][kind]);
    }
  }
  return record;
}

Value RecordToTree(const evidence::Record& record) {
  Value figures = Value::Object();
  for (const auto& [figure, ranges] : record.ranges) {
    Value kinds = Value::Object();
    for (const auto& [kind, range] : ranges.by_kind) kinds.Add(ScopeKey(kind), SpreadToTree(range));
    figures.Add(figure, Value::Object({{"growth", ranges.growth}, {"kinds", kinds}}));
  }
  Value tree = EnvelopeToTree(record.envelope);
  tree.Add("ranges", std::move(figures));
  return tree;
}

std::string FamilyOf(const std::string& software, const std::string& where) {
  std::vector<std::string> names = serving::kEngines.All();
  if (std::ranges::count(names, software) > 0) return "serving";
  for (const std::string_view framework : training::kFrameworks.names) names.emplace_back(framework);
  if (std::ranges::count(names, software) > 0) return "training";
  throw InputError(where, "is neither an engine nor a framework", Suggest(software, names));
}

fit::SitePriors SitePriors(const std::string& family) {
  static const std::string kPath = "calibration/site.yaml";
  static const Value kTree = ParseYaml(FindData(kPath).value(), kPath);
  const Field root = Field(kTree, kPath)[family];
  fit::SitePriors priors;
  for (const std::string& name : root["factors"].Keys()) {
    const Field entry = root["factors"][name];
    priors.factors.push_back(
        {name, entry["meaning"].Text(), PriorSpread(entry["spread"]), Texts(entry["times"]), Texts(entry["rates"])});
  }
  for (const std::string& name : root["figures"].Keys()) {
    const Field entry = root["figures"][name];
    priors.figures[name] = {entry["weight"].Number(0, 100), PriorSpread(entry["error"])};
  }
  return priors;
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
