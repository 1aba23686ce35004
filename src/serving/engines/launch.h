// What launch commands are written from, and with. An engine's file writes one command for a replica and one for a
// router; the launchers in io/launch run them, and set these shell variables:
//   HOST, PORT        a replica's address, which its router can reach
//   KV_PORT           a second port, where the engine needs one to hand KV over
//   NODE_RANK, HEAD   a node's number in a replica of several, and the address of the first
//   SERVERS, or PREFILL and DECODE   for the router, "HOST:PORT" of each replica
//   PREFILL_KV        "HOST:PORT KV_PORT" of each prefill replica, where the router needs that too
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "serving/engines/candidate.h"
#include "serving/engines/kernels.h"
#include "serving/routing.h"

namespace podplan::serving {

inline constexpr EnumNames<Role, 3> kRoles{"role", {"server", "prefill", "decode"}};

// Where clients connect, whether to a lone replica or to a router.
inline constexpr int kServicePort = 8000;

// What KV crosses between two pools.
enum class KvPath { kNetwork, kLinksInNode, kLinksAcrossNodes };

// One replica's settings as they were priced, in no engine's terms.
struct ServerSettings : Candidate {
  Kernels kernels;
  std::int64_t length = 0;  // The longest request that it accepts.
  int sequences = 0;        // For each attention-DP group, as is `chunk`.
  std::optional<std::int64_t> chunk;
  std::optional<double> memory_share;  // In the engine's own sense.
  bool overlaps = false;               // Two micro-batches hide each other's exchange.
  KvPath kv_path = KvPath::kNetwork;
  Bytes host_cache;     // For each GPU, to offload prefixes to.
  bool routed = false;  // A router stands before it.

  bool past_context() const { return model().max_context && length > *model().max_context; }
  std::int64_t decode_tokens() const { return std::int64_t{sequences} * (1 + speculation().draft_tokens); }
};

struct RouterSettings {
  bool pools = false;
  Routing routing = Routing::kLeastLoaded;
  int groups = 1;  // Attention-DP groups of each replica that it chooses among; 1 leaves that to the engine.
};

// A shell command with what must come before it.
class Command {
 public:
  // `package` is where pip finds the program, if not with the engine.
  explicit Command(std::string program, std::string_view package = "")
      : package_(package), words_{std::move(program)} {}

  std::string_view package() const { return package_; }

  // Each is a flag with its value, already quoted for the shell. Lines break between them.
  void Add(std::string words) { words_.push_back(std::move(words)); }
  void AddIf(bool wanted, std::string words);
  void AddSize(std::string_view flag, std::int64_t size);  // For a flag whose default is 1.
  void AddAddress(const ServerSettings& server);           // --host and --port.

  void Set(std::string_view variable, std::string_view value);
  void Set(std::string_view variable, std::uint64_t value) { Set(variable, std::to_string(value)); }

  // Whole lines that run first, on every node: a comment, or a file being written.
  void Prepare(std::string_view lines) { preparation_ += lines; }
  const std::string& preparation() const { return preparation_; }

  // The command itself, ending in a newline. `runner` is a command that starts it, such as srun.
  std::string Line(std::string_view runner = "") const;

 private:
  std::string_view package_;
  std::string preparation_;
  std::vector<std::string> variables_;
  std::vector<std::string> words_;
};

// vllm-router and sglang-router, which it was forked from, share these flags.
void AddRouterFlags(Command& command, const RouterSettings& router);

struct PoolLaunch {
  ServerSettings server;
  int replicas = 1;
};

// Every replica of a plan, and its router.
struct Launch {
  std::vector<PoolLaunch> pools;  // A prefill pool comes first.
  std::optional<RouterSettings> router;
  std::optional<std::string> checkpoint;  // Empty where the user must name one.

  const ServingSetup& setup() const { return pools.front().server.setup; }
};

}  // namespace podplan::serving
