#pragma once

#include <sys/types.h>

#include "system/basics.h"

namespace bridle {

/// No process has an id from here on.
inline constexpr int first_unused_process_id = 1 << 22;

/// What /proc/PID/stat says of a process. Times are in clock ticks.
struct ProcessFacts {
  /// Zero for a process that has ended or is hidden.
  pid_t id = 0;
  std::string name;
  char state = 0;
  pid_t parent = 0;
  std::int64_t cpu_ticks = 0;
  /// Of the children that it has waited for.
  std::int64_t children_cpu_ticks = 0;
  std::int64_t threads = 0;
  /// With the id, it tells this process from any other since the node started.
  std::int64_t started = 0;
  Bytes address_space = 0;

  bool is_alive() const { return id != 0 && state != 'Z' && state != 'X'; }
  bool is_runnable() const { return state == 'R'; }
  /// A signal or a debugger holds it.
  bool is_stopped() const { return state == 'T' || state == 't'; }
};

ProcessFacts parse_process_facts(StringRef stat);
ProcessFacts facts_of(pid_t process);

/// Whether that very process has not ended, though its id may have come to name another.
bool is_still_alive(const ProcessFacts& earlier);

/// Of every process that /proc shows.
std::vector<pid_t> all_process_ids();

/// The parent of this process first, and at most `count` of them.
std::vector<ProcessFacts> ancestors(size_t count);

/// Whether one of these programs or scripts started this process, directly or through a shell or an MPI
/// wrapper.
bool is_called_by(const Words& names);

}  // namespace bridle
