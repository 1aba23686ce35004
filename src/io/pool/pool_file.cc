#include "io/pool/pool_file.h"

#include <fmt/core.h>

#include <unordered_set>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/field.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

constexpr int kPoolFormat = 1;
constexpr std::size_t kLongestNodeName = 128;
constexpr std::size_t kMostPermissions = 1'000'000;
constexpr int kMostRestricted = 20'000;  // The time to place loans grows with the square of these.

Bytes ReadSize(const Field& field) {
  return field ? PoolSize(field.Quantity<Bytes>(/*allow_zero=*/true), field.Where()) : Bytes();
}

std::string ReadName(const Field& field) {
  std::string name(Trim(field.Text()));
  if (name.empty() || name.size() > kLongestNodeName)
    field.Fail(fmt::format("must be 1 to {} bytes long", kLongestNodeName));
  return name;
}

// One name may stand for a list of one.
std::vector<Field> Listed(const Field& field) {
  return field.value().kind() == Value::Kind::kText ? std::vector<Field>{field} : field.Items();
}

pool::Cxl ReadCxl(const Field& field) {
  field.AllowOnly({"gpus", "bandwidth", "round_trip"});
  return {field["gpus"] ? field["gpus"].Int(1, kMostGpus) : static_cast<int>(kMostGpus),
          {field["bandwidth"].Quantity<Bandwidth>(), field["round_trip"].Quantity<Seconds>()}};
}

class NodeReader {
 public:
  explicit NodeReader(std::optional<Bytes> gpu_memory) : gpu_memory_(gpu_memory) {}

  void Read(const Field& entry) {
    pool::Node node = Describe(entry);
    const int count = entry["count"] ? entry["count"].Int(1, pool::kMostNodes) : 1;
    if (count > 1 && node.kind != pool::Memory::kGpu) entry["count"].Fail("is only for GPUs", "List each one");
    if (std::ssize(nodes_) + count > pool::kMostNodes) {
      entry.Fail(fmt::format("is past the limit of {} nodes", FormatNumber(pool::kMostNodes)));
    }
    permissions_ += node.lends_to ? node.lends_to->size() * count : 0;
    if (entry["lends_to"] && ++restricted_ > kMostRestricted) {
      entry.Fail(fmt::format("is past the limit of {} entries with lends_to", FormatNumber(kMostRestricted)),
                 "Give like nodes one entry with a count");
    }
    if (permissions_ > kMostPermissions) {
      entry["lends_to"].Fail(fmt::format("is past the limit of {} permissions", kMostPermissions), "Use groups");
    }
    const std::string stem = entry["name"] ? ReadName(entry["name"]) : std::string(pool::kMemories[node.kind]);
    for (int copy = 0; copy < count; ++copy, ++node.position) {
      node.name =
          !entry["name"] ? stem + std::to_string(node.position) : stem + (count > 1 ? std::to_string(copy) : "");
      Add(node, entry);
    }
  }

  // A group or a node may be named before it is declared, so this follows every Read().
  void CheckNames(const Field& entry) const {
    if (entry["group"] && names_.contains(ReadName(entry["group"]))) {
      entry["group"].Fail("is also the name of a node", "Rename one");
    }
    if (!entry["lends_to"]) return;
    for (const Field& item : Listed(entry["lends_to"])) {
      const std::string label = ReadName(item);
      if (names_.contains(label) || groups_.contains(label)) continue;
      std::vector<std::string> known(groups_.begin(), groups_.end());
      known.insert(known.end(), names_.begin(), names_.end());
      item.Fail(fmt::format("{} is neither a node nor a group", Quoted(label)), Suggest(label, known));
    }
  }

  std::vector<pool::Node> TakeNodes() { return std::move(nodes_); }

