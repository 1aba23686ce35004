#pragma once

#include <vector>

#include "base/value.h"
#include "model/model.h"
#include "report/document.h"
#include "serving/footprint.h"

namespace podplan::commands {

struct ModelResult {
  model::Model model;
  serving::Degrees degrees;
  int tokens = 1;
  serving::Footprint footprint;
  std::vector<serving::Traffic> traffic;

  int gpus() const { return degrees.tp * degrees.pp * degrees.dp * degrees.cp; }
};

Value ModelJson(const ModelResult& result);
report::Document ModelView(const ModelResult& result);

}  // namespace podplan::commands
