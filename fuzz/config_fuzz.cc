#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "io/model/model_file.h"
#include "io/model/model_source.h"
#include "io/system/system_file.h"
#include "model/size.h"

namespace {

using namespace podplan;

constexpr std::string_view kPlainConfig = R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64,
    "num_attention_heads": 8, "intermediate_size": 256, "vocab_size": 1000})";

// Whatever loads has a finite size, and the same one once it is saved and read.
void CheckModel(const model::Model& model) {
  const Bytes size = WeightBytes(model) + CacheOf(model).Of(1000);
  if (!std::isfinite(size.value())) std::abort();
  const Value tree = io::ModelToTree(model);
  try {
    const model::Model again = io::ModelFromTree(io::Field(tree, "saved"));
    if (WeightBytes(again) + CacheOf(again).Of(1000) != size) std::abort();
  } catch (const InputError&) {
    std::abort();
  }
}

}  // namespace

// The same bytes as each file of a checkpoint, as a model file and as a system file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const std::string name : {"config.json", "hf_quant_config.json", "model.safetensors.index.json",
                                 "model.safetensors", "model.yaml", "system.yaml"}) {
    io::MemoryFiles files;
    files.Write("config.json", kPlainConfig);
    files.Write(name, {reinterpret_cast<const char*>(data), size});
    try {
      if (name == "system.yaml") {
        io::WriteSystem(io::LoadSystem(name, {}, files));
      } else {
        CheckModel(io::LoadModel(name == "model.yaml" ? name : "config.json", files));
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
