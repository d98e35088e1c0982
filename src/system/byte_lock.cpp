#include "system/byte_lock.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace bridle {
namespace {

struct flock one_byte(short type, off_t position) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = position;
  lock.l_len = 1;
  return lock;
}

}  // namespace

LockResult try_lock_byte(int file, off_t position) {
  struct flock lock = one_byte(F_WRLCK, position);
  if (::fcntl(file, F_SETLK, &lock) == 0) return LockResult::taken;
  return errno == EAGAIN || errno == EACCES ? LockResult::busy : LockResult::unsupported;
}

void unlock_byte(int file, off_t position) {
  struct flock lock = one_byte(F_UNLCK, position);
  ::fcntl(file, F_SETLK, &lock);
}

std::optional<pid_t> holder_of_byte(int file, off_t position) {
  struct flock lock = one_byte(F_WRLCK, position);
  if (::fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return std::max(lock.l_pid, 0);
}

}  // namespace bridle
