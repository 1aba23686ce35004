#include "server/question.h"

#include <fmt/core.h>

#include <filesystem>
#include <istream>
#include <utility>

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

std::string BytesOf(const io::Field& field) {
  const std::string& text = field.value().text();
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    if (lead > 0xC3) field.Fail("must have no character above U+00FF");
    // From U+0080 to U+00FF, UTF-8 has the top two bits in one byte and the other six in the next.
    bytes += lead < 0x80 ? text[i] : static_cast<char>((lead << 6) | (text[++i] & 0x3F));
  }
  return bytes;
}

void GiveFiles(const io::Field& given, RequestFiles& files) {
  for (const auto& [name, content] : MembersOf(given)) {
    if (content.kind() == Value::Kind::kText) {
      files.Give(name, content.text());
    } else if (content.kind() == Value::Kind::kObject && content["bytes"].kind() == Value::Kind::kText) {
      files.Give(name, BytesOf(given[name]["bytes"]));
    } else {
      given[name].Fail("must be the file's text");
    }
  }
}

}  // namespace

std::string RequestFiles::Resolved(const std::string& path) const {
  return MemoryFiles::IsFile(path) ? path : std::filesystem::path(path).lexically_normal().string();
}

bool RequestFiles::IsFile(const std::string& path) const { return MemoryFiles::IsFile(Resolved(path)); }

std::unique_ptr<std::istream> RequestFiles::Open(const std::string& path) const {
  const std::string resolved = Resolved(path);
  std::unique_ptr<std::istream> in = MemoryFiles::Open(resolved);
  const std::lock_guard lock(mutex_);
  opened_.insert(resolved);
  return in;
}

std::vector<std::string> RequestFiles::TakeOpened() {
  const std::lock_guard lock(mutex_);
  const std::set<std::string> opened = std::exchange(opened_, {});
  return {opened.begin(), opened.end()};
}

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
  GiveFiles(root["files"], files);
  return request;
}

void ParseFiles(std::string_view body, RequestFiles& files) {
  LimitValues(body);
  const Value json = io::ParseJson(body, kName);
  const io::Field root(json, kName);
  root.AllowOnly({"files"});
  GiveFiles(root["files"], files);
}

}  // namespace podplan::server
