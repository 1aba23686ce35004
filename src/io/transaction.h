#pragma once

#include "io/files.h"

namespace podplan::io {

// Holds back what a command writes, so that one which fails changes no file.
class Transaction : public Files {
 public:
  explicit Transaction(Files& files) : files_(files) {}

  bool IsFile(const std::string& path) const override { return drafts_.IsFile(path) || files_.IsFile(path); }
  bool IsFolder(const std::string& path) const override { return files_.IsFolder(path); }
  std::vector<std::string> List(const std::string& folder) const override { return files_.List(folder); }
  std::unique_ptr<std::istream> Open(const std::string& path) const override;
  void Write(const std::string& path, std::string_view text) override;
  void AllowUpdate(const std::string& path) override { files_.AllowUpdate(path); }
  std::optional<std::string> HubCache() const override { return files_.HubCache(); }

  // What was written to "-", which Commit leaves to the caller.
  const std::optional<std::string>& standard_output() const { return standard_output_; }

  void Commit() { files_.WriteAll(drafts_.all()); }

 private:
  Files& files_;
  MemoryFiles drafts_;
  std::optional<std::string> standard_output_;
};

}  // namespace podplan::io
