// Figures as people read them: about three significant digits and a fitting unit.
#pragma once

#include <string>
#include <string_view>

#include "base/units.h"

namespace podplan {

std::string Format(Seconds time);    // "11.5 µs", "3.2 days"
std::string Format(Bandwidth rate);  // "450 GB/s"
std::string Format(FlopRate rate);   // "989 TFLOP/s"
std::string Format(Watts power);     // "10.2 kW"

// "65.5 GB", but "16 KiB" below a megabyte and wherever the binary unit is round.
std::string Format(Bytes size);

std::string FormatNumber(double number);  // "0.571", "12.5", "131,072"
std::string FormatCount(double count);    // "32.8 B" parameters, "15 T" tokens
std::string FormatPercent(double share);  // "57.1%" for 0.571

// Up to the three digits that are shown, for a limit that must still work when it is typed back.
double RoundUp(double value);

// "1 node", "2 nodes". The plural is the noun and an "s" unless given.
std::string Counted(double count, std::string_view noun, std::string_view plural = {});

}  // namespace podplan
