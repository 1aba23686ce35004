#include "io/yaml.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "io/json.h"

namespace podplan::io {
namespace {

// Builds the one filled document from the parser's events. YAML::LoadAll would not do: after a stray comma it makes
// empty documents until memory runs out.
class Builder : public YAML::EventHandler {
 public:
  // Aliases may repeat parts of a file, but not grow it without bound.
  Builder(const std::string& name, std::size_t text_size) : name_(name), budget_(100'000 + 32 * text_size) {}

  Value Take() {
    if (document_.is_null()) throw InputError(name_, "is empty");
    return std::move(document_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == document_start_) throw YAML::ParserException(mark, "a stray character");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override { anchored_.clear(); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open(mark, anchor, Value(), kNodeCost);
    Close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Open(mark, anchor, text, kNodeCost + text.size());
    Close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) Fail(mark.line + 1, "an alias stands inside what it names");
    const Anchored& named = found->second;
    Open(mark, YAML::NullAnchor, named.value, named.cost, named.depth);
    Close();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Value::Array(), kNodeCost);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Value::Object(), kNodeCost);
  }
  void OnMapEnd() override { Close(); }

 private:
  static constexpr std::size_t kNodeCost = 8;

  struct Unfinished {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t spent_before = 0;
    int depth = 0;  // Levels below this one.
    Value key;      // Null unless this is a map and a member's value comes next.
    std::unordered_set<std::string> keys;
    std::vector<Value> merged;  // The maps that a `<<` key names.
  };
  struct Anchored {
    Value value;
    std::size_t cost = 0;
    int depth = 0;
  };

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, Value value, std::size_t cost, int depth = 0) {
    const int line = mark.line + 1;
    if (std::ssize(open_) + depth > kDeepestNesting) {
      Fail(line, fmt::format("nested deeper than the limit of {} levels", kDeepestNesting));
    }
    value.set_line(line);
    open_.push_back({std::move(value), anchor, spent_, depth});
    Spend(line, cost);
  }

  void Close() {
    Unfinished node = std::move(open_.back());
    open_.pop_back();
    Merge(node);
    if (node.anchor != YAML::NullAnchor) {
      const std::size_t cost = spent_ - node.spent_before;
      Spend(node.value.line(), cost);
      anchored_[node.anchor] = {node.value, cost, node.depth};
    }
    if (!open_.empty()) {
      open_.back().depth = std::max(open_.back().depth, node.depth + 1);
      Attach(std::move(node.value), open_.back());
    } else if (!node.value.is_null()) {
      if (!document_.is_null()) throw InputError(name_, "holds more than one YAML document", "Keep one");
      document_ = std::move(node.value);
    }
  }

  void Attach(Value child, Unfinished& parent) const {
    if (parent.value.kind() == Value::Kind::kArray) {
      parent.value.Append(std::move(child));
    } else if (parent.key.is_null()) {
      if (child.kind() != Value::Kind::kText) Fail(child.line(), "a key must be a plain name");
      if (!parent.keys.insert(child.text()).second) {
        Fail(child.line(), fmt::format("{} is given twice", Quoted(child.text())));
      }
      parent.key = std::move(child);
    } else if (parent.key.text() == "<<") {
      parent.merged = child.kind() == Value::Kind::kArray ? child.items() : std::vector{child};
      parent.key = Value();
    } else {
      child.set_line(parent.key.line());
      parent.value.Add(parent.key.text(), std::move(child));
      parent.key = Value();
    }
  }

  // A map's own keys win, then those of the earlier merged map.
  void Merge(Unfinished& node) const {
    for (const Value& source : node.merged) {
      if (source.kind() != Value::Kind::kObject) Fail(source.line(), "'<<' must name a mapping or a list of them");
      for (const auto& [key, member] : source.members()) {
        if (node.keys.insert(key).second) node.value.Add(key, member);
      }
    }
  }

  void Spend(int line, std::size_t cost) {
    spent_ += cost;
    if (spent_ > budget_) Fail(line, "aliases expand this file too far");
  }

  [[noreturn]] void Fail(int line, std::string_view problem) const {
    throw InputError(fmt::format("{}:{}", name_, line), problem);
  }

  const std::string& name_;
  std::size_t budget_;
  std::size_t spent_ = 0;
  int document_start_ = -1;
  Value document_;
  std::vector<Unfinished> open_;
  std::unordered_map<YAML::anchor_t, Anchored> anchored_;
};

void Emit(const Value& value, YAML::Emitter& out) {
  if (value.kind() == Value::Kind::kObject) {
    out << YAML::BeginMap;
    for (const auto& [key, member] : value.members()) {
      out << YAML::Key << key << YAML::Value;
      Emit(member, out);
    }
    out << YAML::EndMap;
  } else if (value.kind() == Value::Kind::kArray) {
    const auto scalar = [](const Value& item) { return item.kind() < Value::Kind::kArray; };
    if (std::ranges::all_of(value.items(), scalar)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const Value& item : value.items()) Emit(item, out);
    out << YAML::EndSeq;
  } else if (value.kind() == Value::Kind::kText) {
    out << value.text();
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << WriteJson(value);
  }
}

}  // namespace

Value ParseYaml(std::string_view text, const std::string& name) {
  static const RE2 line_end("\r\n?", RE2::Latin1);           // yaml-cpp takes no lone CR for a line break.
  static const RE2 no_break_space("\xC2\xA0", RE2::Latin1);  // Copying from a web page leaves these.
  std::string plain(Unfenced(text));
  RE2::GlobalReplace(&plain, line_end, "\n");
  RE2::GlobalReplace(&plain, no_break_space, " ");
  try {
    std::istringstream stream(plain);
    YAML::Parser parser(stream);
    Builder builder(name, text.size());
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.Take();
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}", name, error.mark.line + 1), fmt::format("not valid YAML ({})", error.msg),
                     "Check the colons, the quotes and the indentation, which must be spaces and not tabs");
  }
}

std::string WriteYaml(const Value& value) {
  YAML::Emitter out;
  Emit(value, out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace podplan::io
