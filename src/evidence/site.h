// What one site's own runs say of an engine or framework on its system. `podplan calibrate` fits it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "evidence/basis.h"
#include "evidence/constants.h"
#include "evidence/envelope.h"

namespace podplan::evidence {

// One way in which a site may differ. data/calibration/site.yaml declares them.
struct SiteFactor {
  std::string name;
  std::string meaning;
  double spread = 0;               // Of its prior round 1, as a natural logarithm.
  std::vector<std::string> times;  // The constants that it multiplies,
  std::vector<std::string> rates;  // and those that it divides. So above 1 is slower.
  double value = 1;
};

struct Site {
  struct Run {
    std::string flags;                      // Of `serve` or `train`, with no spaces inside a value.
    std::map<std::string, double> figures;  // Named as in JSON.
    bool operator==(const Run&) const = default;
  };

  std::string software;  // "vllm", "megatron".
  std::vector<SiteFactor> factors;
  Envelope envelope;
  std::map<std::string, Spread> ranges;  // Among its runs, by figure.

  // Kept so that calibrating again can fit old and new runs together.
  std::vector<Run> runs;
  std::map<std::string, std::string> models;  // Model files that `runs` name.
};

Constants Adjusted(Constants constants, const std::vector<SiteFactor>& factors);

}  // namespace podplan::evidence
