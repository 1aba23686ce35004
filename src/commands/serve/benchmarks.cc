#include "commands/serve/benchmarks.h"

#include "base/text.h"
#include "commands/plan_json.h"
#include "commands/view.h"
#include "serving/engines/launch.h"
#include "serving/engines/traits.h"

namespace podplan::commands {
namespace {

std::string BenchmarkCommand(const ServeResult& result, const plan::Benchmark& benchmark, std::size_t index) {
  const plan::ServingJob& job = result.question().job;
  const plan::Aim& load = benchmark.load;
  return fmt::format(
      "{} run{}.json --model {} --port {} --random-input-len {:.0f} --random-output-len {:.0f} --seed {} --num-prompts "
      "{} {}",
      TraitsOf(job.engine).controls.benchmark, index + 1,
      result.checkpoint ? ShellWord(*result.checkpoint) : R"("$MODEL")", serving::kServicePort, job.workload.input,
      job.workload.output, index + 1, benchmark.requests,
      load.concurrency ? fmt::format("--max-concurrency {}", *load.concurrency)
                       : fmt::format("--request-rate {:.4g}", *load.requests_per_s));
}

}  // namespace

Value BenchmarksJson(const ServeResult& result) {
  Value benchmarks = Value::Array();
  for (const plan::Benchmark& benchmark : result.benchmarks) {
    Value json = Value::Object(
        {{"purpose", benchmark.purpose}, {"command", BenchmarkCommand(result, benchmark, benchmarks.items().size())}});
    SetTime(json, "tpot", benchmark.predicted.tpot, benchmark.predicted.confidence.tpot);
    SetTime(json, "ttft", benchmark.predicted.ttft, benchmark.predicted.confidence.ttft);
    benchmarks.Append(std::move(json));
  }
  return benchmarks;
}

void AddBenchmarks(Document& document, const ServeResult& result, bool as_detail) {
  if (result.benchmarks.empty()) return;
  std::vector<std::string> commands;
  Table expected;
  for (const plan::Benchmark& benchmark : result.benchmarks) {
    commands.push_back(BenchmarkCommand(result, benchmark, commands.size()));
    expected.AddRow({{"Run", "run", expected.rows() + 1},
                     {"Shows", "purpose", benchmark.purpose},
                     {"Load", "load", ShowLoad(benchmark.predicted)},
                     {"TPOT", "tpot_s", benchmark.predicted.tpot},
                     {"TTFT", "ttft_s", benchmark.predicted.ttft}});
  }
  std::vector<report::Block>& blocks = as_detail ? document.details : document.blocks;
  blocks.emplace_back(Heading{"Confirm it: give these results to podplan explain"});
  blocks.emplace_back(Code{Join(commands, "\n")});
  document.AddDetail(Heading{"What those benchmarks should show"});
  document.AddDetail(std::move(expected));
}

}  // namespace podplan::commands
