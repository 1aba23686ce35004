#include "diagnose/fleet/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace podplan::diagnose {
namespace {

std::string Subject(const Suspect& suspect, const Part& part, const Site& site) {
  const std::string uplinks = suspect.uplinks_only ? "The way out of " : "";
  switch (part.kind) {
    case PartKind::kHost:
      return "The host " + part.name;
    case PartKind::kNic:
      return "The NIC " + part.name;
    case PartKind::kGpu:
      return "The GPU " + part.name;
    case PartKind::kDomain:
      return "The NVLink domain " + part.name;
    case PartKind::kFleet:
      return "The whole fleet";
    case PartKind::kSwitch: {
      const Wiring::Switch& at = site.wiring().switches[*part.at];
      if (at.tier == "links") return "Traffic over " + part.name;
      if (at.members > 1) return fmt::format("The {} tier, {},", at.tier, part.name);
      return suspect.uplinks_only ? uplinks + part.name : "The switch " + part.name;
    }
    case PartKind::kRail:
      return fmt::format("The rail of every host's {}", part.rail);
    case PartKind::kSwitchRail:
      return suspect.uplinks_only ? uplinks + part.name : "The rail " + part.name;
    case PartKind::kGroup:
      return fmt::format("{} of {} {}, {},", suspect.uplinks_only ? "The way out of a group" : "A group",
                         part.hosts.size(), part.rail.empty() ? "hosts" : "NICs", part.name);
    case PartKind::kPath:
      return (part.hosts.size() == 1 ? "The link " : "The path ") + part.name;
  }
  return part.name;
}

std::string WhatIsOpen(const Suspect& suspect, const Part& part, const Site& site) {
  if (!suspect.alternatives.empty()) return " These runs cannot tell them apart.";
  if (suspect.intermittent) return " Others like them pass.";
  if (part.kind == PartKind::kPath) return " Each end is fast with others.";
  if (part.kind == PartKind::kSwitch && site.wiring().switches[*part.at].members > 1) {
    return " Routing spreads each run over all of them, so no run can tell which.";
  }
  if (!suspect.certain) return " Too few runs show it to be sure.";
  return "";
}

std::string_view SymptomOf(const Suspect& suspect, const Examination& examination) {
  const auto load_of = [&](int trial) {
    return examination.trials.tests[examination.trials.trials[trial].test].kind.load;
  };
  const bool inside = std::ranges::any_of(
      suspect.trials, [&](int trial) { return load_of(trial) != Load::kNetwork && load_of(trial) != Load::kOneNic; });
  switch (examination.PartOf(suspect).kind) {
    case PartKind::kNic:
      return "nic";
    case PartKind::kSwitch:
    case PartKind::kRail:
    case PartKind::kSwitchRail:
      return "switch";
    case PartKind::kGroup:
      return "group";
    case PartKind::kFleet:
      return {};
    case PartKind::kPath:
      return inside ? "host_inside" : "path";
    default:
      return inside ? "host_inside" : "host_network";
  }
}

// Of the probes that failed, the one whose error says most; null if there is none.
const Trial* TellingStop(const Suspect& suspect, const Examination& examination) {
  const auto rank = [](const Trial& trial) {
    return std::pair(trial.stop->error != nullptr ? trial.stop->error->role : Role::kAdvisory,
                     trial.stop->text.empty());
  };
  const Trial* best = nullptr;
  for (const int index : suspect.trials) {
    const Trial& trial = examination.trials.trials[index];
    if (trial.stop != nullptr && (best == nullptr || rank(trial) < rank(*best))) best = &trial;
  }
  return best;
}

std::string WhatStopped(const Stop& stop) {
  const std::string after = stop.reached > Bytes(0) ? " after the row for " + Format(stop.reached) : "";
  if (stop.text.empty()) return fmt::format(" Its log ends {}.", after.empty() ? "without a result" : after.substr(1));
  return fmt::format(" Its log says \"{}\"{}{}.", stop.text, after,
                     stop.error != nullptr ? ": " + stop.error->meaning : "");
}

// The conditions of its causes ask of a run, so the probe is made into one that sent the same messages.
void ExplainStop(const Stop& stop, Load load, const Troubleshooting& troubleshooting, Finding& finding) {
  Run run{.ranks = 1};
  if (stop.reached > Bytes(0)) run.points.push_back({.size = stop.reached});
  finding.verdict = Verdict::kFailed;
  finding.error = stop.error;
  finding.symptom = load == Load::kCopy ? "stopped_copy" : "stopped_nic";
  Explain(run, troubleshooting, finding);
}

}  // namespace

