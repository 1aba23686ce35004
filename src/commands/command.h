// A command as data. The command line, the web page and the Python module are all generated from it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/value.h"
#include "io/files.h"
#include "report/document.h"

namespace podplan::commands {

enum class Type {
  kFlag,
  kText,
  kChoice,
  kInteger,
  kNumber,
  kBytes,
  kTime,
  kBandwidth,
  kPower,
  kShare,   // "90%" or "0.9".
  kModel,   // A preset, or a file to read.
  kSystem,  // The same.
  kInput,   // A file to read.
  kOutput,  // A file to write. One named "save" is also `-o`.
};

// What a file holds. The web page sends a dropped or written file to an option that takes its kind.
enum class FileKind {
  kModel,
  kSystem,
  kFabric,
  kTopology,  // What another tool says of a server or a network, which `fabric import` reads.
  kParts,
  kNcclLog,   // The output of nccl-tests, or of another test of collectives.
  kProbeLog,  // A test of one part of a host, such as ib_write_bw.
  kRunLog,    // A serving benchmark's result, a training log or an engine's start-up log.
  kRunTable,  // A CSV of measured runs, whose columns are flags.
  kTraffic,   // A trace of requests.
  kJobMix,
  kPool,
  kPoolTrace,
};

struct Option {
  std::string name;  // As on the command line, without the leading dashes.
  Type type = Type::kText;
  std::string help;
  std::string fallback;  // The default, as it would be typed; empty for none.
  double least = 1;      // kInteger, kNumber and kShare. For quantities, 0 allows zero.
  double most = 1e9;
  std::vector<std::string> choices;
  bool list = false;  // May be repeated. Values other than kText and kInput may also be separated by commas.
  bool required = false;
  bool positional = false;
  std::string group;  // The heading that it stands under in --help and on the page, such as "Targets".

  // For the web page.
  std::vector<FileKind> takes;     // What a kInput reads.
  std::string label;               // By default made from the name: "GPUs per node".
  std::string suggested;           // A kOutput's name from the start, or any other's value once it is needed.
  std::span<const Alias> aliases;  // Other spellings of `choices`.
  std::string_view implied_unit;   // What a bare prefix stands for: "iB" reads 8M as 8 MiB, "b/s" 400G as 400 Gb/s.
};

class Args;

// What a command may use of the world.
struct Context {
  io::Files& files;
  // Set by the server, where one request must not run for long.
  bool bounded = false;
  // May be empty. Long jobs call it now and then, from one thread, with the share done.
  std::function<void(std::string_view task, double done)> progress;
  // Set by Run. For code that loads an input, far from the Answer; a repeated warning is shown once.
  std::function<void(std::string warning)> warn;

  // Throws InputError at `where` if this context is bounded and `amount` is over `most`, which should be about what
  // takes ten seconds. `unit` is plural: "flows".
  void LimitWork(double amount, double most, std::string_view unit, std::string_view where) const;
};

// A question that follows from an answer, which the web page offers as a button. Offer only one that will be answered.
// It starts from those options of the answered question that `command` declares too.
struct NextStep {
  std::string label;  // "Calibrate from this".
  std::string command;
  std::vector<std::pair<std::string, std::string>> changes;  // Options and values as typed. An empty value removes one.
  std::string menu;  // Steps with the same one, such as "Open a run", share a menu of that name.
};

struct Answer {
  Value result;  // An object: snake_case keys, SI base units named by suffix.
  std::vector<std::string> warnings;
  bool negative = false;    // Unhealthy, or nothing fits: exit status 1.
  report::Document report;  // Made from the same typed result as `result` is, never from `result`.
  std::vector<NextStep> steps;
};

struct Command {
  std::string name;  // "scale", "fabric design".
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;  // Whole command lines.
  Answer (*run)(const Args& args, const Context& context) = nullptr;
  // The options that a usual job needs, which the web page keeps in sight with those that are required or have a
  // value. "set" stands for the sliders of the system's links.
  std::vector<std::string> featured;
};

}  // namespace podplan::commands
