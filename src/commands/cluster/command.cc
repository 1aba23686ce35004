#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "commands/cluster/cluster.h"
#include "commands/families.h"
#include "fabric/survey/finding.h"
#include "io/fabric/fabric_file.h"
#include "io/system/system_file.h"
#include "simulate/levels.h"

namespace podplan::commands {
namespace {

// Returns the paths written, the system's first. Standard output takes one file, so there the fabric's rates are
// written into the system.
std::vector<std::string> SaveCluster(const plan::Purchase& purchase, const std::string& path, const Context& context) {
  std::vector<std::string> written = {path};
  const std::string stem = std::filesystem::path(path).stem().string();
  hardware::System system = purchase.machine.system;
  if (path != "-") system.name = fabric::ToName(stem);
  if (!purchase.network) {
    std::erase_if(system.levels,
                  [&](const hardware::Level& level) { return !level.scale_up() && system.levels.front().scale_up(); });
  } else if (const fabric::Graph graph = WiringOf(purchase); path == "-") {
    system = simulate::WithFabric(system, graph, ReachOf(graph), "--save");
  } else {
    system.fabric = stem + "-fabric.yaml";
    context.files.Write(written.emplace_back(io::Beside(path, *system.fabric)), io::WriteFabric(graph));
  }
  context.files.Write(path, io::WriteSystem(system));
  return written;
}

void WarnOfCluster(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer,
                   std::vector<std::string>& warnings) {
  const plan::Purchase& choice = answer.options.front().purchase;
  if (choice.network_parts.switches == 1 && !question.cases.only) {
    warnings.emplace_back("The network is one switch, so its failure stops all traffic between nodes. Keep a spare.");
  }
  if (choice.machine.system.gpu().announced) {
    warnings.push_back(fmt::format("{} is announced and not shipping, so its figures are preliminary.",
                                   choice.machine.system.gpu().name));
  }
  std::vector<std::string> flattered;
  for (const plan::ClusterOption& option : answer.options) {
    if (!option.purchase.Unpriced().empty()) flattered.push_back(option.purchase.machine.Name());
  }
  if (choice.machine.offer.gpu_price && !flattered.empty()) {
    warnings.push_back(fmt::format("The cost of {} leaves out parts with no price; --catalogue gives prices.",
                                   fabric::Some(flattered)));
  }
}

Answer Cluster(const Args& args, const Context& context) {
  Answer answer;
  plan::ClusterQuestion question = ReadClusterQuestion(args, context, answer.warnings);
  if (context.progress) {
    question.progress = [&, caller = std::this_thread::get_id()](double done) {
      if (std::this_thread::get_id() == caller) context.progress("Searching clusters", done);
    };
  }
  const plan::ClusterAnswer found = plan::Answer(question);
  answer.negative = found.options.empty();
  std::vector<std::string> written;
  if (!answer.negative) {
    WarnOfCluster(question, found, answer.warnings);
    if (const auto path = args.Find<std::string>("save"))
      written = SaveCluster(found.options.front().purchase, *path, context);
  }
  answer.result = ClusterJson(question, found, written);
  answer.report = ClusterView(question, found, written);
  return answer;
}

}  // namespace

std::vector<Command> ClusterCommands() {
  const std::string offers = "--system hgx-h200,hgx-b200 --gpu-price 32000,48000 --catalogue examples/parts.yaml ";
  return {
      {.name = "cluster",
       .summary = "What to buy for a budget and a power cap, or for a deadline or a load",
       .options = ClusterOptions(),
       .examples = {"podplan cluster --budget 20M --power 1MW " + offers +
                        "--model Qwen/Qwen3-32B --global-batch 1024 --tokens 2T",
                    "podplan cluster " + offers + "--model Qwen/Qwen3-235B-A22B --tpot 40ms --rate 200",
                    "podplan cluster --budget 60M --power 3MW " + offers + "--jobs examples/jobs.yaml -o cluster.yaml"},
       .run = Cluster,
       .featured = {"budget", "power", "gpu-price", "catalogue", "model", "jobs", "global-batch", "tokens", "deadline",
                    "rate", "tpot", "save"}}};
}

}  // namespace podplan::commands
