#include "commands/catalogue/model_command.h"
#include "commands/families.h"
#include "commands/inputs.h"
#include "io/data.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/size.h"

namespace podplan::commands {
namespace {

Value SystemJson(const hardware::System& system) {
  const hardware::Level& outermost = system.levels.back();
  const auto& gpu = system.gpu_spec;
  return Value::Object({{"name", system.name},
                        {"gpu", gpu ? Value(gpu->name) : Value()},
                        {"memory_bytes", gpu ? Value(gpu->memory) : Value()},
                        {"gpus_per_node", system.gpus_per_node},
                        {"scale_up_gpus", system.ScaleUpGpus()},
                        {"scale_up_bytes_per_s", system.levels[0].scale_up() ? system.levels[0].bandwidth : Value()},
                        {"network_bytes_per_s", outermost.scale_up() ? Value() : outermost.bandwidth},
                        {"basis", evidence::kBases[system.basis]}});
}

Value ModelJson(const std::string& id) {
  const model::Model model = io::PresetModel(id);
  return Value::Object({{"name", id},
                        {"params", TotalParams(model)},
                        {"active_params", ActiveParams(model)},
                        {"weights", model::kNumberFormats[MainFormat(model)]},
                        {"weight_bytes", WeightBytes(model)}});
}

Value LevelJson(const hardware::Level& level) {
  return Value::Object({{"name", level.name},
                        {"link", hardware::kLinks[level.link]},
                        {"gpus", level.gpus},
                        {"bandwidth_bytes_per_s", level.bandwidth},
                        {"latency_s", level.latency},
                        {"oversubscription", level.oversubscription}});
}

Answer RunList(const Args& /*args*/, const Context& /*context*/) {
  const auto preset = [](const std::string& name) { return SystemJson(io::PresetSystem(name)); };
  return {Value::Object({{"systems", Value::Array(io::DataNames("systems"), preset)},
                         {"models", Value::Array(io::DataNames("models"), ModelJson)}})};
}

Answer RunSystem(const Args& args, const Context& context) {
  const hardware::System system = LoadSystem(args, context);
  const std::string text =
      io::SystemText(args.Get<std::string>("system"), args.List<std::string>("set"), context.files);
  if (const auto path = args.Find<std::string>("save")) context.files.Write(*path, text);
  Value result = SystemJson(system);
  result.Add("levels", Value::Array(system.levels, LevelJson));
  result.Add("yaml", text);
  result.Add("saved", args.Find<std::string>("save"));
  if (!system.fabric) return {std::move(result)};
  return {std::move(result),
          {"This system names a fabric, which sets its levels' sizes and rates; --json shows those in force."}};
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
