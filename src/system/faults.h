#pragma once

#include "system/basics.h"

namespace bridle {

// Functions such as `exists` have no way to fail. But an I/O error or a lack of descriptors says nothing of
// the file, and a command that was chosen on such an answer could be the wrong one. So those functions note
// the fault, and whoever must not guess watches for one.

/// After a system call has failed. It keeps errno, and notes nothing for an answer such as "no such file".
void note_if_fault(StringRef subject);

/// Whatever errno is.
void note_fault(StringRef subject);

/// Sees the faults that are noted while it is the innermost watch. One that is never checked keeps them from
/// the outer ones, as for bridle's own state, which a compile can do without.
class FaultWatch {
 public:
  FaultWatch();
  FaultWatch(const FaultWatch&) = delete;
  FaultWatch& operator=(const FaultWatch&) = delete;
  ~FaultWatch();

  /// The first fault so far.
  Error check() const;

 private:
  friend void note_fault(StringRef subject);

  FaultWatch* outer_;
  std::string first_;
};

/// What `work` returns, unless it has met a fault.
template <class Work>
auto without_faults(Work work) -> decltype(work()) {
  const FaultWatch watch;
  auto result = work();
  Error fault = watch.check();
  if (!fault) return result;
  llvm::consumeError(detail::take_error(result));
  return fault;
}

}  // namespace bridle
