#include "pool/usage_log.h"

namespace podplan::pool {
namespace {

constexpr std::size_t kSamples = 200;

void Raise(Usage& peaks, const Usage& usage) {
  peaks = {peaks.time, std::max(peaks.used, usage.used), std::max(peaks.borrowed, usage.borrowed),
           std::max(peaks.stranded, usage.stranded)};
}

}  // namespace

UsageLog::UsageLog(Seconds start, Seconds expected_length)
    : start_(start),
      spacing_((expected_length > Seconds() ? expected_length : Seconds(1)) / kSamples),
      integral_{start} {}

void UsageLog::Record(const Usage& usage) {
  const double seconds = (usage.time - integral_.time).value();
  integral_ = {usage.time, integral_.used + usage.used * seconds, integral_.borrowed + usage.borrowed * seconds,
               integral_.stranded + usage.stranded * seconds};
  if (seconds == 0) return;
  const auto next = [&] { return start_ + spacing_ * static_cast<double>(samples_.size()); };
  if (!samples_.empty() && next() > usage.time - Seconds(seconds)) Raise(samples_.back(), usage);
  while (next() < usage.time) {
    samples_.push_back({next(), usage.used, usage.borrowed, usage.stranded});
    if (samples_.size() == 2 * kSamples) {
      for (std::size_t kept = 0; kept < kSamples; ++kept) {
        samples_[kept] = samples_[2 * kept];
        Raise(samples_[kept], samples_[2 * kept + 1]);
      }
      samples_.resize(kSamples);
      spacing_ *= 2;
    }
  }
}

Usage UsageLog::Mean() const {
  const Seconds length = integral_.time - start_;
  if (length == Seconds()) return {};
  return {length, integral_.used / length.value(), integral_.borrowed / length.value(),
          integral_.stranded / length.value()};
}

}  // namespace podplan::pool
