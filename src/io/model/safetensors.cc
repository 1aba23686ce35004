#include "io/model/safetensors.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <istream>
#include <set>

#include "base/format.h"
#include "model/size.h"

namespace podplan::io {
namespace {

constexpr Bytes kLargestIndex = MiB(256);
constexpr std::uint64_t kLargestHeader = 100'000'000;  // The format's own limit.
constexpr double kStoredTolerance = 0.02;

// A file starts with its header's length in eight bytes, the lowest first. The header is JSON that gives each tensor's
// first and last offset. Headers and indexes are searched rather than parsed: they run to 100,000 tensors, and every
// command loads its model. None for a file that is missing, cut short, or only a Git LFS pointer.
std::optional<Bytes> BytesOfShard(const std::string& path, const Files& files) {
  static const RE2 offsets(R"("data_offsets"\s*:\s*\[\s*(\d{1,18})\s*,\s*(\d{1,18})\s*\])");
  if (!files.IsFile(path)) return std::nullopt;
  const std::unique_ptr<std::istream> stream = files.Open(path);
  std::array<char, 8> prefix{};
  if (!stream->read(prefix.data(), prefix.size())) return std::nullopt;
  std::uint64_t length = 0;
  for (std::size_t place = 0; place < prefix.size(); ++place) {
    length |= std::uint64_t{static_cast<unsigned char>(prefix[place])} << (8 * place);
  }
  if (length > kLargestHeader) return std::nullopt;
  std::string header(length, ' ');
  if (!stream->read(header.data(), static_cast<std::streamsize>(length))) return std::nullopt;
  Bytes total;
  re2::StringPiece rest(header);
  for (double first = 0, last = 0; RE2::FindAndConsume(&rest, offsets, &first, &last);) total += Bytes(last - first);
  return total > Bytes() ? std::optional(total) : std::nullopt;
}

std::optional<Bytes> BytesOfShards(const std::string& index, const std::string& config, const Files& files) {
  static const RE2 shard(R"re("([\w.-]+\.safetensors)")re");
  std::set<std::string> seen;
  Bytes total;
  re2::StringPiece rest(index);
  for (std::string name; RE2::FindAndConsume(&rest, shard, &name);) {
    if (!seen.insert(name).second) continue;
    const std::optional<Bytes> bytes = BytesOfShard(Beside(config, name), files);
    if (!bytes) return std::nullopt;
    total += *bytes;
  }
  return seen.empty() ? std::nullopt : std::optional(total);
}

}  // namespace

std::optional<Bytes> StoredBytes(const std::string& config, const Files& files) {
  static const RE2 total_size(R"("total_size"\s*:\s*"?(\d{1,18}))");
  const std::string path = Beside(config, "model.safetensors.index.json");
  if (!files.IsFile(path)) return BytesOfShard(Beside(config, "model.safetensors"), files);
  const std::string index = files.Read(path, kLargestIndex);
  if (const auto bytes = BytesOfShards(index, config, files)) return bytes;
  double total = 0;
  return RE2::PartialMatch(index, total_size, &total) && total > 0 ? std::optional(Bytes(total)) : std::nullopt;
}

std::optional<std::string> StoredDifference(const model::Model& model) {
  if (!model.stored) return std::nullopt;
  // A checkpoint may lack its draft layers and encoder. It may also repeat a tied embedding, or both tables for a
  // draft.
  const Bytes least = WeightBytes(model);
  const Bytes described = least + WeightBytes(model.draft) + model::kSixteenBits * model.encoder_params;
  const double spare_tables = (model.tied_embeddings ? 1 : 0) + (model.draft.empty() ? 0 : 2);
  const Bytes most = described + model::kSixteenBits * spare_tables * EmbeddingParams(model);
  if (*model.stored >= least * (1 - kStoredTolerance) && *model.stored <= most * (1 + kStoredTolerance))
    return std::nullopt;
  return fmt::format(
      "The checkpoint's safetensors total {}, but its config describes {}. The answer follows the config; if the files "
      "are right, choose their format with --weights.",
      podplan::Format(*model.stored), podplan::Format(described));
}

}  // namespace podplan::io
