#include "serving/engines/launch.h"

#include <fmt/core.h>

namespace podplan::serving {
namespace {

constexpr std::size_t kLineWidth = 106;

constexpr EnumNames<Routing, 3> kRouterPolicies{"policy", {"round_robin", "power_of_two", "cache_aware"}};

// Large checkpoints take longer to load than the routers wait by default.
constexpr int kStartupSeconds = 3600;

}  // namespace

void Command::AddIf(bool wanted, std::string words) {
  if (wanted) Add(std::move(words));
}

void Command::AddSize(std::string_view flag, std::int64_t size) { AddIf(size > 1, fmt::format("{} {}", flag, size)); }

void Command::AddAddress(const ServerSettings& server) {
  Add(server.routed ? R"(--host "$HOST" --port "$PORT")" : fmt::format("--host 0.0.0.0 --port {}", kServicePort));
}

void Command::Set(std::string_view variable, std::string_view value) {
  variables_.push_back(fmt::format("{}={}", variable, value));
}

std::string Command::Line(std::string_view runner) const {
  std::string text;
  std::size_t column = 0;
  const auto append = [&](std::string_view words, bool fresh_line) {
    if (!text.empty()) {
      const bool breaks = fresh_line || column + words.size() > kLineWidth;
      text += breaks ? " \\\n  " : " ";
      column = breaks ? 2 : column + 1;
    }
    text += words;
    column += words.size();
  };
  if (!runner.empty()) append(std::string(runner) + (variables_.empty() ? "" : " env"), false);
  for (const std::string& variable : variables_) append(variable, false);
  for (const std::string& words : words_) append(words, &words == words_.data());
  return text + "\n";
}

void AddRouterFlags(Command& command, const RouterSettings& router) {
  command.Add(fmt::format("--host 0.0.0.0 --port {}", kServicePort));
  command.Add(fmt::format("--policy {}", kRouterPolicies[router.routing]));
  command.AddIf(router.pools && router.routing != Routing::kLeastLoaded,
                fmt::format("--decode-policy {}", kRouterPolicies[Routing::kLeastLoaded]));
  command.AddIf(router.routing == Routing::kPrefix, fmt::format("--balance-abs-threshold {}", kPrefixImbalance));
  command.Add(fmt::format("--worker-startup-timeout-secs {}", kStartupSeconds));
  command.Add(router.pools ? "$(printf -- '--decode http://%s ' $DECODE)"
                           : "--worker-urls $(printf 'http://%s ' $SERVERS)");
}

}  // namespace podplan::serving
