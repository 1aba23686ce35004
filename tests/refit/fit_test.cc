#include "refit/fit.h"

#include <gtest/gtest.h>

#include <cmath>

#include "refit/score.h"

namespace podplan::refit {
namespace {

// time = 20 + size / 50 at twenty sizes, in two groups.
Problem Line() {
  Problem problem;
  for (int i = 0; i < 20; ++i)
    problem.cases.push_back({"time", 20 + std::exp2(i) / 50, 1, i % 2 == 0 ? "even" : "odd"});
  problem.predict = [](const evidence::Constants& constants) {
    std::vector<double> times(20);
    for (int i = 0; i < 20; ++i) times[i] = constants.Get("latency") + std::exp2(i) / constants.Get("rate");
    return times;
  };
  return problem;
}

const std::vector<Parameter> kParameters = {{"latency", {5, 2}}, {"rate", {200, 2}}, {"unused", {7, 2}}};

evidence::Constants Priors() {
  evidence::Constants constants;
  for (const Parameter& parameter : kParameters) constants.Set(parameter.name, parameter.unknown.prior);
  return constants;
}

TEST(Fit, RecoversConstantsDespiteASpikeAndLeavesTheUnusedAtItsPrior) {
  Problem problem = Line();
  problem.cases[3].measured *= 10;
  const evidence::Constants fitted = Fit(problem, kParameters, Weights(problem), Priors());
  EXPECT_NEAR(fitted.Get("latency"), 20, 0.2);
  EXPECT_NEAR(fitted.Get("rate"), 50, 0.5);
  EXPECT_NEAR(fitted.Get("unused"), 7, 1e-9);
}

TEST(Fit, PredictsEachGroupFromTheOtherAlone) {
  Problem problem = Line();
  for (Case& one : problem.cases) one.measured *= one.group == "odd" ? 2 : 1;
  const LeftOut left_out = PredictLeftOut(problem, kParameters, Priors(), 10);
  EXPECT_NEAR(left_out.predicted[0] / problem.cases[0].measured, 2, 0.02);
  EXPECT_NEAR(left_out.predicted[1] / problem.cases[1].measured, 0.5, 0.01);
  EXPECT_NEAR(Ranges(problem, left_out).at("time").high, 2, 0.02);
}

}  // namespace
}  // namespace podplan::refit
