// Runs that podplan itself predicts under a planted fault, written as a user's table of runs.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <vector>

#include "support/podplan.h"

namespace podplan::test {

inline const std::string kServedJob = "--model Qwen/Qwen3-32B --system hgx-h100 --tp 4 --gpus 4";
inline const std::string kServedPins = " --mode aggregated --replicas 1 --pp 1";

struct ServedLoad {
  int users = 1;
  int input = 2000;
  int output = 500;
};

struct ServedFigures {
  double tpot = 0;
  double ttft = 0;
  double tokens_per_s = 0;
};

inline ServedFigures PredictServed(Podplan& podplan, ServedLoad load, const std::string& job) {
  const Value plan = podplan.Json(fmt::format("serve {}{} --concurrency {} --input {} --output {}", job, kServedPins,
                                              load.users, load.input, load.output))["plans"][0];
  return {plan["tpot_s"].number(), plan["ttft_s"].number(), plan["tokens_per_s"].number()};
}

// `planted` are more flags of `serve`, and `distort` changes the figures afterwards.
inline std::string ServedTable(const std::vector<ServedLoad>& loads, const std::string& planted,
                               const std::function<void(ServedFigures&)>& distort = {}) {
  Podplan podplan;
  std::string table = "concurrency,input,output,tpot_s,ttft_s,tokens_per_s\n";
  for (const ServedLoad load : loads) {
    ServedFigures figures = PredictServed(podplan, load, fmt::format("{} {}", kServedJob, planted));
    if (distort) distort(figures);
    table += fmt::format("{},{},{},{},{},{}\n", load.users, load.input, load.output, figures.tpot, figures.ttft,
                         figures.tokens_per_s);
  }
  return table;
}

}  // namespace podplan::test
