// Quantities as distinct types, held in SI base units. Bandwidth is always per direction.
#pragma once

#include <compare>
#include <cstdint>

namespace podplan {

template <typename Tag>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(double value) : value_(value) {}

  constexpr double value() const { return value_; }

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator-() const { return Quantity(-value_); }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  constexpr Quantity& operator*=(double factor) { return *this = *this * factor; }
  constexpr Quantity& operator/=(double divisor) { return *this = *this / divisor; }

  friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity(a.value_ + b.value_); }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity(a.value_ - b.value_); }
  friend constexpr Quantity operator*(Quantity a, double factor) { return Quantity(a.value_ * factor); }
  friend constexpr Quantity operator*(double factor, Quantity a) { return a * factor; }
  friend constexpr Quantity operator/(Quantity a, double divisor) { return Quantity(a.value_ / divisor); }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.value_ / b.value_; }

 private:
  double value_ = 0;
};

using Bytes = Quantity<struct BytesTag>;
using Seconds = Quantity<struct SecondsTag>;
using Bandwidth = Quantity<struct BandwidthTag>;
using Flops = Quantity<struct FlopsTag>;
using FlopRate = Quantity<struct FlopRateTag>;
using Watts = Quantity<struct WattsTag>;

constexpr Seconds operator/(Bytes bytes, Bandwidth rate) { return Seconds(bytes.value() / rate.value()); }
constexpr Bandwidth operator/(Bytes bytes, Seconds time) { return Bandwidth(bytes.value() / time.value()); }
constexpr Bytes operator*(Bandwidth rate, Seconds time) { return Bytes(rate.value() * time.value()); }
constexpr Bytes operator*(Seconds time, Bandwidth rate) { return rate * time; }
constexpr Seconds operator/(Flops work, FlopRate rate) { return Seconds(work.value() / rate.value()); }
constexpr FlopRate operator/(Flops work, Seconds time) { return FlopRate(work.value() / time.value()); }
constexpr Flops operator*(FlopRate rate, Seconds time) { return Flops(rate.value() * time.value()); }

constexpr Bytes KiB(double count) { return Bytes(count * 1024); }
constexpr Bytes MiB(double count) { return KiB(count * 1024); }
constexpr Bytes GiB(double count) { return MiB(count * 1024); }
constexpr Bytes GB(double count) { return Bytes(count * 1e9); }
constexpr Seconds Microseconds(double count) { return Seconds(count * 1e-6); }
constexpr Seconds Milliseconds(double count) { return Seconds(count * 1e-3); }
constexpr Seconds Hours(double count) { return Seconds(count * 3600); }
constexpr Seconds Days(double count) { return Hours(count * 24); }
constexpr Bandwidth GBps(double count) { return Bandwidth(count * 1e9); }

}  // namespace podplan
