#include "cli/cli.h"

#include <fmt/core.h>

#include <chrono>
#include <ostream>

#include "base/error.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "io/json.h"
#include "report/csv.h"
#include "report/text.h"

namespace podplan::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kInternalError = 3;

// Silent for the first second. After that it redraws one line on a terminal, or adds a line every five seconds.
class ProgressLine {
 public:
  explicit ProgressLine(const Console& console) : console_(console) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (drawn_ && console_.interactive) console_.err << "\r\x1b[K" << std::flush;
  }

  void Show(std::string_view task, double done) {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(console_.interactive ? 200 : 5000);
    drawn_ = true;
    const std::string line = fmt::format("{}: {:.0f}%", Printable(task), done * 100);
    console_.err << (console_.interactive ? "\r\x1b[K" + line : line + "\n") << std::flush;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Console& console_;
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
  bool drawn_ = false;
};

commands::Result Ask(const commands::Request& request, const Console& console) {
  ProgressLine progress(console);
  return commands::Run(request, {.files = console.files,
                                 .progress = [&](std::string_view task, double done) { progress.Show(task, done); }});
}

int Carry(const Question& question, const Console& console) {
  const commands::Result result = Ask(question.request, console);
  if (question.json) {
    console.out << io::WriteJson(result.json) << '\n';
    return result.status;
  }
  const report::Document& document = result.report;
  console.out << (question.csv ? report::RenderCsv(document) : report::RenderText(document, question.details));
  if (question.csv || document.file) {
    for (const std::string& warning : document.warnings) console.err << "Warning: " << Printable(warning) << '\n';
  }
  return result.status;
}

int Carry(const Notice& notice, const Console& console) {
  console.out << notice.text;
  return 0;
}

int Carry(const server::Address& address, const Console& /*console*/) {
  server::Serve(address);
  return 0;
}

}  // namespace

int Main(const std::vector<std::string>& words, const Console& console) {
  try {
    const int status = std::visit([&](const auto& intent) { return Carry(intent, console); }, ParseCommandLine(words));
    if (!console.out.flush()) throw InputError("standard output", "cannot be written");
    return status;
  } catch (const InputError& error) {
    console.err << "error: " << error.what() << '\n';
    return kBadInput;
  } catch (const std::exception& error) {
    console.err << "internal error, which is a bug in podplan: " << error.what() << '\n';
    return kInternalError;
  }
}

}  // namespace podplan::cli
