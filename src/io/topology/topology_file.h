// The files in which other tools describe a server or a cluster; docs/import.md lists them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fabric/survey/cluster.h"
#include "fabric/survey/server.h"

namespace podplan::io {

enum class TopologyFormat { kNvidiaSmi, kNcclXml, kSlurmTree, kSlurmBlock, kIbnetdiscover };
inline constexpr EnumNames<TopologyFormat, 5> kTopologyFormats{
    "format", {"nvidia_smi", "nccl_xml", "slurm_tree", "slurm_block", "ibnetdiscover"}};

inline constexpr Bytes kLargestTopologyFile = MiB(64);
inline constexpr int kMostServerDevices = 1024;
inline constexpr int kMostClusterNames = 1 << 18;  // Of nodes, and of switches.

struct TopologyFile {
  TopologyFormat format;
  std::variant<fabric::Server, fabric::Cluster> content;
  std::vector<std::string> warnings;
};

// Tells the format from the text, which may have been pasted from a terminal. Throws InputError at `name`, as do the
// readers below, which take plain text with LF line ends.
TopologyFile ParseTopology(std::string_view text, const std::string& name);

TopologyFile ParseSmiMatrix(std::string_view text, const std::string& name);
TopologyFile ParseNcclXml(std::string_view text, const std::string& name);
TopologyFile ParseSlurmTopology(std::string_view text, const std::string& name);
TopologyFile ParseIbnetdiscover(std::string_view text, const std::string& name);

// The lines that a reader could make nothing of, so that none is dropped in silence.
class UnreadLines {
 public:
  // Ignores what a paste brings along: blank lines, comments, shell prompts and Markdown's fences.
  void Add(std::int64_t number, std::string_view line);

  void Warn(std::vector<std::string>& warnings) const;

 private:
  std::int64_t count_ = 0;
  std::string first_;
};

// "name:12" for the line of `text` that holds the byte at `offset`.
std::string PlaceOf(std::string_view text, std::size_t offset, const std::string& name);

}  // namespace podplan::io
