#include <cstdint>
#include <sstream>

#include "base/error.h"
#include "io/results/results.h"
#include "io/results/run_table.h"

// Reads the bytes as a benchmark's result or a log of any form, and then as a table of runs.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  for (const bool table : {false, true}) {
    std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
    try {
      io::LineReader lines(in, "run.log");
      if (table) {
        io::ReadRunTable(lines, "run.log", io::IsRunTable);
        continue;
      }
      for (const io::RecordedRun& run : io::ReadResults(lines, "run.log").runs) {
        if (run.job.shape) io::ConfigOf(*run.job.shape);
      }
    } catch (const InputError&) {
    }
  }
  return 0;
}
