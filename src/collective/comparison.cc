#include "collective/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "collective/communicator.h"

namespace podplan::collective {
namespace {

constexpr std::size_t kMostTracedRanks = 64;

// The cost of each algorithm that is being compared and can take a size.
using Menu = std::function<std::vector<Cost>(Bytes)>;

bool Holds(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool IsTextbook(const std::string& name) { return Holds(kAlgorithms.All(), name); }

// Each algorithm in `names` that can take `size`, with its fastest protocol.
std::vector<Cost> LibraryCosts(const Communicator& ranks, Op op, const std::vector<std::string>& names, Bytes size) {
  std::vector<Cost> choices = ranks.Choices(op, size);
  std::ranges::stable_sort(choices, {}, &Cost::time);
  std::vector<Cost> costs;
  for (const std::string& name : names) {
    const auto fastest = std::ranges::find(choices, name, &Cost::algorithm);
    if (fastest != choices.end()) costs.push_back(*fastest);
  }
  return costs;
}

// Empty, with a warning, if the question needs an algorithm that only the ideal model has.
Menu LibraryMenu(const Question& question, Comparison& comparison) {
  const Op op = question.op;
  const Library library = question.library.value_or(Library::kNccl);
  const Communicator ranks(*question.system, question.group, library, question.constants);
  std::vector<std::string> offered;
  for (const Cost& cost : ranks.Choices(op, Bytes(1))) {
    if (!Holds(offered, cost.algorithm)) offered.emplace_back(cost.algorithm);
  }
  const std::vector<std::string> names = question.algorithms.empty() ? offered : question.algorithms;
  for (const std::string& name : names) {
    if (Holds(offered, name)) continue;
    if (!std::ranges::all_of(names, IsTextbook) || question.library) {
      throw InputError("--algorithm", fmt::format("the library has no {} for this collective on these ranks", name),
                       "Choose from " + Join(offered, ", "));
    }
    comparison.warnings.push_back(
        fmt::format("NCCL has no {} for this collective on these ranks, so the figures are ideal.", name));
    return {};
  }
  comparison.library = library;
  const evidence::Confidence confidence =
      Judge(question.constants, SituationOf(*question.system, question.group, library, op));
  comparison.basis = confidence.basis;
  comparison.spreads = SpreadsOf(confidence);
  return [=](Bytes size) { return LibraryCosts(ranks, op, names, size); };
}

// Those asked for; otherwise the one to trace, or all that apply.
std::vector<Algorithm> TextbookAlgorithms(const Question& question) {
  const Op op = question.op;
  const Shape shape = ShapeOf(question.hops);
  if (!question.trace.empty() && question.algorithms.empty()) return {PlainAlgorithm(op)};
  std::vector<std::string> usable = kAlgorithms.All();
  const auto parse = [](const std::string& name) { return kAlgorithms.Parse(name, "--algorithm"); };
  std::erase_if(usable, [&](const std::string& name) { return !Applies(op, parse(name), shape); });
  const std::string advice = "Choose from " + Join(usable, ", ");
  std::vector<Algorithm> algorithms;
  for (const std::string& name : question.algorithms.empty() ? usable : question.algorithms) {
    if (!IsTextbook(name)) throw InputError("--algorithm", fmt::format("{} has no ideal form", name), advice);
    algorithms.push_back(parse(name));
    if (Holds(usable, name)) continue;
    const bool needs_nodes = algorithms.back() == Algorithm::kHierarchical && op != Op::kSendRecv;
    throw InputError("--algorithm",
                     needs_nodes ? "hierarchical needs a --system and ranks that fill two or more of its domains"
                                 : fmt::format("{} has no {} form", kOps[op], name),
                     advice);
  }
  return algorithms;
}

Menu IdealMenu(const Question& question) {
  return [&question, algorithms = TextbookAlgorithms(question)](Bytes size) {
    std::vector<Cost> costs;
    costs.reserve(algorithms.size());
    for (const Algorithm algorithm : algorithms)
      costs.push_back(IdealCost(question.op, algorithm, question.hops, size));
    return costs;
  };
}

void AddRows(const Question& question, const Menu& menu, Comparison& comparison) {
  const bool named = !question.algorithms.empty();
  for (const Bytes size : question.sizes) {
    std::vector<Cost> costs = menu(size);
    if (costs.size() < question.algorithms.size()) {
      throw InputError("--size", fmt::format("{} is more than the engine's own all-reduce takes", Format(size)),
                       "Ask for smaller sizes, or leave --algorithm out");
    }
    if (!named) std::ranges::stable_sort(costs, {}, &Cost::time);
    for (const Cost& cost : costs) {
      (named || &cost == costs.data() ? comparison.rows : comparison.alternatives).push_back({size, cost});
    }
  }
}

std::string NameOfFastest(const std::vector<Cost>& costs) {
  if (costs.empty()) return "none";
  const Cost cost = std::ranges::min(costs, {}, &Cost::time);
  return fmt::format("{}{}{}", cost.algorithm, cost.protocol.empty() ? "" : " ", cost.protocol);
}

void AddTrace(const Question& question, Comparison& comparison) {
  const Shape shape = ShapeOf(question.hops);
  if (std::ssize(question.trace) != shape.ranks || question.trace.size() > kMostTracedRanks) {
    throw InputError("--trace", fmt::format("has {} values for {} ranks", question.trace.size(), shape.ranks),
                     fmt::format("Give one value for each rank, for at most {} ranks", kMostTracedRanks));
  }
  comparison.traced = TextbookAlgorithms(question).front();
  comparison.trace = Trace(question.op, MakeSchedule(question.op, *comparison.traced, shape), question.trace);
}

}  // namespace

std::vector<std::string> AlgorithmNames() {
  std::vector<std::string> names = kAlgorithms.All();
  names.insert(names.end(), kLibraryAlgorithms.begin(), kLibraryAlgorithms.end());
  return names;
}

Comparison Compare(const Question& question) {
  Comparison comparison;
  const bool real = question.system && question.constants != nullptr && question.trace.empty();
  Menu menu = real ? LibraryMenu(question, comparison) : Menu();
  if (!menu) menu = IdealMenu(question);
  AddRows(question, menu, comparison);
  comparison.crossovers = FindCrossovers([&](Bytes size) { return NameOfFastest(menu(size)); });
  if (!question.trace.empty()) AddTrace(question, comparison);
  return comparison;
}

}  // namespace podplan::collective
