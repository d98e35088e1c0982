#include "run/leftovers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <cstring>
#include <thread>

#include "system/files.h"

namespace bridle {

Leftovers::Leftovers(const Plan& plan) : plan_(plan) {
  for (const std::string& path : plan.outputs) stamps_.push_back(file_stamp(path));
}

Expected<bool> Leftovers::make_scratch() {
  made_ = ::mkdir(plan_.scratch.c_str(), 0700) == 0;
  if (!made_ && plan_.needs_scratch())
    return fail("cannot make {0}: {1}", plan_.scratch, std::strerror(errno));
  for (const ScratchFile& file : plan_.files) {
    make_folders(folder_of(file.path));
    if (!file.is_link) {
      TRY(write_file(file.path, file.contents));
    } else if (::symlink(file.contents.c_str(), file.path.c_str()) != 0) {
      return fail("cannot make {0}: {1}", file.path, std::strerror(errno));
    }
  }
  return made_;
}

bool Leftovers::scratch_is_full() const {
  struct statvfs space{};
  if (::statvfs(folder_of(plan_.scratch).c_str(), &space) != 0 || space.f_blocks == 0) return false;
  // The compiler has removed what it wrote, so a small rest counts as full.
  return space.f_bavail * space.f_frsize < 8 * mebibyte;
}

void Leftovers::remove_scratch() const {
  if (made_) remove_tree(plan_.scratch);
}

void Leftovers::remove_outputs() const {
  for (const auto& [path, stamp] : llvm::zip(plan_.outputs, stamps_)) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && file_stamp(path) != stamp)
      ::unlink(path.c_str());
    // clang writes beside the output first, and a killed clang leaves that file.
    const std::string random(8, '?');
    for (const std::string& draft :
         find_paths(format("{0}-{1}.o.tmp", escape_glob(with_suffix(path, "")), random))) {
      ::unlink(draft.c_str());
    }
  }
}

Guardian::Guardian(const Leftovers& leftovers, const std::string& object_folder) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor listener(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  process_ = ::fork();
  // A write that nobody can read would kill the compiler.
  if (process_ < 0) lifeline_.close();
  // In a group of its own, it outlives a SIGKILL to the build's group.
  if (process_ > 0) ::setpgid(process_, process_);
  if (process_ != 0) return;

  lifeline_.close();
  pid_t group = 0;
  while (::read(listener.get(), &group, sizeof group) > 0) {
  }
  if (group > 0) ::kill(-group, SIGKILL);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  leftovers.remove_outputs();
  leftovers.remove_scratch();
  if (!object_folder.empty()) remove_tree(object_folder);
  ::_exit(0);
}

Guardian::~Guardian() {
  if (process_ <= 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

}  // namespace bridle
