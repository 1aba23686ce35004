#include "io/system/site_tree.h"

#include <algorithm>

#include "evidence/site.h"
#include "io/calibration.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr double kWidestSiteFactor = 1000;

std::vector<evidence::SiteFactor> ReadSiteFactors(const Field& values, std::vector<evidence::SiteFactor> factors) {
  std::vector<std::string> names;
  for (const evidence::SiteFactor& factor : factors) names.push_back(factor.name);
  values.AllowOnly(names);
  for (evidence::SiteFactor& factor : factors) {
    if (values[factor.name]) factor.value = values[factor.name].Number(1 / kWidestSiteFactor, kWidestSiteFactor);
  }
  return factors;
}

evidence::Site ReadSite(const std::string& software, const Field& entry) {
  entry.AllowOnly({"factors", "ranges", "envelope", "runs", "models"});
  const fit::SitePriors priors = SitePriors(FamilyOf(software, entry.Where()));
  evidence::Site site{.software = software, .factors = ReadSiteFactors(entry["factors"], priors.factors)};
  if (entry["envelope"]) site.envelope = EnvelopeFromTree(entry["envelope"]);
  for (const std::string& figure : KeysIfAny(entry["ranges"]))
    site.ranges[figure] = SpreadFromTree(entry["ranges"][figure]);
  for (const Field& run : entry["runs"] ? entry["runs"].Items() : std::vector<Field>()) {
    evidence::Site::Run& kept = site.runs.emplace_back(evidence::Site::Run{run["flags"].Text()});
    for (const std::string& figure : run.Keys()) {
      if (figure == "flags") continue;
      if (!priors.figures.contains(figure)) run[figure].Fail("is not a figure that a site is fitted to");
      kept.figures[figure] = run[figure].Number(1e-9, 1e15);
    }
    if (kept.figures.empty()) run.Fail("has no measured figure");
  }
  for (const std::string& name : KeysIfAny(entry["models"]))
    site.models[name] = WriteYaml(entry["models"][name].value());
  return site;
}

Value SiteTree(const evidence::Site& site) {
  Value factors = Value::Object();
  for (const evidence::SiteFactor& factor : site.factors) factors.Add(factor.name, factor.value);
  Value ranges = Value::Object();
  for (const auto& [figure, range] : site.ranges) ranges.Add(figure, SpreadToTree(range));
  const auto run_tree = [](const evidence::Site::Run& run) {
    Value tree = Value::Object({{"flags", run.flags}});
    for (const auto& [figure, measured] : run.figures) tree.Add(figure, measured);
    return tree;
  };
  Value tree = Value::Object({{"factors", factors},
                              {"ranges", ranges},
                              {"runs", Value::Array(site.runs, run_tree)},
                              {"envelope", EnvelopeToTree(site.envelope)}});
  Value models = Value::Object();
  for (const auto& [name, text] : site.models) models.Add(name, ParseYaml(text, name));
  if (!site.models.empty()) tree.Add("models", std::move(models));
  return tree;
}

}  // namespace

hardware::Sites SitesFromTree(const Field& sites) {
  hardware::Sites read;
  for (const std::string& software : KeysIfAny(sites)) {
    if (sites[software]) read[software] = std::make_shared<const evidence::Site>(ReadSite(software, sites[software]));
  }
  return read;
}

Value SitesToTree(const hardware::Sites& sites) {
  Value tree = Value::Object();
  for (const auto& [software, site] : sites) tree.Add(software, SiteTree(*site));
  return tree;
}

}  // namespace podplan::io
