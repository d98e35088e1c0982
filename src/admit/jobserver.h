#pragma once

#include "system/descriptor.h"
#include "system/environment.h"

namespace bridle {

/// Job slots borrowed from make's jobserver, beyond the one that every command has. They go back when this
/// ends.
class JobSlots {
 public:
  /// Takes up to `wanted` without waiting: all where no make counts them, and none where make's count is out
  /// of reach.
  JobSlots(int wanted, const Environment& environment);
  JobSlots(const JobSlots&) = delete;
  JobSlots& operator=(const JobSlots&) = delete;
  ~JobSlots();

  int count() const { return count_; }

 private:
  Descriptor pipe_;
  std::string tokens_;
  int count_ = 0;
};

}  // namespace bridle
