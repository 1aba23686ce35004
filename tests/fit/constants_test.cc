#include "fit/constants.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "fit/record.h"

namespace podplan::fit {
namespace {

using Effort = ConstantsFit::Effort;

// time = 20 + size / 50 at twenty sizes, in two groups.
std::vector<MeasuredRun> Line() {
  std::vector<MeasuredRun> runs;
  for (int power = 0; power < 20; ++power) {
    const double size = std::exp2(power);
    const auto predict = [size](const evidence::Constants& constants) {
      return std::vector{constants.Get("latency") + size / constants.Get("rate")};
    };
    runs.push_back({.figures = {{"time_s", 20 + size / 50}}, .predict = predict, .group = power % 2 ? "odd" : "even"});
  }
  return runs;
}

ConstantsFit FitOf(const std::vector<MeasuredRun>& runs, Unknown rate = {200, 2}) {
  const std::vector<Parameter> parameters = {{"latency", {5, 2}}, {"rate", rate}, {"unused", {7, 2}}};
  evidence::Constants priors;
  for (const Parameter& parameter : parameters) priors.Set(parameter.name, parameter.unknown.prior);
  return {runs, parameters, priors};
}

TEST(ConstantsFit, RecoversConstantsDespiteASpikeAndLeavesTheUnusedAtItsPrior) {
  std::vector<MeasuredRun> runs = Line();
  runs[3].figures[0].measured *= 10;
  const ConstantsFit fit = FitOf(runs);
  EXPECT_TRUE(fit.solution().converged());
  EXPECT_NEAR(fit.constants().Get("latency"), 20, 0.2);
  EXPECT_NEAR(fit.constants().Get("rate"), 50, 0.5);
  EXPECT_EQ(fit.constants().Get("unused"), 7);
}

TEST(ConstantsFit, StopsAtABoundAndStillFitsTheRest) {
  const std::vector<MeasuredRun> runs = Line();
  const ConstantsFit fit = FitOf(runs, {.prior = 200, .spread = 2, .least = 60});
  EXPECT_EQ(fit.constants().Get("rate"), 60);
  EXPECT_NEAR(fit.constants().Get("latency"), 20, 0.5);
}

TEST(ConstantsFit, PredictsEachGroupFromTheOtherAlone) {
  std::vector<MeasuredRun> runs = Line();
  for (MeasuredRun& run : runs) run.figures[0].measured *= run.group == "odd" ? 2 : 1;
  for (const Effort effort : {Effort::kQuick, Effort::kAfresh}) {
    const LeftOut left_out = FitOf(runs).LeaveOut(10, effort);
    EXPECT_NEAR(left_out.predicted[0][0] / runs[0].figures[0].measured, 2, 0.02);
    EXPECT_NEAR(left_out.predicted[1][0] / runs[1].figures[0].measured, 0.5, 0.01);
  }
}

TEST(ConstantsFit, KeepsOneMachinesPaceOutOfTheConstants) {
  std::vector<MeasuredRun> runs = Line();
  for (MeasuredRun& run : runs) {
    if (run.group == "even") continue;
    run.figures[0].measured *= 1.3;
    run.pace = {"slow machine", 1};
  }
  const ConstantsFit fit = FitOf(runs);
  EXPECT_NEAR(fit.constants().Get("rate"), 50, 0.5);
  EXPECT_NEAR(fit.constants().Get("slow machine"), 1.3, 0.01);
}

// Groups of ten runs that share most of their error. Expert models err three times as much as dense ones.
std::vector<MeasuredRun> NoisyGroups(int groups, std::mt19937& random) {
  std::normal_distribution<double> normal;
  std::vector<MeasuredRun> runs;
  for (int group = 0; group < groups; ++group) {
    const bool experts = group % 2 == 0;
    const double shared = normal(random);
    for (int run = 0; run < 10; ++run) {
      const double ratio = std::exp((shared + 0.3 * normal(random)) * (experts ? 0.15 : 0.05));
      runs.push_back({.figures = {{"time_s", ratio}},
                      .situation = {.kind = experts ? "experts" : "dense"},
                      .group = std::to_string(group)});
    }
  }
  return runs;
}

LeftOut PredictingOne(const std::vector<MeasuredRun>& runs) {
  LeftOut left_out{.predicted = Predictions(runs.size(), {1.0})};
  for (const MeasuredRun& run : runs) left_out.fold.push_back(std::stoi(run.group));
  return left_out;
}

TEST(Record, RangesHoldWhatTheyClaimOnNewGroups) {
  std::mt19937 random(1);
  double held = 0;
  double tried = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const std::vector<MeasuredRun> runs = NoisyGroups(16, random);
    const evidence::Ranges ranges = RecordOf(runs, PredictingOne(runs)).record.ranges.at("time_s");
    for (const MeasuredRun& run : NoisyGroups(40, random)) {
      const evidence::Spread range = ranges.At(run.situation.kind, 0);
      held += range.low <= run.figures[0].measured && run.figures[0].measured <= range.high ? 1 : 0;
      ++tried;
    }
  }
  EXPECT_GT(held / tried, 0.78);
  EXPECT_LT(held / tried, 0.9);
}

TEST(Record, HoldsOnlyTheRunsThatHadWeight) {
  std::mt19937 random(1);
  std::vector<MeasuredRun> runs = NoisyGroups(8, random);
  runs[0].situation.Has("fitted");
  runs[1].situation.Has("only scored");
  runs[1].figures[0].weight = 0;
  const CheckedRecord checked = RecordOf(runs, PredictingOne(runs));
  EXPECT_EQ(checked.record.envelope.traits, std::set<std::string>{"fitted"});
  EXPECT_TRUE(checked.extrapolated[0]);  // No other fold has its trait.
  EXPECT_FALSE(checked.extrapolated[2]);
}

}  // namespace
}  // namespace podplan::fit
