#include "run/supervisor.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "run/guardian.h"
#include "run/leftovers.h"
#include "system/console.h"
#include "system/process.h"
#include "system/stream.h"

namespace bridle {
namespace {

using namespace std::chrono_literals;

constexpr Bytes larger_stack = gibibyte;
constexpr Milliseconds first_look = 20ms;
/// How long a compiler gets to tidy up after Ctrl-C.
constexpr Milliseconds grace = 1s;
constexpr double long_compile_seconds = 1800;

/// One process tree, from its start until all of it has gone.
class Step {
 public:
  Step(const Supervision& supervision, Signals& signals, Outcome& outcome)
      : supervision_(supervision), signals_(signals), outcome_(outcome) {}

  Error run(const Words& command, const Environment& environment, const Plan& plan,
            const Leftovers& leftovers) {
    std::optional<Guardian> guardian;
    if (is_apart()) {
      guardian.emplace(leftovers.list(supervision_.object_folder));
      output_ = TRY(Stream::pipe());
      errors_ = TRY(Stream::like(STDERR_FILENO));
    }
    child_ = TRY(spawn(command, environment,
                       {.output = output_.writer(),
                        .errors = errors_.writer(),
                        .own_group = is_apart(),
                        .group_report = guardian ? guardian->lifeline() : -1,
                        .signal_mask = &signals_.original_mask(),
                        .stack = plan.larger_stack ? larger_stack : 0}));
    output_.close_writer();
    errors_.close_writer();
    if (supervision_.meanwhile) supervision_.meanwhile();
    watch();
    // A driver that was killed leaves its stage running.
    if (!outcome_.succeeded() && is_apart()) send(SIGKILL);
    collect_rest(outcome_.succeeded() ? 20ms : grace);
    return Error::success();
  }

 private:
  bool is_apart() const { return supervision_.lease != nullptr; }
  void send(int signal) const { ::kill(is_apart() ? -child_ : child_, signal); }

  void wait_until(Clock::time_point deadline) {
    std::array<pollfd, 3> sources{
        {{signals_.descriptor(), POLLIN, 0}, {output_.reader(), POLLIN, 0}, {errors_.reader(), POLLIN, 0}}};
    const Milliseconds left = std::chrono::ceil<Milliseconds>(deadline - Clock::now());
    ::poll(sources.data(), sources.size(), static_cast<int>(std::max(left, 0ms).count()));
    output_.drain(outcome_.output);
    errors_.drain(outcome_.errors);
    if (signals_.take().suspend) suspend();
  }

  void suspend() {
    if (is_apart()) {
      send(SIGSTOP);
      supervision_.lease->set_stopped(true);
    }
    Signals::suspend_self();
    if (is_apart()) {
      supervision_.lease->set_stopped(false);
      send(SIGCONT);
    }
  }

  bool reap() {
    int status = 0;
    rusage usage{};
    if (::wait4(child_, &status, WNOHANG, &usage) == 0) return false;
    outcome_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (outcome_.succeeded()) outcome_.hung = outcome_.stalled = outcome_.gave_way = false;
    // A peak between two looks shows only here, but with the pages of the program itself counted in.
    outcome_.largest_process = std::max(outcome_.largest_process, usage.ru_maxrss * kibibyte * 7 / 8);
    outcome_.peak = std::max(outcome_.peak, outcome_.largest_process);
    return true;
  }

  void watch() {
    Milliseconds period = first_look;
    Clock::time_point last_look = Clock::now();
    bool passed_on = false;
    while (!reap()) {
      wait_until(last_look + period);
      if (signals_.ending() != 0 && !std::exchange(passed_on, true)) {
        send(signals_.ending());
        send(SIGCONT);
        last_look = Clock::now();
        period = grace;
      }
      if (Clock::now() < last_look + period) continue;
      // A gap much longer than was asked for is time that bridle spent stopped.
      const std::chrono::duration<double> passed =
          std::min<Clock::duration>(Clock::now() - last_look, period + 250ms);
      last_look = Clock::now();
      if (passed_on && is_apart()) send(SIGKILL);
      period = is_apart() && !passed_on ? look(passed.count()) : grace;
    }
  }

  Milliseconds look(double seconds_passed) {
    const TreeSample sample = sample_tree(child_);
    const double before = outcome_.seconds;
    if (!sample.is_stopped) outcome_.seconds += seconds_passed;
    outcome_.peak = std::max(outcome_.peak, sample.memory);
    outcome_.peak_address_space = std::max(outcome_.peak_address_space, sample.address_space);
    if (sample.memory != last_sample_.memory || sample.stage != last_sample_.stage)
      last_change_ = outcome_.seconds;
    last_sample_ = sample;
    if (!outcome_.hung && sample.memory > 0) outcome_.stage = sample.stage;

    const std::optional<Milliseconds> period = supervision_.lease->report(sample);
    if (supervision_.observer) supervision_.observer(sample);
    outcome_.gave_way |= !period || sample.memory > supervision_.ceiling.value_or(sample.memory);
    outcome_.hung |= supervision_.time_limit && outcome_.seconds > *supervision_.time_limit;
    if (!outcome_.hung && supervision_.stall_limit &&
        outcome_.seconds - last_change_ > *supervision_.stall_limit)
      outcome_.hung = outcome_.stalled = true;
    if (outcome_.gave_way || outcome_.hung) send(SIGKILL);
    if (before < long_compile_seconds && outcome_.seconds >= long_compile_seconds) {
      say(
          format("{0} has been compiling for {1:f0} minutes, now in {2}; BRIDLE_HANG_SECONDS would end it "
                 "and look for a cure",
                 supervision_.name, long_compile_seconds / 60, sample.stage));
    }
    return period.value_or(grace);
  }

  // The streams close when the last process of the tree has gone, unless one of them is a server.
  void collect_rest(Milliseconds patience) {
    const Clock::time_point deadline = Clock::now() + patience;
    while ((output_.reader() >= 0 || errors_.reader() >= 0) && Clock::now() < deadline) wait_until(deadline);
  }

  const Supervision& supervision_;
  Signals& signals_;
  Outcome& outcome_;
  Stream output_;
  Stream errors_;
  pid_t child_ = 0;
  TreeSample last_sample_;
  double last_change_ = outcome_.seconds;
};

}  // namespace

Expected<Outcome> run_plan(const Plan& plan, const Environment& environment, const Supervision& supervision,
                           Signals& signals) {
  Leftovers leftovers(plan);
  EnvironmentChanges changes = plan.environment;
  if (TRY(leftovers.make_scratch()) && !plan.is_cached) changes["TMPDIR"] = plan.scratch;
  const Environment for_steps = environment.with(changes);
  Outcome outcome;
  for (const Words& command : plan.steps) {
    if (Error problem = Step(supervision, signals, outcome).run(command, for_steps, plan, leftovers)) {
      leftovers.remove_outputs();
      return problem;
    }
    if (signals.ending() != 0) outcome.status = 128 + signals.ending();
    if (!outcome.succeeded()) {
      outcome.disk_full = leftovers.scratch_is_full();
      leftovers.remove_outputs();
      break;
    }
  }
  return outcome;
}

}  // namespace bridle
