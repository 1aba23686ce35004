#include "commands/args.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "commands/number_list.h"

namespace podplan::commands {
namespace {

constexpr std::size_t kLongestList = 10'000;

std::string Spelling(const Option& option) { return option.positional ? option.name : "--" + option.name; }

Value ParseOne(const Option& option, std::string_view text) {
  const std::string where = Spelling(option);
  if (Trim(text).empty()) throw InputError(where, "has an empty value", option.help);
  switch (option.type) {
    case Type::kFlag:
      return IndexOfName(text, {"false", "true"}, where, "value") == 1;
    case Type::kChoice:
      return option.choices[IndexOfName(text, option.choices, where, "value", option.aliases)];
    case Type::kInteger:
      return ParseInteger(text, where, static_cast<std::int64_t>(option.least), static_cast<std::int64_t>(option.most));
    case Type::kNumber:
      return ParseNumber(text, where, option.least, option.most);
    case Type::kBytes:
      return ParseQuantity<Bytes>(WithImpliedUnit(text, option.implied_unit), where, option.least == 0);
    case Type::kTime:
      return ParseQuantity<Seconds>(text, where, option.least == 0);
    case Type::kBandwidth:
      return ParseQuantity<Bandwidth>(WithImpliedUnit(text, option.implied_unit), where, option.least == 0);
    case Type::kPower:
      return ParseQuantity<Watts>(text, where, option.least == 0);
    case Type::kShare:
      return ParseShare(text, where, option.least, option.most);
    default:
      return text;
  }
}

void Parse(const Option& option, const std::string& text, std::vector<Value>& values) {
  if (!option.list || option.type == Type::kText || option.type == Type::kInput) {
    values.push_back(ParseOne(option, text));
    return;
  }
  const std::string plain = option.type < Type::kModel ? Normalize(text) : text;  // Also a full-width comma.
  const bool numbers = option.type >= Type::kInteger && option.type < Type::kModel;
  for (const std::string_view piece :
       numbers ? SplitNumberList(plain, option.most, Spelling(option)) : Split(plain, ',')) {
    values.push_back(ParseOne(option, Trim(piece)));
    if (values.size() > kLongestList) {
      throw InputError(Spelling(option), fmt::format("has more than the limit of {} values", kLongestList));
    }
  }
}

}  // namespace

Args::Args(const Command& command, const TypedOptions& typed) : command_(command) {
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    names.push_back(option.name);
    entries_.push_back({&option});
  }
  for (const auto& [name, text] : typed) {
    Entry& entry = entries_[IndexOfName(name, names, command.name, "option")];
    if (!entry.typed.empty() && !entry.option->list) throw InputError(Spelling(*entry.option), "is given twice");
    entry.typed.push_back(text);
    Parse(*entry.option, text, entry.values);
  }
  for (Entry& entry : entries_) {
    const Option& option = *entry.option;
    if (entry.values.empty() && !option.fallback.empty()) Parse(option, option.fallback, entry.values);
    if (option.required) Require(option.name);
  }
}

bool Args::Declares(std::string_view name) const {
  return std::ranges::find(command_.options, name, &Option::name) != command_.options.end();
}

bool Args::Given(std::string_view name) const {
  const Entry& entry = At(name);
  return entry.option->type == Type::kFlag ? Flag(name) : !entry.typed.empty();
}

bool Args::Flag(std::string_view name) const {
  const Entry& entry = At(name);
  return !entry.values.empty() && entry.values.front().flag();
}

template <typename T>
std::vector<T> Args::List(std::string_view name) const {
  std::vector<T> list;
  for (const Value& value : At(name).values) {
    if constexpr (std::is_same_v<T, std::string>) {
      list.push_back(value.text());
    } else {
      list.push_back(static_cast<T>(value.number()));
    }
  }
  return list;
}

template std::vector<int> Args::List(std::string_view) const;
template std::vector<std::int64_t> Args::List(std::string_view) const;
template std::vector<double> Args::List(std::string_view) const;
template std::vector<Bytes> Args::List(std::string_view) const;
template std::vector<Seconds> Args::List(std::string_view) const;
template std::vector<Bandwidth> Args::List(std::string_view) const;
template std::vector<Watts> Args::List(std::string_view) const;
template std::vector<std::string> Args::List(std::string_view) const;

void Args::Exclude(std::string_view name, std::string_view other) const {
  if (Given(name) && Given(other)) {
    throw InputError(Spelling(*At(name).option), fmt::format("cannot be used with {}", Spelling(*At(other).option)),
                     "Leave one out");
  }
}

std::string Args::CommandLine() const {
  std::string line = "podplan " + command_.name;
  for (const Entry& entry : entries_) {
    const Option& option = *entry.option;
    if (!Given(option.name)) continue;
    for (const std::string& text : entry.typed) {
      const bool dashed = text.starts_with('-') && text != "-";
      if (option.type == Type::kFlag) {
        line += " " + Spelling(option);
      } else if (option.positional) {
        line += " " + ShellWord(dashed ? "./" + text : text);
      } else {
        line += fmt::format(" --{}{}{}", option.name, dashed ? '=' : ' ', ShellWord(text));
      }
    }
  }
  return line;
}

const Args::Entry& Args::At(std::string_view name) const {
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& e) { return e.option->name == name; });
  if (entry == entries_.end()) throw std::logic_error(fmt::format("{} declares no option {}", command_.name, name));
  return *entry;
}

void Args::Require(std::string_view name) const {
  const Entry& entry = At(name);
  if (entry.values.empty()) throw InputError(Spelling(*entry.option), "is needed", entry.option->help);
}

}  // namespace podplan::commands
