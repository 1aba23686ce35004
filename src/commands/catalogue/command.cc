#include "commands/catalogue/model_command.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "commands/view.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/size.h"

namespace podplan::commands {
namespace {

// What `list` and `system` both say of a system.
struct SystemOutline {
  explicit SystemOutline(const hardware::System& system) {
    if (system.gpu_spec) {
      gpu = system.gpu().name;
      memory = system.gpu().memory;
      announced = system.gpu().announced;
    }
    if (system.levels.front().scale_up()) scale_up = system.levels.front().bandwidth;
    if (!system.levels.back().scale_up()) network = system.levels.back().bandwidth;
  }

  std::optional<std::string> gpu;
  std::optional<Bytes> memory;
  bool announced = false;
  std::optional<Bandwidth> scale_up;
  std::optional<Bandwidth> network;
};

Value SystemJson(const hardware::System& system) {
  const SystemOutline outline(system);
  return Value::Object({{"name", system.name},
                        {"gpu", outline.gpu},
                        {"memory_bytes", outline.memory},
                        {"gpus_per_node", system.gpus_per_node},
                        {"scale_up_gpus", system.ScaleUpGpus()},
                        {"scale_up_bytes_per_s", outline.scale_up},
                        {"network_bytes_per_s", outline.network},
                        {"basis", evidence::kBases[system.basis]},
                        {"announced", outline.announced}});
}

Table SystemsTable(const std::vector<hardware::System>& systems) {
  Table table;
  for (const hardware::System& system : systems) {
    const SystemOutline outline(system);
    table.AddRow({{"--system", "name", system.name},
                  {"GPU", "gpu", outline.gpu},
                  {"Memory", "memory_bytes", outline.memory},
                  {"Domain", "scale_up_gpus", system.ScaleUpGpus()},
                  {"Scale-up", "scale_up_bytes_per_s", outline.scale_up},
                  {"Network", "network_bytes_per_s", outline.network},
                  {"Basis", "basis", outline.announced ? "announced" : evidence::kBases[system.basis]}});
  }
  return table;
}

Value PresetJson(const model::Model& model) {
  return Value::Object({{"name", model.name},
                        {"params", TotalParams(model)},
                        {"active_params", ActiveParams(model)},
                        {"weights", model::kNumberFormats[MainFormat(model)]},
                        {"weight_bytes", WeightBytes(model)}});
}

Table PresetsTable(const std::vector<model::Model>& models) {
  Table table;
  for (const model::Model& model : models) {
    table.AddRow({{"--model", "name", model.name},
                  {"Parameters", "params", Count(TotalParams(model))},
                  {"Active", "active_params", Count(ActiveParams(model))},
                  {"Format", "weights", model::kNumberFormats[MainFormat(model)]},
                  {"Weights", "weight_bytes", WeightBytes(model)}});
  }
  return table;
}

Answer RunList(const Args& /*args*/, const Context& /*context*/) {
  std::vector<hardware::System> systems;
  std::vector<model::Model> models;
  for (const std::string& name : io::DataNames("systems")) systems.push_back(io::PresetSystem(name));
  for (const std::string& id : io::DataNames("models")) models.push_back(io::PresetModel(id));
  return {.result = Value::Object(
              {{"systems", Value::Array(systems, SystemJson)}, {"models", Value::Array(models, PresetJson)}}),
          .report = {.answer = fmt::format(
                         "{} systems and {} models are built in. You can also give a system file or a config.json.",
                         systems.size(), models.size()),
                     .blocks = {SystemsTable(systems), PresetsTable(models)},
                     .assumptions = {"Memory is what the driver reports. Bandwidths are for one GPU, per direction."}}};
}

Value LevelJson(const hardware::Level& level) {
  return Value::Object({{"name", level.name},
                        {"link", hardware::kLinks[level.link]},
                        {"gpus", level.gpus},
                        {"bandwidth_bytes_per_s", level.bandwidth},
                        {"latency_s", level.latency},
                        {"oversubscription", level.oversubscription}});
}

Document SystemView(const hardware::System& system, const std::string& text, const std::optional<std::string>& saved) {
  Document document{.answer = fmt::format("{} has {} a node and {} in a scale-up domain.", system.name,
                                          Counted(system.gpus_per_node, "GPU"), FormatNumber(system.ScaleUpGpus()))};
  Table table;
  for (const hardware::Level& level : system.levels) {
    table.AddRow({{"Level", "name", level.name},
                  {"Link", "link", hardware::kLinks[level.link]},
                  {"GPUs", "gpus", level.gpus},
                  {"Bandwidth", "bandwidth_bytes_per_s", level.bandwidth},
                  {"Latency", "latency_s", level.latency},
                  {"Oversubscription", "oversubscription", Ratio(level.oversubscription)}});
  }
  document.Add(table);
  if (saved) {
    document.answer += fmt::format(" Saved as {}.", *saved);
  } else {
    document.file = text;
    document.Add(Code{text});
  }
  return document;
}

Answer RunSystem(const Args& args, const Context& context) {
  const hardware::System system = LoadSystem(args, context);
  const std::string text =
      io::SystemText(args.Get<std::string>("system"), args.List<std::string>("set"), context.files);
  const auto saved = args.Find<std::string>("save");
  if (saved) context.files.Write(*saved, text);
  Answer answer{.result = SystemJson(system), .report = SystemView(system, text, saved)};
  answer.result.Add("levels", Value::Array(system.levels, LevelJson));
  answer.result.Add("yaml", text);
  answer.result.Add("saved", saved);
  if (system.fabric) {
    answer.warnings.emplace_back(
        "This system names a fabric, which sets its levels' sizes and rates; --json shows those in force.");
  }
  return answer;
}

}  // namespace

std::vector<Command> CatalogueCommands() {
  Option system = SystemOption();
  system.positional = true;
  return {
      ModelCommand(),
      {.name = "system",
       .summary = "Print a system as a file to edit",
       .options = {system, SetOption(), {.name = "save", .type = Type::kOutput, .help = "Write it to this file"}},
       .examples = {"podplan system hgx-h100", "podplan system hgx-h100 --set spine.oversubscription=3 -o ours.yaml"},
       .run = RunSystem,
       .featured = {"save", "set"}},
      {.name = "list", .summary = "List the system and model presets", .examples = {"podplan list"}, .run = RunList}};
}

}  // namespace podplan::commands
