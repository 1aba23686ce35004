#include "commands/cluster/cluster.h"
#include "commands/fabric/inputs.h"
#include "commands/fabric/job_inputs.h"

namespace podplan::commands {
namespace {

Value PartJson(const plan::PartLine& line) {
  return Value::Object({{"part", line.part},
                        {"count", line.count},
                        {"product", line.product},
                        {"cost", line.cost},
                        {"watts", line.watts},
                        {"guessed_watts", line.guessed}});
}

// What is bought, without its parts.
Value PurchaseJson(const plan::Purchase& purchase) {
  const std::optional<plan::Network>& network = purchase.network;
  const bool tapered = purchase.network_parts.switch_cables > 0;
  return Value::Object({{"system", purchase.machine.system.name},
                        {"domain", purchase.machine.domain()},
                        {"gpus", purchase.gpus},
                        {"nodes", purchase.nodes()},
                        {"network", purchase.NetworkName()},
                        {"topology", network ? Value(fabric::kTopologies[network->topology]) : Value()},
                        {"switch", network && !network->chip.name.empty() ? Value(network->chip.name) : Value()},
                        {"radix", network ? Value(network->chip.ports) : Value()},
                        {"oversubscription", network && tapered ? Value(network->taper) : Value()},
                        {"cost", purchase.cost},
                        {"watts", purchase.watts}});
}

Value CaseJson(const std::pair<plan::Strain, plan::JobFigures>& one) {
  const auto& [strain, figures] = one;
  Value json = Value::Object({{"name", plan::kStrains[strain]},
                              {"failed_switch", figures.failed_switch.empty() ? Value() : Value(figures.failed_switch)},
                              {"gpus", figures.gpus},
                              {"net_tokens_per_s", figures.score}});
  AddJobFigures(json, figures);
  return json;
}

Value OptionJson(const plan::ClusterQuestion& question, const plan::ClusterOption& option) {
  const plan::Purchase& purchase = option.purchase;
  const plan::Ownership& ownership = option.ownership;
  const bool priced = purchase.machine.offer.gpu_price.has_value();
  const auto money = [&](std::optional<double> amount) { return priced ? Value(amount) : Value(); };
  Value jobs = Value::Array();
  for (std::size_t index = 0; index < question.jobs.size(); ++index) {
    const plan::JobYield& job = option.yield.jobs[index];
    const std::optional<training::Goodput> goodput = job.worst().goodput();
    jobs.Append(Value::Object({{"name", question.jobs[index].name},
                               {"kind", IsServing(question.jobs[index].job) ? "serve" : "train"},
                               {"gpus", job.gpus},
                               {"needed_tokens_per_s", question.jobs[index].claim.need},
                               {"tokens_per_s", job.worst().score},
                               {"spare_nodes", goodput ? Value(goodput->spare_nodes) : Value()},
                               {"goodput", goodput ? Value(goodput->share) : Value()},
                               {"run_s", ownership.jobs[index].run_time},
                               {"cost_per_million_tokens", money(ownership.jobs[index].per_million_tokens)},
                               {"cost_per_run", money(ownership.jobs[index].per_run)},
                               {"cases", Value::Array(job.cases, CaseJson)}}));
  }
  Value json = PurchaseJson(purchase);
  const Value more = Value::Object({{"it_watts", purchase.it_watts},
                                    {"server_racks", purchase.server_racks},
                                    {"network_racks", purchase.network_racks},
                                    {"rack_watts", purchase.rack},
                                    {"parts", Value::Array(purchase.parts, PartJson)},
                                    {"unpriced", purchase.Unpriced()},
                                    {"tokens_per_s", option.yield.throughput},
                                    {"basis", evidence::kBases[option.yield.AsContender().basis]},
                                    {"tie", option.tie},
                                    {"energy_cost", ownership.energy},
                                    {"ownership_cost", money(ownership.total)},
                                    {"break_even_gpu_hour_price", money(ownership.per_gpu_hour)},
                                    {"jobs", std::move(jobs)}});
  for (const auto& [key, member] : more.members()) json.Add(key, member);
  return json;
}

Value ShortfallJson(const plan::MachineShortfall& shortfall) {
  return Value::Object({{"name", shortfall.machine},
                        {"least", shortfall.least ? PurchaseJson(*shortfall.least) : Value()},
                        {"reason", shortfall.least ? Value() : Value(shortfall.reason)}});
}

Value FrontJson(const plan::FrontPoint& point) {
  Value json = PurchaseJson(point.cluster.purchase);
  json.Add("tokens_per_s", point.cluster.yield.throughput);
  json.Add("tie", point.tie);
  return json;
}

Value StepJson(const plan::DomainStep& step) {
  return Value::Object(
      {{"domain", step.domain}, {"tokens_per_s", step.throughput}, {"gain", step.gain}, {"worth_per_gpu", step.worth}});
}

Value ClusterFlipJson(const plan::ClusterFlip& flip) {
  return Value::Object({{"change", flip.change}, {"flags", flip.flags}, {"choice", PurchaseJson(flip.purchase)}});
}

}  // namespace

Value ClusterJson(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer,
                  const std::vector<std::string>& written) {
  const bool feasible = !answer.options.empty();
  const auto option_json = [&](const plan::ClusterOption& option) { return OptionJson(question, option); };
  return Value::Object({{"feasible", feasible},
                        {"budget", question.limits.budget},
                        {"power_watts", question.limits.power},
                        {"currency", CurrencyJson(question.catalogue.currency)},
                        {"pue", question.facility.pue},
                        {"years", question.tenure.years},
                        {"utilisation", question.tenure.utilisation},
                        {"binds", feasible ? Value(plan::kLimits[answer.binds]) : Value()},
                        {"most_gpus", feasible ? Value(answer.most_gpus) : Value()},
                        {"options", Value::Array(answer.options, option_json)},
                        {"shortfalls", Value::Array(answer.shortfalls, ShortfallJson)},
                        {"front", Value::Array(answer.front, FrontJson)},
                        {"domains", Value::Array(answer.domains, StepJson)},
                        {"flips", Value::Array(answer.flips, ClusterFlipJson)},
                        {"written", written}});
}

}  // namespace podplan::commands
