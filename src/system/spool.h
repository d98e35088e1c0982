#pragma once

#include <memory>

#include "system/basics.h"
#include "system/descriptor.h"

namespace bridle {

/// What a process wrote. All but the first 16 MiB goes to an unnamed file, so a flood takes bounded memory.
class Spool {
 public:
  Spool() = default;
  explicit Spool(StringRef text) { append(text); }

  void append(StringRef text);
  void append(const Spool& other);
  /// A part has been lost.
  void mark_cut_short() { is_cut_short_ = true; }
  /// False, with errno, where not all could be written.
  bool write_to(int descriptor) const;

  bool empty() const { return start_.empty(); }
  bool is_whole_in_memory() const { return overflow_size_ == 0 && !is_cut_short_; }
  /// The part that is in memory.
  const std::string& text() const { return start_; }
  /// That, and the end of the rest, where a crash would be reported.
  std::string start_and_end() const;

 private:
  /// False where reading fails, or `take` returns false.
  bool read_overflow(Bytes from, llvm::function_ref<bool(StringRef)> take) const;

  std::string start_;
  std::shared_ptr<const Descriptor> overflow_;
  Bytes overflow_size_ = 0;
  bool is_cut_short_ = false;
};

}  // namespace bridle
