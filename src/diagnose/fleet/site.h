// The hosts of a fleet by number, with what is known of where each sits.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "diagnose/fleet/wiring.h"

namespace podplan::diagnose {

// One end of a test: a host, or one NIC or GPU of it.
struct End {
  int host = 0;
  std::optional<int> gpu;  // The GPU, or the NIC nearest to it.
  std::string nic;         // The NIC by its device's name, where the log has that.

  bool narrow() const { return gpu || !nic.empty(); }
  auto operator<=>(const End&) const = default;
};

class Site {
 public:
  // The hosts of the wiring come first, and keep their numbers.
  explicit Site(Wiring wiring = {});

  const Wiring& wiring() const { return wiring_; }
  int hosts() const { return static_cast<int>(wiring_.hosts.size()); }
  const std::string& NameOf(int host) const { return wiring_.hosts[host].name; }
  bool wired() const { return wired_ > 0; }
  bool IsWired(int host) const { return host < wired_; }

  // A name with its domain, "gpu01.example.org", is the same host as "gpu01".
  std::optional<int> Find(std::string_view name) const;
  int Add(const std::string& name);

  // "gpu[01-04]"
  std::string Names(const std::vector<int>& hosts) const;

  // The known hosts that a file's path names. If it has none, the names in its last telling part, which are then added.
  // `noise` is a word of the path that is no host, such as a device.
  std::vector<int> HostsInPath(std::string_view path) const;
  std::vector<int> GuessHostsFromPath(std::string_view path, std::string_view noise);

  // The switches that a test between these ends passes, each once. Each NIC talks to the same one of the other hosts.
  std::vector<Hop> RouteOf(const std::vector<End>& ends, int gpus_per_host) const;

  // The NVLink domain that holds them all, if one does.
  std::optional<int> DomainOf(const std::vector<End>& ends) const;

 private:
  Wiring wiring_;
  int wired_ = 0;
  std::unordered_map<std::string, int> numbers_;
};

}  // namespace podplan::diagnose
