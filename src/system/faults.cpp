#include "system/faults.h"

#include <cerrno>

namespace bridle {
namespace {

// It belongs to the process, as errno does.
FaultWatch*& innermost_watch() {
  static FaultWatch* watch = nullptr;
  return watch;
}

}  // namespace

void note_fault(StringRef subject) {
  const int problem = errno;
  FaultWatch* const watch = innermost_watch();
  if (watch != nullptr && watch->first_.empty())
    watch->first_ = format("cannot use {0}: {1}", subject, std::strerror(problem));
  errno = problem;
}

void note_if_fault(StringRef subject) {
  if (llvm::is_contained({EIO, EMFILE, ENFILE, ENOMEM}, errno)) note_fault(subject);
}

FaultWatch::FaultWatch() : outer_(innermost_watch()) { innermost_watch() = this; }

FaultWatch::~FaultWatch() { innermost_watch() = outer_; }

Error FaultWatch::check() const { return first_.empty() ? Error::success() : fail("{0}", first_); }

}  // namespace bridle
