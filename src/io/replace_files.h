#pragma once

#include <map>
#include <string>

namespace podplan::io {

// Writes each text to its path on disk. If one cannot be written, throws InputError with every file as it was. A signal
// that would end the process waits until no temporary file is left.
void ReplaceFiles(const std::map<std::string, std::string>& texts);

}  // namespace podplan::io
