#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "commands/cluster/cluster.h"
#include "commands/fabric/views.h"
#include "commands/plan_view.h"
#include "fabric/survey/finding.h"

namespace podplan::commands {
namespace {

using plan::ClusterAnswer, plan::ClusterOption, plan::ClusterQuestion, plan::Limit, plan::Purchase;

constexpr int kOptionsShown = 4;

bool HasPrices(const ClusterQuestion& question) { return question.offers.front().gpu_price.has_value(); }

// "57.8 M EUR".
std::string Amount(const ClusterQuestion& question, double amount) {
  const std::string& currency = question.catalogue.currency;
  return (amount < 1e6 ? FormatNumber(amount) : FormatCount(amount)) + (currency.empty() ? "" : " " + currency);
}

// "1,152 GPUs of hgx-b200 on rail 2:1".
std::string Bought(const Purchase& purchase) {
  return fmt::format("{} of {} {} {}", Counted(purchase.gpus, "GPU"), purchase.machine.Name(),
                     purchase.network ? "on" : "with", purchase.NetworkName());
}

std::string BoughtFor(const ClusterQuestion& question, const Purchase& purchase) {
  const std::string cost = HasPrices(question) ? Amount(question, purchase.cost) + " and " : "";
  return fmt::format("{}, for {}{}", Bought(purchase), cost, Format(purchase.watts));
}

// Rounded up, so that limits of the figures shown would allow it.
std::string LeastNeeded(const ClusterQuestion& question, Purchase purchase) {
  if (purchase.cost >= 1e6) purchase.cost = RoundUp(purchase.cost);
  purchase.watts = Watts(RoundUp(purchase.watts.value()));
  return BoughtFor(question, purchase);
}

std::string WhatBinds(const ClusterQuestion& question, const ClusterAnswer& answer) {
  if (question.HasOnlyNeeds()) {
    return fmt::format("That is the {} that is predicted to {}.", HasPrices(question) ? "cheapest" : "least power",
                       question.jobs.size() > 1          ? "meet every need"
                       : IsServing(question.jobs[0].job) ? "carry the load"
                                                         : "finish in time");
  }
  const bool unused = answer.most_gpus > 1.05 * answer.options.front().purchase.gpus;
  const std::string more = fmt::format("{} would fit, but gain under {}", Counted(answer.most_gpus, "GPU"),
                                       FormatPercent(question.most_slowdown));
  if (answer.binds == Limit::kWorkload) return fmt::format("The workload binds: {}.", more);
  const char* limit = answer.binds == Limit::kBudget  ? "The budget"
                      : answer.binds == Limit::kPower ? "Power"
                      : answer.binds == Limit::kGpus  ? "The most GPUs allowed"
                                                      : "The size of the network";
  return fmt::format("{} binds{}.", limit, unused ? ": " + more : "");
}

std::string WhatItDoes(const ClusterQuestion& question, const ClusterOption& choice) {
  if (question.jobs.size() > 1)
    return fmt::format(" The speeds are {}.", evidence::kBases[choice.yield.AsContender().basis]);
  const plan::JobFigures& worst = choice.yield.jobs[0].worst();
  const std::string& model = ModelOf(question.jobs[0].job).name;
  const std::string_view basis = evidence::kBases[worst.basis];
  if (const std::optional<Seconds> run = choice.ownership.jobs[0].run_time) {
    const std::optional<double> need = question.jobs[0].claim.need;
    const std::optional<Seconds> deadline = need ? std::optional(*run * worst.score / *need) : std::nullopt;
    const evidence::Spread spread = worst.run ? worst.run->spread : worst.spread;
    return fmt::format(" It trains {} in {}{}; this is {}.", model, ShowRange(*run, spread),
                       AgainstTarget(*run, spread, deadline), basis);
  }
  return fmt::format(" It {} {} at {} tokens a second; this is {}.",
                     IsServing(question.jobs[0].job) ? "serves" : "trains", model, FormatNumber(worst.score), basis);
}

std::string ClusterHeadline(const ClusterQuestion& question, const ClusterAnswer& answer) {
  std::vector<std::string> tied;
  for (const ClusterOption& option : answer.options) {
    if (option.tie) tied.push_back(option.purchase.machine.Name());
  }
  const ClusterOption& choice = answer.options.front();
  return fmt::format("Buy {}. {}{}{}", BoughtFor(question, choice.purchase), WhatBinds(question, answer),
                     WhatItDoes(question, choice),
                     tied.empty() ? "" : fmt::format(" It is a tie with {}.", fabric::Some(tied)));
}

void AddClusterRow(Table& table, const ClusterQuestion& question, const plan::Cluster& cluster, bool tie) {
  const Purchase& purchase = cluster.purchase;
  const std::string title = ThroughputTitle(question);
  table.AddRow({{"System", "system", purchase.machine.system.name},
                {"Domain", "domain", purchase.machine.domain()},
                {"GPUs", "gpus", purchase.gpus},
                {"Network", "network", purchase.NetworkName()},
                {"Radix", "radix", purchase.network ? Cell(purchase.network->chip.ports) : Cell()},
                {"Cost", "cost", HasPrices(question) ? Cell(purchase.cost) : Cell()},
                {"Power", "watts", purchase.watts},
                {title, "tokens_per_s", cluster.yield.throughput},
                {"Tie", "tie", tie ? Cell(true) : Cell()}});
}

Table PartTable(const Purchase& purchase) {
  Table table;
  for (const plan::PartLine& line : purchase.parts) {
    table.AddRow({{"Part", "part", line.part},
                  {"Count", "count", line.count},
                  {"Product", "product", line.product},
                  {"Cost", "cost", line.cost ? Cell(*line.cost) : Cell("unpriced")},
                  {"Power", "watts", line.watts},
                  {"", "guessed_watts", line.guessed ? "a guess" : ""}});
  }
  const std::string left_out = purchase.Unpriced().empty() ? "" : "without the unpriced";
  table.AddRow({{"Part", "part", "total"},
                {"Count", "count", {}},
                {"Product", "product", left_out},
                {"Cost", "cost", purchase.cost > 0 ? Cell(purchase.cost) : Cell()},
                {"Power", "watts", purchase.it_watts},
                {"", "guessed_watts", ""}});
  if (std::ranges::none_of(purchase.parts, &plan::PartLine::guessed)) table.DropColumn("guessed_watts");
  return table;
}

Facts HousingFacts(const ClusterQuestion& question, const ClusterOption& choice) {
  const Purchase& purchase = choice.purchase;
  const plan::Ownership& ownership = choice.ownership;
  const std::string switches =
      purchase.network_racks > 0 ? fmt::format(" and {} of switches", purchase.network_racks) : "";
  Facts facts{{{"Racks", fmt::format("{} of servers{}, at up to {} each; {} with a PUE of {}",
                                     FormatNumber(purchase.server_racks), switches, Format(purchase.rack),
                                     Format(purchase.watts), FormatNumber(question.facility.pue))}}};
  if (!HasPrices(question)) return facts;
  facts.items.emplace_back(
      "Ownership",
      fmt::format("{} over {}, {}", Amount(question, ownership.total), Counted(question.tenure.years, "year"),
                  ownership.energy ? "of which electricity " + Amount(question, *ownership.energy)
                                   : "without electricity; --power-price adds it"));
  facts.items.emplace_back(
      "Renting", fmt::format("is cheaper below {} a GPU-hour, at {} use", Amount(question, ownership.per_gpu_hour),
                             FormatPercent(question.tenure.utilisation)));
  return facts;
}

Table JobsTable(const ClusterQuestion& question, const ClusterOption& choice) {
  Table table{.shown = kOptionsShown};
  for (std::size_t index = 0; index < question.jobs.size(); ++index) {
    const plan::JobYield& job = choice.yield.jobs[index];
    const plan::JobCost& cost = choice.ownership.jobs[index];
    const std::optional<training::Goodput> goodput = job.worst().goodput();
    const auto money = [&](std::optional<double> amount) { return HasPrices(question) ? Cell(amount) : Cell(); };
    table.AddRow({{"Job", "name", question.jobs[index].name},
                  {"GPUs", "gpus", job.gpus},
                  {"Tokens/s", "tokens_per_s", job.worst().score},
                  {"A million tokens", "cost_per_million_tokens", money(cost.per_million_tokens)},
                  {"TTFT", "ttft_s", job.worst().ttft},
                  {"Spare nodes", "spare_nodes", goodput ? Cell(goodput->spare_nodes) : Cell()},
                  {"Goodput", "goodput", goodput ? Percent(goodput->share) : Cell()},
                  {"Run", "run_s", cost.run_time},
                  {"Cost of a run", "cost_per_run", money(cost.per_run)}});
  }
  table.DropEmptyColumns();
  return table;
}

Table DomainTable(const ClusterQuestion& question, const ClusterAnswer& answer) {
  Table table;
  const std::string title = ThroughputTitle(question);
  for (const plan::DomainStep& step : answer.domains) {
    if (step.domain == answer.options.front().purchase.machine.domain()) table.marked = {table.rows()};
    table.AddRow({{"Scale-up domain", "domain", step.domain},
                  {title, "tokens_per_s", step.throughput > 0 ? Cell(step.throughput) : Cell()},
                  {"Gain", "gain", Percent(step.gain)},
                  {"Worth paying, a GPU", "worth_per_gpu", step.worth ? Cell(std::round(*step.worth)) : Cell()}});
  }
  table.DropEmptyColumns();
  return table;
}

std::string ShortfallLine(const ClusterQuestion& question, const plan::MachineShortfall& shortfall) {
  if (!shortfall.least) return fmt::format("{}: {}.", shortfall.machine, shortfall.reason);
  return fmt::format("{} is beyond the limits: it takes {}.", shortfall.machine,
                     LeastNeeded(question, *shortfall.least));
}

void AddClusterDetails(Document& document, const ClusterQuestion& question, const ClusterAnswer& answer) {
  Table cases;
  for (std::size_t index = 0; index < question.jobs.size(); ++index) {
    for (const auto& [strain, figures] : answer.options.front().yield.jobs[index].cases) {
      const std::string name =
          figures.failed_switch.empty() ? std::string(plan::kStrains[strain]) : "without " + figures.failed_switch;
      cases.AddRow({{"Job", "name", question.jobs[index].name},
                    {"Case", "case", name},
                    {"Tokens/s", "tokens_per_s", figures.score},
                    {"Split", "split", figures.split}});
    }
  }
  document.AddDetail(Heading{"Each job in each case"});
  document.AddDetail(std::move(cases));
  if (answer.front.empty()) return;
  Table front;
  for (const plan::FrontPoint& point : answer.front) AddClusterRow(front, question, point.cluster, point.tie);
  document.AddDetail(Heading{"The front of cost against throughput"});
  document.AddDetail(std::move(front));
}

std::vector<std::string> ClusterAssumptions(const ClusterQuestion& question, const ClusterOption& choice) {
  std::vector<std::string> notes = {question.cases.only ? fmt::format("Jobs are always {}, and no switch fails.",
                                                                      simulate::kPlacements[*question.cases.only])
                                                        : "Each job's figure is the worst of three cases: packed, "
                                                          "scattered, and without the switch that it misses most.",
                                    "Power is the most that the parts can draw. Storage, management and front-end "
                                    "networks, space and staff are left out."};
  if (question.jobs.size() > 1)
    notes.emplace_back(
        "Mean tokens/s is the weighted geometric mean over the jobs, leaving out any with a need while others have "
        "none.");
  for (const plan::ClusterJob& job : question.jobs) {
    const auto* serving = std::get_if<plan::ServingQuestion>(&job.job);
    if (serving != nullptr && serving->aim.tpot_assumed) {
      notes.push_back(fmt::format("With no --tpot, {} aims for {} a token.", job.name, Format(plan::kUsualTpot)));
    }
  }
  if (const auto& network = choice.purchase.network; network && !network->chip.note.empty()) {
    notes.push_back(fmt::format("The power of {} is {}.", network->chip.name, network->chip.note));
  }
  return notes;
}

Document NothingView(const ClusterQuestion& question, const ClusterAnswer& answer) {
  const plan::MachineShortfall& first = answer.shortfalls.front();
  Document document{.answer = first.least
                                  ? fmt::format("Nothing within the limits will do. The least that would is {}.",
                                                LeastNeeded(question, *first.least))
                                  : "No cluster of these systems will do."};
  Bullets lines;
  for (const plan::MachineShortfall& shortfall : answer.shortfalls) {
    if (&shortfall != &first || !first.least) lines.items.push_back(ShortfallLine(question, shortfall));
  }
  if (first.least) document.Add(PartTable(*first.least));
  if (!lines.items.empty()) document.Add(std::move(lines));
  return document;
}

}  // namespace

Document ClusterView(const ClusterQuestion& question, const ClusterAnswer& answer,
                     const std::vector<std::string>& written) {
  if (answer.options.empty()) return NothingView(question, answer);
  const ClusterOption& choice = answer.options.front();
  Document document{.answer = ClusterHeadline(question, answer), .assumptions = ClusterAssumptions(question, choice)};
  document.Add(PartTable(choice.purchase));
  document.Add(HousingFacts(question, choice));
  document.Add(JobsTable(question, choice));
  Table options{.marked = {0}, .main = true, .shown = kOptionsShown};
  for (const ClusterOption& option : answer.options) AddClusterRow(options, question, option, option.tie);
  document.Add(std::move(options));
  AddClusterCharts(document, question, answer);
  if (answer.domains.size() > 1) document.Add(DomainTable(question, answer));
  Bullets lines;
  if (std::ranges::any_of(answer.domains, [](const plan::DomainStep& step) { return step.gain.value_or(0) < 0; })) {
    lines.items.emplace_back(
        "A larger domain loses where the best split's groups of GPUs do not divide it, or where it needs another tier "
        "of switches. Each gain is over the best smaller domain.");
  }
  for (const plan::ClusterFlip& flip : answer.flips) {
    const std::string flags = flip.flags.empty() ? "" : fmt::format(" ({})", flip.flags);
    lines.items.push_back(fmt::format("With {}, buy {}{}.", flip.change, Bought(flip.purchase), flags));
  }
  if (answer.flips.empty() && answer.options.size() > 1) {
    lines.items.emplace_back(
        "Within these limits, no lower price for the runner-up and no longer context was found to change the choice.");
  }
  for (const plan::MachineShortfall& shortfall : answer.shortfalls)
    lines.items.push_back(ShortfallLine(question, shortfall));
  if (!written.empty())
    lines.items.push_back(fmt::format("Wrote {}; give {} to --system.", fabric::Some(written), written.front()));
  if (!lines.items.empty()) document.Add(std::move(lines));
  AddClusterDetails(document, question, answer);
  return document;
}

}  // namespace podplan::commands
