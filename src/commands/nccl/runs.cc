#include "commands/nccl/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <iterator>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/nccl/log.h"

namespace podplan::commands {
namespace {

void AppendRuns(const std::string& path, const Context& context, std::vector<diagnose::Run>& runs) {
  std::ranges::move(io::ReadNcclLog(*context.files.Open(path), path == "-" ? "standard input" : path),
                    std::back_inserter(runs));
}

void AppendFolder(const std::string& folder, const Context& context, std::vector<diagnose::Run>& runs,
                  std::vector<std::string>& warnings) {
  constexpr std::size_t kMostNamed = 5;
  const std::vector<std::string> paths = context.files.List(folder);
  std::vector<std::string> skipped;
  for (const std::string& path : paths) {
    if (context.progress) {
      context.progress("Reading logs", static_cast<double>(&path - paths.data()) / static_cast<double>(paths.size()));
    }
    try {
      AppendRuns(path, context, runs);
    } catch (const InputError& error) {
      skipped.emplace_back(error.what());
    }
  }
  if (paths.empty()) throw InputError(folder, "is an empty folder");
  if (skipped.size() == paths.size()) {
    throw InputError(folder, "has no file with nccl-tests output in it", skipped.front());
  }
  for (std::size_t index = 0; index < std::min(skipped.size(), kMostNamed); ++index) {
    warnings.push_back("Skipped " + skipped[index]);
  }
  if (skipped.size() > kMostNamed) {
    warnings.push_back(fmt::format("Skipped {} in {}.",
                                   Counted(static_cast<double>(skipped.size() - kMostNamed), "more file"), folder));
  }
}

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

}  // namespace

std::vector<diagnose::Run> LoadRuns(const std::vector<std::string>& paths, const Context& context,
                                    std::vector<std::string>& warnings) {
  std::vector<diagnose::Run> runs;
  for (const std::string& path : SplitPaths(paths, context.files)) {
    if (context.files.IsFolder(path)) {
      AppendFolder(path, context, runs, warnings);
    } else {
      AppendRuns(path, context, runs);
    }
  }
  return runs;
}

}  // namespace podplan::commands
