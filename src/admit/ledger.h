#pragma once

#include <array>

#include "admit/policy.h"
#include "system/descriptor.h"
#include "system/environment.h"

namespace bridle {

/// One job as the ledger file stores it.
struct LedgerEntry {
  static constexpr std::uint64_t in_use = 0x345f656c64697262;  // "bridle_4"

  std::uint64_t mark = 0;
  Reservation job;
  /// A Slurm job has its own memory, and so its own queue. Zero outside one.
  std::uint64_t queue = 0;
  /// When the owner last wrote this.
  std::int64_t heard = 0;
  /// The limit that the owner works under, for `bridle status`; zero until it has had to read it.
  Bytes budget = 0;
  /// It is one of recovery's compiles.
  bool is_trial = false;
  std::array<char, 39> stage{};
  std::array<char, 96> name{};
  std::array<char, 80> budget_source{};
};

/// The jobs of one user on one node: a file of slots, each of which counts only while a process holds its
/// lock. Nothing in it needs repair, as every owner writes its slot again whenever it wakes.
class Ledger {
 public:
  /// Empty and without slots where the folder cannot be used.
  Ledger(const std::optional<std::string>& folder, const Environment& environment);

  std::uint64_t queue() const { return queue_; }
  bool exists() const { return static_cast<bool>(file_); }

  /// Keeps others from deciding at the same time. A holder that is stopped is not waited for.
  void lock();
  void unlock();

  /// Takes a free slot for this process.
  std::optional<size_t> claim_slot();
  void release_slot(size_t slot);
  /// Clears a slot whose owner has ended, unless it has a new one.
  void forget(size_t slot);
  bool write(size_t slot, LedgerEntry entry);

  struct Row {
    size_t slot;
    LedgerEntry entry;
  };
  /// The slots of this process's queue that look in use; `holder` tells whether they are.
  std::vector<Row> read() const;
  /// Those of all queues.
  std::vector<Row> read_all() const;
  LedgerEntry entry_at(size_t slot) const;
  /// A lock belongs to the process, so `holder` cannot tell.
  bool is_own(size_t slot) const { return llvm::is_contained(own_slots_, slot); }
  /// The process behind another's slot, 0 where it has no id here, and nothing where it has ended.
  std::optional<pid_t> holder(size_t slot) const;

 private:
  Descriptor file_;
  std::uint64_t queue_ = 0;
  std::vector<size_t> own_slots_;
};

template <size_t Size>
void store_text(std::array<char, Size>& field, StringRef text) {
  field.fill(0);
  llvm::copy(text.take_front(Size - 1), field.begin());
}

template <size_t Size>
StringRef stored_text(const std::array<char, Size>& field) {
  return StringRef(field.data(), Size).split('\0').first;
}

}  // namespace bridle
