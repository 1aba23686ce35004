// What the engines' launch commands are written from, and with.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/names.h"
#include "serving/engines/kernels.h"
#include "serving/engines/rules.h"

namespace podplan::serving {

inline constexpr EnumNames<Role, 3> kRoles{"role", {"server", "prefill", "decode"}};

// One replica's settings, in no engine's terms.
struct ServerSettings : Candidate {
  Kernels kernels;
  std::string model;        // A shell word.
  std::int64_t length = 0;  // The longest request that it accepts.
  int sequences = 0;        // For each attention-DP group, as is `chunk`.
  std::int64_t chunk = 0;   // 0 leaves it to the engine.
  double static_share = 1;  // Of a GPU's memory, for weights and KV alone.

  int nodes() const { return setup.system.Nodes(split.gpus()); }
  bool fp8_kv() const { return setup.model.kv == model::NumberFormat::kFp8; }
};

// A command that breaks its lines between flags.
class CommandText {
 public:
  explicit CommandText(std::string start) : text_(std::move(start)), column_(text_.size()) {}

  void Add(std::string_view words);
  void AddIf(bool wanted, std::string_view words);
  void AddSize(std::string_view flag, std::int64_t size);  // For a flag whose default is 1.

  std::string text() const { return text_ + "\n"; }

 private:
  std::string text_;
  std::size_t column_;
};

}  // namespace podplan::serving
