#include "io/pool/trace_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/quantity.h"
#include "base/text.h"
#include "io/lines.h"
#include "io/pool/pool_file.h"

namespace podplan::io {
namespace {

using pool::Action;

constexpr std::size_t kLongestLine = 4096;
constexpr int kMostLines = 5'000'000;
constexpr std::string_view kNodeForm = "node NAME CAPACITY [reserve SIZE]";

// In the order of pool::Action.
constexpr std::string_view kForms[] = {"TIME arrive JOB NODE SIZE",
                                       "TIME grow JOB SIZE",
                                       "TIME shrink JOB SIZE",
                                       "TIME depart JOB",
                                       "TIME map JOB REGION read|write",
                                       "TIME read JOB SIZE [REGION]",
                                       "TIME write JOB SIZE [REGION]",
                                       "TIME release JOB REGION",
                                       "TIME fail NODE",
                                       "TIME recover NODE",
                                       "TIME expose REGION NODE SIZE exclusive|shared read|write [lease TIME]"};

// The words of one line. A trace may have millions, so the place of an error is put into words only when there is one.
class Words {
 public:
  Words(std::string_view text, const std::string& file, int line) : rest_(text), file_(file), line_(line) { Skip(); }

  int line() const { return line_; }
  bool empty() const { return rest_.empty(); }
  void Expect(std::string_view form) { form_ = form; }

  std::string_view Peek() const { return {rest_.begin(), std::ranges::find_if(rest_, IsSpace)}; }

  std::string_view Next() {
    if (empty()) Fail("the line ends too soon", fmt::format("Write {}", form_));
    const std::string_view word = Peek();
    rest_.remove_prefix(word.size());
    Skip();
    return word;
  }

  bool Take(std::string_view keyword) { return Lower(Peek()) == keyword && !Next().empty(); }

  // "80GB" or "80 GB".
  template <typename T>
  T Quantity() {
    const std::string_view word = Next();
    const bool unit_follows = std::isdigit(static_cast<unsigned char>(word.back())) != 0 && IsUnit<T>(Peek());
    const std::string text = unit_follows ? std::string(word).append(Next()) : std::string(word);
    try {
      return ParseQuantity<T>(text, "", /*allow_zero=*/true);
    } catch (const InputError&) {
      return ParseQuantity<T>(text, Where(), /*allow_zero=*/true);
    }
  }

  Bytes Size() {
    const auto size = Quantity<Bytes>();
    return PoolSize(size, size > pool::kLargestSize ? Where() : "");
  }

  template <typename Enum, std::size_t kCount>
  Enum Choice(const EnumNames<Enum, kCount>& choices) {
    const std::string_view word = Next();
    const auto exact = std::ranges::find(choices.names, word);
    return exact != choices.names.end() ? static_cast<Enum>(exact - choices.names.begin())
                                        : choices.Parse(word, Where());
  }

  void End() const {
    if (!empty()) Fail(fmt::format("did not expect {}", Quoted(Peek())), fmt::format("Write {}", form_));
  }

  [[noreturn]] void Fail(std::string_view problem, std::string_view fix = {}) const {
    throw InputError(Where(), problem, fix);
  }

 private:
  static bool IsSpace(char c) { return c == ' ' || c == '\t'; }

  // Sizes end in B, and no event ends as a time does.
  template <typename T>
  static bool IsUnit(std::string_view word) {
    const std::string unit = Lower(word);
    if (std::is_same_v<T, Bytes>) return unit.size() <= 3 && unit.ends_with('b');
    return unit.ends_with('s') || unit.ends_with("sec") || unit == "min" || unit == "h" || unit == "d";
  }

  std::string Where() const { return fmt::format("{}:{}", file_, line_); }

  void Skip() {
    rest_ = {std::ranges::find_if_not(rest_, IsSpace), rest_.end()};
    if (rest_.starts_with('#') || rest_.starts_with("```")) rest_ = {};
  }

  std::string_view rest_;
  const std::string& file_;
  int line_;
  std::string_view form_ = "TIME EVENT ...";
};

class TraceReader {
 public:
  explicit TraceReader(std::vector<pool::Node>& nodes) : nodes_(nodes), given_nodes_(!nodes.empty()) {
    // Walking the buckets' chains is the largest cost of reading a long trace.
    for (Names* names : {&node_named_, &present_named_}) names->max_load_factor(0.2F);
    for (const pool::Node& node : nodes) node_named_.emplace(node.name, static_cast<int>(node_named_.size()));
  }

  void Read(Words& words) {
    if (words.Peek().ends_with(':')) words.Fail("is YAML, not a line of a trace", "Give a pool file with --pool");
    if (words.Take("node")) {
      ReadNode(words);
    } else {
      ReadEvent(words);
    }
    words.End();
  }

  pool::Trace Finish() && {
    if (!std::ranges::is_sorted(trace_.events, {}, &pool::Event::time)) {
      std::ranges::stable_sort(trace_.events, {}, &pool::Event::time);
    }
    return std::move(trace_);
  }

 private:
  using Names = std::unordered_map<std::string, int>;

  static int Find(const Names& names, Words& words, std::string_view noun, std::string_view fix) {
    const std::string_view word = words.Next();
    const auto found = names.find(std::string(word));
    if (found == names.end()) words.Fail(fmt::format("no {} is named {} yet", noun, Quoted(word)), fix);
    return found->second;
  }

  int FindNode(Words& words) const {
    return Find(node_named_, words, "node",
                given_nodes_ ? "Use a name from the pool file" : "Declare it first, as in `node gpu0 80GB`");
  }

