#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "fabric/failures.h"
#include "fabric/reach.h"
#include "fabric/torus.h"
#include "io/fabric/fabric_export.h"
#include "io/fabric/fabric_file.h"
#include "io/fabric/job_mix_file.h"
#include "io/fabric/parts_file.h"

namespace {

using namespace podplan;

// A fabric that opens can be exported, and what is written of it reads back the same.
void Exercise(const fabric::Graph& graph) {
  if (graph.vertices() > 10'000 || graph.cables() > 10'000) return;
  CountParts(graph);
  TorusDimensions(graph);
  for (const int vertex : MostCriticalSwitches(graph))
    SlowedShare(ReachOf(graph), ReachOf(WithoutSwitch(graph, vertex)));
  ReachOf(graph);
  io::WriteCableList(graph);
  io::WriteGraphviz(graph);
  if (!graph.switches.empty()) io::WriteSlurmTopology(graph);
  const std::string text = io::WriteFabric(graph);
  try {
    if (io::WriteFabric(io::ParseFabric(text, "again.yaml")) != text) std::abort();
  } catch (const InputError&) {
    std::abort();
  }
}

}  // namespace

// The same bytes as a fabric file, a catalogue and a mix of jobs.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  io::MemoryFiles files;
  files.Write("input.yaml", {reinterpret_cast<const char*>(data), size});
  const auto attempt = [](auto read) {
    try {
      read();
    } catch (const InputError&) {
      return;
    }
  };
  attempt([&] { Exercise(io::LoadFabric("input.yaml", files)); });
  attempt([&] { io::LoadCatalogue("input.yaml", files); });
  attempt([&] { io::ParseJobMix(files.Read("input.yaml", MiB(1)), "input.yaml"); });
  return 0;
}
