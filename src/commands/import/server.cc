#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/format.h"
#include "commands/fabric/inputs.h"
#include "commands/import/import.h"
#include "fabric/survey/surveyed_system.h"
#include "io/system/gpu_file.h"

namespace podplan::commands {
namespace {

using fabric::ServerSurvey;
using fabric::Wiring;

constexpr const char* kChooseAnother = "Choose a system with those; `podplan list` shows the presets";

void CheckGpu(const fabric::Server& server, const hardware::System& base, std::vector<std::string>& warnings) {
  using hardware::kVendors, hardware::Vendor;
  if (!base.gpu_spec || base.gpu().vendor == Vendor::kUnknown) return;
  if (server.vendor != Vendor::kUnknown && server.vendor != base.gpu().vendor) {
    throw InputError("--system",
                     fmt::format("{} has {} GPUs, but the file's are {}", base.name, kVendors[base.gpu().vendor],
                                 kVendors[server.vendor]),
                     kChooseAnother);
  }
  if (server.architecture.empty()) return;
  const std::optional<std::string> generation = io::GenerationOfArchitecture(server.architecture);
  if (generation == base.gpu().generation) return;
  if (generation) {
    throw InputError("--system",
                     fmt::format("{} has {} GPUs, but the file's are {} ({})", base.name, base.gpu().generation,
                                 *generation, server.architecture),
                     kChooseAnother);
  }
  warnings.push_back(fmt::format("The file's GPUs are {}, and so not the {} of {}; edit the saved gpu section.",
                                 server.architecture, base.gpu().name, base.name));
}

// A NIC is no faster than its slot.
std::optional<Bandwidth> Usable(const fabric::Server::Nic& nic, std::optional<Bandwidth> port) {
  const std::optional<Bandwidth> rate = nic.rate ? nic.rate : port;
  return rate && nic.pcie ? std::min(rate, nic.pcie) : rate;
}

std::vector<GpuRow> GpuRows(const fabric::Server& server, const ServerSurvey& survey) {
  std::vector<GpuRow> rows;
  for (const fabric::Server::Gpu& gpu : server.gpus) {
    GpuRow row{.name = gpu.name, .pcie = gpu.pcie};
    if (server.links_known) row.links = gpu.links;
    for (const int peer : survey.wiring == Wiring::kPcie ? fabric::Nearest(gpu.peer_paths) : std::vector<int>()) {
      row.nearest_gpus.push_back(server.gpus[peer].name);
      row.gpu_path = fabric::kPaths[gpu.peer_paths[peer]];
    }
    for (const int nic : survey.nearest_nics[rows.size()]) {
      row.nearest_nics.push_back(server.nics[nic].name);
      row.nic_path = fabric::kPaths[gpu.paths[nic]];
      row.nic_nearby = IsNear(gpu, nic);
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Value GpuRowJson(const GpuRow& row) {
  return Value::Object({{"name", row.name},
                        {"links", row.links},
                        {"pcie_bytes_per_s", row.pcie},
                        {"nearest_gpus", row.nearest_gpus},
                        {"gpu_path", row.gpu_path},
                        {"nearest_nics", row.nearest_nics},
                        {"nic_path", row.nic_path},
                        {"nic_nearby", row.nic_nearby}});
}

Value NicsJson(const fabric::Server& server, const ServerSurvey& survey) {
  Value nics = Value::Array();
  for (int index = 0; index < std::ssize(server.nics); ++index) {
    const fabric::Server::Nic& nic = server.nics[index];
    nics.Append(Value::Object({{"name", nic.name},
                               {"port_bytes_per_s", nic.rate},
                               {"pcie_bytes_per_s", nic.pcie},
                               {"serves_gpus", std::ranges::binary_search(survey.serving_nics, index)}}));
  }
  return nics;
}

std::optional<Bandwidth> GpuLink(const Args& args, const hardware::System& base, const fabric::Server& server) {
  if (args.Given("gpu-link")) return args.Get<Bandwidth>("gpu-link");
  if (const auto link = base.gpu_spec ? io::GpuLinkRate(base.gpu().generation) : std::nullopt) {
    const hardware::Level& inside = base.levels.front();
    const int own = static_cast<int>(std::lround(inside.bandwidth / *link));
    const int most = std::ranges::max(server.gpus, {}, &fabric::Server::Gpu::links).links;
    if (most <= own || inside.link == hardware::Link::kPcie) return link;
    throw InputError("--system",
                     fmt::format("a GPU of {} has {}, but the file's have {}", base.name,
                                 Counted(own, server.link_name + " link"), most),
                     kChooseAnother);
  }
  throw InputError("--gpu-link",
                   fmt::format("is needed, since neither the file nor {1} gives the rate of one {0} link",
                               server.link_name, base.name),
                   "Add a flag like --gpu-link 25GB/s");
}

void WarnOfGaps(const ServerSurvey& survey, const hardware::System& base, bool networked,
                std::vector<std::string>& warnings) {
  if (survey.wiring == Wiring::kUnknown) {
    warnings.push_back(fmt::format("The file does not show how the GPUs are linked, so that is as in {}.", base.name));
  } else if (survey.wiring != Wiring::kPcie && !UsesGpuLinks(survey)) {
    warnings.emplace_back("The GPUs' links form uneven groups, so the saved system joins the GPUs by PCIe alone.");
  } else if (survey.wiring == Wiring::kPcie && survey.groups.size() > 1 && base.levels.front().scale_up() &&
             base.levels.front().link != hardware::Link::kPcie) {
    warnings.push_back(
        fmt::format("The file shows none of the links between the GPUs of {}, so the saved system has "
                    "PCIe alone. `nvidia-smi topo -mp` hides them; -m does not.",
                    base.name));
  } else if (survey.wiring == Wiring::kPartialMesh) {
    warnings.emplace_back(
        "Traffic between GPUs with no link of their own is priced at the links that leave each fully linked group. One "
        "ring through every GPU can use them all, and is faster than that.");
  }
  const auto scattered = [](const std::vector<int>& group) {
    return group.back() - group.front() >= std::ssize(group);
  };
  if (UsesGpuLinks(survey) && std::ranges::any_of(survey.groups, scattered)) {
    warnings.emplace_back("Plans take linked GPUs to be neighbours; order CUDA_VISIBLE_DEVICES by the groups above.");
  }
  if (!networked) {
    warnings.emplace_back(
        "The file shows no NIC, so the system has no network; add one with --nics-per-node and --port.");
  }
}

// A Grace node has at most four GPUs, and its NICs hang from their CPUs. A file without PCI rates cannot rule one out.
void WarnIfGrace(const fabric::Server& server, const ServerSurvey& survey, std::vector<std::string>& warnings) {
  const auto unmeasured = [](const fabric::Server::Gpu& gpu) { return !gpu.to_cpu && !gpu.coherent_cpu_link; };
  const auto all_far = [&](const fabric::Finding& finding) {
    return finding.code == "no_nearby_nic" && finding.subjects.size() == server.gpus.size();
  };
  const bool linked = survey.groups.size() == 1;
  if (server.gpus.size() <= 4 && linked && std::ranges::all_of(server.gpus, unmeasured) &&
      std::ranges::any_of(survey.findings, all_far)) {
    warnings.emplace_back(
        "If this is a Grace system (GH200, GB200), a NIC on the GPU's own CPU is near and GPUDirect RDMA stays on. "
        "This file cannot show that; NCCL's topology XML can.");
  }
}

// Where the NICs differ, a ring that uses them all runs at the pace of the slowest.
fabric::ServerFacts NicFacts(const fabric::Server& server, const ServerSurvey& survey, const Args& args) {
  const int serving = static_cast<int>(survey.serving_nics.size());
  fabric::ServerFacts facts{
      .nics_per_node =
          args.Find<int>("nics-per-node").value_or(serving == 0 ? 0 : std::max(1, serving / server.nodes))};
  const std::optional<Bandwidth> port = args.Find<Bandwidth>("port");
  std::vector<Bandwidth> rates;
  for (const int nic : survey.serving_nics) rates.push_back(Usable(server.nics[nic], port).value_or(Bandwidth()));
  std::ranges::sort(rates, std::greater());
  const auto used = std::min<std::size_t>(rates.size(), std::size_t{1} * facts.nics_per_node * server.nodes);
  facts.nic = used == 0 ? port.value_or(Bandwidth()) : rates[used - 1];
  return facts;
}

}  // namespace

void ImportServer(const io::TopologyFile& file, const Args& args, const Context& context, Answer& answer) {
  const auto& server = std::get<fabric::Server>(file.content);
  const ServerSurvey survey = Survey(server);
  const std::vector<GpuRow> rows = GpuRows(server, survey);
  answer.report = ServerView(file, survey, rows);
  WarnIfGrace(server, survey, answer.warnings);
  std::vector<OpenQuestion> questions = {{"system", "the GPU's figures", "hgx-h100"}};
  const bool unrated = std::ranges::any_of(survey.serving_nics, [&](int nic) { return !server.nics[nic].rate; });
  // More NICs than GPUs may be idle ports or virtual functions, unless the file gives their rates.
  const bool doubtful = unrated && survey.serving_nics.size() > server.gpus.size();
  if (doubtful || (survey.serving_nics.empty() && args.Given("port"))) {
    questions.push_back({"nics-per-node", "the number of NICs in use", std::to_string(server.gpus.size())});
  }
  if (unrated || (survey.serving_nics.empty() && (args.Given("nics-per-node") || args.Given("port")))) {
    questions.push_back({"port", "the rate of a NIC", "400Gb/s"});
  }
  std::vector<std::string> optional = {"nics-per-node"};
  if (UsesGpuLinks(survey)) optional.emplace_back("gpu-link");

  Value& result = answer.result;
  result.Add("gpus", server.gpus.size());
  result.Add("nics", server.nics.size());
  result.Add("nodes", server.nodes);
  result.Add("switches", server.pci_switches);
  result.Add("findings", SurveyFindingsJson(survey.findings));
  result.Add("architecture", server.architecture.empty() ? Value() : Value(server.architecture));
  result.Add("wiring", fabric::kWirings[survey.wiring]);
  result.Add("link_name", server.link_name);
  result.Add("groups", survey.groups);
  result.Add("gpu_devices", Value::Array(rows, GpuRowJson));
  result.Add("nic_devices", NicsJson(server, survey));
  RequireAnswers(args, "system", questions, optional, answer);
  if (!args.Given("save")) return;

  if (server.gpus.size() % server.nodes != 0) {
    throw InputError(args.Get<std::string>("file"), "has more GPUs on some nodes than on others",
                     "Dump the topology from a job that uses whole nodes");
  }
  const hardware::System base = LoadBareSystem(args, context);
  CheckGpu(server, base, answer.warnings);
  fabric::ServerFacts facts = NicFacts(server, survey, args);
  if (UsesGpuLinks(survey)) facts.gpu_link = GpuLink(args, base, server);
  WarnOfGaps(survey, base, facts.nics_per_node > 0, answer.warnings);
  SaveImportedSystem(WithServer(base, server, survey, facts), args, context, answer);
}

}  // namespace podplan::commands
