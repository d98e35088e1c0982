#pragma once

#include "admit/lease.h"
#include "render/plan.h"

namespace bridle {

/// How a plan ended. A compiler's failure is a result, not an error.
struct Outcome {
  /// As a shell gives it: 128 and the signal for a process that was killed.
  int status = 0;
  std::string output;
  std::string errors;
  bool hung = false;
  /// It counts as hung only because it stood still for the stall limit.
  bool stalled = false;
  /// It was ended to make room, and must run again.
  bool gave_way = false;
  bool had_company = false;
  /// The scratch folder had no room left.
  bool disk_full = false;
  Bytes peak = 0;
  Bytes largest_process = 0;
  Bytes peak_address_space = 0;
  /// The largest process at the last look.
  std::string stage;
  /// Without the time spent waiting or suspended.
  double seconds = 0;

  bool succeeded() const { return status == 0; }
};

struct Supervision {
  /// Without a lease the steps share bridle's process group, terminal and streams, and nothing is measured.
  Lease* lease = nullptr;
  std::optional<double> time_limit;
  /// For messages.
  std::string name;
  /// Also removed if bridle is killed.
  std::string object_folder;
  /// Past this much memory the steps give way even when alone, as another node has more.
  std::optional<Bytes> ceiling;
  /// How many seconds the steps may go with no change of stage or memory.
  std::optional<double> stall_limit;
  std::function<void(const TreeSample&)> observer;
  /// Work that can be done once a step has started, and then delays nobody.
  std::function<void()> meanwhile;
};

/// Runs the steps, and leaves behind no process, no scratch file and, after a failure, no output.
Expected<Outcome> run_plan(const Plan& plan, const Environment& environment, const Supervision& supervision,
                           Signals& signals);

}  // namespace bridle
