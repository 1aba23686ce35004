#include <gtest/gtest.h>

#include <filesystem>

#include "io/json.h"
#include "server/guard.h"
#include "server/question.h"
#include "server/routes.h"

namespace podplan::server {
namespace {

bool Has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

int StatusOf(const HttpRequest& request, std::string_view own_host = "127.0.0.1") {
  return Refusal(request, own_host).value_or(Reply{}).status;
}

HttpRequest PostOf(const std::string& length, const std::string& type = "application/json") {
  return {.method = "POST", .host = "localhost:8765", .content_type = type, .content_length = length};
}

Value Body(const Reply& reply) { return io::ParseJson(reply.body, "reply"); }

std::string ErrorOf(const std::string& body) {
  const Reply reply = Post("/api/run", body);
  return reply.status == 400 ? Body(reply)["error"].text() : "status " + std::to_string(reply.status);
}

// A ring over 8 ranks takes 14 rounds, each of 1 us and 1,000 bytes at 1 GB/s: 28 us.
constexpr const char* kRing = R"({"command": "collective", "options": {"op": "all_reduce", "ranks": 8,
    "size": ["8000B"], "algorithm": "ring", "latency": "1us", "bandwidth": "1GB/s", "ideal": true}})";

TEST(Guard, AnswersOnlyToNamesThatNoSiteControls) {
  for (const char* host : {"localhost:8765", "LOCALHOST", "127.0.0.1:9000", "[::1]:8765"}) {
    EXPECT_EQ(StatusOf({.method = "GET", .host = host}), 200) << host;
  }
  for (const char* host :
       {"", "site.invalid:8765", "localhost.site.invalid", "127.0.0.1.site.invalid", "[", "login1"}) {
    EXPECT_EQ(StatusOf({.method = "GET", .host = host}), 403) << host;
  }
  EXPECT_EQ(StatusOf({.method = "GET", .host = "login1:8765"}, "Login1"), 200);
}

TEST(Guard, AnswersOnlyItsOwnPage) {
  HttpRequest request = PostOf("2");
  request.origin = "http://localhost:8765";
  EXPECT_EQ(StatusOf(request), 200);
  for (const char* origin : {"null", "http://site.invalid", "http://localhost:3000", "http://localhost:87650"}) {
    request.origin = origin;
    EXPECT_EQ(StatusOf(request), 403) << origin;
  }
}

TEST(Guard, TakesOnlyJsonOfAKnownSize) {
  EXPECT_EQ(StatusOf(PostOf(std::to_string(kMostRequestBytes), "Application/JSON; charset=utf-8")), 200);
  EXPECT_EQ(StatusOf(PostOf(std::to_string(kMostRequestBytes + 1))), 413);
  for (const char* length : {"", "-1", "2x", "99999999999999999999999"}) EXPECT_EQ(StatusOf(PostOf(length)), 411);
  EXPECT_EQ(StatusOf(PostOf("2", "text/plain")), 415);
  EXPECT_EQ(StatusOf(PostOf("2", "")), 415);
  HttpRequest compressed = PostOf("2");
  compressed.encoded = true;
  EXPECT_EQ(StatusOf(compressed), 411);
  EXPECT_EQ(StatusOf({.method = "PUT", .host = "localhost"}), 405);
}

TEST(Routes, ServeOnlyWhatIsCompiledIn) {
  EXPECT_TRUE(Has(Get("/").body, "<title>podplan</title>"));
  EXPECT_EQ(Get("/report.css").content_type, "text/css; charset=utf-8");
  EXPECT_FALSE(Body(Get("/api/commands")).items().empty());
  for (const char* path : {"", "/CMakeLists.txt", "/../CMakeLists.txt", "/web/static/app.css", "/api/run"}) {
    EXPECT_EQ(Get(path).status, 404) << path;
  }
  EXPECT_EQ(Post("/api/other", kRing).status, 404);
}

TEST(Routes, RunGivesTheResultItsCommandLineAndItsReport) {
  const Value answer = Body(Post("/api/run", kRing));
  ASSERT_EQ(answer["status"], Value(0));
  EXPECT_NEAR(answer["result"]["rows"].items()[0]["time_s"].number(), 28e-6, 1e-12);
  EXPECT_TRUE(answer["command_line"].text().starts_with("podplan collective all_reduce --ranks 8"));
  EXPECT_TRUE(Has(answer["html"].text(), "28 µs"));
  EXPECT_TRUE(Post("/api/html", kRing).body.starts_with("<!doctype html>"));
  EXPECT_TRUE(Has(Post("/api/csv", kRing).body, "size_bytes"));
}

TEST(Routes, ReadOnlyTheFilesThatARequestCarries) {
  const std::string path = "data/systems/hgx-h100.yaml";
  ASSERT_TRUE(std::filesystem::exists(path));
  const std::string question = R"({"command": "collective", "options": {"op": "all_reduce", "ranks": 8, "system": )";
  EXPECT_TRUE(Has(ErrorOf(question + '"' + path + "\"}}"), "no such system file"));
  const std::string extends = question + R"("a.yaml"}, "files": {"a.yaml": "format: 1\nextends: )";
  EXPECT_EQ(ErrorOf(extends + "hgx-h100\"}}"), "status 200");
  EXPECT_TRUE(Has(ErrorOf(extends + std::filesystem::absolute(path).string() + "\"}}"), "no such system file"));
}

TEST(Routes, StopWorkWhoseClientHasLeft) {
  const std::string question = R"({"command": "nccl", "options": {"logs": "d"}, "files": {"d/a": "", "d/b": ""}})";
  int asked = 0;
  const Reply reply = Post("/api/run", question, [&] { return ++asked == 2; });
  EXPECT_TRUE(Has(reply.body, "its client left")) << reply.body;
  EXPECT_EQ(asked, 2);
}

TEST(Routes, TakeAFileThatIsNotUtf8AsItsBytes) {
  RequestFiles files;
  ParseFiles(R"({"files": {"a": {"bytes": "x\u0000\u0080\u00ff"}}})", files);
  EXPECT_EQ(files.all().at("a"), std::string("x\0\x80\xFF", 4));
  EXPECT_TRUE(Has(Post("/api/describe", R"({"files": {"a": {"bytes": "\u0100"}}})").body, "above U+00FF"));
}

TEST(Routes, BadInputNamesItsField) {
  const Reply reply =
      Post("/api/run", R"({"command": "collective", "options": {"op": "all_reduce", "ranks": "many"}})");
  EXPECT_EQ(reply.status, 400);
  EXPECT_EQ(Body(reply)["where"].text(), "--ranks");
}

TEST(Routes, RefuseMalformedRequests) {
  for (const char* body :
       {"", "[]", "{}", R"({"command": "list", "option": {}})", R"({"command": "list", "options": []})",
        R"({"command": "list", "files": {"a": 1}})", R"(/* " */ {"command": "list"})"}) {
    EXPECT_TRUE(ErrorOf(body).starts_with("request")) << body << " gave " << ErrorOf(body);
  }
  EXPECT_EQ(ErrorOf(R"({"command": "collective", "options": {"ranks": null}})"),
            "--ranks: must be text, a number, true, false or a list of those.");
  EXPECT_TRUE(Has(ErrorOf("[" + std::string(60'000, ',') + "]"), "limit of 50,000 values"));
}

}  // namespace
}  // namespace podplan::server
