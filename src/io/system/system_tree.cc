#include "io/system/system_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "collective/op.h"
#include "io/data.h"
#include "io/system/gpu_file.h"
#include "io/system/site_tree.h"
#include "io/system/written.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr std::size_t kMostLevels = 8;

Seconds UsualHopLatency(hardware::Link link) {
  static const Value hops = ParseYaml(FindData("hops.yaml").value(), "hops.yaml");
  return Field(hops, "hops.yaml")[hardware::kLinks[link]].Quantity<Seconds>();
}

hardware::Correction ReadCorrection(const Field& field) {
  field.AllowOnly({"latency", "bandwidth", "ramp"});
  const auto factor = [&](std::string_view key) { return field[key] ? field[key].Number(1e-4, 1e4) : 1; };
  return {factor("latency"), factor("bandwidth"), factor("ramp")};
}

hardware::Level ReadLevel(const std::string& name, const Field& field) {
  field.AllowOnly({"link", "gpus", "bandwidth", "latency", "oversubscription", "switch_reduction", "calibrated_up_to",
                   "calibrated_for", "corrections", "hop_latency"});
  hardware::Level level{.name = name,
                        .link = field["link"].Choice(hardware::kLinks),
                        .bandwidth = field["bandwidth"].Quantity<Bandwidth>(),
                        .latency = field["latency"].Quantity<Seconds>(/*allow_zero=*/true)};
  level.hop_latency = field["hop_latency"] ? field["hop_latency"].Quantity<Seconds>() : UsualHopLatency(level.link);
  if (field["gpus"]) level.gpus = field["gpus"].Int(1, kMostGpus);
  if (field["oversubscription"]) level.oversubscription = field["oversubscription"].Number(1, 1e6);
  if (field["switch_reduction"]) level.switch_reduction = field["switch_reduction"].Flag();
  if (field["calibrated_up_to"]) level.calibrated_up_to = field["calibrated_up_to"].Int(0, kMostGpus);
  if (const Field ops = field["calibrated_for"]) {
    for (const Field& op : ops.Items())
      level.calibrated_for.emplace_back(collective::kOps[op.Choice(collective::kOps)]);
    if (level.calibrated_for.empty()) ops.Fail("is empty", "For none, set calibrated_up_to to 0");
  }
  if (const Field corrections = field["corrections"]) {
    for (const std::string& scheme : corrections.Keys()) {
      level.corrections[hardware::kSchemes.Parse(scheme, corrections.Where())] = ReadCorrection(corrections[scheme]);
    }
  }
  return level;
}

void CheckNesting(const hardware::Level& inner, const hardware::Level& outer, bool last, const Field& field) {
  if (!inner.gpus) {
    field.Fail(fmt::format("follows {}, which has no size", Quoted(inner.name)), "Only the last level may omit gpus");
  }
  if (outer.gpus == inner.gpus) {
    field["gpus"].Fail(fmt::format("is the same as that of {}", Quoted(inner.name)), "Remove one of the two levels");
  }
  if (!last && outer.gpus && *outer.gpus % *inner.gpus != 0) {
    field["gpus"].Fail(
        fmt::format("{} is not a multiple of the {} GPUs of {}", *outer.gpus, *inner.gpus, Quoted(inner.name)));
  }
  if (outer.scale_up() && !inner.scale_up()) field["link"].Fail("a scale-up link cannot lie beyond a network");
}

std::vector<hardware::Level> ReadLevels(const Field& field) {
  const std::vector<std::string> names = field.Keys();
  if (names.size() > kMostLevels) field.Fail(fmt::format("has more than the limit of {} levels", kMostLevels));
  std::vector<hardware::Level> levels;
  for (const std::string& name : names) {
    if (field[name]) levels.push_back(ReadLevel(name, field[name]));
  }
  if (levels.empty()) field.Fail("needs at least one level");
  // A level added to an extended system comes last in the merged file, wherever it belongs.
  std::ranges::stable_sort(levels, {}, [](const hardware::Level& level) { return level.gpus.value_or(kMostGpus + 1); });
  for (std::size_t i = 1; i < levels.size(); ++i) {
    CheckNesting(levels[i - 1], levels[i], i + 1 == levels.size(), field[levels[i].name]);
  }
  return levels;
}

hardware::Host ReadHost(const Field& field) {
  field.AllowOnly({"memory", "bandwidth", "latency"});
  return {field["memory"].Quantity<Bytes>(), field["bandwidth"].Quantity<Bandwidth>(),
          field["latency"].Quantity<Seconds>()};
}

hardware::Power ReadPower(const Field& field) {
  field.AllowOnly({"node", "guessed", "rack_gpus"});
  hardware::Power power{field["node"].Quantity<Watts>(), field["guessed"] && field["guessed"].Flag()};
  if (field["rack_gpus"]) power.rack_gpus = field["rack_gpus"].Int(1, kMostGpus);
  return power;
}

