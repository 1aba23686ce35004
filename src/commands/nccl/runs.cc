#include "commands/nccl/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <iterator>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/nccl/knowledge.h"
#include "io/nccl/log.h"

namespace podplan::commands {
namespace {

struct LogFile {
  std::string path;
  bool named = false;  // Otherwise found in a folder.
};

// A comma separates paths, unless it is part of a name that exists.
std::vector<std::string> SplitPaths(const std::vector<std::string>& typed, const io::Files& files) {
  std::vector<std::string> paths;
  for (const std::string& text : typed) {
    if (files.IsFile(text) || files.IsFolder(text)) {
      paths.push_back(text);
      continue;
    }
    for (const std::string_view piece : Split(text, ',')) {
      if (piece.empty()) throw InputError(text, "has an empty name beside a comma");
      paths.emplace_back(piece);
    }
  }
  return paths;
}

std::vector<LogFile> FilesAt(const std::vector<std::string>& paths, const io::Files& files) {
  std::vector<LogFile> found;
  for (const std::string& path : SplitPaths(paths, files)) {
    if (!files.IsFolder(path)) {
      found.push_back({path, true});
      continue;
    }
    std::vector<std::string> inside = files.List(path);
    if (inside.empty()) throw InputError(path, "is an empty folder");
    for (std::string& each : inside) found.push_back({std::move(each)});
  }
  return found;
}

// Calls read(stream, name) on each file. One that it refuses is skipped with a warning, unless it refuses them all.
template <typename Read>
void ReadEach(const std::vector<std::string>& paths, const Context& context, std::vector<std::string>& warnings,
              Read read) {
  constexpr std::size_t kMostNamed = 5;
  const std::vector<LogFile> files = FilesAt(paths, context.files);
  std::size_t skipped = 0;
  std::vector<std::string> reasons;
  for (const LogFile& file : files) {
    if (context.progress) {
      context.progress("Reading logs", static_cast<double>(&file - files.data()) / static_cast<double>(files.size()));
    }
    // A name that is mistyped is an error, however many others are right.
    std::unique_ptr<std::istream> in = file.named ? context.files.Open(file.path) : nullptr;
    try {
      if (!in) in = context.files.Open(file.path);
      read(*in, file.path == "-" ? "standard input" : file.path);
    } catch (const InputError& error) {
      if (file.named && files.size() == 1) throw;
      if (++skipped <= kMostNamed) reasons.emplace_back(error.what());
    }
  }
  if (skipped > 0 && skipped == files.size()) {
    throw InputError(Join(paths, ", "), "has no file with nccl-tests output in it", reasons.front());
  }
  for (const std::string& reason : reasons) warnings.push_back("Skipped " + reason);
  if (skipped > kMostNamed) {
    warnings.push_back(fmt::format("Skipped {}.", Counted(static_cast<double>(skipped - kMostNamed), "more file")));
  }
}

}  // namespace

std::vector<diagnose::Run> LoadRuns(const std::vector<std::string>& paths, const Context& context,
                                    std::vector<std::string>& warnings) {
  std::vector<diagnose::Run> runs;
  ReadEach(paths, context, warnings, [&](std::istream& in, const std::string& name) {
    std::ranges::move(io::ReadNcclLog(in, name), std::back_inserter(runs));
  });
  return runs;
}

diagnose::LinkTests LoadLinkTests(const std::vector<std::string>& paths, const Context& context,
                                  std::vector<std::string>& warnings) {
  diagnose::LinkTests all;
  ReadEach(paths, context, warnings, [&](std::istream& in, const std::string& name) {
    diagnose::LinkTests tests = io::ReadLinkTests(in, name);
    std::ranges::move(tests.runs, std::back_inserter(all.runs));
    std::ranges::move(tests.probes, std::back_inserter(all.probes));
  });
  return all;
}

void WarnOfOtherGpus(const std::vector<diagnose::Run>& runs, const hardware::System& system,
                     std::vector<std::string>& warnings) {
  const auto other =
      std::ranges::find_if(runs, [&](const diagnose::Run& run) { return !io::MayHaveGpu(system, run.gpu); });
  if (other == runs.end()) return;
  warnings.push_back(fmt::format("{} ran on {}, but {} has {}: check --system before you trust the verdict.",
                                 other->Where(), other->gpu, system.name, system.gpu_spec->name));
}

}  // namespace podplan::commands
