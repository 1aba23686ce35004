// GPUs as data: data/gpus, data/generations.yaml, and the gpu section of a system file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"
#include "hardware/gpu.h"
#include "io/field.h"

namespace podplan::io {

// `field` is a gpu section, or the name of a file in data/gpus.
hardware::Gpu GpuFromTree(const Field& field);
Value GpuToTree(const hardware::Gpu& gpu);

// The gpu section of data/gpus/ID.yaml, with its sources.
std::string_view GpuSectionText(const std::string& id);

// The preset built round the GPU that a driver, a log or a result file names: "hgx-h100" for "NVIDIA H100 80GB HBM3".
// None for an unknown GPU, and for a relative with other clocks or memory such as "H100 PCIe".
std::optional<std::string> PresetWithGpu(std::string_view reported);

// The same for what a user types as a system. It must be a GPU's name or alias and no more, so that a misspelt preset
// is not taken for one.
std::optional<std::string> PresetForAlias(std::string_view typed);

// The generation of an architecture as NCCL names it, such as "sm90".
std::optional<std::string> GenerationOfArchitecture(const std::string& architecture);

// One NVLink or xGMI link of a generation, per direction.
std::optional<Bandwidth> GpuLinkRate(const std::string& generation);

}  // namespace podplan::io
