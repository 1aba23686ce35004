#include "fabric/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/format.h"
#include "base/text.h"

namespace podplan::fabric {
namespace {

bool IsAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }

bool Allowed(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_' ||
         c == '.' || !IsAscii(c);
}

}  // namespace

int Graph::AddHost(std::string host_name, int host_gpus) {
  hosts.push_back({std::move(host_name), gpus(), host_gpus});
  return hosts.back().first_gpu;
}

int Graph::AddSwitch(Switch added) {
  switches.push_back(std::move(added));
  return vertices() - 1;
}

std::int64_t Graph::cables() const {
  std::int64_t count = 0;
  for (const Link& link : links) count += link.cables;
  return count;
}

std::size_t Graph::shared_nics() const { return has_nic_tier() ? std::ranges::count(switches, 0, &Switch::tier) : 0; }

const Host& Graph::HostOf(int gpu) const { return *(std::ranges::upper_bound(hosts, gpu, {}, &Host::first_gpu) - 1); }

std::string Graph::NameOf(int vertex) const {
  if (!IsGpu(vertex)) return SwitchAt(vertex).name;
  const Host& host = HostOf(vertex);
  return fmt::format("{}/{}", host.name, vertex - host.first_gpu);
}

std::string SwitchesByTier(const std::vector<std::string>& tiers, const std::vector<int>& switches) {
  std::vector<std::string> counts(tiers.size());
  for (std::size_t tier = 0; tier < tiers.size(); ++tier)
    counts[tier] = FormatNumber(switches[tier]) + " " + tiers[tier];
  return Counted(std::reduce(switches.begin(), switches.end()), "switch", "switches") +
         (tiers.size() > 1 ? " (" + Join(counts, ", ") + ")" : "");
}

std::string Gigabits(Bandwidth rate) { return FormatNumber(rate / GBps(1) * 8) + " Gb/s"; }

bool IsName(std::string_view text) {
  return !text.empty() && text.size() <= kLongestName && std::ranges::all_of(text, Allowed) &&
         (std::ranges::all_of(text, IsAscii) || Printable(text) == text);
}

std::string ToName(std::string_view text) {
  std::string name = Printable(text);
  std::ranges::replace_if(
      name, [](char c) { return !Allowed(c); }, '_');
  name.resize(std::min(name.size(), kLongestName));
  while (!name.empty() && !IsName(name)) name.pop_back();  // The cut fell inside a character.
  return name.empty() ? "_" : name;
}

}  // namespace podplan::fabric
