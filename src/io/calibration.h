// The files that say what is fitted, and how far a fit reaches.
#pragma once

#include <vector>

#include "base/value.h"
#include "evidence/record.h"
#include "fit/constants.h"
#include "fit/levels.h"
#include "fit/site.h"
#include "io/field.h"

namespace podplan::io {

// From the `constants` of data/calibration/FAMILY.json. One with a `prior` is fitted; the rest are facts.
std::vector<fit::Parameter> ParametersFromTree(const Field& constants);

// data/evidence/FAMILY.json, which podplan-refit writes.
evidence::Record RecordFromTree(const Field& root);
Value RecordToTree(const evidence::Record& record);

// Its parts, which a site's overlay has too.
evidence::Envelope EnvelopeFromTree(const Field& tree);
Value EnvelopeToTree(const evidence::Envelope& envelope);
evidence::Spread SpreadFromTree(const Field& ends);
Value SpreadToTree(evidence::Spread spread);

// "serving" for an engine and "training" for a framework. Throws InputError at `where` for another name.
std::string FamilyOf(const std::string& software, const std::string& where);

// From data/calibration/site.yaml.
fit::SitePriors SitePriors(const std::string& family);

// None for a mapping that is absent.
std::vector<std::string> KeysIfAny(const Field& mapping);

// data/calibration/levels.yaml.
fit::LevelPriors LevelPriors();

}  // namespace podplan::io
