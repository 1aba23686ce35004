#include "server/routes.h"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "commands/run.h"
#include "report/csv.h"
#include "report/html.h"
#include "server/question.h"
#include "server/recognise.h"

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

// Not an InputError, which a command may catch to skip one input and go on.
struct Stopped : std::runtime_error {
  explicit Stopped(const InputError& reason) : std::runtime_error(reason.what()) {}
};

using Progress = std::function<void(std::string_view task, double done)>;

// Commands refuse large jobs beforehand. This stops one that still runs long, or that nobody waits for any more.
Progress Watchdog(const std::function<bool()>& client_left) {
  return [&client_left, deadline = std::chrono::steady_clock::now() + kLongestRun](std::string_view task, double) {
    if (client_left && client_left()) throw Stopped({task, "was dropped, because its client left"});
    if (std::chrono::steady_clock::now() < deadline) return;
    throw Stopped({task, fmt::format("ran past the web page's limit of {} s", kLongestRun.count()),
                   "Ask for less, or run it from the command line"});
  };
}

Value StepJson(const commands::NextStep& step) {
  const auto change = [](const auto& pair) { return std::vector{pair.first, pair.second}; };
  return Value::Object({{"label", step.label},
                        {"command", step.command},
                        {"changes", Value::Array(step.changes, change)},
                        {"menu", step.menu}});
}

Reply AnswerReply(std::string_view path, std::string_view body, const Progress& progress) {
  RequestFiles files;
  const commands::Request request = ParseQuestion(body, files);
  progress(request.command, 0);  // It may have waited in the queue.
  const commands::Result result = commands::Run(request, {.files = files, .bounded = true, .progress = progress});
  if (path == "/api/html") return {.content_type = kHtml, .body = report::RenderHtml(result.report)};
  if (path == "/api/csv") return {.content_type = "text/csv; charset=utf-8", .body = report::RenderCsv(result.report)};
  return JsonReply(Value::Object({{"status", result.status},
                                  {"command_line", result.command_line},
                                  {"result", result.json},
                                  {"html", report::RenderArticle(result.report)},
                                  {"files", files.written()},
                                  {"steps", Value::Array(result.steps, StepJson)}}));
}

Reply DescribeReply(std::string_view body, const Progress& progress) {
  RequestFiles files;
  ParseFiles(body, files);
  Value described = Value::Array();
  for (const auto& [name, text] : files.all()) {
    progress("Reading the files", 0);
    const Recognised file = Recognise(name, files);
    described.Append(Value::Object({{"name", name},
                                    {"kind", file.kind ? Value(commands::kFileKinds[*file.kind]) : Value()},
                                    {"summary", file.summary},
                                    {"problem", file.problem},
                                    {"uses", file.uses},
                                    {"most_gpus", file.most_gpus},
                                    {"unknown_gpu", file.unknown_gpu}}));
  }
  return JsonReply(described);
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

Reply Post(std::string_view path, std::string_view body, const std::function<bool()>& client_left) {
  try {
    if (path == "/api/describe") return DescribeReply(body, Watchdog(client_left));
    if (path != "/api/run" && path != "/api/html" && path != "/api/csv") return NotFound(path);
    return AnswerReply(path, body, Watchdog(client_left));
  } catch (const Stopped& stopped) {
    return ErrorReply(400, stopped.what());
  } catch (const InputError& error) {
    return ErrorReply(400, error.what(), error.where());
  } catch (const std::exception& error) {
    return ErrorReply(500, fmt::format("Internal error, which is a bug in podplan: {}", error.what()));
  }
}

}  // namespace podplan::server