Value PowerTree(const hardware::Power& power) {
  Value tree = Value::Object({{"node", Written(power.node)}, {"guessed", power.guessed}});
  if (power.rack_gpus) tree.Add("rack_gpus", *power.rack_gpus);
  return tree;
}

Value CorrectionTree(const hardware::Correction& correction) {
  Value tree = Value::Object();
  if (correction.latency != 1) tree.Add("latency", correction.latency);
  if (correction.bandwidth != 1) tree.Add("bandwidth", correction.bandwidth);
  if (correction.ramp != 1) tree.Add("ramp", correction.ramp);
  return tree;
}

Value LevelTree(const hardware::Level& level) {
  Value tree = Value::Object({{"link", hardware::kLinks[level.link]}});
  if (level.gpus) tree.Add("gpus", *level.gpus);
  tree.Add("bandwidth", Written(level.bandwidth));
  tree.Add("latency", Written(level.latency));
  if (level.hop_latency > Seconds() && level.hop_latency != UsualHopLatency(level.link)) {
    tree.Add("hop_latency", Written(level.hop_latency));
  }
  tree.Add("oversubscription", level.oversubscription);
  tree.Add("switch_reduction", level.switch_reduction);
  if (level.calibrated_up_to) tree.Add("calibrated_up_to", *level.calibrated_up_to);
  if (!level.calibrated_for.empty()) tree.Add("calibrated_for", level.calibrated_for);
  Value corrections = Value::Object();
  for (const auto& [scheme, correction] : level.corrections) {
    corrections.Add(hardware::kSchemes[scheme], CorrectionTree(correction));
  }
  if (!level.corrections.empty()) tree.Add("corrections", std::move(corrections));
  return tree;
}

}  // namespace

hardware::System SystemFromTree(const Field& root) {
  root.AllowOnly({"format", "extends", "name", "basis", "gpu", "gpus_per_node", "nics_per_node", "launch", "levels",
                  "host", "power", "fabric", "sites"});
  hardware::System system{.name = root["name"].Text(),
                          .gpus_per_node = root["gpus_per_node"].Int(1, 4096),
                          .levels = ReadLevels(root["levels"])};
  const hardware::Level& nearest = system.levels.front();
  if (nearest.gpus && *nearest.gpus % system.gpus_per_node != 0 && system.gpus_per_node % *nearest.gpus != 0) {
    root["gpus_per_node"].Fail(fmt::format("{} is neither a divisor nor a multiple of the {} GPUs of {}",
                                           system.gpus_per_node, *nearest.gpus, Quoted(nearest.name)));
  }
  system.nics_per_node = root["nics_per_node"] ? root["nics_per_node"].Int(0, 4096) : system.gpus_per_node;
  if (root["gpu"]) system.gpu_spec = GpuFromTree(root["gpu"]);
  if (root["host"]) system.host = ReadHost(root["host"]);
  if (root["power"]) system.power = ReadPower(root["power"]);
  if (root["launch"]) system.launch = root["launch"].Quantity<Seconds>(/*allow_zero=*/true);
  if (root["basis"]) {
    system.basis = root["basis"].Choice(evidence::kBases);
    if (system.basis == evidence::Basis::kMeasured || system.basis == evidence::Basis::kIdeal) {
      root["basis"].Fail("is not a basis that a system can have", "Choose calibrated or extrapolated");
    }
  }
  if (root["fabric"]) system.fabric = root["fabric"].Text();
  system.sites = SitesFromTree(root["sites"]);
  return system;
}

Value SystemToTree(const hardware::System& system) {
  Value tree =
      Value::Object({{"format", kSystemFormat}, {"name", system.name}, {"basis", evidence::kBases[system.basis]}});
  if (system.gpu_spec) tree.Add("gpu", GpuToTree(*system.gpu_spec));
  tree.Add("gpus_per_node", system.gpus_per_node);
  tree.Add("nics_per_node", system.nics_per_node);
  if (system.launch) tree.Add("launch", Written(*system.launch));
  Value levels = Value::Object();
  for (const hardware::Level& level : system.levels) levels.Add(level.name, LevelTree(level));
  tree.Add("levels", std::move(levels));
  if (system.host) {
    tree.Add("host", Value::Object({{"memory", Written(system.host->memory)},
                                    {"bandwidth", Written(system.host->bandwidth)},
                                    {"latency", Written(system.host->latency)}}));
  }
  if (system.power) tree.Add("power", PowerTree(*system.power));
  if (system.fabric) tree.Add("fabric", *system.fabric);
  if (!system.sites.empty()) tree.Add("sites", SitesToTree(system.sites));
  return tree;
}

}  // namespace podplan::io
