// All file access goes through Files, so that the server and the tests can run without a disk.
#pragma once

#include <iosfwd>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/units.h"

namespace podplan::io {

// Failures throw InputError at the path.
class Files {
 public:
  virtual ~Files() = default;

  virtual bool IsFile(const std::string& path) const = 0;
  virtual bool IsFolder(const std::string& path) const = 0;

  // The files below a folder, sorted, without hidden ones.
  virtual std::vector<std::string> List(const std::string& folder) const = 0;

  // For input too large to hold. "-" is standard input.
  virtual std::unique_ptr<std::istream> Open(const std::string& path) const = 0;

  // Replaces the file whole or not at all.
  virtual void Write(const std::string& path, std::string_view text) = 0;

  // Text by path. Replaces all of the files or none.
  virtual void WriteAll(const std::map<std::string, std::string>& texts);

  // Says that a file which has been read is meant to be written again, with what it held.
  virtual void AllowUpdate(const std::string& /*path*/) {}

  // The local Hugging Face hub cache, if there may be one.
  virtual std::optional<std::string> HubCache() const = 0;

  // A whole UTF-8 file without its byte-order mark. Refuses one larger than `limit`, or with any other bytes.
  std::string Read(const std::string& path, Bytes limit) const;
};

InputError NotText(const std::string& path, std::int64_t line);

// For one request. It refuses to overwrite a file that it has read, so that a mistyped output cannot destroy an input.
class DiskFiles : public Files {
 public:
  bool IsFile(const std::string& path) const override;
  bool IsFolder(const std::string& path) const override;
  std::vector<std::string> List(const std::string& folder) const override;
  std::unique_ptr<std::istream> Open(const std::string& path) const override;
  void Write(const std::string& path, std::string_view text) override;
  void WriteAll(const std::map<std::string, std::string>& texts) override;
  void AllowUpdate(const std::string& path) override;
  std::optional<std::string> HubCache() const override;

 private:
  mutable std::mutex mutex_;
  mutable std::vector<std::string> opened_;
};

// Holds only what was written to it. A name with slashes lies in folders.
class MemoryFiles : public Files {
 public:
  bool IsFile(const std::string& path) const override { return files_.contains(path); }
  bool IsFolder(const std::string& path) const override { return !List(path).empty(); }
  std::vector<std::string> List(const std::string& folder) const override;
  std::unique_ptr<std::istream> Open(const std::string& path) const override;
  void Write(const std::string& path, std::string_view text) override { files_[path] = text; }
  std::optional<std::string> HubCache() const override { return std::nullopt; }

  const std::map<std::string, std::string>& all() const { return files_; }

 private:
  std::map<std::string, std::string> files_;
};

// `path` as seen from the folder that holds `file`.
std::string Beside(const std::string& file, const std::string& path);

}  // namespace podplan::io
