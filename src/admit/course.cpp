#include "admit/course.h"

namespace bridle {

bool CrestCounter::add(Bytes memory) {
  const bool ends = is_on_crest_ && memory <= low_;
  is_on_crest_ = !ends && (is_on_crest_ || memory > high_);
  ended_ += ends ? 1 : 0;
  return ends;
}

Course Course::of(ArrayRef<Bytes> samples, Bytes peak) {
  CrestCounter counter(peak * 7 / 10, peak);
  Bytes tail = 0;
  for (const Bytes memory : samples) tail = counter.add(memory) ? memory : std::max(tail, memory);
  return counter.is_on_crest() || counter.ended() == 0 ? Course{} : Course{counter.ended(), tail};
}

}  // namespace bridle
