#include "system/byte_lock.h"

#include <fcntl.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "system/process_facts.h"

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

Descriptor take_turn(const std::string& lock_file, StringRef key, llvm::function_ref<bool()> may_go_on) {
  Descriptor file(::open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  const auto byte = static_cast<off_t>(llvm::xxh3_64bits(key) % INT32_MAX);
  if (try_lock_byte(file.get(), byte) != LockResult::busy) return file;
  const std::optional<pid_t> worker = holder_of_byte(file.get(), byte);
  while (worker && holder_of_byte(file.get(), byte) == worker && !facts_of(*worker).is_stopped() &&
         may_go_on())
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return {};
}

}  // namespace bridle
