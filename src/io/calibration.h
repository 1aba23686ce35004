// The files that say what is fitted, and how far a fit reaches.
#pragma once

#include <vector>

#include "base/value.h"
#include "evidence/record.h"
#include "fit/constants.h"
#include "fit/levels.h"
#include "io/field.h"

namespace podplan::io {

// From the `constants` of data/calibration/FAMILY.json. One with a `prior` is fitted; the rest are facts.
std::vector<fit::Parameter> ParametersFromTree(const Field& constants);

// data/evidence/FAMILY.json, which podplan-refit writes.
evidence::Record RecordFromTree(const Value& tree);
Value RecordToTree(const evidence::Record& record);

// data/calibration/levels.yaml.
fit::LevelPriors LevelPriors();

}  // namespace podplan::io
