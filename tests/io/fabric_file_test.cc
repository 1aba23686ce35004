#include "io/fabric/fabric_file.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace podplan::io {
namespace {

std::string Fixture() { return DiskFiles().Read("tests/io/fabric_format_1.yaml", MiB(1)); }

// The error for the fixture with `old` replaced.
std::string ErrorWith(const std::string& old, const std::string& replacement) {
  std::string text = Fixture();
  text.replace(text.find(old), old.size(), replacement);
  return test::ErrorOf([&] { ParseFabric(text, "f.yaml"); });
}

TEST(FabricFile, FormatOneAlwaysOpens) {
  const fabric::Graph graph = ParseFabric(Fixture(), "f.yaml");
  EXPECT_EQ(graph.gpus(), 9);
  EXPECT_EQ(graph.scale_up->bandwidth, GBps(450));
  ASSERT_EQ(graph.links.size(), 13);
  EXPECT_EQ(graph.NameOf(graph.links[7].b), "n10/1");
  EXPECT_EQ(graph.links[7].rate, GBps(25));
  EXPECT_EQ(graph.links[9].cables, 2);
  EXPECT_EQ(graph.NameOf(graph.links[12].a), "n10/1");
  EXPECT_EQ(graph.TierOf(graph.links[9].a), 1);
  EXPECT_FALSE(graph.switches[2].ports);
}

TEST(FabricFile, WritesWhatItRead) {
  const auto body = [](const std::string& text) { return text.substr(text.find('\n')); };
  EXPECT_EQ(body(WriteFabric(ParseFabric(Fixture(), "f.yaml"))), body(Fixture()));
}

TEST(FabricFile, SaysWhereAndWhatIsWrong) {
  EXPECT_EQ(ErrorWith("format: 1", "format: 2"), "f.yaml:2: format: is newer than this podplan's 1. Upgrade podplan.");
  EXPECT_EQ(ErrorWith("login/0", "login/1"),
            "f.yaml:14: links[0].to: there is no GPU 'login/1'; that host's run from 0 to 0.");
  EXPECT_EQ(ErrorWith("cables: 2", "cables: 4"), "f.yaml:16: links[2]: gives 'leaf0' more cables than its 8 ports.");
  EXPECT_EQ(ErrorWith("\"login\"", "n09"), "f.yaml:8: hosts[1].names: 'n09' is listed twice.");
  EXPECT_EQ(ErrorWith("n[09,11]/1", "n09/1"),
            "f.yaml:17: links[3]: pairs 2 names with 1. Give one name in `from`, or as many as in `to`.");
  EXPECT_EQ(ErrorWith("n[08-11]", "n[1-999999999]"),
            "f.yaml:7: hosts[0].names: 'n[1-999999999]' goes past the limit of 1,048,576 names. Check the range.");
}

}  // namespace
}  // namespace podplan::io
