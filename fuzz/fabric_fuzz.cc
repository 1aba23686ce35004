#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "io/fabric/fabric_export.h"
#include "io/fabric/fabric_file.h"
#include "io/fabric/parts_file.h"

namespace {

using namespace podplan;

// A fabric that opens can be exported, and what is written of it reads back the same.
void Exercise(const fabric::Graph& graph) {
  if (graph.vertices() > 10'000 || CountParts(graph).cables() > 10'000) return;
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

// The same bytes as a fabric file and as a catalogue.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  io::MemoryFiles files;
  files.Write("input.yaml", {reinterpret_cast<const char*>(data), size});
  for (const bool catalogue : {false, true}) {
    try {
      if (catalogue) {
        io::LoadCatalogue("input.yaml", files);
      } else {
        Exercise(io::LoadFabric("input.yaml", files));
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
