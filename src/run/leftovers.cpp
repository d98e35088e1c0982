#include "run/leftovers.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "system/files.h"

namespace bridle {
namespace {

void remove_output(const std::string& path, const std::string& old_stamp) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && file_stamp(path) != old_stamp)
    ::unlink(path.c_str());
  // clang writes beside the output first, and a killed clang leaves that file.
  const std::string random(8, '?');
  for (const std::string& draft :
       find_paths(format("{0}-{1}.o.tmp", escape_glob(with_suffix(path, "")), random))) {
    ::unlink(draft.c_str());
  }
}

}  // namespace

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

Leftovers::~Leftovers() {
  if (made_) remove_tree(plan_.scratch);
}

void Leftovers::remove_outputs() const {
  for (const auto& [path, stamp] : llvm::zip(plan_.outputs, stamps_)) remove_output(path, stamp);
}

Words Leftovers::list(const std::string& object_folder) const {
  Words words{made_ ? plan_.scratch : "", object_folder};
  for (const auto& [path, stamp] : llvm::zip(plan_.outputs, stamps_)) append(words, {path, stamp});
  return words;
}

void Leftovers::remove_listed(ArrayRef<std::string> list) {
  // At once, as this process may be killed next; and again, as the dying compiler may yet make a file.
  for (const int pause : {0, 50}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    for (size_t index = 2; index + 1 < list.size(); index += 2) remove_output(list[index], list[index + 1]);
  }
  for (const std::string& folder : list.take_front(2)) {
    if (name_of(folder).starts_with("bridle-")) remove_tree(folder);
  }
}

}  // namespace bridle
