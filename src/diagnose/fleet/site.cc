#include "diagnose/fleet/site.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/natural_order.h"
#include "base/text.h"
#include "fabric/name_list.h"

namespace podplan::diagnose {
namespace {

bool IsDigitAt(std::string_view text, std::size_t at) {
  return std::isdigit(static_cast<unsigned char>(text[at])) != 0;
}

std::string ShortName(std::string_view name) {
  const bool address = !name.empty() && name.find_first_not_of("0123456789.") == std::string_view::npos;
  return Lower(address ? name : name.substr(0, name.find('.')));
}

// The ports that an end uses: all of its host's unless it names one that the wiring has.
std::vector<int> LeavesUsed(const Wiring::Host& host, const End& end, int gpus_per_host) {
  const int rail = end.gpu ? *end.gpu * host.rails / std::max(gpus_per_host, *end.gpu + 1) : -1;
  std::vector<int> all, named;
  for (const Wiring::Port& port : host.ports) {
    all.push_back(port.leaf);
    if (end.nic.empty() ? port.rail == rail : port.nic == end.nic) named.push_back(port.leaf);
  }
  return named.empty() ? all : named;
}

}  // namespace

Site::Site(Wiring wiring) : wiring_(std::move(wiring)), wired_(hosts()) {
  for (int host = 0; host < hosts(); ++host) numbers_.emplace(ShortName(NameOf(host)), host);
  for (int host = 0; host < hosts(); ++host) numbers_[Lower(NameOf(host))] = host;
}

std::optional<int> Site::Find(std::string_view name) const {
  auto found = numbers_.find(Lower(name));
  if (found != numbers_.end()) return found->second;
  found = numbers_.find(ShortName(name));
  if (found == numbers_.end()) return std::nullopt;
  // Two logs' hosts in different domains are different hosts.
  const bool elsewhere = !IsWired(found->second) && Lower(NameOf(found->second)) != found->first;
  return elsewhere ? std::nullopt : std::optional(found->second);
}

int Site::Add(const std::string& name) {
  if (const auto known = Find(name)) return *known;
  numbers_.emplace(Lower(name), hosts());
  numbers_.emplace(ShortName(name), hosts());
  wiring_.hosts.push_back({name});
  return hosts() - 1;
}

std::string Site::Names(const std::vector<int>& hosts) const {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const int host : hosts) names.push_back(NameOf(host));
  std::ranges::sort(names, NaturalLess);
  return fabric::CompressNames(names);
}

std::vector<int> Site::HostsInPath(std::string_view path) const {
  constexpr std::size_t kLongestPath = 400;
  path = path.substr(path.size() - std::min(path.size(), kLongestPath));
  const auto inside_word = [&](std::size_t at) {
    return at < path.size() && std::isalnum(static_cast<unsigned char>(path[at])) != 0;
  };
  std::vector<int> found;
  for (std::size_t start = 0; start < path.size(); ++start) {
    if (start > 0 && inside_word(start - 1)) continue;
    for (std::size_t end = std::min(path.find('/', start), path.size()); end > start; --end) {
      const auto known = inside_word(end) ? numbers_.end() : numbers_.find(Lower(path.substr(start, end - start)));
      if (known == numbers_.end()) continue;
      if (std::ranges::count(found, known->second) == 0) found.push_back(known->second);
      start = end;
    }
  }
  return found;
}

std::vector<int> Site::GuessHostsFromPath(std::string_view path, std::string_view noise) {
  std::vector<std::string_view> parts = Split(path, '/');
  std::ranges::reverse(parts);
  for (const std::string_view part : parts) {
    std::string text(part.substr(0, part.find('.')));
    if (const auto at = text.find(noise); !noise.empty() && at != std::string::npos)
      text.replace(at, noise.size(), "_");
    std::ranges::replace(text, '+', '_');
    std::vector<int> hosts;
    for (std::string_view word : Split(text, '_')) {
      // A host's name has a number in it, and ends there.
      while (!word.empty() && !IsDigitAt(word, word.size() - 1)) {
        word = word.substr(0, word.rfind('-') == std::string_view::npos ? 0 : word.rfind('-'));
      }
      while (word.starts_with('-')) word.remove_prefix(1);
      if (!word.empty() && !IsDigitAt(word, 0)) hosts.push_back(Add(Printable(word)));
    }
    if (!hosts.empty()) return hosts;
  }
  return {Add(Printable(path))};
}

std::vector<Hop> Site::RouteOf(const std::vector<End>& ends, int gpus_per_host) const {
  std::vector<std::vector<int>> ports;
  std::size_t lanes = 0;
  for (const End& end : ends) {
    ports.push_back(LeavesUsed(wiring_.hosts[end.host], end, gpus_per_host));
    lanes = std::max(lanes, ports.back().size());
  }
  std::map<int, bool> onward;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::vector<int> leaves;
    for (const std::vector<int>& own : ports) {
      if (!own.empty()) leaves.push_back(own[lane * own.size() / lanes]);
    }
    for (const Hop& hop : Route(wiring_, leaves)) onward[hop.at] |= hop.onward;
  }
  std::vector<Hop> hops;
  hops.reserve(onward.size());
  for (const auto& [at, up] : onward) hops.push_back({at, up});
  return hops;
}

std::optional<int> Site::DomainOf(const std::vector<End>& ends) const {
  const std::optional<int> domain = wiring_.hosts[ends.front().host].domain;
  const auto inside = [&](const End& end) { return wiring_.hosts[end.host].domain == domain; };
  return std::ranges::all_of(ends, inside) ? domain : std::nullopt;
}

}  // namespace podplan::diagnose
