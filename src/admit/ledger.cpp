#include "admit/ledger.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <llvm/Support/xxhash.h>
#include <thread>

#include "system/byte_lock.h"
#include "system/files.h"
#include "system/places.h"
#include "system/process_facts.h"

namespace bridle {
namespace {

static_assert(sizeof(LedgerEntry) == 320 && std::is_trivially_copyable_v<LedgerEntry>,
              "the ledger's format has changed");

constexpr size_t max_slots = 16384;
/// Slot N is guarded by byte N, so the lock for deciding lies past them.
constexpr off_t decision_byte = max_slots;

bool is_plausible(const LedgerEntry& entry) {
  const auto is_amount = [](Bytes bytes) { return bytes >= 0 && bytes < (Bytes{1} << 48); };
  return entry.mark == LedgerEntry::in_use && is_amount(entry.job.used) && is_amount(entry.job.predicted) &&
         is_amount(entry.job.overhead);
}

}  // namespace

Ledger::Ledger(const std::optional<std::string>& folder, const Environment& environment) {
  if (environment.has("SLURM_JOB_ID")) queue_ = llvm::xxh3_64bits(environment.get("SLURM_JOB_ID"));
  if (!folder) return;
  const std::string path = *folder + "/" + ledger_name;
  file_ = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
}

void Ledger::lock() {
  // About two seconds in all. Deciding without the lock can only admit one job too many.
  for (int round = 0; round < 110 && try_lock_byte(file_.get(), decision_byte) == LockResult::busy; ++round) {
    if (round >= 6 && facts_of(holder_of_byte(file_.get(), decision_byte).value_or(0)).is_stopped()) return;
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(100 << std::min(round, 8), 20'000)));
  }
}

void Ledger::unlock() { unlock_byte(file_.get(), decision_byte); }

std::optional<size_t> Ledger::claim_slot() {
  // No job of its own is left to clear the slots of a Slurm job that was killed. So those are tried too.
  const std::vector<Row> rows = read();
  auto row = rows.begin();
  for (size_t slot = 0; slot < max_slots; ++slot) {
    if (row != rows.end() && row->slot == slot) {
      ++row;
      continue;
    }
    if (is_own(slot)) continue;
    const LockResult result = try_lock_byte(file_.get(), static_cast<off_t>(slot));
    if (result == LockResult::taken) return own_slots_.emplace_back(slot);
    if (result == LockResult::unsupported) break;
  }
  return std::nullopt;
}

void Ledger::release_slot(size_t slot) {
  write(slot, {});
  std::erase(own_slots_, slot);
  unlock_byte(file_.get(), static_cast<off_t>(slot));
}

void Ledger::forget(size_t slot) {
  if (try_lock_byte(file_.get(), static_cast<off_t>(slot)) == LockResult::taken) release_slot(slot);
}

bool Ledger::write(size_t slot, LedgerEntry entry) {
  entry.queue = queue_;
  return ::pwrite(file_.get(), &entry, sizeof entry, static_cast<off_t>(slot * sizeof entry)) == sizeof entry;
}

std::vector<Ledger::Row> Ledger::read() const {
  std::vector<Row> rows = read_all();
  std::erase_if(rows, [&](const Row& row) { return row.entry.queue != queue_; });
  return rows;
}

std::vector<Ledger::Row> Ledger::read_all() const {
  struct stat status{};
  ::fstat(file_.get(), &status);
  std::vector<LedgerEntry> entries(std::min(status.st_size / sizeof(LedgerEntry), max_slots));
  if (::pread(file_.get(), entries.data(), entries.size() * sizeof(LedgerEntry), 0) < 0) return {};
  std::vector<Row> rows;
  for (size_t slot = 0; slot < entries.size(); ++slot) {
    if (is_plausible(entries[slot])) rows.push_back({slot, entries[slot]});
  }
  return rows;
}

LedgerEntry Ledger::entry_at(size_t slot) const {
  LedgerEntry entry;
  return ::pread(file_.get(), &entry, sizeof entry, static_cast<off_t>(slot * sizeof entry)) > 0
             ? entry
             : LedgerEntry{};
}

std::optional<pid_t> Ledger::holder(size_t slot) const {
  return holder_of_byte(file_.get(), static_cast<off_t>(slot));
}

}  // namespace bridle
