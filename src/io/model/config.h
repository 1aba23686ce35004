// The keys of a Hugging Face config.json, which each family spells its own way.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/field.h"

namespace podplan::io {

// A language model's keys over the defaults of its architecture (data/architectures.json). It remembers which keys were
// asked for, so that a size that nobody read can be refused.
class Config {
 public:
  using Keys = std::initializer_list<std::string_view>;  // The names of one thing, the usual one first.

  // `root` is the whole file, which may hold the language model in a section. Refuses an unknown architecture.
  explicit Config(const Field& root);

  // The same config as one block sees it: the keys of `own` come before the model's.
  Config OfBlock(const Field& own) const;

  // The first of `keys` that is set; otherwise the first, absent. A null in the config switches a default off.
  Field operator[](Keys keys) const;

  int Int(Keys keys, int most) const { return (*this)[keys].Int(1, most); }
  int IntOr(Keys keys, int most, int fallback) const { return (*this)[keys] ? Int(keys, most) : fallback; }
  int CountOrZero(Keys keys, int most) const { return (*this)[keys] ? (*this)[keys].Int(0, most) : 0; }
  bool Flag(std::string_view key, bool fallback = false) const;

  int hidden() const { return hidden_; }
  int layers() const { return layers_; }

  // Set where the model type is not listed, and is read as the listed relative whose name it extends.
  const std::optional<std::string>& stand_in() const { return stand_in_; }

  // One layer's entry in a list, or its letter in a text. None where there is no such list, or where the list does not
  // reach a draft layer; those are numbered on from the last layer.
  std::optional<Field> OfLayer(Keys keys, int layer) const;
  std::optional<char> LetterOfLayer(std::string_view key, int layer) const;

  // Call it last. Throws InputError at a key that looks like a size and that nothing asked for. A block answers for its
  // own keys.
  void RefuseUnreadSizes() const;

 private:
  bool Has(std::string_view key) const;
  void RequireSizes() const;

  Field text_;
  Field defaults_;
  std::optional<Field> block_;
  std::optional<std::string> stand_in_;
  using KeySet = std::set<std::string, std::less<>>;
  std::shared_ptr<KeySet> asked_ = std::make_shared<KeySet>();  // Shared with its blocks.
  int hidden_ = 0;
  int layers_ = 0;
};

// Whether a list of layer numbers, or a text such as "3,4,5", holds `layer`.
bool ListsLayer(const Field& list, int layer);

}  // namespace podplan::io
