// Pool files; docs/pool.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pool/pool.h"
#include "pool/tiers.h"

namespace podplan::io {

struct PoolFile {
  std::vector<pool::Node> nodes;
  std::optional<pool::Cxl> cxl;
};

// A GPU with no capacity gets `gpu_memory`, if there is one. Throws InputError at `name`.
PoolFile ParsePool(std::string_view text, const std::string& name, std::optional<Bytes> gpu_memory);

// `size` in whole bytes. Throws InputError at `where` if it is too large for a pool.
Bytes PoolSize(Bytes size, std::string_view where);

}  // namespace podplan::io
