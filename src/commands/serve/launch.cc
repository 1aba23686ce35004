#include "commands/serve/launch.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "io/launch/launchers.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

enum class Launcher { kShell, kSlurm, kKubernetes };
constexpr Alias kLauncherAliases[] = {{"k8s", "kubernetes"}, {"sbatch", "slurm"}};
constexpr EnumNames<Launcher, 3> kLaunchers{"launcher", {"shell", "slurm", "kubernetes"}, kLauncherAliases};

// A lone config file describes a model but holds no weights.
bool NamesCheckpoint(const std::string& name) {
  const std::string lower = Lower(name);
  return !name.empty() && !name.starts_with('-') && !lower.ends_with(".json") && !lower.ends_with(".yaml") &&
         !lower.ends_with(".yml");
}

std::string ImageFor(const Args& args, const serving::ServingSetup& setup) {
  if (args.Given("image")) return args.Get<std::string>("image");
  const serving::EngineTraits& engine = TraitsOf(setup.engine);
  if (!engine.image.empty() && setup.system.gpu().vendor == hardware::Vendor::kNvidia) return std::string(engine.image);
  throw InputError("--image",
                   fmt::format("is needed: {} has no usual image for {}", engine.title, setup.system.gpu().name),
                   "Name the container image that you run it from");
}

}  // namespace

std::vector<Option> LaunchOptions() {
  return {
      {.name = "launcher",
       .type = Type::kChoice,
       .help = "Write the launch as shell commands, or the whole deployment as a batch script or as manifests",
       .fallback = "shell",
       .choices = kLaunchers.All(),
       .group = "Launch",
       .aliases = kLaunchers.aliases},
      {.name = "image", .help = "The container image, for Kubernetes; by default the engine's own", .group = "Launch"},
      {.name = "save", .type = Type::kOutput, .help = "Write the launch to this file", .group = "Launch"}};
}

LaunchWriter::LaunchWriter(const Args& args, const Context& context, const model::Model& served)
    : args_(args), context_(context) {
  if (args.Given("image") && args.Get("launcher", kLaunchers) != Launcher::kKubernetes) {
    throw InputError("--image", "would have no effect", "Add --launcher kubernetes");
  }
  std::vector<std::string> repeated;
  const bool converted =
      args.Given("weights") && model::MainFormat(LoadModel(args, context, repeated)) != model::MainFormat(served);
  if (!converted && NamesCheckpoint(served.name)) checkpoint_ = served.name;
}

std::string LaunchWriter::Script(serving::Launch launch) const {
  launch.checkpoint = checkpoint_;
  switch (args_.Get("launcher", kLaunchers)) {
    case Launcher::kSlurm:
      return io::SlurmLaunch(launch);
    case Launcher::kKubernetes:
      return io::KubernetesLaunch(launch, ImageFor(args_, launch.setup()));
    case Launcher::kShell:
      break;
  }
  return io::ShellLaunch(launch);
}

void LaunchWriter::Deliver(const std::string& script, Answer& answer) const {
  const std::optional<std::string> path = args_.Find<std::string>("save");
  if (answer.negative) {
    if (path) answer.warnings.push_back(fmt::format("No plan works, so {} was not written.", *path));
  } else if (path) {
    context_.files.Write(*path, script);
    answer.report.Add(report::Paragraph{fmt::format("Wrote the launch to {}.", *path)});
  } else if (args_.Get("launcher", kLaunchers) != Launcher::kShell) {
    answer.report.file = script;
  }
}

}  // namespace podplan::commands
