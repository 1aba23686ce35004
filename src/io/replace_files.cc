#include "io/replace_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <vector>

#include "base/error.h"

namespace podplan::io {
namespace {

namespace fs = std::filesystem;

// Catches the signals that end a process, and raises the last of them again when it goes.
class HeldSignals {
 public:
  HeldSignals() {
    struct sigaction hold {};
    hold.sa_handler = [](int signal) { caught_ = signal; };
    caught_ = 0;
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &hold, &before_[i]);
  }
  ~HeldSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
    if (caught_ != 0) std::raise(caught_);
  }

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};
  static inline volatile std::sig_atomic_t caught_ = 0;
  static inline std::mutex mutex_;

  std::lock_guard<std::mutex> lock_{mutex_};
  std::array<struct sigaction, kSignals.size()> before_{};
};

[[noreturn]] void CannotWrite(const std::string& path, const std::string& reason = std::strerror(errno)) {
  throw InputError(path, "cannot be written: " + reason, "Check the folder and its permissions");
}

bool WriteInPlace(const fs::path& path, std::string_view text) {
  std::ofstream out(path, std::ios::binary);
  out.write(text.data(), static_cast<std::streamsize>(text.size()));
  out.close();
  return !out.fail();
}

// Each file is written beside its target, so that a rename puts it in place whole.
class Drafts {
 public:
  ~Drafts() {
    std::error_code renamed;
    for (const Draft& draft : drafts_) fs::remove(draft.temporary, renamed);
  }

  void Add(const std::string& path, std::string_view text) {
    std::error_code error;
    const fs::file_status old = fs::status(path, error);
    if (fs::exists(old) && access(path.c_str(), W_OK) != 0) CannotWrite(path);
    const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) CannotWrite(path, error.message());
    if (std::ranges::count(drafts_, target, &Draft::target) > 0) {
      throw InputError(path, "is named for two outputs", "Give each a name of its own");
    }
    const fs::path temporary = target.parent_path() / fmt::format(".podplan-{}-{}", getpid(), drafts_.size());
    drafts_.push_back({temporary, target});
    if (!WriteInPlace(temporary, text)) CannotWrite(path);
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
  }

  void PutInPlace() {
    for (const auto& [temporary, target] : drafts_) {
      if (std::rename(temporary.c_str(), target.c_str()) != 0) CannotWrite(target.string());
    }
  }

 private:
  struct Draft {
    fs::path temporary;
    fs::path target;
  };
  std::vector<Draft> drafts_;
};

// A pipe or a device such as /dev/stdout cannot be replaced by a rename.
bool IsStream(const std::string& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable) && !fs::is_regular_file(path, unreadable);
}

}  // namespace

void ReplaceFiles(const std::map<std::string, std::string>& texts) {
  if (texts.empty()) return;
  for (const auto& [path, text] : texts) {
    if (IsStream(path) && !WriteInPlace(path, text)) CannotWrite(path);
  }
  const HeldSignals held;
  Drafts drafts;
  for (const auto& [path, text] : texts) {
    if (!IsStream(path)) drafts.Add(path, text);
  }
  drafts.PutInPlace();
}

}  // namespace podplan::io
