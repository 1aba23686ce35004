#include "pool/tiers.h"

#include <algorithm>

namespace podplan::pool {
namespace {

Tier OnePath(const char* name, Memory lenders, int gpus, const Path& path, Medium medium) {
  return {name, lenders, gpus, path, medium, path.bandwidth, path.bandwidth};
}

Tier CxlTier(const Cxl& cxl) { return OnePath("cxl", Memory::kCxl, cxl.gpus, cxl.path, Medium::kCxl); }

Tier PeerTier(const hardware::System& system, int index, const evidence::Constants* constants) {
  const hardware::Level& level = system.levels[index];
  const Bandwidth port = level.bandwidth * Efficiency(level.link, constants);
  Tier tier{.name = level.name,
            .gpus = level.gpus.value_or(kMostGpus),
            .path = PeerPath(level, constants),
            .medium = level.scale_up() ? Medium::kScaleUp : Medium::kNetwork,
            .borrower_port = port,
            .lender_port = port};
  for (int crossed = index; crossed > 0 && system.levels[crossed].scale_up() == level.scale_up(); --crossed) {
    const hardware::Level& above = system.levels[crossed];
    const int gpus = system.levels[crossed - 1].gpus.value_or(kMostGpus);
    tier.uplinks.push_back({crossed, gpus, above.tapered() * Efficiency(above.link, constants) * gpus});
  }
  return tier;
}

// Each GPU has its own link to the host, and the host's memory is taken to keep up with them all.
Tier HostTier(const hardware::Host& host, int gpus_per_node, const evidence::Constants* constants) {
  Tier tier = OnePath("host", Memory::kHost, gpus_per_node, HostPath(host, constants), Medium::kHost);
  tier.lender_port *= gpus_per_node;
  return tier;
}

// Another server's memory, through all of that server's ports on the outermost level.
Tier RemoteHostTier(Tier outermost, const Path& host, int gpus_per_node) {
  outermost.name = "remote-host";
  outermost.lenders = Memory::kHost;
  outermost.path->bandwidth = std::min(outermost.path->bandwidth, host.bandwidth);
  outermost.lender_port = std::min(outermost.lender_port, host.bandwidth) * gpus_per_node;
  return outermost;
}

}  // namespace

std::vector<Tier> SystemTiers(const hardware::System& system, const std::optional<Cxl>& cxl,
                              const evidence::Constants* constants) {
  const int levels = static_cast<int>(system.levels.size());
  std::vector<Tier> tiers;
  int level = 0;
  for (; level < levels && system.levels[level].scale_up(); ++level)
    tiers.push_back(PeerTier(system, level, constants));
  if (system.host) tiers.push_back(HostTier(*system.host, system.gpus_per_node, constants));
  if (cxl) tiers.push_back(CxlTier(*cxl));
  for (; level < levels; ++level) tiers.push_back(PeerTier(system, level, constants));
  if (system.host && system.MostGpus() > system.gpus_per_node) {
    tiers.push_back(RemoteHostTier(PeerTier(system, levels - 1, constants), HostPath(*system.host, constants),
                                   system.gpus_per_node));
  }
  return tiers;
}

std::vector<Tier> FlatTiers(const std::optional<Path>& path, const std::optional<Cxl>& cxl) {
  std::vector<Tier> tiers = {path ? OnePath("peer", Memory::kGpu, kMostGpus, *path, Medium::kNetwork) : Tier{"peer"}};
  if (cxl) tiers.push_back(CxlTier(*cxl));
  return tiers;
}

}  // namespace podplan::pool