  int FindGpu(Words& words) const {
    const int node = FindNode(words);
    if (nodes_[node].kind != pool::Memory::kGpu) words.Fail(Quoted(nodes_[node].name) + " is not a GPU");
    return node;
  }

  int FindRegion(Words& words) const { return Find(region_named_, words, "region", "Expose it first"); }

  void ReadNode(Words& words) {
    words.Expect(kNodeForm);
    if (given_nodes_) words.Fail("declares a node, but --pool already gives the nodes", "Leave one out");
    const int index = static_cast<int>(nodes_.size());
    if (index == pool::kMostNodes) words.Fail(fmt::format("is past the limit of {} nodes", FormatNumber(index)));
    pool::Node node{.name = std::string(words.Next()), .position = index, .capacity = words.Size()};
    if (words.Take("reserve")) node.reserve = words.Size();
    if (node.reserve > node.capacity) words.Fail("the reserve is more than the capacity");
    if (!node_named_.emplace(node.name, index).second) words.Fail("a second node is named " + Quoted(node.name));
    nodes_.push_back(std::move(node));
  }

  void ReadRegion(Words& words, Seconds time) {
    pool::Region region{.name = std::string(words.Next()),
                        .lender = FindNode(words),
                        .size = words.Size(),
                        .sharing = words.Choice(pool::kSharings),
                        .access = words.Choice(pool::kAccesses),
                        .exposed = time};
    if (words.Take("lease")) region.lease = words.Quantity<Seconds>();
    if (region.lease == Seconds())
      words.Fail("the lease takes no time", "Leave it out for a mapping that never expires");
    if (const pool::Node& lender = nodes_[region.lender]; region.size > lender.spare()) {
      words.Fail(fmt::format("{} can lend at most {}", Quoted(lender.name), Format(lender.spare())));
    }
    if (!region_named_.emplace(region.name, static_cast<int>(trace_.regions.size())).second) {
      words.Fail("a second region is named " + Quoted(region.name));
    }
    trace_.regions.push_back(std::move(region));
  }

  // A name may be used again once its job has departed.
  int ReadArrival(Words& words) {
    const int job = static_cast<int>(trace_.jobs.size());
    trace_.jobs.push_back({std::string(words.Next()), FindGpu(words)});
    latest_.emplace_back();
    const auto [entry, fresh] = present_named_.try_emplace(trace_.jobs.back().name, job);
    if (!fresh) {
      words.Fail(fmt::format("{} has already arrived", Quoted(entry->first)), "Give each job its own name");
    }
    return job;
  }

  int FindJob(Words& words, bool departs) {
    const auto present = present_named_.find(std::string(words.Peek()));
    if (present == present_named_.end()) {
      for (const int job : std::exchange(departed_unindexed_, {})) departed_named_[trace_.jobs[job].name] = job;
      return Find(departed_named_, words, "job", "Put its arrive line first");
    }
    words.Next();
    const int job = present->second;
    if (departs) {
      present_named_.erase(present);
      departed_unindexed_.push_back(job);
    }
    return job;
  }

  void ReadEvent(Words& words) {
    pool::Event event{.time = words.Quantity<Seconds>(), .line = words.line(), .action = words.Choice(pool::kActions)};
    const Action action = event.action;
    words.Expect(kForms[static_cast<int>(action)]);
    if (action == Action::kExpose) return ReadRegion(words, event.time);
    if (event.of_job()) {
      event.subject = action == Action::kArrive ? ReadArrival(words) : FindJob(words, action == Action::kDepart);
      if (event.time < std::exchange(latest_[event.subject], event.time)) {
        words.Fail("is earlier than this job's previous line", "List its events in order");
      }
    } else {
      event.subject = FindNode(words);
    }
    const bool transfers = action == Action::kRead || action == Action::kWrite;
    if (action < Action::kDepart || transfers) event.size = words.Size();
    if (action == Action::kMap || action == Action::kRelease || (transfers && !words.empty())) {
      event.region = FindRegion(words);
    }
    if (action == Action::kMap) event.access = words.Choice(pool::kAccesses);
    trace_.events.push_back(event);
  }

  std::vector<pool::Node>& nodes_;
  const bool given_nodes_;
  pool::Trace trace_;
  std::vector<Seconds> latest_;  // Of each job's lines.
  Names node_named_;
  // Only a line that breaks a rule names a job that has departed, so those are indexed when first needed.
  Names present_named_;
  Names departed_named_;
  std::vector<int> departed_unindexed_;
  Names region_named_;
};

}  // namespace

pool::Trace ParseTrace(std::istream& in, const std::string& name, std::vector<pool::Node>& nodes) {
  TraceReader reader(nodes);
  LineReader lines(in, name);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const bool plain = std::ranges::all_of(*line, [](unsigned char c) { return c < 0x80 && c != '\x1b'; });
    const std::string cleaned = plain ? "" : Normalize(WithoutAnsiCodes(*line));
    Words words(Trim(plain ? *line : cleaned), name, static_cast<int>(lines.number()));
    if (line->size() > kLongestLine) words.Fail(fmt::format("is longer than the limit of {} bytes", kLongestLine));
    if (lines.number() > kMostLines) words.Fail("is past the limit of " + Counted(kMostLines, "line"));
    if (!words.empty()) reader.Read(words);
  }
  pool::Trace trace = std::move(reader).Finish();
  if (trace.jobs.empty()) throw InputError(name, "has no jobs", "Add a line such as `0s arrive job1 gpu0 40GB`");
  return trace;
}

}  // namespace podplan::io
