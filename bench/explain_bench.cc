#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

#include "io/results/results.h"

namespace podplan {
namespace {

constexpr std::int64_t kGigabyte = 1'000'000'000;
constexpr int kStepsInBlock = 1000;
constexpr std::string_view kStepMark = "@@@@@";

// Serves a block of lines until a gigabyte has gone by. Each time, the block's number replaces its marks, so that the
// steps keep counting up.
class LongLog : public std::streambuf {
 public:
  explicit LongLog(std::string_view line) {
    for (int step = 0; step < kStepsInBlock; ++step)
      block_ += fmt::format(fmt::runtime(line), fmt::format("{}{:03}", kStepMark, step));
    for (auto at = block_.find(kStepMark); at != std::string::npos; at = block_.find(kStepMark, at + 1))
      marks_.push_back(at);
  }

 private:
  int_type underflow() override {
    if (++blocks_ * std::ssize(block_) > kGigabyte) return traits_type::eof();
    const std::string number = fmt::format("{:05}", blocks_);
    for (const std::size_t at : marks_) block_.replace(at, number.size(), number);
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return traits_type::to_int_type(block_.front());
  }

  std::string block_;
  std::vector<std::size_t> marks_;
  std::int64_t blocks_ = 0;
};

// The peak is the whole process's.
void ReadGigabyte(benchmark::State& state, std::string_view line) {
  for ([[maybe_unused]] auto iteration : state) {
    LongLog log(line);
    std::istream in(&log);
    io::LineReader lines(in, "long.log");
    if (io::ReadResults(lines, "long.log").runs.size() != 1) state.SkipWithError("the log was not read as one run");
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

BENCHMARK_CAPTURE(
    ReadGigabyte, megatron,
    " [2026-05-21 21:24:29.927916] iteration {}/99999999 | consumed samples:          768 | elapsed time per "
    "iteration (ms): 9218.2 | throughput per GPU (TFLOP/s/GPU): 644.7 | learning rate: 9.000000E-05 | global "
    "batch size:   256 | lm loss: 1.324679E+01 | loss scale: 1.0 | grad norm: 2.757 | number of skipped "
    "iterations:   0 | number of nan iterations:   0 |\n")
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(
    ReadGigabyte, torchtitan_in_colour,
    "12: [titan] 2026-03-04 00:44:44,441 - root - INFO - \x1b[31mstep: {}  \x1b[32mloss:  3.4370  \x1b[38;2;180;60;0m"
    "grad_norm:  0.2113  \x1b[38;2;54;234;195mmemory: 68.57GiB(86.69%)  \x1b[34mtps: 6,785  \x1b[36mtflops: 392.95  "
    "\x1b[35mmfu: 39.73%\x1b[39m\n")
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(
    ReadGigabyte, nemo_among_nccl_lines,
    "0: Training epoch 0, iteration 7/99 | global_batch_size: 128 | global_step: {} | train_step_timing in s: 12.39\n"
    "3: gpu012:4711:4790 [3] NCCL INFO Channel 02/0 : 3[3] -> 4[4] via P2P/CUMEM\n"
    "3: gpu012:4711:4790 [3] NCCL INFO AllReduce: opCount 1f sendbuff 0x7f2c4e000000 count 1048576 datatype 9 op 0\n"
    "5: gpu012:4713:4792 [5] NCCL INFO Channel 02/0 : 5[5] -> 13[5] [send] via NET/IB/5/GDRDMA\n")
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace podplan
