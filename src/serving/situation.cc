#include "serving/situation.h"

#include <fmt/core.h>

#include "hardware/situation.h"
#include "model/size.h"
#include "serving/engines/traits.h"

namespace podplan::serving {

evidence::Situation SituationOf(const ServingSetup& setup, const ServingSplit& split, double context) {
  const model::Model& model = setup.model;
  const std::string_view density = model.has_experts() ? "expert" : "dense";
  const model::NumberFormat weights = model::MainFormat(model);

  evidence::Situation situation{.kind = fmt::format("{}.{}", kEngines[setup.engine], density)};
  hardware::Describe(setup.system, split.gpus(), situation);
  situation.Has(fmt::format("{} models under {}", density, TraitsOf(setup.engine).title));
  situation.Has(split.pp > 1, "pipeline stages");
  situation.Has(split.cp > 1, "decode CP");
  situation.Has(model.has_sparse_attention(), "sparse attention");
  situation.Has(model.has_state(), "linear attention or Mamba");
  situation.Has(weights == model::NumberFormat::kInt4 || weights == model::NumberFormat::kInt8, "integer weights");
  situation.Has(weights == model::NumberFormat::kNvfp4 && !setup.system.gpu().fp4, "NVFP4 on a GPU without it");
  situation.Measure("a parameter count", model::TotalParams(model), FormatCount);
  situation.MeasureUpTo("a context", context);
  return situation;
}

evidence::Confidence ConfidenceIn(const ServingSetup& setup, const evidence::Situation& situation) {
  return Judge(setup.calibration, situation);
}

evidence::Confidence ConfidenceIn(const Replica& replica, double context) {
  return ConfidenceIn(replica.setup(), SituationOf(replica.setup(), replica.split(), context));
}

}  // namespace podplan::serving
