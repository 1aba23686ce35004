#include <cstdint>
#include <sstream>

#include "base/error.h"
#include "io/csv.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  try {
    podplan::io::LineReader lines(in, "fuzz");
    podplan::io::CsvReader table(lines, "fuzz");
    while (table.Next()) {
      table.Number(0, 0, 1e18);
      table.Integer(1, 0, 1'000'000'000);
    }
  } catch (const podplan::InputError&) {
  }
  return 0;
}
