#include "io/nccl/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/text.h"
#include "io/field.h"
#include "io/json.h"
#include "io/nccl/clues.h"
#include "io/nccl/table.h"

namespace podplan::io {
namespace {

using diagnose::Clue;
using diagnose::kMostGpusInProcess;
using diagnose::Transcript;

constexpr double kLargest = 1e15;

// From the first line that opens an object, since a paste may have a prompt, a fence or prose round it.
std::string_view FromObject(std::string_view text) {
  for (auto at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
    const auto before = at == 0 ? std::string_view::npos : text.find_last_not_of(" \t", at - 1);
    if (before == std::string_view::npos || text[before] == '\n') return text.substr(at);
  }
  return {};
}

// NaN is written as the string "nan".
std::optional<double> Figure(const Field& field) {
  if (field.value().kind() == Value::Kind::kText) return NumberIn(Trim(field.Text()));
  return field.value().is_number() ? std::optional(field.Number(0, kLargest)) : std::nullopt;
}

// Booleans are written as strings.
bool IsFalse(const Field& field) { return field.value() == Value("false") || field.value() == Value(false); }

std::vector<Field> ItemsIfAny(const Field& field) { return field ? field.Items() : std::vector<Field>(); }

std::string TextIfAny(const Field& field) { return field.value().kind() == Value::Kind::kText ? field.Text() : ""; }

std::string NameIn(const Field& field) {
  return Printable(Trim(Normalize(TextIfAny(field))).substr(0, diagnose::kLongestName));
}

std::optional<diagnose::PrintedHalf> HalfOf(const Field& half) {
  const auto time = half ? Figure(half["time"] ? half["time"] : half["cpu_time"]) : std::nullopt;
  if (!time || *time < 0.005) return std::nullopt;
  return diagnose::PrintedHalf{Microseconds(*time), GBps(Figure(half["alg_bw"]).value_or(0)),
                               GBps(Figure(half["bus_bw"]).value_or(0)), Figure(half["nwrong"])};
}

void ReadRow(const Field& result, Transcript& transcript) {
  const auto out_of_place = HalfOf(result["out_of_place"]);
  const auto in_place = HalfOf(result["in_place"]);
  if (!out_of_place && !in_place) return Note(transcript.run.clues, Clue::kUnreadRow, 0, "A result has no time");
  transcript.cpu_time |= static_cast<bool>(result[out_of_place ? "out_of_place" : "in_place"]["cpu_time"]);
  const Value& root = result["root"].value();
  transcript.rows.push_back(
      {.size = Bytes(result["size"].Number(0, kLargest)),
       .counted = Bytes(result["count"].Number(0, kLargest) * TypeWidth(result["type"].Text())),
       .reduces = result["redop"].Text() != "none",
       .rooted = root.is_number() ? root.number() >= 0 : NumberIn(NameIn(result["root"])).has_value(),
       .first = out_of_place ? *out_of_place : *in_place,
       .second = out_of_place ? in_place : std::nullopt});
}

// A device entry stands for a process, and describes the first of its GPUs.
void ReadConfig(const Field& config, Transcript& transcript) {
  const auto count = [&](const char* key) { return config[key] ? config[key].Int(1, kMostGpusInProcess) : 1; };
  const int gpus = count("nthreads") * count("ngpus");
  transcript.run.gpus_per_process = gpus;
  const auto factor = Figure(config["step_factor"]);
  transcript.sweep = {Figure(config["minimum_bytes"]).value_or(0), Figure(config["maximum_bytes"]).value_or(0),
                      factor.value_or(Figure(config["step_bytes"]).value_or(0)), factor.has_value()};
  const std::vector<Field> devices = ItemsIfAny(config["devices"]);
  if (static_cast<std::int64_t>(devices.size()) * gpus > kMostGpus) {
    config.Fail(fmt::format("has more than the limit of {} ranks", kMostGpus));
  }
  for (const Field& device : devices) {
    if (transcript.run.gpu.empty()) transcript.run.gpu = NameIn(device["device_info"]);
    const diagnose::PrintedRank first{.rank = device["rank"].Int(0, kMostGpus - gpus),
                                      .group = device["group"] ? device["group"].Int(-1, kMostGpus) : 0,
                                      .host = NameIn(device["hostname"]),
                                      .device = device["device"].Int(0, kMostGpus)};
    const std::string bus = gpus == 1 ? NameIn(device["device_hex"]) : "";
    for (int gpu = 0; gpu < gpus; ++gpu) {
      transcript.ranks.push_back({first.rank + gpu, first.group, first.host, first.device + gpu, bus});
    }
  }
}

void ReadOutcome(const Field& root, diagnose::Run& run) {
  run.finished = static_cast<bool>(root["out_of_bounds"]);
  if (run.finished && IsFalse(root["out_of_bounds"]["okay"])) {
    Note(run.clues, Clue::kOutOfBounds, 0, "out_of_bounds is not okay");
  }
  if (const Field average = root["average_bus_bandwidth"]) {
    if (const auto busbw = Figure(average["bandwidth"])) run.average_busbw = GBps(*busbw);
    if (IsFalse(average["okay"])) Note(run.clues, Clue::kBelowMinimum, 0, "average_bus_bandwidth is not okay");
  }
  // The list holds NCCL's last message, which a run that finished has survived.
  for (const Field& error : ItemsIfAny(root["errors"])) {
    if (!run.finished && !NameIn(error).empty()) ReadErrorLine(error.Text(), 0, run.clues);
  }
}

}  // namespace

bool IsNcclJson(std::string_view start) {
  const std::string_view object = FromObject(start);
  const bool after_text_log = HasAny(start.substr(0, start.size() - object.size()), {"nThread", "algbw"});
  return !after_text_log && (HasAny(object, {"\"nccl_version\":", "\"out_of_place\":"}) ||
                             (Has(object, "\"args\":") && Has(object, "\"env\":")));
}

Transcript ParseNcclJson(std::string_view text, const std::string& name) {
  text = FromObject(text);
  text = text.substr(0, text.rfind('}') + 1);
  Value tree;
  try {
    tree = ParseJson(text, name);
  } catch (const InputError&) {
    throw InputError(name, "starts like the -J file of nccl-tests but is not valid JSON",
                     "A run that hangs or is killed leaves the file unfinished: give what it printed instead");
  }
  const Field root(tree, name);
  if (!root["config"] && !root["nccl_version"] && !root["results"])
    throw InputError(name, "is JSON, but not the -J file of nccl-tests");
  Transcript transcript;
  if (const Value& program = tree["args"][std::size_t{0}]; program.kind() == Value::Kind::kText) {
    transcript.banner = diagnose::TestNamedBy(program.text());
  }
  if (root["nccl_version"]) transcript.run.library = diagnose::NcclVersion(root["nccl_version"].Int(0, 1'000'000));
  if (root["config"]) ReadConfig(root["config"], transcript);
  for (const Field& result : ItemsIfAny(root["results"])) ReadRow(result, transcript);
  ReadOutcome(root, transcript.run);
  return transcript;
}

}  // namespace podplan::io
