#pragma once

#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include "base/units.h"

namespace podplan {

// Events in order of time. Those at one time leave in the order that they came, so a simulation repeats exactly.
template <typename Event>
class EventQueue {
 public:
  bool empty() const { return waiting_.empty(); }
  Seconds next_time() const { return waiting_.top().time; }

  void Push(Seconds time, Event event) { waiting_.push({time, pushed_++, std::move(event)}); }

  std::pair<Seconds, Event> Pop() {
    std::pair<Seconds, Event> next{waiting_.top().time, waiting_.top().event};
    waiting_.pop();
    return next;
  }

 private:
  struct Timed {
    Seconds time;
    std::uint64_t serial;
    Event event;

    bool operator>(const Timed& other) const { return time != other.time ? time > other.time : serial > other.serial; }
  };

  std::priority_queue<Timed, std::vector<Timed>, std::greater<>> waiting_;
  std::uint64_t pushed_ = 0;
};

}  // namespace podplan