 private:
  pool::Node Describe(const Field& entry) const {
    entry.AllowOnly({"name", "kind", "count", "at", "capacity", "demand", "reserve", "group", "lends_to"});
    pool::Node node{.demand = ReadSize(entry["demand"]), .reserve = ReadSize(entry["reserve"])};
    if (entry["kind"]) node.kind = entry["kind"].Choice(pool::kMemories);
    const bool gpu = node.kind == pool::Memory::kGpu;
    node.position = entry["at"] ? entry["at"].Int(0, kMostGpus - 1) : gpu ? last_gpu_ + 1 : std::max(0, last_gpu_);
    if (!entry["capacity"] && !(gpu && gpu_memory_)) {
      entry.Fail("has no capacity", gpu ? "Give one such as 80GB, or add --system" : "Give one such as 512GB");
    }
    node.capacity = entry["capacity"] ? ReadSize(entry["capacity"]) : pool::Whole(*gpu_memory_);
    if (!gpu && node.overflow() > Bytes()) entry["demand"].Fail("is more than the capacity, and only a GPU borrows");
    if (node.reserve > node.capacity) entry["reserve"].Fail("is more than the capacity");
    if (entry["group"]) node.group = ReadName(entry["group"]);
    if (entry["lends_to"]) {
      node.lends_to.emplace();
      for (const Field& item : Listed(entry["lends_to"])) node.lends_to->push_back(ReadName(item));
    } else if (entry["lends_to"].value().line() > 0) {
      entry["lends_to"].Fail("is empty", "Write [] to lend to no one, or leave it out to lend to anyone");
    }
    return node;
  }

  void Add(const pool::Node& node, const Field& entry) {
    if (!names_.insert(node.name).second) entry.Fail(fmt::format("a second node is named {}", Quoted(node.name)));
    if (node.kind == pool::Memory::kGpu) {
      if (node.position >= kMostGpus) entry.Fail(fmt::format("is past the limit of {} GPUs", kMostGpus));
      if (!taken_.insert(node.position).second) entry.Fail(fmt::format("a second GPU is at {}", node.position));
      last_gpu_ = node.position;
    }
    if (!node.group.empty()) groups_.insert(node.group);
    nodes_.push_back(node);
  }

  std::optional<Bytes> gpu_memory_;
  std::vector<pool::Node> nodes_;
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string> groups_;
  std::unordered_set<int> taken_;
  int last_gpu_ = -1;
  std::size_t permissions_ = 0;
  int restricted_ = 0;
};

}  // namespace

PoolFile ParsePool(std::string_view text, const std::string& name, std::optional<Bytes> gpu_memory) {
  if (text.find("nodes") == text.npos && text.find("arrive") != text.npos) {
    throw InputError(name, "is a trace, not a pool file", "Play it with `podplan pool replay`");
  }
  const Value tree = ParseYaml(text, name);
  const Field root(tree, name);
  if (tree["nodes"].is_null()) root.Fail("is not a pool file: it lists no nodes", "Start from examples/pool.yaml");
  if (root["format"] && root["format"].Int(1, 1'000'000) > kPoolFormat) {
    root["format"].Fail(fmt::format("is newer than this podplan's {}", kPoolFormat), "Upgrade podplan");
  }
  root.AllowOnly({"format", "nodes", "cxl"});
  const std::vector<Field> entries = root["nodes"].Items();
  if (entries.empty()) root["nodes"].Fail("needs at least one node");
  NodeReader reader(gpu_memory);
  for (const Field& entry : entries) {
    reader.Read(entry);
    if (!root["cxl"] && entry["kind"] && entry["kind"].Choice(pool::kMemories) == pool::Memory::kCxl) {
      entry.Fail("is CXL memory, but the file has no cxl section", "Add one with its bandwidth and round_trip");
    }
  }
  for (const Field& entry : entries) reader.CheckNames(entry);
  return {reader.TakeNodes(), root["cxl"] ? std::optional(ReadCxl(root["cxl"])) : std::nullopt};
}

Bytes PoolSize(Bytes size, std::string_view where) {
  if (size > pool::kLargestSize) throw InputError(where, "is past the limit of " + Format(pool::kLargestSize));
  return pool::Whole(size);
}

}  // namespace podplan::io
