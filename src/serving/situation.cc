#include "serving/situation.h"

#include <fmt/core.h>

#include "hardware/situation.h"
#include "model/size.h"
#include "serving/engines/traits.h"

namespace podplan::serving {

std::string KindOf(const ServingSetup& setup) {
  return fmt::format("{}.{}", kEngines[setup.engine], setup.model.has_experts() ? "expert" : "dense");
}

evidence::Situation SituationOf(const ServingSetup& setup, const ServingSplit& split, double context) {
  const model::Model& model = setup.model;
  const std::string_view density = model.has_experts() ? "expert" : "dense";
  const model::NumberFormat weights = model::MainFormat(model);

  evidence::Situation situation{.kind = KindOf(setup)};
  hardware::Describe(setup.system, split.gpus(), situation);
  situation.Has(fmt::format("{} models under {}", density, TraitsOf(setup.engine).title));
  // One cluster has such runs, and they do not say how many tokens they drafted.
  if (split.tp > setup.system.ScaleUpGpus()) situation.doubts.emplace_back("TP across a network");
  situation.Has(split.pp > 1, "pipeline stages");
  situation.Has(split.cp > 1, "decode CP");
  situation.Has(!setup.settings.cuda_graphs, "decoding without graphs");
  situation.Has(Candidate{setup, split}.redundant_experts() > 0, "redundant experts");
  if (const Speculation& speculation = setup.settings.speculation; speculation.on()) {
    situation.kind += ".drafts";
    situation.Has(fmt::format("{} drafts", kDrafters[speculation.method]));
  }
  situation.Has(model.has_sparse_attention(), "sparse attention");
  situation.Has(model.has_state(), "linear attention or Mamba");
  situation.Has(weights == model::NumberFormat::kInt4 || weights == model::NumberFormat::kInt8, "integer weights");
  situation.Has(weights == model::NumberFormat::kNvfp4 && !setup.system.gpu().fp4, "NVFP4 on a GPU without it");
  situation.Measure("a parameter count", model::TotalParams(model), FormatCount);
  situation.MeasureUpTo("a context", context, KindOf(setup));
  return situation;
}

evidence::Confidence ConfidenceIn(const ServingSetup& setup, const evidence::Situation& situation) {
  return Judge(setup.calibration, situation, setup.system.SiteOf(kEngines[setup.engine]));
}

evidence::Confidence ConfidenceIn(const Replica& replica, double context) {
  return ConfidenceIn(replica.setup(), SituationOf(replica.setup(), replica.split(), context));
}

}  // namespace podplan::serving
