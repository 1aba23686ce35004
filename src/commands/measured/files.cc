#include "commands/measured/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <istream>

#include "base/error.h"
#include "base/text.h"
#include "commands/measured/row.h"
#include "io/results/benchmark_json.h"
#include "io/results/engine_settings.h"
#include "io/results/results.h"

namespace podplan::commands {
namespace {

constexpr Bytes kLargestKeptInput = MiB(512);

bool SameDeployment(const io::EngineStart& a, const io::EngineStart& b) {
  return a.job.stated == b.job.stated && a.job.model == b.job.model;
}

// The one deployment that was started or, of several, the one whose log lies in the run's own folder.
const io::EngineStart& StartFor(const io::RecordedRun& run, const std::vector<io::EngineStart>& starts) {
  const auto folder = [](const std::string& file) { return std::filesystem::path(file).parent_path(); };
  std::vector<const io::EngineStart*> all, beside;
  for (const io::EngineStart& start : starts) {
    all.push_back(&start);
    if (folder(start.file) == folder(run.file)) beside.push_back(&start);
  }
  const std::vector<const io::EngineStart*>& near = beside.empty() ? all : beside;
  for (const io::EngineStart* other : near) {
    if (SameDeployment(*other, *near.back())) continue;
    throw InputError(run.Where(),
                     fmt::format("may belong to the engine started at {}:{} or to the one at {}:{}", other->file,
                                 other->line, near.back()->file, near.back()->line),
                     "Keep each start-up log in one folder with its results");
  }
  return *near.back();
}

void JoinStarts(const std::vector<io::EngineStart>& starts, std::vector<io::RecordedRun>& runs) {
  if (starts.empty()) return;
  std::vector<io::EngineStart> prefilling, decoding;
  for (const io::EngineStart& start : starts) (io::IsPrefillPool(start.job) ? prefilling : decoding).push_back(start);
  bool served = false;
  for (io::RecordedRun& run : runs) {
    if (!std::holds_alternative<explain::ServingMeasurement>(run.measured)) continue;
    served = true;
    if (run.job.kv_capacity || run.job.kv_tokens) continue;  // It has a start of its own.
    io::RecordedJob job = StartFor(run, decoding.empty() ? prefilling : decoding).job;
    if (job.stated.contains("mode") && !prefilling.empty()) job.Complete(StartFor(run, prefilling).job);
    for (const auto& [flag, value] : run.job.stated) job.stated[flag] = value;
    job.Complete(run.job);
    run.job = std::move(job);
  }
  if (!served) {
    throw InputError(starts.front().file, "is an engine's start-up log, which measures nothing",
                     "Give a benchmark's result beside it");
  }
}

}  // namespace

io::Results ReadRunFile(std::istream& in, const std::string& name, const Context& context) {
  io::LineReader lines(in, name);
  if (io::StartsAsJson(lines.ahead()) || !io::StartsAsTable(lines.ahead(), io::IsRunTable)) {
    return ReadResults(lines, name, [&](Bytes read) {
      // The length of a stream is not known, so the share done only creeps towards 1.
      if (context.progress) context.progress("Reading " + name, read / (read + GB(1)));
    });
  }
  return RunsOfTable(ReadRunTable(lines, name, io::IsRunTable), name);
}

RunFiles LoadRunFiles(const std::vector<std::string>& paths, const Context& context, bool keep_input) {
  RunFiles loaded;
  io::Results all;
  const auto read = [&](const io::Files& files, const std::string& path) {
    io::Results own = ReadRunFile(*files.Open(path), path == "-" ? "standard input" : path, context);
    if (own.runs.empty() && !own.warnings.empty()) throw InputError(path, "has no usable run", own.warnings.front());
    for (std::string& warning : own.warnings) context.warn(std::move(warning));
    for (io::RecordedRun& run : own.runs) all.Add(std::move(run));
    all.starts.insert(all.starts.end(), own.starts.begin(), own.starts.end());
    return !own.runs.empty() || !own.starts.empty();
  };
  for (const std::string& path : paths) {
    if (context.files.IsFolder(path)) {
      const std::vector<std::string> files = context.files.List(path);
      std::vector<std::string> others;
      for (const std::string& file : files) {
        try {
          if (!read(context.files, file)) others.push_back(file);
        } catch (const InputError&) {
          others.push_back(file);
        }
      }
      others.size() == files.size() ? loaded.named.push_back(path)
                                    : void(loaded.found.insert(loaded.found.end(), others.begin(), others.end()));
    } else if (path == "-" && keep_input) {
      loaded.piped.Write(path, context.files.Read(path, kLargestKeptInput));
      if (!read(loaded.piped, path)) loaded.named.push_back(path);
    } else if ((path != "-" && !context.files.IsFile(path) && path.find(',') != std::string::npos) ||
               !read(context.files, path)) {
      loaded.named.push_back(path);
    }
  }
  JoinStarts(all.starts, all.runs);
  loaded.runs = std::move(all.runs);
  return loaded;
}

}  // namespace podplan::commands
