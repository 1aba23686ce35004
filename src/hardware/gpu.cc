#include "hardware/gpu.h"

namespace podplan::hardware {

FlopRate Gpu::Peak(model::NumberFormat format) const {
  switch (format) {
    case model::NumberFormat::kFp8:
    case model::NumberFormat::kInt8:
      return fp8.value_or(bf16);
    case model::NumberFormat::kNvfp4:
    case model::NumberFormat::kMxfp4:
      return fp4.value_or(bf16);
    default:
      return bf16;
  }
}

std::vector<std::string> Gpu::Lineage() const {
  std::vector<std::string> scopes = {generation};
  scopes.insert(scopes.end(), relatives.begin(), relatives.end());
  scopes.emplace_back(kVendors[vendor]);
  return scopes;
}

double ConstantFor(const Gpu& gpu, const evidence::Constants& constants, std::string_view name) {
  for (std::string scoped : gpu.Lineage()) {
    if (constants.Has(scoped.append(".").append(name))) return constants.Get(scoped);
  }
  return constants.Get(name);
}

}  // namespace podplan::hardware
