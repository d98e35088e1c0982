#pragma once

#include <functional>

#include "admit/history.h"
#include "admit/ledger.h"
#include "admit/machine.h"
#include "system/process_tree.h"
#include "system/signals.h"

namespace bridle {

/// One job's place in the ledger, from waiting to its end. Where the ledger cannot be used, the job just
/// runs.
class Lease {
 public:
  Lease(const Context& context, StringRef name, Prediction prediction, Claim claim);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// On what terms the job may go to another node instead.
  struct Leaving {
    /// How long it first waits for room here; nothing where it cannot fit here at all.
    std::optional<Milliseconds> after;
    int most_in_flight = 1;
    std::function<bool()> is_worth_trying;
  };
  enum class Turn { here, elsewhere, never };
  /// Returns once the job may run, or with `never` once a signal has asked bridle to end.
  /// While its prediction is a guess, it asks `predict` for a better one, as other jobs end meanwhile.
  Turn wait_for_turn(Signals& signals, llvm::function_ref<Prediction()> predict = {},
                     const std::optional<Leaving>& leaving = std::nullopt);

  /// For a job that has started: how many threads it could have, and taking the memory for some.
  int room_for_threads(int most);
  void take_room_for_threads(int threads);

  /// Publishes what the job uses. Returns when to look again, or nothing if the job must give way.
  std::optional<Milliseconds> report(const TreeSample& sample);
  /// Leaves the rest of the job's predicted peak to others.
  void need_only(Bytes memory);
  void report_from_elsewhere(StringRef node, const TreeSample& sample);
  /// Puts a job that gave way or came back in the queue, in its old place.
  void queue_again(Bytes reached);
  void set_stopped(bool stopped);

  bool had_company() const { return had_company_; }
  /// The tightest bound on this node's jobs; the second is zero unless something has asked for it already.
  Bytes budget() { return machine().limit().bytes; }
  Bytes known_budget() const { return machine_ ? machine_->limit().bytes : 0; }

 private:
  /// The jobs in the ledger, with the running ones checked to be alive.
  struct View {
    std::vector<Job> jobs;
    std::vector<size_t> slots;
  };
  View look();
  /// The slot of the next job to start, which is checked to be alive and not stopped.
  std::optional<size_t> choose(View& view);
  bool try_to_start(bool may_nudge, size_t& ahead);
  bool try_to_leave(int most_in_flight);
  void nudge_next();
  void nudge_next_to_leave();
  void nudge(size_t slot);
  void explain_wait();
  const Machine& machine();
  bool publish();

  const Context& context_;
  Ledger ledger_;
  std::optional<size_t> slot_;
  Entry entry_;
  std::optional<Machine> machine_;
  bool is_guess_;
  bool had_company_ = false;
  int threads_ = 1;
  bool explained_ = false;
  std::uint64_t last_ticks_ = 0;
  std::int64_t last_busy_ = 0;
};

/// Milliseconds on the clock that the ledger uses.
std::int64_t ledger_time();

}  // namespace bridle
