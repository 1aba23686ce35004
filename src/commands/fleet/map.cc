#include <algorithm>
#include <map>

#include "base/natural_order.h"
#include "commands/fleet/view.h"
#include "diagnose/fleet/plan.h"
#include "fabric/name_list.h"

namespace podplan::commands {
namespace {

using diagnose::Record;
using diagnose::Standing;

constexpr std::size_t kWidestRow = 32;

std::map<int, const Record*> RecordsByPart(const diagnose::Assessment& assessment) {
  std::map<int, const Record*> records;
  for (const Record& record : assessment.now.records) records[record.part] = &record;
  return records;
}

std::string LeavesOfHost(int host, const diagnose::Site& site) {
  std::vector<std::string> names;
  for (const int leaf : site.wiring().LeavesOf(host)) names.push_back(site.wiring().switches[leaf].name);
  return fabric::CompressNames(names);
}

}  // namespace

std::string LeavesAbove(const diagnose::Part& part, const diagnose::Site& site) {
  return part.hosts.size() == 1 ? LeavesOfHost(part.hosts.front(), site) : "";
}

Chart FleetMap(const diagnose::Assessment& assessment) {
  const diagnose::Site& site = assessment.site;
  const auto records = RecordsByPart(assessment);
  const auto accused = [&](int part) { return records.contains(part) && records.at(part)->suspect.has_value(); };
  HeatMap map{.value = {"Speed", Unit::kPercent}};
  for (std::vector<int> hosts : Neighbourhoods(site)) {
    std::erase_if(hosts, [&](int host) { return !records.contains(host); });
    std::ranges::sort(hosts, NaturalLess, [&](int host) -> std::string_view { return site.NameOf(host); });
    for (std::size_t first = 0; first < hosts.size(); first += kWidestRow) {
      const std::vector<int> row(&hosts[first], hosts.data() + std::min(hosts.size(), first + kWidestRow));
      const std::string leaves = LeavesOfHost(row.front(), site);
      map.rows.push_back(fmt::format("{}{}from {}", leaves, leaves.empty() ? "" : ", ", site.NameOf(row.front())));
      // A host goes no faster than the slowest of its leaves that is at fault.
      double ceiling = 2;
      for (const int leaf : site.wiring().LeavesOf(row.front())) {
        if (accused(site.hosts() + leaf))
          ceiling = std::min(ceiling, records.at(site.hosts() + leaf)->speed.value_or(1));
      }
      if (ceiling < 2 || std::ranges::any_of(row, accused)) map.suspects.push_back(map.rows.back());
      for (int column = 0; column < std::ssize(row); ++column) {
        if (column == std::ssize(map.columns)) map.columns.push_back(std::to_string(column + 1));
        const Record& record = *records.at(row[column]);
        if (!record.speed && ceiling == 2) continue;
        map.cells.push_back(
            {static_cast<int>(map.rows.size()) - 1, column, std::min(ceiling, record.speed.value_or(ceiling))});
      }
    }
  }
  return {site.wiring().switches.empty() ? "Each host's speed, in order of name" : "Each host's speed, by leaf", map};
}

Table SwitchTable(const diagnose::Assessment& assessment) {
  const diagnose::Site& site = assessment.site;
  const auto records = RecordsByPart(assessment);
  std::map<int, std::vector<int>> hosts_under;
  for (int host = 0; host < site.hosts(); ++host) {
    for (const int leaf : site.wiring().LeavesOf(host)) hosts_under[leaf].push_back(host);
  }
  Table table;
  for (int at = 0; at < std::ssize(site.wiring().switches); ++at) {
    if (!records.contains(site.hosts() + at)) continue;
    const Record& record = *records.at(site.hosts() + at);
    const auto hosts_that = [&](auto holds) {
      std::vector<int> hosts = hosts_under[at];
      std::erase_if(hosts, [&](int host) { return !records.contains(host) || !holds(*records.at(host)); });
      return site.Names(hosts);
    };
    if (record.standing != Standing::kPassed) table.marked.push_back(table.rows());
    table.AddRow({{"Switch", "switch", site.wiring().switches[at].name},
                  {"Tier", "tier", site.wiring().switches[at].tier},
                  {"Standing", "standing", diagnose::kStandings[record.standing]},
                  {"Speed", "speed", Percent(record.speed)},
                  {"Hosts", "hosts", site.Names(hosts_under[at])},
                  {"At fault", "at_fault", hosts_that([](const Record& host) { return host.suspect.has_value(); })},
                  {"Not passed", "not_passed", hosts_that([](const Record& host) { return !host.gap.empty(); })}});
  }
  return table;
}

}  // namespace podplan::commands
