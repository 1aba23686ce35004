#include <cstdint>

#include "base/error.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/size.h"

// The same bytes as a config.json, a model file and a system file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  for (const std::string_view name : {"config.json", "model.yaml", "system.yaml"}) {
    io::MemoryFiles files;
    files.Write(std::string(name), {reinterpret_cast<const char*>(data), size});
    try {
      if (name == "system.yaml") {
        io::WriteSystem(io::LoadSystem(std::string(name), {}, files));
      } else {
        model::WeightBytes(io::LoadModel(std::string(name), files));
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
