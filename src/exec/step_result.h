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
  /// Only for a stage that ran from a snapshot: the processor time that this has spared it.
  std::optional<double> snapshot_seconds;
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
  /// The files that it wrote outside the scratch folder, beside the command's outputs.
  Words further_files;
  /// The order in which the graph's steps have started and ended.
  int started_at = 0;
  int ended_at = 0;
  /// Empty for this machine.
  std::string machine;
  /// Nothing where the step was not observed.
  std::optional<Record> record;
};

}  // namespace bridle
