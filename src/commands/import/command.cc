#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "commands/fabric/inputs.h"
#include "commands/families.h"
#include "commands/import/import.h"
#include "commands/inputs.h"
#include "commands/serve/job.h"
#include "fabric/graph.h"
#include "io/system/system_file.h"
#include "io/topology/topology_file.h"

namespace podplan::commands {
namespace {

// The options that complete the file that -o writes.
std::vector<Option> AnswerOptions() {
  Option system = SystemOption(/*required=*/false);
  system.help = "The preset or file that supplies the GPU and the latencies";
  return {
      system,
      SetOption(),
      {.name = "port",
       .type = Type::kBandwidth,
       .help = "Rate of a NIC or a cable, where the file gives none",
       .implied_unit = "b/s"},
      {.name = "gpu-link",
       .type = Type::kBandwidth,
       .help = "Rate of one NVLink or xGMI link; by default that of the system's GPU"},
      {.name = "gpus-per-node",
       .type = Type::kInteger,
       .help = "GPUs in each node of a cluster; by default the system's",
       .most = 4096},
      {.name = "nics-per-node",
       .type = Type::kInteger,
       .help = "NICs that carry the GPUs' traffic; by default those nearest the GPUs, or for Slurm the system's",
       .most = 4096},
      {.name = "oversubscription",
       .type = Type::kNumber,
       .help = "For a Slurm tree: of each tier that has uplinks, leaves first",
       .most = 1000,
       .list = true},
      {.name = "nodes",
       .help = "The nodes of a cluster that have GPUs, such as gpu[01-32]; by default all but those with few ports"}};
}

Answer Import(const Args& args, const Context& context) {
  const auto path = args.Get<std::string>("file");
  const std::string text = context.files.Read(path, io::kLargestTopologyFile);
  context.LimitWork(static_cast<double>(text.size()), MiB(16).value(), "bytes of input", path);
  const io::TopologyFile file = io::ParseTopology(text, path);
  Answer answer{Value::Object({{"format", io::kTopologyFormats[file.format]}}), file.warnings};
  (std::holds_alternative<fabric::Server>(file.content) ? ImportServer : ImportCluster)(file, args, context, answer);
  answer.result.Add("written", args.List<std::string>("save"));
  return answer;
}

}  // namespace

void RequireAnswers(const Args& args, std::string_view kind, const std::vector<OpenQuestion>& questions,
                    const std::vector<std::string>& optional, Answer& answer) {
  for (const Option& option : AnswerOptions()) {
    if (!args.Given(option.name)) continue;
    const bool asked = std::ranges::count(questions, option.name, &OpenQuestion::option) > 0;
    if (!asked && option.name != "set" && std::ranges::count(optional, option.name) == 0) {
      throw InputError("--" + option.name, "has no effect on this file", "Leave it out");
    }
  }
  std::vector<std::string> open, flags, unanswered;
  for (const auto& [option, what, example] : questions) {
    if (args.Given(option)) continue;
    open.push_back(what);
    unanswered.push_back("--" + option);
    flags.push_back(fmt::format("--{} {}", option, example));
  }
  if (args.Given("save") && !open.empty()) {
    throw InputError(unanswered.front(), "is needed, since the file does not give " + fabric::Some(open),
                     "Add flags like " + Join(flags, " "));
  }
  answer.result.Add("saves", kind);
  answer.result.Add("needs", Value::Array(questions, [](const OpenQuestion& question) { return question.option; }));
  if (args.Given("save")) return;
  const std::string more = open.empty() ? "" : " and what this file does not say: " + Join(unanswered, ", ");
  answer.report.Add(Paragraph{fmt::format("To save a {} file, add -o FILE{}.", kind, more)});
}

std::string SavedName(const Args& args) {
  return fabric::ToName(std::filesystem::path(args.Get<std::string>("save")).stem().string());
}

void SaveImportedSystem(hardware::System system, const Args& args, const Context& context, Answer& answer) {
  const Value levels = Value::Array(system.levels, [](const hardware::Level& level) {
    return Value::Object({{"name", level.name},
                          {"link", hardware::kLinks[level.link]},
                          {"gpus", level.gpus},
                          {"gpu_bytes_per_s", level.bandwidth}});
  });
  answer.result.Add("saved", Value::Object({{"system", system.name},
                                            {"gpus_per_node", system.gpus_per_node},
                                            {"nics_per_node", system.nics_per_node},
                                            {"levels", levels}}));
  answer.report.Add(Paragraph{fmt::format("Wrote {}, for --system: nodes of {} and {}.", args.Get<std::string>("save"),
                                          Counted(system.gpus_per_node, "GPU"), Counted(system.nics_per_node, "NIC"))});
  Table table;
  for (const hardware::Level& level : system.levels) {
    table.AddRow({{"Level", "name", level.name},
                  {"Link", "link", hardware::kLinks[level.link]},
                  {"GPUs joined", "gpus", level.gpus},
                  {"Each GPU", "gpu_bytes_per_s", level.bandwidth}});
  }
  answer.report.Add(std::move(table));
  answer.report.assumptions.push_back(
      fmt::format("The GPU, the latencies and all else that the file does not show are those of {}.", system.name));
  system.name = SavedName(args);
  context.files.Write(args.Get<std::string>("save"), io::WriteSystem(system));
}

Value SurveyFindingsJson(const std::vector<fabric::Finding>& findings) {
  return Value::Array(findings, [](const fabric::Finding& finding) {
    return Value::Object({{"code", finding.code}, {"message", finding.message}, {"subjects", finding.subjects}});
  });
}

std::vector<Command> ImportCommands() {
  Command command{
      "fabric import",
      "Check a real server or cluster from its topology file, and save it to plan with",
      {{.name = "file",
        .type = Type::kInput,
        .help = "Output of `nvidia-smi topo -m` or ibnetdiscover, NCCL or RCCL topology XML, or Slurm's topology.conf",
        .required = true,
        .positional = true,
        .takes = {FileKind::kTopology}},
       {.name = "save",
        .type = Type::kOutput,
        .help = "Write a system file for a server, or a fabric file for a network",
        .suggested = "imported.yaml"}},
      {"podplan fabric import examples/topology/ibnetdiscover.txt",
       "podplan fabric import examples/topology/nvidia-smi.txt --system hgx-h100 --port 400Gb/s -o server.yaml",
       "podplan fabric import examples/topology/slurm-tree.conf --system hgx-h100 --port 400Gb/s --oversubscription 2 "
       "-o cluster.yaml"},
      Import,
      {"system", "port", "save"}};
  for (Option& option : InGroup("To complete the saved file", AnswerOptions()))
    command.options.push_back(std::move(option));
  return {command};
}

}  // namespace podplan::commands