std::string NameOf(const Suspect& suspect, const Examination& examination) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names = {examination.PartOf(suspect).name};
  for (const int other : suspect.alternatives) {
    const std::string& name = examination.parts.parts[other].name;
    if (names.size() < kMostNamed && name != names.front()) names.push_back(name);
  }
  if (suspect.alternatives.size() >= kMostNamed) {
    names.push_back(Counted(static_cast<double>(suspect.alternatives.size() + 1 - kMostNamed), "other"));
  }
  return Join(names, " or ");
}

std::string NameOf(const Test& test) {
  const Test::Kind& kind = test.kind;
  if (kind.load == Load::kCopy || (kind.load == Load::kOneNic && kind.hosts == 1)) {
    return !kind.name.empty() ? kind.name : kind.load == Load::kCopy ? "nvbandwidth" : "an unnamed test of a NIC";
  }
  std::string name = kind.name.empty() ? "an unnamed test" : kind.name;
  name += kind.hosts == 1 ? " inside a host" : " on " + Counted(kind.hosts, "host");
  if (kind.load == Load::kOneNic) name += ", one NIC each";
  if (kind.load == Load::kDomain) name += ", over NVLink";
  if (kind.rings && kind.load == Load::kNetwork) name += ", as a ring";
  if (kind.taper > 1) name += fmt::format(", over {}:1 uplinks", FormatNumber(kind.taper));
  return name;
}

std::string Describe(const Suspect& suspect, const Examination& examination, const Site& site) {
  const Part& part = examination.PartOf(suspect);
  std::vector<std::string> clauses;
  if (!suspect.trials.empty()) {
    clauses.push_back(fmt::format("{} in {}",
                                  suspect.loss == 1 ? "fails" : fmt::format("is {:.0f}% slow", 100 * suspect.loss),
                                  Counted(static_cast<double>(suspect.trials.size()), "run")));
  }
  for (const LoggedFault& fault : suspect.logged) clauses.push_back(fault.text);
  const std::string subject =
      suspect.alternatives.empty() ? Subject(suspect, part, site) : "Either " + NameOf(suspect, examination);
  const Trial* stopped = TellingStop(suspect, examination);
  return fmt::format("{} {}.{}{}", subject, Join(clauses, ", and "), WhatIsOpen(suspect, part, site),
                     stopped != nullptr ? WhatStopped(*stopped->stop) : "");
}

std::string DescribeShortfall(const Test& test) {
  const Bandwidth reference = test.shifted() ? *test.before : *test.expected;
  return fmt::format("The whole fleet is {:.0f}% below {}: {} gives {}, against {}.",
                     100 * (1 - test.typical / reference),
                     test.shifted() ? "its baseline" : "what its system should give", NameOf(test),
                     Format(test.typical), Format(reference));
}

Finding FindingOf(const Suspect& suspect, const Examination& examination, const Site& site,
                  const Troubleshooting& troubleshooting) {
  const PartKind kind = examination.PartOf(suspect).kind;
  const bool of_host = kind == PartKind::kHost || kind == PartKind::kNic || kind == PartKind::kGpu;
  Finding finding{.code = kind == PartKind::kPath ? "slow_pair"
                          : !suspect.certain      ? "slow_outlier"
                          : of_host               ? "slow_host"
                                                  : "slow_network",
                  .verdict = Verdict::kDegraded,
                  .summary = Describe(suspect, examination, site),
                  .symptom = SymptomOf(suspect, examination)};
  if (const Trial* stopped = TellingStop(suspect, examination); stopped != nullptr && suspect.loss == 1) {
    ExplainStop(*stopped->stop, examination.trials.tests[stopped->test].kind.load, troubleshooting, finding);
    return finding;
  }
  const Judged* worst = suspect.trials.empty() ? nullptr : examination.trials.trials[suspect.trials.front()].run;
  if (worst != nullptr && suspect.loss == 1) {
    // A run that failed has its own account of why.
    const Finding& failure = worst->diagnosis.findings.front();
    finding.verdict = Verdict::kFailed;
    finding.causes = failure.causes;
    finding.advice = failure.advice;
    finding.command = failure.command;
    return finding;
  }
  Explain(worst != nullptr ? worst->run : Run(), troubleshooting, finding);
  return finding;
}

}  // namespace podplan::diagnose
