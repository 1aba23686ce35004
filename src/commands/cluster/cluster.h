// The parts of `podplan cluster`.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "commands/command.h"
#include "plan/cluster/answer.h"

namespace podplan::commands {

std::vector<Option> ClusterOptions();
plan::ClusterQuestion ReadClusterQuestion(const Args& args, const Context& context, std::vector<std::string>& warnings);

// `written` are the files saved.
Value ClusterJson(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer,
                  const std::vector<std::string>& written);
report::Document ClusterView(const plan::ClusterQuestion& question, const plan::ClusterAnswer& answer,
                             const std::vector<std::string>& written);

// What the throughput of a question's clusters counts: "Tokens/s" for one job, and for a mix their mean.
std::string ThroughputTitle(const plan::ClusterQuestion& question);
void AddClusterCharts(report::Document& document, const plan::ClusterQuestion& question,
                      const plan::ClusterAnswer& answer);

}  // namespace podplan::commands
