#pragma once

#include <sstream>
#include <string>

#include "io/results/results.h"

namespace podplan::test {

// Of a file named run.log that holds `text`.
inline io::Results ResultsIn(const std::string& text) {
  std::istringstream in(text);
  io::LineReader lines(in, "run.log");
  return io::ReadResults(lines, "run.log");
}

}  // namespace podplan::test
