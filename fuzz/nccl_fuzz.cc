#include <cstdint>
#include <sstream>

#include "base/error.h"
#include "diagnose/nccl/fleet.h"
#include "io/data.h"
#include "io/nccl/knowledge.h"
#include "io/nccl/log.h"
#include "io/system/system_file.h"

// Reads the bytes as a log, then judges its runs alone, against themselves, against a system and as a fleet.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  using diagnose::Reference;
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  std::vector<diagnose::Run> runs;
  try {
    runs = io::ReadNcclLog(in, "run.log");
  } catch (const InputError&) {
    return 0;
  }
  static const Reference nothing({}, std::nullopt, nullptr);
  static const Reference system({}, io::PresetSystem("hgx-h100"), &io::Calibration("collective"));
  const Reference themselves(runs, std::nullopt, nullptr);
  for (const Reference* reference : {&nothing, &system, &themselves}) {
    std::vector<diagnose::Diagnosis> diagnoses;
    for (const diagnose::Run& run : runs)
      Summary(run, diagnoses.emplace_back(Diagnose(run, *reference, io::NcclTroubleshooting())));
    JudgeFleets(runs, diagnoses);
  }
  return 0;
}
