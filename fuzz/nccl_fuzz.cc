#include <cstdint>
#include <sstream>

#include "base/error.h"
#include "diagnose/fleet/follow_up.h"
#include "diagnose/fleet/wording.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"
#include "io/nccl/log.h"
#include "io/system/system_file.h"

// Reads the bytes as a log of any tool, then judges its runs alone, against themselves, against a system and as a
// fleet.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  using diagnose::Reference;
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  diagnose::LinkTests tests;
  try {
    tests = io::ReadLinkTests(in, "a1+b2.log");
  } catch (const InputError&) {
    return 0;
  }
  static const hardware::System h100 = io::PresetSystem("hgx-h100");
  static const Reference nothing({}, std::nullopt, nullptr);
  static const Reference system({}, h100, &io::Calibration("collective"));
  const Reference themselves(tests.runs, std::nullopt, nullptr);
  const diagnose::Troubleshooting& known = io::NcclTroubleshooting();
  for (const Reference* reference : {&nothing, &system, &themselves}) {
    diagnose::FleetQuestion question{.pile = JudgeEach(tests, *reference, known)};
    if (reference == &system) question.system = &h100;
    if (reference == &themselves) question.baseline = JudgeEach(tests, *reference, known);
    const diagnose::Assessment fleet = Assess(std::move(question));
    for (const diagnose::Judged& judged : fleet.pile.runs) Summary(judged.run, judged.diagnosis);
    for (const diagnose::Suspect& suspect : fleet.now.suspects) FindingOf(suspect, fleet.now, fleet.site, known);
    PlanFollowUp(fleet, {});
  }
  return 0;
}
