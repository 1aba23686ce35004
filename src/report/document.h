// A report before it is given a medium. Text, CSV, HTML and the web page all render this.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "report/chart.h"
#include "report/table.h"

namespace podplan::report {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Bullets {
  std::vector<std::string> items;
};

struct Facts {
  std::vector<std::pair<std::string, std::string>> items;  // Label and value.
};

// Shown as it is, for copying.
struct Code {
  std::string text;
};

using Block = std::variant<Heading, Paragraph, Bullets, Facts, Table, Code, Chart>;

struct Document {
  std::string answer;  // One or two sentences, shown first.
  std::vector<Block> blocks;
  std::vector<Block> details;  // Follow the blocks. Text leaves them out unless --details is given.
  std::vector<std::string>
      assumptions;  // What the figures rest on. Text treats them as it does `details`, if there are any.
  // If set, the text medium prints this alone: the command's output is a file, such as a script.
  std::optional<std::string> file;

  // Filled in by commands::Run.
  std::vector<std::string> warnings;
  std::string command_line;
  bool negative = false;

  void Add(Block block);
  void AddDetail(Block block);
};

}  // namespace podplan::report
