#include "io/files.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "base/error.h"
#include "base/format.h"
#include "io/replace_files.h"

namespace podplan::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFilesInFolder = 200'000;

}  // namespace

std::string Files::Read(const std::string& path, Bytes limit) const {
  const auto in = Open(path);
  std::string text;
  std::array<char, 16384> block;
  while (in->read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(in->gcount()));
    if (Bytes(static_cast<double>(text.size())) > limit) {
      throw InputError(path, fmt::format("is larger than the limit of {} for such a file", Format(limit)),
                       "Check that it is the right file");
    }
  }
  if (in->bad()) throw InputError(path, "could not be read to its end");
  static const RE2 characters(R"([^\x00]*)");
  re2::StringPiece rest(text);
  RE2::Consume(&rest, characters);
  if (!rest.empty()) throw NotText(path, 1 + std::count(text.cbegin(), text.cend() - rest.size(), '\n'));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void Files::WriteAll(const std::map<std::string, std::string>& texts) {
  for (const auto& [path, text] : texts) Write(path, text);
}

InputError NotText(const std::string& path, std::int64_t line) {
  return {fmt::format("{}:{}", path, line),
          "is not UTF-8 text: it is in another encoding, such as UTF-16, or compressed or binary",
          "Unpack it, or save it as UTF-8"};
}

bool DiskFiles::IsFile(const std::string& path) const {
  std::error_code unreadable;
  return path == "-" || (fs::exists(path, unreadable) && !IsFolder(path));
}

bool DiskFiles::IsFolder(const std::string& path) const {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable);
}

std::vector<std::string> DiskFiles::List(const std::string& folder) const {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code dangling;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(dangling)) {
      paths.push_back(entry->path().string());
    }
    if (paths.size() > kMostFilesInFolder) {
      throw InputError(folder, fmt::format("holds more than {} files", kMostFilesInFolder), "Name a smaller folder");
    }
  }
  if (error) throw InputError(folder, "cannot be listed: " + error.message());
  std::ranges::sort(paths);
  return paths;
}

std::unique_ptr<std::istream> DiskFiles::Open(const std::string& path) const {
  if (IsFolder(path)) throw InputError(path, "is a folder", "Name a file");
  auto in = path == "-" ? std::make_unique<std::istream>(std::cin.rdbuf())
                        : std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*in) throw InputError(path, fmt::format("cannot be read: {}", std::strerror(errno)), "Check the path");
  const std::lock_guard lock(mutex_);
  opened_.push_back(path == "-" ? "/dev/stdin" : path);
  return in;
}

void DiskFiles::Write(const std::string& path, std::string_view text) { WriteAll({{path, std::string(text)}}); }

void DiskFiles::WriteAll(const std::map<std::string, std::string>& texts) {
  const std::lock_guard lock(mutex_);
  for (const auto& output : texts) {
    std::error_code absent;
    const auto same = [&](const std::string& input) { return fs::equivalent(input, output.first, absent); };
    if (fs::is_regular_file(output.first, absent) && std::ranges::any_of(opened_, same)) {
      throw InputError(output.first, "is an input of this command, and would be overwritten", "Choose another name");
    }
  }
  ReplaceFiles(texts);
}

void DiskFiles::AllowUpdate(const std::string& path) {
  const std::lock_guard lock(mutex_);
  std::error_code absent;
  std::erase_if(opened_, [&](const std::string& input) { return fs::equivalent(input, path, absent); });
}

std::optional<std::string> DiskFiles::HubCache() const {
  constexpr std::pair<const char*, const char*> kPlaces[] = {{"HF_HUB_CACHE", ""},
                                                             {"HF_HOME", "/hub"},
                                                             {"XDG_CACHE_HOME", "/huggingface/hub"},
                                                             {"HOME", "/.cache/huggingface/hub"}};
  for (const auto& [variable, below] : kPlaces) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != '\0') return std::string(root) + below;
  }
  return std::nullopt;
}

std::vector<std::string> MemoryFiles::List(const std::string& folder) const {
  const std::string prefix = folder.ends_with('/') ? folder : folder + "/";
  std::vector<std::string> paths;
  for (auto file = files_.lower_bound(prefix); file != files_.end() && file->first.starts_with(prefix); ++file) {
    paths.push_back(file->first);
  }
  return paths;
}

std::unique_ptr<std::istream> MemoryFiles::Open(const std::string& path) const {
  const auto found = files_.find(path);
  if (found == files_.end()) throw InputError(path, "is not among the files given", "Add the file itself");
  return std::make_unique<std::istringstream>(found->second);
}

std::string Beside(const std::string& file, const std::string& path) {
  return (fs::path(file).parent_path() / path).string();
}

}  // namespace podplan::io
