#include "serving/setup.h"

#include <utility>

#include "evidence/site.h"
#include "serving/engines/traits.h"

namespace podplan::serving {

ServingSetup MakeServingSetup(model::Model model, hardware::System system, Engine engine,
                              const evidence::Constants* serving, const evidence::Constants* collective) {
  const hardware::Gpu& gpu = system.gpu();
  const evidence::Site* site = system.SiteOf(kEngines[engine]);
  ServingConstants constants;
  if (serving != nullptr) {
    constants = site != nullptr ? ReadServingConstants(Adjusted(*serving, site->factors), engine, gpu)
                                : ReadServingConstants(*serving, engine, gpu);
  }
  return {std::move(model), std::move(system), engine, constants, collective, serving};
}

model::Model ServedModel(model::Model checkpoint, std::optional<model::NumberFormat> weights,
                         std::optional<model::NumberFormat> kv, Engine engine) {
  using model::NumberFormat;
  const bool converted = weights && *weights != model::MainFormat(checkpoint);
  if (converted && TraitsOf(engine).converts_kv && (weights == NumberFormat::kFp8 || weights == NumberFormat::kNvfp4)) {
    checkpoint.kv = NumberFormat::kFp8;
  }
  checkpoint.kv = kv.value_or(checkpoint.kv);
  return weights ? model::WithWeights(std::move(checkpoint), *weights) : checkpoint;
}

}  // namespace podplan::serving
