#include "admit/lease.h"

#include "system/console.h"
#include "system/process.h"

namespace bridle {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t long_wait = 15'000;
/// A job that has not computed for this long leaves its core to another.
constexpr std::int64_t idle_after = 150;
constexpr Milliseconds shortest_look = 15ms;
constexpr Milliseconds longest_look = 200ms;
/// Twice the fastest growth measured for one compile.
constexpr Bytes growth_each_millisecond = 2 * mebibyte;

// Whoever frees room nudges the next job, so polling only covers deaths and other people's memory. The
// further back a job stands, the less often it needs to look.
Milliseconds polling_period(size_t ahead) { return std::min<Milliseconds>(200ms * (ahead + 1), 15s); }

}  // namespace

std::int64_t ledger_time() {
  return std::chrono::duration_cast<Milliseconds>(Clock::now().time_since_epoch()).count();
}

Lease::Lease(const Context& context, StringRef name, Prediction prediction, Claim claim)
    : context_(context), ledger_(context.state.node, context.environment), is_guess_(prediction.is_guess) {
  entry_.mark = Entry::in_use;
  entry_.job.arrived = ledger_time();
  entry_.job.predicted = prediction.peak;
  entry_.job.claim = claim;
  entry_.job.core_set = Machine::core_set();
  store_text(entry_.name, name);
}

Lease::~Lease() {
  if (!slot_) return;
  ledger_.release_slot(*slot_);
  slot_.reset();
  if (entry_.job.passage == Passage::taken) nudge_next_to_leave();
  nudge_next();
}

const Machine& Lease::machine() {
  if (!machine_) {
    machine_.emplace(context_.settings, context_.environment);
    entry_.job.cores = machine_->cores();
    if (is_guess_) entry_.job.predicted = bounded_guess(entry_.job.predicted, machine_->limit().bytes);
  }
  return *machine_;
}

bool Lease::publish() { return slot_ && ledger_.write(*slot_, entry_); }

Lease::View Lease::look() {
  View view;
  for (auto& [slot, entry] : ledger_.read()) {
    if (slot != slot_ && (entry.job.is_running() || entry.job.passage == Passage::taken)) {
      const std::optional<pid_t> owner = ledger_.holder(slot);
      if (!owner) {
        ledger_.forget(slot);
        continue;
      }
      // An owner stopped by SIGSTOP could not say so itself.
      if (ledger_time() - entry.heard > 4 * longest_look.count()) entry.job.stopped |= is_stopped(*owner);
      had_company_ |= entry_.job.is_running();
    }
    view.jobs.push_back(entry.job);
    view.slots.push_back(slot);
  }
  return view;
}

std::optional<size_t> Lease::choose(View& view) {
  if (!oldest_waiting(view.jobs)) return std::nullopt;
  const bool any_runs = llvm::any_of(view.jobs, [](const Job& job) { return job.is_running(); });
  const Room room = any_runs ? machine().room() : Room{};
  for (;;) {
    // The oldest waiting job holds others back, so it too must be real.
    const std::optional<size_t> chosen = next_to_start(view.jobs, room, ledger_time());
    const std::optional<size_t> index = chosen ? chosen : oldest_waiting(view.jobs);
    if (!index) return std::nullopt;
    const size_t slot = view.slots[*index];
    const std::optional<pid_t> owner = slot == slot_ ? 0 : ledger_.holder(slot);
    if (owner && (*owner == 0 || !is_stopped(*owner))) return chosen ? std::optional(slot) : std::nullopt;
    if (!owner) ledger_.forget(slot);
    view.jobs[*index].stopped = true;
  }
}

void Lease::nudge(size_t slot) {
  if (const pid_t owner = ledger_.holder(slot).value_or(0); owner > 0) ::kill(owner, Signals::nudge);
}

void Lease::nudge_next() {
  View view = look();
  if (const auto next = choose(view)) nudge(*next);
}

void Lease::nudge_next_to_leave() {
  const View view = look();
  std::optional<size_t> next;
  const auto rank = [&](size_t index) {
    return std::pair(view.jobs[index].passage != Passage::awaited, view.jobs[index].arrived);
  };
  for (const auto& [index, job] : llvm::enumerate(view.jobs)) {
    const bool may_leave =
        job.passage == Passage::awaited || (job.passage == Passage::possible && job.is_waiting());
    if (may_leave && (!next || rank(index) < rank(*next))) next = index;
  }
  if (next) nudge(view.slots[*next]);
}

bool Lease::try_to_leave(int most_in_flight) {
  if (!slot_) slot_ = ledger_.claim_slot();
  ledger_.lock();
  const auto in_flight =
      llvm::count_if(look().jobs, [](const Job& job) { return job.passage == Passage::taken; });
  const bool leaves = in_flight < most_in_flight;
  if (leaves) {
    entry_.job.passage = Passage::taken;
    store_text(entry_.stage, "queued");
  }
  publish();
  ledger_.unlock();
  if (leaves) nudge_next();
  return leaves;
}

int Lease::room_for_threads(int most) {
  const Room room = machine().room();
  publish();
  View view = look();
  const size_t index = llvm::find(view.slots, slot_) - view.slots.begin();
  if (index == view.jobs.size()) view.jobs.push_back(entry_.job);
  return threads_for(view.jobs, index, most, room);
}

void Lease::take_room_for_threads(int threads) {
  threads_ = threads;
  entry_.job.predicted *= threads;
  entry_.job.claim = std::max(entry_.job.claim, Claim::whole);
  publish();
}

