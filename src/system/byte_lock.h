#pragma once

#include <sys/types.h>

#include <optional>

namespace bridle {

// Locks on single bytes of a file. The kernel frees them when their process ends, and unlike flock it names
// the holder, so that others can tell a stopped holder from a busy one. Closing any descriptor of the file
// frees all that the process holds, so open it once.

enum class LockResult { taken, busy, unsupported };

LockResult try_lock_byte(int file, off_t position);
void unlock_byte(int file, off_t position);

/// Nothing where no other process holds the byte; 0 where the holder is in another PID namespace.
std::optional<pid_t> holder_of_byte(int file, off_t position);

}  // namespace bridle
