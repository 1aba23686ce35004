// The body of a POST: a command, its options, and the only files that it can read.
#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "commands/run.h"
#include "io/files.h"

namespace podplan::server {

// The files that came with a request, and a record of what was opened and written.
class RequestFiles : public io::MemoryFiles {
 public:
  void Give(const std::string& path, std::string_view text) { MemoryFiles::Write(path, text); }

  // As on a disk, "./a" and "b/../a" name "a".
  bool IsFile(const std::string& path) const override;
  std::unique_ptr<std::istream> Open(const std::string& path) const override;

  void Write(const std::string& path, std::string_view text) override {
    MemoryFiles::Write(path, text);
    written_.Set(path, text);
  }

  // Text by name.
  const Value& written() const { return written_; }

  // The files opened since the last call.
  std::vector<std::string> TakeOpened();

 private:
  std::string Resolved(const std::string& path) const;

  Value written_ = Value::Object();
  mutable std::mutex mutex_;
  mutable std::set<std::string> opened_;
};

// Reads {"command": NAME, "options": {NAME: VALUE or [VALUE...]}, "files": {NAME: CONTENT}}. CONTENT is text, or for a
// file that is not UTF-8, {"bytes": TEXT} with one character from U+0000 to U+00FF for each byte. Throws InputError.
commands::Request ParseQuestion(std::string_view body, RequestFiles& files);

// Reads {"files": {NAME: CONTENT}}.
void ParseFiles(std::string_view body, RequestFiles& files);

}  // namespace podplan::server
