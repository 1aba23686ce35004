#include "base/quantity.h"

#include <gtest/gtest.h>

#include "base/format.h"
#include "support/errors.h"

namespace podplan {
namespace {

using test::ErrorOf;

TEST(Quantity, ReadsDecimalAndBinarySizes) {
  EXPECT_EQ(ParseQuantity<Bytes>("10KiB", "x"), Bytes(10240));
  EXPECT_EQ(ParseQuantity<Bytes>(" 80 GB ", "x"), Bytes(80e9));
  EXPECT_EQ(ParseQuantity<Bytes>("80gb", "x"), Bytes(80e9));
  EXPECT_EQ(ParseQuantity<Bytes>("1e3B", "x"), Bytes(1000));
  EXPECT_EQ(ParseQuantity<Bytes>("８０\u00A0GB", "x"), Bytes(80e9));
}

TEST(Quantity, TellsBitsFromBytes) {
  for (const char* rate : {"400Gb/s", "400 Gbps", "400gbps", "400Gbit/s", "50GB/s", "50GBps"}) {
    EXPECT_EQ(ParseQuantity<Bandwidth>(rate, "x"), GBps(50)) << rate;
  }
  EXPECT_NE(ErrorOf([] { ParseQuantity<Bandwidth>("400gb/s", "x"); }), "no error");
  EXPECT_NE(ErrorOf([] { ParseQuantity<Bytes>("1Gb", "x"); }), "no error");
}

TEST(Quantity, ReadsBothMicroSigns) {
  for (const char* time : {"0.8us", "0.8 \u00B5s", "0.8\u03BCs", "800ns"}) {
    EXPECT_DOUBLE_EQ(ParseQuantity<Seconds>(time, "x").value(), 0.8e-6) << time;
  }
}

TEST(Quantity, SaysWhereWhatAndHowToFix) {
  EXPECT_EQ(ErrorOf([] { ParseQuantity<Bandwidth>("450", "--bandwidth"); }),
            "--bandwidth: '450' has no unit. Write a rate such as 450GB/s (bytes) or 400Gb/s (bits).");
  EXPECT_EQ(ErrorOf([] { ParseInteger("128k", "--context", 1, 1000000); }),
            "--context: '128k' may mean 128000 or 131072. Write the number in full.");
}

TEST(Quantity, RefusesWhatIsNotAUsableSize) {
  for (const char* size : {"", "GB", "-1GB", "0B", "nanB", "infB", "1e40B", "1e999B", "1,5GB", "8G"}) {
    EXPECT_NE(ErrorOf([&] { ParseQuantity<Bytes>(size, "x"); }), "no error") << size;
  }
}

TEST(Quantity, ReadsIntegersAndNumbers) {
  EXPECT_EQ(ParseInteger("010", "x", 1, 100), 10);
  EXPECT_NE(ErrorOf([] { ParseInteger("2.7", "x", 1, 100); }), "no error");
  EXPECT_EQ(ParseNumber("15T", "x", 1, 1e15), 15e12);
  EXPECT_EQ(ParseNumber("3:1", "x", 1, 10), 3);
  EXPECT_DOUBLE_EQ(ParseNumber("90%", "x", 0, 1), 0.9);
}

TEST(Quantity, ReadsThousandsSeparatorsWhereTheyHaveOneMeaning) {
  EXPECT_EQ(ParseInteger("131,064", "x", 1, 1'000'000), 131064);
  EXPECT_EQ(ParseNumber("$60,000,000", "x", 1, 1e9), 60e6);
  EXPECT_EQ(ParseQuantity<FlopRate>("1,978.9 TFLOP/s", "x"), FlopRate(1978.9e12));
  EXPECT_NE(ErrorOf([] { ParseNumber("2,500", "x", 1, 1e9); }), "no error");
  for (const char* count : {"4.000", "1,00", "0,500", "1234,567", ",100"}) {
    EXPECT_NE(ErrorOf([&] { ParseInteger(count, "x", 0, 10'000'000); }), "no error") << count;
  }
}

TEST(Quantity, ReadsSharesAndRefusesBarePercentages) {
  EXPECT_EQ(ParseShare("10%", "x", 0, 10), 0.1);
  EXPECT_EQ(ParseShare("0.1", "x", 0, 10), 0.1);
  EXPECT_EQ(ParseShare("1", "x", 0, 1), 1);
  EXPECT_EQ(ErrorOf([] { ParseShare("10", "--max-slowdown", 0, 10); }),
            "--max-slowdown: '10' may mean 10% or 10 times. Write it with a percent sign.");
  EXPECT_NE(ErrorOf([] { ParseShare("1", "x", 0, 10); }), "no error");
}

TEST(Quantity, CompletesABarePrefix) {
  EXPECT_EQ(ParseQuantity<Bytes>(WithImpliedUnit("8m", "iB"), "x"), MiB(8));
  EXPECT_EQ(ParseQuantity<Bytes>(WithImpliedUnit("8MB", "iB"), "x"), Bytes(8e6));
  EXPECT_EQ(ParseQuantity<Bandwidth>(WithImpliedUnit("400G", "b/s"), "x"), GBps(50));
}

TEST(Quantity, ReadsLongTimesAndPower) {
  EXPECT_EQ(ParseQuantity<Seconds>("30 days", "x"), Days(30));
  EXPECT_EQ(ParseQuantity<Seconds>("2hrs", "x"), Hours(2));
  EXPECT_EQ(ParseQuantity<Watts>("3MW", "x"), Watts(3e6));
}

TEST(Format, PicksAFittingUnit) {
  EXPECT_EQ(Format(Microseconds(11.548)), "11.5 µs");
  EXPECT_EQ(Format(Milliseconds(999.9)), "1 s");
  EXPECT_EQ(Format(KiB(17.5)), "17.5 KiB");
  EXPECT_EQ(Format(GiB(8)), "8 GiB");
  EXPECT_EQ(Format(GB(65.524)), "65.5 GB");
  EXPECT_EQ(FormatNumber(-131072), "-131,072");
}

}  // namespace
}  // namespace podplan
