#include "io/topology/topology_file.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "io/lines.h"

namespace podplan::io {
namespace {

struct Signature {
  RE2 pattern;
  TopologyFile (*parse)(std::string_view text, const std::string& name);
};

const Signature* Recognise(std::string_view text) {
  static const Signature formats[] = {
      {R"(<system[\s>/])", ParseNcclXml},
      {R"((?im)^[^#\n]*\b(SwitchName|BlockName|RingName)[ \t]*=)", ParseSlurmTopology},
      {R"(\b(Switch|Ca|Hca)[ \t]+\d+[ \t]+"|\b(SW|CA)[ \t]+\d+[ \t]+\d+[ \t]+0x)", ParseIbnetdiscover},
      {R"(GPU\d+[\s|*]+X\b)", ParseSmiMatrix}};
  const auto* found =
      std::ranges::find_if(formats, [&](const Signature& format) { return RE2::PartialMatch(text, format.pattern); });
  return found == std::end(formats) ? nullptr : found;
}

// Files that are easily taken for one of ours.
struct Lookalike {
  const char* pattern;
  const char* what;
  const char* fix;
};

constexpr Lookalike kLookalikes[] = {
    {"<graphs", "is NCCL's graph file, not its topology", "Make the topology with NCCL_TOPO_DUMP_FILE=topo.xml"},
    {R"((?m)^\s*- topology:)", "is Slurm's topology.yaml", "Import the output of `scontrol show topology`"},
    {R"((?m)^format:)", "is a podplan file already", "Give it to --system or --fabric"},
    {R"(NVIDIA-SMI \d)", "is the summary that nvidia-smi prints", "Import the output of `nvidia-smi topo -m`"},
    {"ROCm System Management Interface", "is the output of rocm-smi",
     "Import the file that RCCL writes with NCCL_TOPO_DUMP_FILE=topo.xml"},
    {R"(\)==>|(?m)^(Switch|Ca)\s+: 0x)", "is the output of iblinkinfo or a list of InfiniBand nodes",
     "Import the output of `ibnetdiscover`"}};

// Without colour codes, carriage returns, Markdown's quote marks and lookalike characters, and with the same lines.
std::string PlainTopology(std::string_view pasted) {
  std::string text = WithoutAnsiCodes(pasted);
  RE2::GlobalReplace(&text, "\r+\n|\r", "\n");
  std::ranges::replace(text, '\t', ' ');
  text = Normalize(Printable(text));
  RE2::GlobalReplace(&text, R"((?m)^(> ?)+)", "");
  RE2::GlobalReplace(&text, "[“”]", "\"");
  RE2::GlobalReplace(&text, "[‘’]", "'");
  return text;
}

}  // namespace

TopologyFile ParseTopology(std::string_view text, const std::string& name) {
  const std::string plain = PlainTopology(text);
  if (const Signature* format = Recognise(plain)) return format->parse(plain, name);
  for (const auto& [pattern, what, fix] : kLookalikes) {
    if (RE2::PartialMatch(plain, pattern)) throw InputError(name, what, fix);
  }
  throw InputError(name, Trim(plain).empty() ? "is empty" : "is not a topology that podplan reads",
                   "Give the output of `nvidia-smi topo -m` or `ibnetdiscover`, NCCL's or RCCL's topology XML, or "
                   "Slurm's topology.conf");
}

void UnreadLines::Add(std::int64_t number, std::string_view line) {
  static const RE2 wrapping(R"(^(#|```|~~~|$)|^(\(\S+\) )?(\[[^\]]*@[^\]]*\]|\S+@\S+)? ?[$#%]( |$))");
  if (RE2::PartialMatch(Trim(line), wrapping)) return;
  if (count_++ == 0) first_ = fmt::format("line {}, {}", number, Quoted(Trim(line)));
}

void UnreadLines::Warn(std::vector<std::string>& warnings) const {
  if (count_ == 1) warnings.push_back(fmt::format("One line was not understood, and is left out: {}.", first_));
  if (count_ > 1) {
    warnings.push_back(fmt::format("{} were not understood, and are left out. The first is {}.",
                                   Counted(static_cast<double>(count_), "line"), first_));
  }
}

std::string PlaceOf(std::string_view text, std::size_t offset, const std::string& name) {
  return fmt::format("{}:{}", name, 1 + std::ranges::count(text.substr(0, offset), '\n'));
}

}  // namespace podplan::io
