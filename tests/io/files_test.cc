#include "io/files.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "io/csv.h"
#include "io/yaml.h"
#include "support/errors.h"

namespace podplan::io {
namespace {

TEST(DiskFiles, ReplacesEveryFileOrNone) {
  const std::filesystem::path folder = testing::TempDir() + "podplan-files-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  DiskFiles files;
  files.Write(folder / "a", "old");
  EXPECT_THROW(files.WriteAll({{folder / "a", "new"}, {folder / "absent/b", "new"}}), InputError);
  EXPECT_THROW(files.WriteAll({{folder / "a", "new"}, {folder / "./a", "newer"}}), InputError);
  EXPECT_EQ(files.Read(folder / "a", KiB(1)), "old");
  EXPECT_EQ(std::filesystem::remove_all(folder), 2);  // The folder and the one file.
}

TEST(Files, RefusesAnotherEncodingAnywhere) {
  using namespace std::string_literals;
  MemoryFiles files;
  const std::string clean(100'000, '\n');
  for (const std::string& tail : {"n\0o\0"s, "caf\xE9"s}) {
    files.Write("f", clean + tail);
    EXPECT_TRUE(test::ErrorOf([&] { files.Read("f", MiB(1)); }).starts_with("f:100001: is not UTF-8 text"));
  }
  std::istringstream in(clean + "n\0o\0"s);
  LineReader lines(in, "f");
  const auto read_all = [&] {
    while (lines.Next()) {
    }
  };
  EXPECT_TRUE(test::ErrorOf(read_all).starts_with("f:100001: is not UTF-8 text"));
}

TEST(Yaml, MergesMapsUnderTheirOwnKeys) {
  const Value file = ParseYaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}", "f");
  EXPECT_EQ(file["c"], ParseYaml("{x: 3, y: 1, z: 2}", "f"));
  EXPECT_EQ(test::ErrorOf([] { ParseYaml("<<: 1", "f"); }), "f:1: '<<' must name a mapping or a list of them.");
}

TEST(Csv, ReadsWhatASpreadsheetSaves) {
  std::istringstream in(
      "\xEF\xBB\xBFOur runs, May;;\r\n\r\nName;TPOT ms;\r\n\"a \"\"b\"\";\nc\";12,5;\r\n;;\r\n\"\";7");
  LineReader lines(in, "f");
  CsvReader table(lines, "f", [](const CsvReader& header) { return header.Column({"tpot_ms"}).has_value(); });
  ASSERT_TRUE(table.Next());
  EXPECT_EQ(table.Text(0), "a \"b\";\nc");
  EXPECT_EQ(table.Number(1, 0, 100), 12.5);
  ASSERT_TRUE(table.Next());
  EXPECT_EQ(table.Text(0), "");
  EXPECT_EQ(table.Where(1), "f:7: TPOT ms");
  EXPECT_FALSE(table.Next());
}

TEST(Csv, NamesTheLineOfABadRow) {
  const auto error = [](const char* text) {
    std::istringstream in(text);
    LineReader lines(in, "f");
    return test::ErrorOf([&] { CsvReader(lines, "f").Next(); });
  };
  EXPECT_EQ(error("a,b\n1,2,5\n"), "f:2: has 3 cells, and the header 2. Quote a cell that holds the separator.");
  EXPECT_EQ(error("a,b\n1,\"2\n3,4\n"), "f:2: has a quote that is never closed, or is longer than 1 MiB.");
}

}  // namespace
}  // namespace podplan::io
