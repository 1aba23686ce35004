#include "server/recognise.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "commands/measured/files.h"
#include "io/data.h"
#include "io/fabric/fabric_file.h"
#include "io/fabric/job_mix_file.h"
#include "io/fabric/parts_file.h"
#include "io/model/model_source.h"
#include "io/nccl/log.h"
#include "io/nccl/probes.h"
#include "io/pool/pool_file.h"
#include "io/results/run_table.h"
#include "io/system/system_file.h"
#include "io/topology/topology_file.h"
#include "io/traffic/traffic_file.h"
#include "model/size.h"

namespace podplan::server {
namespace {

using commands::FileKind;

constexpr Bytes kLargestFile = MiB(64);
constexpr std::size_t kStartBytes = 1 << 18;

std::string CountOf(std::size_t count, std::string_view noun, std::string_view plural = {}) {
  return Counted(static_cast<double>(count), noun, plural);
}

std::string LinesOf(const std::string& name, const io::Files& files) {
  return CountOf(1 + std::ranges::count(Trim(files.Read(name, kLargestFile)), '\n'), "line");
}

// A config.json does not name its model, so it is known by a preset of its shape, if there is one.
std::string ModelTitle(const model::Model& model) {
  static const std::vector<model::Model> presets = [] {
    std::vector<model::Model> all;
    for (const std::string& id : io::DataNames("models")) all.push_back(io::PresetModel(id));
    return all;
  }();
  const auto same = std::ranges::find_if(presets, [&](const model::Model& preset) {
    return preset.layers() == model.layers() && TotalParams(preset) == TotalParams(model);
  });
  if (same == presets.end()) return "A model of " + Counted(model.layers(), "layer");
  return "Shaped as " + std::filesystem::path(same->name).filename().string();
}

Recognised ReadAsModel(const std::string& name, const io::Files& files) {
  const model::Model model = io::LoadModel(name, files);
  return {.summary = fmt::format("{}, {}, {}, {}", ModelTitle(model), FormatCount(TotalParams(model)),
                                 model::kNumberFormats[MainFormat(model)], Format(WeightBytes(model)))};
}

Recognised ReadAsSystem(const std::string& name, const io::Files& files) {
  const hardware::System system = io::LoadSystem(name, {}, files);
  Recognised file{.summary = fmt::format("A system of {} × {} and {} a node", system.gpus_per_node,
                                         system.gpu_spec ? system.gpu_spec->name : "unknown GPU",
                                         Counted(system.nics_per_node, "NIC")),
                  .most_gpus = system.levels.back().gpus,
                  .unknown_gpu = !system.gpu_spec};
  if (system.fabric) file.most_gpus = io::LoadFabric(*system.fabric, files).gpus();
  if (file.most_gpus) file.summary += ", up to " + Counted(*file.most_gpus, "GPU");
  return file;
}

Recognised ReadAsFabric(const std::string& name, const io::Files& files) {
  const fabric::Graph graph = io::LoadFabric(name, files);
  return {.summary = fmt::format("A fabric of {} and {}", Counted(graph.gpus(), "GPU"),
                                 CountOf(graph.switches.size(), "switch", "switches")),
          .most_gpus = graph.gpus()};
}

Recognised ReadAsParts(const std::string& name, const io::Files& files) {
  io::LoadCatalogue(name, files);
  return {.summary = "A catalogue of switches and cables"};
}

Recognised ReadAsJobMix(const std::string& name, const io::Files& files) {
  const std::vector<io::MixedJob> jobs = io::ParseJobMix(files.Read(name, kLargestFile), name);
  Recognised file{.summary = "A mix of " + CountOf(jobs.size(), "job")};
  for (const io::MixedJob& job : jobs) {
    for (const auto& [flag, value] : job.options) {
      if (flag == "model") file.uses.push_back(io::Beside(name, value));
    }
  }
  return file;
}

Recognised ReadAsPool(const std::string& name, const io::Files& files) {
  const Bytes any_gpu_memory = GB(1e6);  // A file may leave its capacities to the system.
  const io::PoolFile pool = io::ParsePool(files.Read(name, kLargestFile), name, any_gpu_memory);
  return {.summary = "A memory pool of " + CountOf(pool.nodes.size(), "node")};
}

// Not parsed, because its nodes may come from a pool file that has yet to be chosen.
Recognised ReadAsPoolTrace(const std::string& name, const io::Files& files) {
  return {.summary = "A memory pool's trace, in " + LinesOf(name, files)};
}

// Not parsed, because it may need a flag, such as the unit of its times.
Recognised ReadAsTraffic(const std::string& name, const io::Files& files) {
  return {.summary = "A trace of requests, in " + LinesOf(name, files)};
}

Recognised ReadAsNcclLog(const std::string& name, const io::Files& files) {
  const std::vector<diagnose::Run> runs = io::ReadNcclLog(*files.Open(name), name);
  const diagnose::Run& first = runs.front();
  std::set<std::string> hosts;
  for (const diagnose::Run& run : runs) hosts.insert(run.hosts.begin(), run.hosts.end());
  std::string summary = first.test.empty() ? "An NCCL test" : first.test;
  if (first.ranks) summary += ", " + Counted(*first.ranks, "rank");
  if (runs.size() > 1) summary = CountOf(runs.size(), "run") + " of NCCL tests";
  if (hosts.size() > 2) return {.summary = summary + " on " + CountOf(hosts.size(), "host")};
  return {.summary = hosts.empty() ? summary : summary + " on " + Join({hosts.begin(), hosts.end()}, " and ")};
}

Recognised ReadAsRuns(const std::string& name, const io::Files& files) {
  io::MemoryFiles none;
  const io::Results results = commands::ReadRunFile(*files.Open(name), name, {.files = none});
  if (!results.runs.empty()) {
    return {.summary = fmt::format("{} ({})", CountOf(results.runs.size(), "measured run"), results.runs.front().form)};
  }
  if (results.starts.empty()) throw InputError(name, "holds no run that podplan can use");
  return {.summary = "An engine's start-up log"};
}

Recognised ReadAsProbeLog(const std::string& name, const io::Files& files) {
  const diagnose::LinkTests tests = io::ReadLinkTests(*files.Open(name), name);
  if (tests.probes.empty()) throw InputError(name, "has no test of a host's parts");
  const diagnose::Probes& first = tests.probes.front();
  const std::string what = first.nics.empty() ? "A test of copies" : "A test of NICs";
  if (tests.probes.size() > 1) return {.summary = what + " on " + CountOf(tests.probes.size(), "host")};
  return {.summary = first.host.empty() ? what : what + " on " + first.host};
}

Recognised ReadAsTopology(const std::string& name, const io::Files& files) {
  const io::TopologyFile file = io::ParseTopology(files.Read(name, kLargestFile), name);
  if (const auto* server = std::get_if<fabric::Server>(&file.content)) {
    return {.summary = fmt::format("A server's topology: {}, {}", CountOf(server->gpus.size(), "GPU"),
                                   CountOf(server->nics.size(), "NIC"))};
  }
  return {.summary = "A cluster's topology: " + CountOf(std::get<fabric::Cluster>(file.content).hosts.size(), "host")};
}

using Sign = std::function<bool(std::string_view start)>;

Sign Matching(const char* pattern) {
  return [compiled = std::make_shared<RE2>(pattern, RE2::Latin1)](std::string_view start) {
    return RE2::PartialMatch(start, *compiled);
  };
}

bool IsProbe(std::string_view start) { return io::IsProbeLog(start) || io::IsNvbandwidthJson(start); }

bool IsRunTable(std::string_view start) { return io::StartsAsTable(start, io::IsRunTable); }

struct Reader {
  FileKind kind;
  // Found near the start of a file that is meant as this kind. It decides whose message a faulty file gets.
  Sign sign;
  // Whether the reader knows its own files, and so is also tried without the sign.
  bool discerning;
  Recognised (*read)(const std::string& name, const io::Files& files);
};

// The first that reads a file wins.
const auto& Readers() {
  static const Reader readers[] = {
      {FileKind::kFabric, Matching(R"((?m)^hosts:)"), false, ReadAsFabric},
      {FileKind::kSystem, Matching(R"((?m)^(levels|extends|gpus_per_node):)"), false, ReadAsSystem},
      {FileKind::kParts, Matching(R"((?m)^(switches|cables|optics|currency):)"), false, ReadAsParts},
      {FileKind::kJobMix, Matching(R"((?m)^jobs:)"), false, ReadAsJobMix},
      {FileKind::kPool, Matching(R"((?m)^nodes:)"), false, ReadAsPool},
      {FileKind::kModel, Matching(R"re((?m)^(hidden|vocab):|"(model_type|architectures|hidden_size|n_embd)"\s*:)re"),
       false, ReadAsModel},
      {FileKind::kRunTable, IsRunTable, false, ReadAsRuns},
      {FileKind::kTraffic, io::LooksLikeTraffic, false, ReadAsTraffic},
      {FileKind::kRunLog, Matching(R"(_ttft_ms|time_to_first_token|Serving Benchmark Result)"), true, ReadAsRuns},
      {FileKind::kProbeLog, IsProbe, false, ReadAsProbeLog},
      {FileKind::kNcclLog, Matching(R"(busbw|bus_bw|nThread|NCCL (INFO|WARN)|_perf\b|mpirun)"), true, ReadAsNcclLog},
      {FileKind::kTopology, Matching(R"((?i)<system\b|<graphs|(Switch|Block)Name=|switchguid=|GPU0\s+GPU1)"), true,
       ReadAsTopology},
      {FileKind::kPoolTrace, Matching(R"((?mi)^[\d.]+\s*\w*[\s,;]+(arrive|expose)[\s,;])"), false, ReadAsPoolTrace}};
  return readers;
}

std::string StartOf(const std::string& name, const io::Files& files) {
  std::string start(kStartBytes, '\0');
  start.resize(files.Open(name)->read(start.data(), std::ssize(start)).gcount());
  return start.starts_with("\xEF\xBB\xBF") ? start.substr(3) : start;
}

std::string WhyUnknown(const std::string& name, const io::Files& files) {
  try {
    if (Trim(files.Read(name, kLargestFile)).empty()) return InputError(name, "is empty").what();
  } catch (const InputError& not_text) {
    return not_text.what();
  }
  if (name.ends_with("quant_config.json")) {
    return InputError(name, "is only a part of a model", "Add it together with its config.json").what();
  }
  return InputError(name, "is not a kind of file that podplan reads").what();
}

}  // namespace

Recognised Recognise(const std::string& name, RequestFiles& files) {
  const std::string start = StartOf(name, files);
  std::optional<Recognised> faulty;
  for (const Reader& reader : Readers()) {
    bool meant = false;
    try {
      meant = reader.sign(start);
      if (!meant && !reader.discerning) continue;
      files.TakeOpened();
      Recognised file = reader.read(name, files);
      file.kind = reader.kind;
      for (const std::string& opened : files.TakeOpened()) {
        if (opened != name) file.uses.push_back(opened);
      }
      return file;
    } catch (const InputError& error) {
      if (meant && !faulty) faulty = {.kind = reader.kind, .problem = error.what()};
    }
  }
  return faulty ? *faulty : Recognised{.problem = WhyUnknown(name, files)};
}

}  // namespace podplan::server
