// The two halves of `fabric import`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/view.h"
#include "fabric/survey/cluster.h"
#include "fabric/survey/server.h"
#include "hardware/system.h"
#include "io/topology/topology_file.h"

namespace podplan::commands {

// Each adds its figures and its report to `answer`, and writes the file that -o asks for.
void ImportServer(const io::TopologyFile& file, const Args& args, const Context& context, Answer& answer);
void ImportCluster(const io::TopologyFile& file, const Args& args, const Context& context, Answer& answer);

// The links of one GPU, by name.
struct GpuRow {
  std::string name;
  std::optional<int> links;
  std::optional<Bandwidth> pcie;
  std::vector<std::string> nearest_gpus, nearest_nics;
  std::optional<std::string_view> gpu_path, nic_path;
  bool nic_nearby = false;
};

struct LeafRow {
  std::string name;
  std::optional<int> nodes, cables_down, cables_up;
  std::optional<Bandwidth> down, up;
  std::optional<double> oversubscription;
};

Document ServerView(const io::TopologyFile& file, const fabric::ServerSurvey& survey, const std::vector<GpuRow>& gpus);
Document ClusterView(const io::TopologyFile& file, const fabric::ClusterSurvey& survey, std::vector<LeafRow> leaves,
                     const std::optional<GraphChart>& drawing);

// What a file leaves open, and -o needs to know.
struct OpenQuestion {
  std::string option;
  std::string what;  // "the rate of a NIC"
  std::string example;
};

// With -o, throws InputError that names every question that is not answered, or else any option that is neither asked
// for nor `optional`. Without it, adds to `answer` what saving a file of this `kind` would take.
void RequireAnswers(const Args& args, std::string_view kind, const std::vector<OpenQuestion>& questions,
                    const std::vector<std::string>& optional, Answer& answer);

// The name of the file that -o writes, without folder and extension.
std::string SavedName(const Args& args);

void SaveImportedSystem(hardware::System system, const Args& args, const Context& context, Answer& answer);

Value SurveyFindingsJson(const std::vector<fabric::Finding>& findings);

}  // namespace podplan::commands
