// Explains serving benchmarks.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "diagnose/explain/explanation.h"
#include "diagnose/explain/inquiry.h"
#include "diagnose/explain/measurements.h"
#include "plan/serving/answer.h"

namespace podplan::explain {

struct ServingCase {
  plan::ServingQuestion question;  // Its pins leave one deployment, and it has a load.
  ServingMeasurement measured;
  std::set<std::string> known;                // The flags that the files or the user gave. No hypothesis doubts those.
  std::optional<double> client_tokens_per_s;  // The most that the load generator can take in.
};

// Empty if the pins do not leave one deployment.
std::optional<Prediction> PredictServing(const ServingCase& run);

// The replica that decodes, on one GPU.
Bytes KvCapacity(const plan::ServingJob& job);

// Later changes to the job, such as smaller weights, move the capacity on from here.
void SetKvCapacity(plan::ServingJob& job, Bytes capacity);

// `runs` differ only in their loads and lengths, and each can be predicted.
std::vector<Hypothesis<ServingCase>> ServingHypotheses(std::span<const ServingCase> runs);
Explanation Explain(std::span<const ServingCase> runs, Advice advice);

// Sets `changes` and `best`. `as_run` is `intended` with the likeliest cause, and `cure` undoes that.
void AdviseServing(const ServingCase& intended, const ServingCase& as_run, const std::optional<Change>& cure,
                   Explanation& explanation);

// How much shorter a request gets, from sending it to its last token.
double RequestGain(const Figures& before, const Figures& after, const serving::Workload& workload);

}  // namespace podplan::explain
