#pragma once

#include "system/basics.h"

namespace bridle {

/// The shape of a job's memory over time. nvcc's crests twice, in cudafe++ and in cicc, and then spends a
/// third of its time well below them. Crests are counted, not timed, so a slower or busier machine does not
/// move the end of the last.
struct Course {
  /// Zero where the job needs its peak to the end.
  int crests = 0;
  /// The most that it uses once the last crest is over.
  Bytes tail = 0;

  static Course of(ArrayRef<Bytes> samples, Bytes peak);
  bool operator==(const Course&) const = default;
};

/// Counts the times that memory has risen above `high`, and then fallen to half of the peak.
class CrestCounter {
 public:
  CrestCounter(Bytes high, Bytes peak) : high_(high), low_(peak / 2) {}
  /// For a job that runs again. It asks more of a crest than `Course::of` does, so that a doubtful one makes
  /// the job keep its memory for longer.
  static CrestCounter following(Bytes peak) { return {peak * 4 / 5, peak}; }

  /// Whether a crest ends with this sample.
  bool add(Bytes memory);
  int ended() const { return ended_; }
  bool is_on_crest() const { return is_on_crest_; }

 private:
  Bytes high_;
  Bytes low_;
  int ended_ = 0;
  bool is_on_crest_ = false;
};

}  // namespace bridle
