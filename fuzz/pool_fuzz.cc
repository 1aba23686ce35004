#include <cstdint>
#include <sstream>

#include "base/error.h"
#include "io/pool/pool_file.h"
#include "io/pool/trace_file.h"
#include "pool/placement.h"
#include "pool/replay.h"
#include "pool/rules.h"

// The same bytes as a pool file and as a trace. What is accepted is also placed or played.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace podplan;
  const std::string text(reinterpret_cast<const char*>(data), size);
  pool::Pool pool{.tiers = pool::FlatTiers({}, {})};
  try {
    if (text.find("nodes:") != text.npos) {
      pool.nodes = io::ParsePool(text, "pool", GB(80)).nodes;
      if (pool.nodes.size() <= 100) pool::Place(pool);
      return 0;
    }
    std::istringstream in(text);
    pool::Trace trace = io::ParseTrace(in, "trace", pool.nodes);
    pool::RemoveViolations(pool, trace);
    pool::Replay(pool, trace, {});
    pool::Replay(pool, trace, {.pooling = false, .max_wait = Seconds(60)});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