bool Lease::try_to_start(bool may_nudge, size_t& ahead) {
  if (!slot_) {
    slot_ = ledger_.claim_slot();
    if (!publish()) return true;
  }
  // A job that is alone starts without reading the machine's limits.
  if (!machine_ && ledger_.read().size() > 1) machine();
  if (!publish()) return true;
  ledger_.lock();
  View view = look();
  const std::optional<size_t> chosen = choose(view);
  const bool starts = chosen == slot_ || !llvm::is_contained(view.slots, slot_);
  if (starts) {
    last_busy_ = entry_.heard = entry_.job.started = ledger_time();
    publish();
  }
  ledger_.unlock();
  if (starts && view.jobs.size() > 1) nudge_next();
  if (!starts && chosen && may_nudge) nudge(*chosen);
  ahead = llvm::count_if(
      view.jobs, [&](const Job& job) { return job.is_waiting() && job.arrived < entry_.job.arrived; });
  return starts;
}

void Lease::explain_wait() {
  const View view = look();
  // Waiting for a core is what -j does anyway.
  if (!has_free_core(view.jobs, entry_.job)) return;
  const Room room = machine().room();
  const Limit& limit = machine().limit();
  say(
      format("{0} waits for memory: it may need {1}, running compiles use {2}, {3} is free, and the limit is "
             "{4} ({5}); "
             "see `bridle status`",
             stored_text(entry_.name), show_bytes(entry_.job.predicted), show_bytes(memory_in_use(view.jobs)),
             show_bytes(std::max<Bytes>(std::min(room.free, limit.bytes - memory_in_use(view.jobs)), 0)),
             show_bytes(limit.bytes), limit.source));
  explained_ = true;
}

Lease::Turn Lease::wait_for_turn(Signals& signals, llvm::function_ref<Prediction()> predict,
                                 const std::optional<Leaving>& leaving) {
  if (leaving) entry_.job.passage = leaving->after ? Passage::possible : Passage::awaited;
  // Two jobs with different budgets can each think that the other is next, so a nudge is never passed on.
  bool was_nudged = false;
  size_t ahead = 0;
  const std::int64_t since = ledger_time();
  while (signals.ending() == 0) {
    if (entry_.job.passage != Passage::awaited && try_to_start(!was_nudged, ahead)) return Turn::here;
    Milliseconds period = polling_period(ahead);
    if (leaving) {
      const Milliseconds left = leaving->after.value_or(0ms) - Milliseconds(ledger_time() - since);
      const bool wants_to = left <= 0ms && (!leaving->is_worth_trying || leaving->is_worth_trying());
      if (wants_to && try_to_leave(leaving->most_in_flight)) return Turn::elsewhere;
      if (left > 0ms) period = std::min(period, left);
    }
    if (!explained_ && entry_.job.is_waiting() && ahead == 0 && ledger_time() - since > long_wait)
      explain_wait();
    const Signals::Arrived arrived = signals.take(period);
    was_nudged = arrived.nudge;
    if (is_guess_ && predict) entry_.job = with_better_guess(entry_.job, predict().peak);
    if (arrived.suspend) {
      set_stopped(true);
      Signals::suspend_self();
      set_stopped(false);
    }
  }
  return Turn::never;
}

void Lease::report_from_elsewhere(StringRef node, const TreeSample& sample) {
  entry_.job.used = sample.memory;
  store_text(entry_.stage, node);
  publish();
}

std::optional<Milliseconds> Lease::report(const TreeSample& sample) {
  const std::int64_t now = ledger_time();
  if (std::exchange(last_ticks_, sample.cpu_ticks) != sample.cpu_ticks || sample.is_runnable)
    last_busy_ = now;
  Job& job = entry_.job;
  const bool was_busy = !job.idle;
  job.idle = now - last_busy_ > idle_after;
  job.used = sample.memory;
  job.stopped = sample.is_stopped;
  entry_.heard = now;
  store_text(entry_.stage, sample.stage);
  if (!publish()) return longest_look;

  const View view = look();
  if (view.jobs.size() < 2 && threads_ == 1) return longest_look / 4;
  const Room room = machine().room();
  if (const auto youngest = next_to_give_way(view.jobs, room); youngest && view.slots[*youngest] == slot_)
    return std::nullopt;
  if (was_busy && job.idle) nudge_next();
  const Bytes headroom = capacity_for(view.jobs, room) - memory_in_use(view.jobs);
  if (threads_ > 1 && headroom < 0) return std::nullopt;
  const auto growing =
      llvm::count_if(view.jobs, [](const Job& other) { return other.is_running() && !other.idle; });
  return std::clamp(Milliseconds(headroom / (growth_each_millisecond * (growing + threads_))), shortest_look,
                    longest_look);
}

void Lease::need_only(Bytes memory) {
  entry_.job.predicted = memory;
  if (publish()) nudge_next();
}

void Lease::queue_again(Bytes reached) {
  Job& job = entry_.job;
  job.predicted /= std::exchange(threads_, 1);
  if (std::exchange(job.passage, Passage::none) == Passage::taken && publish()) nudge_next_to_leave();
  job = queued_again(job, reached);
  store_text(entry_.stage, "");
}

void Lease::set_stopped(bool stopped) {
  entry_.job.stopped = stopped;
  if (publish() && stopped) nudge_next();
}

}  // namespace bridle
