// Fabric files; docs/fabric.md gives the format.
#pragma once

#include <string>
#include <string_view>

#include "fabric/graph.h"
#include "io/files.h"

namespace podplan::io {

// Throws InputError at `name`.
fabric::Graph ParseFabric(std::string_view text, const std::string& name);

fabric::Graph LoadFabric(const std::string& path, const Files& files);

// A complete file, which reads back as `graph`.
std::string WriteFabric(const fabric::Graph& graph);

}  // namespace podplan::io
