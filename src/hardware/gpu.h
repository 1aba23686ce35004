// A GPU as figures and capabilities. Nothing may depend on its name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/units.h"
#include "evidence/constants.h"
#include "model/number_format.h"

namespace podplan::hardware {

enum class Vendor { kUnknown, kNvidia, kAmd, kHuawei };
inline constexpr EnumNames<Vendor, 4> kVendors{"vendor", {"unknown", "nvidia", "amd", "huawei"}};

// NVIDIA's compute capabilities at which engines' kernels change.
inline constexpr double kAmpere = 8.0;
inline constexpr double kAda = 8.9;
inline constexpr double kHopper = 9.0;
inline constexpr double kBlackwell = 10.0;
inline constexpr double kBlackwellRtx = 12.0;  // Later in number, yet without the data-centre parts' kernels.

struct Gpu {
  std::string name;
  std::string generation;  // "hopper". It supplies the defaults of the next four; see data/generations.yaml.
  Vendor vendor = Vendor::kUnknown;
  std::optional<double> compute_capability;  // NVIDIA only.
  double matmul_share = 0.7;                 // Of the BF16 peak, reached by the best measured matrix product.
  std::vector<std::string> relatives;        // The generations that it takes after, the nearest first.
  bool announced = false;                    // Not shipping, so its figures are preliminary.

  Bytes memory;  // As the driver reports it.
  Bandwidth memory_bandwidth;
  FlopRate bf16;  // Dense peaks.
  std::optional<FlopRate> fp8;
  std::optional<FlopRate> fp4;
  std::optional<double> watts;  // The board's power limit.

  // The peak for matrices stored in `format`. A format that the GPU lacks is expanded and runs at the BF16 rate.
  FlopRate Peak(model::NumberFormat format) const;

  // Whether it has arithmetic in `format`, so that activations are quantised to match. Otherwise the format is held as
  // weights only.
  bool MultipliesIn(model::NumberFormat format) const { return Peak(format) > bf16; }

  // Whether it is known to be an NVIDIA GPU below, or at least at, a compute capability such as kHopper.
  bool Before(double capability) const { return compute_capability && *compute_capability < capability; }
  bool Since(double capability) const { return compute_capability && *compute_capability >= capability; }

  // Where to look for its constants, in order: its generation, its relatives, its vendor.
  std::vector<std::string> Lineage() const;
};

// "SCOPE.name" for the first scope of the GPU's lineage that has one; otherwise "name".
double ConstantFor(const Gpu& gpu, const evidence::Constants& constants, std::string_view name);

}  // namespace podplan::hardware
