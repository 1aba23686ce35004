#include "commands/serving_inputs.h"

#include <fmt/core.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "commands/inputs.h"
#include "serving/replica.h"

namespace podplan::commands {

serving::ServingSetup ServingSetupOf(const Args& args, model::Model model, hardware::System system) {
  return serving::MakeServingSetup(std::move(model), std::move(system), args.Get("engine", serving::kEngines),
                                   ConstantsUnlessIdeal(args, "serving"), ConstantsUnlessIdeal(args, "collective"));
}

void RequireTp(const model::Model& model, int tp, const std::string& flag) {
  const std::string_view why = serving::WhyNotTp(model, tp);
  if (why.empty()) return;
  std::vector<std::string> sizes;
  for (const int size : Divisors(model.heads())) {
    if (serving::WhyNotTp(model, size).empty()) sizes.push_back(std::to_string(size));
  }
  throw InputError(flag, fmt::format("{} does not suit {}: {}", tp, model.name, why), "Use " + Join(sizes, ", "));
}

}  // namespace podplan::commands
