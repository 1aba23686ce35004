// What perftest's bandwidth tests, such as ib_write_bw, and nvbandwidth print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/fleet/probe.h"
#include "io/nccl/unwrap.h"

namespace podplan::io {

// Whether a file that starts like this holds their text, or nvbandwidth's JSON.
bool IsProbeLog(std::string_view start);
bool IsNvbandwidthJson(std::string_view start);

// One for each host that pdsh or clush labels, or else one. Throws InputError at `name` if it holds no result.
std::vector<diagnose::Probes> ReadProbeLog(LogLines& lines, const std::string& name);

diagnose::Probes ParseNvbandwidthJson(std::string_view text, const std::string& name);

}  // namespace podplan::io
