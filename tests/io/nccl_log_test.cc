#include "support/nccl_log.h"

#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "io/lines.h"
#include "support/errors.h"

namespace podplan::io {
namespace {

using diagnose::Clue;
using test::Info;
using test::NcclLog;
using test::ReadRuns;

diagnose::Run Only(const std::string& text) {
  const std::vector<diagnose::Run> runs = ReadRuns(text);
  EXPECT_EQ(runs.size(), 1) << text;
  return runs.front();
}

std::string Refusal(const std::string& text) {
  return test::ErrorOf([&] { ReadRuns(text); });
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string Prefixed(const std::string& text, const std::string& prefix) {
  return prefix + Replaced(text, "\n", "\n" + prefix);
}

// What must survive any way of printing, saving or pasting a run.
std::string Essence(const diagnose::Run& run) {
  std::string text = fmt::format("{} {} {} {}\n", run.test, run.ranks.value_or(0), run.nodes.value_or(0), run.finished);
  for (const diagnose::Point& point : run.points) {
    text += fmt::format("{} {} {} {}\n", point.size.value(), point.time.value(),
                        point.in_place_time.value_or(Seconds(0)).value(), point.wrong);
  }
  return text;
}

TEST(NcclLog, ReadsAWholeRun) {
  const NcclLog log{.hosts = {"a", "b"}, .debug = "NCCL version 2.27.7+cuda12.9\n"};
  const diagnose::Run run = Only(log.Text());
  EXPECT_EQ(run.test, "all_reduce");
  EXPECT_EQ(run.ranks, 16);
  EXPECT_EQ(run.hosts, log.hosts);
  EXPECT_EQ(run.gpu, log.gpu);
  EXPECT_EQ(run.library, "NCCL 2.27.7");
  EXPECT_EQ(run.bus_factor, 1.875);
  EXPECT_EQ(run.average_busbw, GBps(99));
  EXPECT_TRUE(run.inferred.empty());
  ASSERT_EQ(run.points.size(), 24);
  EXPECT_EQ(run.points[0].line, 21);
  EXPECT_EQ(run.points[0].size, KiB(1));
  EXPECT_DOUBLE_EQ(run.points[0].time.value(), 35.01e-6);
}

TEST(NcclLog, ReadsEveryLayoutOfColumns) {
  struct Case {
    std::string text;
    std::string test;
    bool in_place = true;
  };
  // 1 GB in 10 ms on 4 ranks, and 8 ms in place.
  const std::string modern = "size count type redop root ";
  const Case cases[] = {
      {"size count type redop time algbw busbw error time algbw busbw error\n"
       "1000000000 250000000 float sum 10000 100.00 150.00 2e-07 8000.0 125.00 187.50 2e-07",
       "all_reduce"},
      {"size count type root time algbw busbw error time algbw busbw error\n"
       "1000000000 250000000 float 0 10000 100.00 100.00 0e+00 8000.0 125.00 125.00 0e+00",
       "broadcast"},
      {"bytes N type op time algbw busbw res time algbw busbw res\n"
       "1000000000 250000000 float sum 10.000 100.00 150.00 1e-06 8.000 125.00 187.50 1e-06",
       "all_reduce"},
      {modern + "time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong i_min i_max i_p99 i_cv%\n"
                "1000000000 62500000 float none -1 10000.0 100.00 75.00 0 9990.00 10020.0 10020.0 0.10 "
                "8000.00 125.00 93.75 0 7990.00 8020.00 8020.00 0.10",
       "all_gather"},
      {modern + "time algbw busbw #wrong time algbw busbw #wrong timestamp\n"
                "1000000000 62500000 float none -1 10000.0 100.00 75.00 0 8000.00 125.00 93.75 N/A 2025-01-02 03:04:05",
       "all_to_all"},
      {modern + "time algbw busbw #wrong time algbw busbw #wrong algo proto nchannels\n"
                "1000000000 125000000 half sum -1 10000 100.00 75.00 0 8000.0 125.00 93.75 0 RING SIMPLE 32",
       "reduce_scatter"},
      {modern + "cputime algbw busbw #wrong cputime algbw busbw #wrong\n"
                "1000000000 250000000 float sum -1 12.50 100.00 150.00 0 11.00 125.00 187.50 0",
       "all_reduce"},
      {modern + "time algbw busbw #wrong\n1000000000 250000000 float sum 2 10000 100.00 100.00 0", "reduce", false},
      {"1000000000 250000000 float sum -1 10000 100.00 150.00 8000 125.00 187.50", "all_reduce"},
      {"1000000000 2000000000 f4e2m1 sum -1 1.0e+04 100.00 150.00 0 8000.0 125.00 187.50 0", "all_reduce"},
      {"| 1000000000 | 250000000 | float | sum | -1 | 10000 | 100.00 | **150.00** | 0 | 8000.0 | 125 | 187.5 | 0 |",
       "all_reduce"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.text);
    const diagnose::Run run = Only(each.text);
    EXPECT_EQ(run.test, each.test);
    ASSERT_EQ(run.points.size(), 1);
    EXPECT_DOUBLE_EQ(run.points[0].time.value(), 0.01);
    EXPECT_DOUBLE_EQ(run.points[0].in_place_time.value_or(Seconds(0)).value(), each.in_place ? 0.008 : 0);
    EXPECT_EQ(run.points[0].wrong, 0);
  }
}

TEST(NcclLog, PrefixesAndPastingChangeNothing) {
  const std::string text = NcclLog{.hosts = {"a", "b"}, .per_node = 2, .last = 128 * test::kGiB}.Text();
  const std::string forms[] = {
      Prefixed(text, " 0: "),
      Prefixed(text, "[1,0]<stdout>:"),
      Prefixed(text, "[prterun-a-77@1,0]<stdout>: "),
      Prefixed(text, "[1,0]:"),
      Prefixed(text, "[0] "),
      Prefixed(text, "a: "),
      Prefixed(text, "nccl-1  | "),
      Prefixed(text, "> "),
      Prefixed(text, "2025-01-02T03:04:05.678Z "),
      Prefixed(text, "Jan 2 03:04:05 a job[12]: "),
      Prefixed(text, "\x1b[36m(head, rank=0, pid=7)\x1b[0m "),
      Prefixed(Replaced(text, "\n", "\\n\",\"stream\":\"stdout\"}\n"), R"({"log":")"),
      Replaced(text, "      -1", "      -1[1,0]<stdout>:"),
      Replaced(text, "\n", "\r\n"),
      Replaced(text, "\n", "\r"),
      Replaced(text, "  ", "\t"),
      Replaced(text, " ", "\u00A0"),
      Replaced(text, "# ", ""),
      "\xEF\xBB\xBF" + text,
      "Is 370 good? Rank 0 is on device 0.\n\n```console\n$ ./all_reduce_perf -g 1\n" + text + "```\nThanks!",
  };
  for (const std::string& form : forms) EXPECT_EQ(Essence(Only(form)), Essence(Only(text))) << form;
}

// The program prints a row in three pieces, and any other process may write between them.
TEST(NcclLog, OtherOutputMayCutIntoAnyRow) {
  const NcclLog log{.hosts = {"a", "b"}, .per_node = 2};
  const std::string noise[] = {"",
                               Info("a", "Connected all rings"),
                               Info("10-0-0-7", "Channel 00/02 :    0   1"),
                               "[2025-01-02 03:04:05] " + Info("b", "Connected all trees"),
                               "\nb:1:2 [0] misc/socket.cc:9 NCCL WARN retrying\n",
                               "\nrx_paused 5 0 0 0\n"};
  std::mt19937 random(1);
  const std::string rows = log.Rows();
  for (int trial = 0; trial < 20; ++trial) {
    std::string text = log.Header();
    for (const std::string_view row : Split(Trim(rows), '\n')) {
      const auto first = row.find("-1") + 2;
      const auto second = row.find("      0 ", first) + 7;
      if (random() % 4 == 0) text += "b:1:2 [0] NCCL INFO Connected all ri      ";
      const bool behind_debug = !text.ends_with('\n');
      text += row.substr(0, first);
      if (!behind_debug) text += noise[random() % std::size(noise)];
      text += row.substr(first, second - first);
      if (!behind_debug) text += noise[random() % std::size(noise)];
      (text += row.substr(second)) += '\n';
    }
    text += "b:1:2 [0] NCCL INFO comm 0x1 - Destr# Out of bounds values : 0 OK\n";
    ASSERT_EQ(Essence(Only(text)), Essence(Only(log.Text()))) << text;
  }
}

TEST(NcclLog, InfersTheTestAndRanksFromRowsAlone) {
  for (const std::string name : {"all_reduce", "all_gather", "reduce_scatter", "alltoall"}) {
    for (const int per_node : {1, 2, 8, 32}) {
      const NcclLog log{.test = name, .per_node = per_node};
      const diagnose::Run run = Only(log.Rows());
      EXPECT_EQ(run.test, name == "alltoall" ? "all_to_all" : name);
      EXPECT_EQ(run.ranks, log.ranks());
      EXPECT_EQ(run.nodes, std::nullopt);
      EXPECT_EQ(run.inferred.size(), 2);
    }
  }
}

TEST(NcclLog, LeavesUnnamedWhatTheColumnsCannotTell) {
  const diagnose::Run run = Only("1000000000 62500000 float none -1 10000 100.00 75.00 N/A 8000.0 125.00 93.75 N/A");
  EXPECT_EQ(run.test, "");
  EXPECT_EQ(run.inferred.front(), "The log does not name its test; its columns fit all_gather or all_to_all.");
}

TEST(NcclLog, CountsNodesInAnAbridgedOrMaskedRankList) {
  const NcclLog log;
  const diagnose::Run abridged = Only(
      "#  Rank  0 Pid 1 on a device 0 [0x10] H100\n...\n#  Rank 31 Pid 9 on d device 7 [0x80] H100\n" + log.Rows());
  EXPECT_EQ(abridged.ranks, 32);
  EXPECT_EQ(abridged.nodes, 4);
  const diagnose::Run masked = Only(NcclLog{.hosts = {"***", "***", "***"}}.Text());
  EXPECT_EQ(masked.nodes, 3);
  EXPECT_TRUE(masked.hosts.empty());
}

TEST(NcclLog, ASplitRunIsOneGroup) {
  std::string text;
  for (int rank = 0; rank < 8; ++rank) {
    text += fmt::format("# Rank {0} Group {1} Pid {0} on host{2} device {1} [0x{1}] H100\n", rank, rank % 2, rank / 2);
  }
  const diagnose::Run run = Only(text + NcclLog{.per_node = 1}.Rows());
  EXPECT_EQ(run.ranks, 4);
  EXPECT_EQ(run.nodes, 4);
  EXPECT_EQ(run.groups, 2);
  EXPECT_EQ(run.stride, 2);
}

TEST(NcclLog, RefusesMoreRunsThanItsLimit) {
  std::string text;
  for (int run = 0; run <= 20'000; ++run) text += "nThread 1 nGpus 1\n";
  EXPECT_EQ(Refusal(text), "run.log:20001: has more than the limit of 20,000 runs. Split the file.");
}

TEST(NcclLog, RecognisesOneRankWithoutAList) {
  EXPECT_EQ(Only("134217728 33554432 float sum -1 100.00 1342.18 0.00 0 0.15 894785 0.00 0").ranks, 1);
  EXPECT_EQ(Only("134217728 33554432 float sum 0 100.00 1342.18 1342.18 0 0.10 1e+06 1e+06 0").ranks, 1);
}

TEST(NcclLog, SeparatesRuns) {
  const NcclLog one{.hosts = {"a"}};
  const NcclLog other{.test = "all_gather", .hosts = {"b"}};
  const std::vector<diagnose::Run> runs = ReadRuns(one.Text() + one.Header() + other.Text());
  ASSERT_EQ(runs.size(), 3);
  EXPECT_FALSE(runs[1].finished);
  EXPECT_EQ(Essence(runs[2]), Essence(Only(other.Text())));
  EXPECT_EQ(ReadRuns("Before:\n" + one.Rows() + "After:\n" + one.Rows()).size(), 2);
  EXPECT_EQ(Only(one.Header() + one.Rows() + "# Testing 2 cycle.\n" + one.Rows()).points.size(), 48);
}

TEST(NcclLog, MingledCopiesAreOneJobUnlessHostsLabelThem) {
  const std::string one = NcclLog{.hosts = {"a"}}.Text();
  const std::string other = NcclLog{.hosts = {"b"}, .busbw_gb = 200}.Text();
  const auto mingled = [&](const std::string& first_label, const std::string& second_label) {
    const std::vector<std::string_view> first = Split(one, '\n');
    const std::vector<std::string_view> second = Split(other, '\n');
    std::string text;
    for (std::size_t line = 0; line < first.size(); ++line) {
      text += fmt::format("{}{}\n{}{}\n", first_label, first[line], second_label, second[line]);
    }
    return text;
  };
  const diagnose::Run job = Only(mingled("", ""));
  EXPECT_TRUE(job.clues[Clue::kSecondCopy]);
  EXPECT_EQ(job.points.size(), 48);
  const std::vector<diagnose::Run> runs = ReadRuns(mingled("a: ", "b: "));
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(Essence(runs[0]), Essence(Only(one)));
  EXPECT_EQ(Essence(runs[1]), Essence(Only(other)));
}

TEST(NcclLog, CountsRowsThatMakeNoSense) {
  const diagnose::Run run = Only(
      "1000000000 250000000 float sum -1 XXXXX XXX.XX XXX.XX 0\n"
      "2000000000 500000000 float sum -1 20.00 100.00 150.00 0\n"
      "4000000000 1000000000 float sum -1 40000 100.00 150.00 0\n");
  EXPECT_EQ(run.points.size(), 1);
  EXPECT_EQ(run.clues[Clue::kUnreadRow].count, 2);
  EXPECT_EQ(run.clues[Clue::kUnreadRow].line, 1);
}

TEST(NcclLog, KeepsLineNumbersPastAVeryLongLine) {
  const std::string long_line(3 * LineReader::kLongestLine, 'x');
  EXPECT_EQ(Only(long_line + "\n" + NcclLog().Rows()).points.front().line, 2);
}

TEST(NcclLog, AProcessHasAsManyRanksAsItsHeaderSays) {
  EXPECT_EQ(Only("# nThread 2 nGpus 2 minBytes 8\n#  Rank 0 Pid 1 on a device 0 [0x01] NVIDIA L4\n").ranks, 4);
}

TEST(NcclLog, TakesSettingsFromACommandOfAnyLengthOrPlace) {
  std::string command = "mpirun";
  for (int option = 0; option < 30; ++option) command += " -x PATH";
  command += " \\\n -x NCCL_ALGO=\"Ring\" --export=ALL,NCCL_IB_HCA=a,b,NCCL_PROTO=LL \\\n all_reduce_perf\n";
  for (const std::string& text : {command + NcclLog().Text(), NcclLog().Header() + command}) {
    const diagnose::Clues clues = Only(text).clues;
    EXPECT_TRUE(clues.IsSet("NCCL_ALGO=Ring") && clues.IsSet("NCCL_IB_HCA=a,b") && clues.IsSet("NCCL_PROTO=LL"));
  }
}

TEST(NcclLog, ACommandAndAKnownErrorAreAFailedRun) {
  const std::string warning = "a:1:2 [0] file.cc:9 NCCL WARN Call to ibv_create_qp failed\n";
  const diagnose::Run run = Only("mpirun --host a,b all_gather_perf -g 8\n" + warning);
  EXPECT_EQ(run.test, "all_gather");
  EXPECT_EQ(run.ranks, std::nullopt);
  EXPECT_EQ(run.clues[Clue::kTestFailure].line, 2);
  EXPECT_TRUE(Refusal(warning).starts_with("run.log: holds NCCL's debug"));
}

TEST(NcclLog, SaysWhyATextHasNoRun) {
  EXPECT_EQ(Refusal(" \n"), "run.log: is empty. Check that the job ran, and where its output went.");
  EXPECT_EQ(
      Refusal("hello\nall_reduce_perf: error while loading shared libraries: libnccl.so.2\n"),
      "run.log:2: the test never started, so there is no nccl-tests output: 'all_reduce_perf: error while loading "
      "shared libraries: libnccl.so.2'. Put that right, and run it again.");
  EXPECT_EQ(Refusal(Replaced(NcclLog().Text(), "\n", " ")),
            "run.log:1: holds a whole run on one line. Copy it again with its line breaks.");
  EXPECT_TRUE(
      Refusal("Rank 3 uses device 3\n" + Info("a", "Init COMPLETE")).starts_with("run.log: holds NCCL's debug"));
  EXPECT_TRUE(Refusal(R"({"name": "a model"})").starts_with("run.log: holds no nccl-tests output"));
}

constexpr const char* kJson = R"({"version":3,"args":["/opt/all_gather_perf","-g","4"],"env":["TOKEN=hunter2"],
"nccl_version":22707,"config":{"nthreads":1,"ngpus":4,"minimum_bytes":0,"maximum_bytes":1000000000,"devices":[
{"rank":0,"group":0,"hostname":"a","device":0,"device_info":"NVIDIA H200"},
{"rank":4,"group":0,"hostname":"b","device":0,"device_info":"NVIDIA H200"}]},"results":[
{"size":0,"count":0,"type":"float","redop":"none","root":"    -1","out_of_place":null,
 "in_place":{"time":0.5,"alg_bw":"nan","bus_bw":"nan","nwrong":null}},
{"size":1000000000,"count":31250000,"type":"float","redop":"none","root":"    -1",
 "out_of_place":{"time":10000.0,"alg_bw":100.0,"bus_bw":87.5,"nwrong":0.0},
 "in_place":{"time":8000.0,"alg_bw":125.0,"bus_bw":109.375,"nwrong":3.0}}],
"out_of_bounds":{"count":1,"okay":"false"},"average_bus_bandwidth":{"bandwidth":49.2,"okay":"unchecked"},"errors":[""]})";

TEST(NcclJson, ReadsTheFileOfTheJOption) {
  const diagnose::Run run = Only(kJson);
  EXPECT_EQ(Essence(run), "all_gather 8 2 true\n0 5e-07 0 0\n1000000000 0.01 0.008 3\n");
  EXPECT_EQ(run.gpu, "NVIDIA H200");
  EXPECT_EQ(run.library, "NCCL 2.27.7");
  EXPECT_TRUE(run.clues[Clue::kOutOfBounds]);
  EXPECT_FALSE(run.clues[Clue::kBelowMinimum]);
  EXPECT_EQ(Essence(Only(fmt::format("$ cat out.json\n```json\n{}\n```\nAny idea?", kJson))), Essence(run));
}

TEST(NcclJson, NoCutOfTheFileGetsTheEnvironmentIntoAMessage) {
  const std::string whole = kJson;
  for (std::size_t length = 1; length < whole.size(); length += 7) {
    const std::string message = Refusal(whole.substr(0, length));
    EXPECT_TRUE(message.starts_with("run.log: ")) << message;
    EXPECT_EQ(message.find("hunter"), std::string::npos);
  }
}

}  // namespace
}  // namespace podplan::io
