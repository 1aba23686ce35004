#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "commands/command.h"

namespace podplan::commands {

// Option names with their values as typed. A name may repeat; a flag's value is "true" or "false".
using TypedOptions = std::vector<std::pair<std::string, std::string>>;

// A command's options, checked against their declarations. Reading one that the command does not declare, or as the
// wrong type, is a bug.
class Args {
 public:
  // Throws InputError for an unknown, missing, repeated or malformed option.
  Args(const Command& command, const TypedOptions& typed);

  bool Declares(std::string_view name) const;

  // Whether the user gave it; a default does not count.
  bool Given(std::string_view name) const;

  // Its values as the user typed them.
  const std::vector<std::string>& Typed(std::string_view name) const { return At(name).typed; }

  bool Flag(std::string_view name) const;

  // T is int, std::int64_t, double, Bytes, Seconds, Bandwidth, Watts or std::string. Empty if not given and without a
  // default.
  template <typename T>
  std::vector<T> List(std::string_view name) const;

  template <typename T>
  std::optional<T> Find(std::string_view name) const {
    std::vector<T> values = List<T>(name);
    return values.empty() ? std::nullopt : std::optional<T>(std::move(values.front()));
  }

  // Throws InputError if there is no value, so it also serves for an option that only some uses need.
  template <typename T>
  T Get(std::string_view name) const {
    Require(name);
    return *Find<T>(name);
  }

  template <typename Enum, std::size_t kCount>
  std::optional<Enum> Find(std::string_view name, const EnumNames<Enum, kCount>& names) const {
    const auto text = Find<std::string>(name);
    return text ? std::optional<Enum>(names.Parse(*text, name)) : std::nullopt;
  }

  template <typename Enum, std::size_t kCount>
  Enum Get(std::string_view name, const EnumNames<Enum, kCount>& names) const {
    return names.Parse(Get<std::string>(name), name);
  }

  // Throws InputError if both were given.
  void Exclude(std::string_view name, std::string_view other) const;

  // A shell command that repeats this request.
  std::string CommandLine() const;

 private:
  struct Entry {
    const Option* option;
    std::vector<Value> values;
    std::vector<std::string> typed;
  };

  const Entry& At(std::string_view name) const;
  void Require(std::string_view name) const;

  const Command& command_;
  std::vector<Entry> entries_;
};

}  // namespace podplan::commands
