// The body of a POST: a command, its options, and the only files that it can read.
#pragma once

#include <string>
#include <string_view>

#include "commands/run.h"
#include "io/files.h"

namespace podplan::server {

// The files that came with a request, and a record of what its command wrote.
class RequestFiles : public io::MemoryFiles {
 public:
  void Give(const std::string& path, std::string_view text) { MemoryFiles::Write(path, text); }

  void Write(const std::string& path, std::string_view text) override {
    MemoryFiles::Write(path, text);
    written_.Set(path, text);
  }

  // Text by name.
  const Value& written() const { return written_; }

 private:
  Value written_ = Value::Object();
};

// Reads {"command": NAME, "options": {NAME: VALUE or [VALUE...]}, "files": {NAME: TEXT}}. Throws InputError.
commands::Request ParseQuestion(std::string_view body, RequestFiles& files);

}  // namespace podplan::server
