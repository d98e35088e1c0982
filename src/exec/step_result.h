#pragma once

#include "observe/record.h"
#include "system/spool.h"

namespace bridle {

/// What was measured of one process tree.
struct Usage {
  Bytes peak = 0;
  Bytes peak_address_space = 0;
  /// Without the time spent suspended.
  double seconds = 0;
  double cpu_seconds = 0;
  /// The name of its largest process at the last sample.
  std::string largest;
};

/// What one step gave: here, on another node, or from the cache.
struct StepResult {
  Spool output;
  Spool errors;
  int status = 0;
  int signal = 0;
  bool hung = false;
  bool stalled = false;
  /// It is a trial, and was killed for its cost.
  bool passed_bound = false;
  bool disk_full = false;
  /// It succeeded twice, with two results.
  bool disagrees = false;
  bool was_cached = false;
  Usage usage;
  /// Empty for this machine.
  std::string machine;
  /// Nothing where the step was not observed.
  std::optional<Record> record;
};

}  // namespace bridle
