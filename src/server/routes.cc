#include "server/routes.h"

#include <fmt/core.h>

#include <chrono>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "commands/run.h"
#include "report/csv.h"
#include "report/html.h"
#include "server/question.h"

namespace podplan::server {

std::span<const EmbeddedFile> ExampleFiles();

namespace {

constexpr const char* kHtml = "text/html; charset=utf-8";
constexpr std::chrono::seconds kLongestRun(20);

Reply NotFound(std::string_view path) { return ErrorReply(404, fmt::format("There is no route {}.", Quoted(path))); }

std::string ContentType(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : kHtml;
}

// Commands refuse large jobs beforehand. The deadline catches one that reports progress and still runs long.
commands::Result Ask(const commands::Request& request, io::Files& files) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestRun;
  const auto stop_if_late = [&](std::string_view task, double /*done*/) {
    if (std::chrono::steady_clock::now() < deadline) return;
    throw InputError(task, fmt::format("ran past the web page's limit of {} s", kLongestRun.count()),
                     "Ask for less, or run it from the command line");
  };
  return commands::Run(request, {.files = files, .bounded = true, .progress = stop_if_late});
}

Reply RunReply(const commands::Result& result, const RequestFiles& files) {
  return JsonReply(Value::Object({{"status", result.status},
                                  {"command_line", result.command_line},
                                  {"result", result.json},
                                  {"html", report::RenderArticle(result.report)},
                                  {"files", files.written()}}));
}

}  // namespace

Reply Get(std::string_view path) {
  if (path == "/api/commands") return JsonReply(commands::DescribeCommands());
  if (path == "/api/examples") {
    Value examples = Value::Object();
    for (const EmbeddedFile& file : ExampleFiles()) examples.Add(file.name, file.text);
    return JsonReply(examples);
  }
  if (!path.starts_with('/')) return NotFound(path);
  const std::string_view name = path == "/" ? "index.html" : path.substr(1);
  const auto file = report::FindWebFile(name);
  return file ? Reply{.content_type = ContentType(name), .body = std::string(*file)} : NotFound(path);
}

Reply Post(std::string_view path, std::string_view body) {
  if (path != "/api/run" && path != "/api/html" && path != "/api/csv") return NotFound(path);
  try {
    RequestFiles files;
    const commands::Result result = Ask(ParseQuestion(body, files), files);
    if (path == "/api/run") return RunReply(result, files);
    if (path == "/api/html") return {.content_type = kHtml, .body = report::RenderHtml(result.report)};
    return {.content_type = "text/csv; charset=utf-8", .body = report::RenderCsv(result.report)};
  } catch (const InputError& error) {
    return ErrorReply(400, error.what(), error.where());
  } catch (const std::exception& error) {
    return ErrorReply(500, fmt::format("Internal error, which is a bug in podplan: {}", error.what()));
  }
}

}  // namespace podplan::server
