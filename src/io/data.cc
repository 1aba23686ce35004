#include "io/data.h"

#include <map>
#include <mutex>

#include "io/calibration.h"
#include "io/json.h"

namespace podplan::io {

std::optional<std::string_view> FindData(std::string_view path) {
  for (const EmbeddedFile& file : DataFiles()) {
    if (file.name == path) return file.text;
  }
  return std::nullopt;
}

std::vector<std::string> DataNames(std::string_view folder) {
  const std::string prefix = std::string(folder) + "/";
  std::vector<std::string> names;
  for (const EmbeddedFile& file : DataFiles()) {
    if (file.name.starts_with(prefix)) {
      names.emplace_back(file.name.substr(prefix.size(), file.name.rfind('.') - prefix.size()));
    }
  }
  return names;
}

const evidence::Constants& Calibration(const std::string& family) {
  static std::mutex mutex;
  static std::map<std::string, evidence::Constants> parsed;
  const std::lock_guard lock(mutex);
  const auto [entry, fresh] = parsed.try_emplace(family);
  if (fresh) {
    const std::string path = "calibration/" + family + ".json";
    const Value file = ParseJson(FindData(path).value(), path);
    for (const auto& [name, constant] : file["constants"].members()) {
      entry->second.Set(name, constant["value"].number());
    }
    const std::string evidence = "evidence/" + family + ".json";
    if (const auto text = FindData(evidence)) {
      entry->second.set_record(RecordFromTree({ParseJson(*text, evidence), evidence}));
    }
  }
  return entry->second;
}

}  // namespace podplan::io
