#include "server/question.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/format.h"
#include "io/field.h"
#include "io/json.h"

namespace podplan::server {
namespace {

constexpr const char* kName = "request";
constexpr int kMostValues = 50'000;

// A parsed value takes about a hundred bytes, so the limit on the body's size does not bound memory by itself.
void LimitValues(std::string_view body) {
  int values = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i] == '"') quoted = !quoted;
    if (quoted) {
      if (body[i] == '\\') ++i;
    } else if (body[i] == '/') {
      throw InputError(kName, "is not valid JSON: it has a comment");
    } else if ((body[i] == ',' || body[i] == '[' || body[i] == '{') && ++values > kMostValues) {
      throw InputError(kName, fmt::format("has more than the limit of {} values and files", FormatNumber(kMostValues)),
                       "Use the command line");
    }
  }
}

// As it would be typed on the command line.
std::string Typed(const Value& value, const std::string& option) {
  if (value.kind() == Value::Kind::kText) return value.text();
  if (value.is_number() || value.kind() == Value::Kind::kBool) return io::WriteJson(value);
  throw InputError("--" + option, "must be text, a number, true, false or a list of those");
}

const std::vector<Value::Member>& MembersOf(const io::Field& field) {
  if (field && field.value().kind() != Value::Kind::kObject) field.Fail("must be an object");
  return field.value().members();
}

}  // namespace

commands::Request ParseQuestion(std::string_view body, RequestFiles& files) {
  LimitValues(body);
  const Value json = io::ParseJson(body, kName);
  const io::Field root(json, kName);
  root.AllowOnly({"command", "options", "files"});
  commands::Request request{.command = root["command"].Text()};
  for (const auto& [name, value] : MembersOf(root["options"])) {
    if (value.kind() != Value::Kind::kArray) request.options.emplace_back(name, Typed(value, name));
    for (const Value& item : value.items()) request.options.emplace_back(name, Typed(item, name));
  }
  for (const auto& [name, text] : MembersOf(root["files"])) {
    if (text.kind() != Value::Kind::kText) root["files"][name].Fail("must be the file's text");
    files.Give(name, text.text());
  }
  return request;
}

}  // namespace podplan::server
