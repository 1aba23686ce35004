#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/quantity.h"
#include "base/value.h"

namespace podplan::io {

// A place in a user's JSON or YAML file. Each reader checks the kind and range of what is there and throws
// InputError naming the file, line and key. It points into the parsed Value, which must outlive it.
class Field {
 public:
  Field(const Value& root, std::string file) : value_(&root), file_(std::move(file)) {}

  // A member of this mapping. It may be absent, which only reading it makes an error.
  Field operator[](std::string_view key) const;

  // Whether something other than null is here.
  explicit operator bool() const { return !value_->is_null(); }
  const Value& value() const { return *value_; }

  std::string Text() const;
  bool Flag() const;
  std::int64_t Integer(std::int64_t least, std::int64_t most) const;
  int Int(int least, int most) const { return static_cast<int>(Integer(least, most)); }
  double Number(double least, double most) const;
  std::vector<Field> Items() const;
  Field Item(std::size_t index) const;  // Absent past the end of the list.

  template <typename T>
  T Quantity(bool allow_zero = false) const {
    return ParseQuantity<T>(Text(), Where(), allow_zero);
  }
  template <typename Enum, std::size_t kCount>
  Enum Choice(const EnumNames<Enum, kCount>& names) const {
    return names.Parse(Text(), Where());
  }

  // The keys of this mapping, in order.
  std::vector<std::string> Keys() const;
  std::vector<std::pair<std::string, Field>> Members() const;

  // Refuses any other key, and suggests the nearest.
  void AllowOnly(const std::vector<std::string>& keys) const;

  // "cluster.yaml:12: gpu.memory"
  std::string Where() const;
  [[noreturn]] void Fail(std::string_view problem, std::string_view fix = {}) const;

 private:
  std::string PathOf(std::string_view key) const;
  Field Below(const Value& value, std::string path) const;
  void Expect(Value::Kind kind, std::string_view description) const;

  const Value* value_;
  std::string file_;
  std::string path_;
};

}  // namespace podplan::io
