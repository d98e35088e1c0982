#include "exec/local_backend.h"

#include "system/console.h"
#include "system/files.h"
#include "system/log.h"

namespace bridle {
namespace {

using namespace std::chrono_literals;

/// How long a compiler gets to tidy up after Ctrl-C.
constexpr Milliseconds time_to_tidy_up = 1s;
constexpr double long_compile_seconds = 1800;
/// Smaller scratch files do not make other compiles wait.
constexpr Bytes least_text = 256 * kibibyte;
constexpr Milliseconds pause_after_refused_fork = 100ms;

}  // namespace

LocalBackend::LocalBackend(const Graph& graph, const Context& context, Services services)
    : graph_(graph),
      context_(context),
      services_(std::move(services)),
      workspace_(graph, services_.object_folder, services_.admission.queue().folder()),
      environment_(graph.environment_from(context.environment)),
      starter_({graph, environment_, services_.signals, workspace_, services_.snapshots, services_.streams,
                services_.wants_records || services_.is_compared, !context.is_forwarded, services_.fixed_id}),
      runs_(graph.steps.size()),
      results_(graph.steps.size()) {
  if (services_.cache != nullptr)
    cache_.emplace(*services_.cache, graph, environment_, [this] { return workspace_.open(); });
}

Error LocalBackend::begin(const RunOptions& options, ArrayRef<size_t> done) {
  options_ = options;
  if (!options_.time_limit) options_.time_limit = context_.settings.hang_seconds;
  for (size_t index = 0; index < runs_.size(); ++index) {
    if (llvm::is_contained(done, index)) continue;
    results_[index].reset();
    runs_[index].first_digest.clear();
    runs_[index].queued = 0;
  }
  attempt_ = {.queued = journal_time()};
  seconds_ = 0;
  watched_ = Clock::now();
  workspace_.reset();
  return Error::success();
}

Error LocalBackend::write_inputs() {
  TRY(workspace_.open());
  if (!workspace().has_scratch_folder()) environment_ = graph_.environment_from(context_.environment, false);
  return cache_ ? cache_->write_outputs(true) : Error::success();
}

bool LocalBackend::has_processes() const {
  return llvm::any_of(runs_, [](const Run& run) { return run.process != nullptr; });
}

size_t LocalBackend::count_leases() const {
  return llvm::count_if(runs_, [](const Run& run) { return run.process && run.process->has_lease(); });
}

Bytes LocalBackend::largest_input(const Step& step) const {
  Bytes largest = 0;
  for (const std::string& path : step.inputs)
    largest = std::max(largest, cache_ ? cache_->size_of(path) : size_of_file(path));
  return largest;
}

Request LocalBackend::request_for(size_t index) {
  const Step& step = graph_.steps[index];
  Request request =
      services_.admission.request_for(step, largest_input(step), options_, runs_[index].least_memory);
  request.holds_text = scratch_bytes_ > least_text;
  request.makes_text = step.is(StageKind::preprocess) && !request.holds_text;
  request.own_processes = workspace_.has_guardian() ? 2 : 1;
  if (request.holds_text && workspace().is_in_memory()) request.temporary_files_in_memory = scratch_bytes_;
  return request;
}

void LocalBackend::look_up(const Action& action) {
  const Step& step = graph_.steps[action.step];
  StageCache::Finding finding;
  if (cache_ && !is_confirmed(step)) finding = cache_->look_up(step, !action.is_early);
  if (!finding.hit)
    return events_.push_back(
        {finding.needs_late_input ? Event::Kind::undecided : Event::Kind::missed, action.step});
  runs_[action.step].started = journal_time();
  conclude(action.step,
           {.output = Spool(finding.hit->output),
            .errors = Spool(finding.hit->errors),
            .was_cached = true,
            .usage = {.cpu_seconds = finding.hit->cpu_seconds}},
           std::nullopt);
}

Error LocalBackend::start(size_t index, std::unique_ptr<Lease> lease, bool is_early) {
  Run& run = runs_[index];
  const Step& step = graph_.steps[index];
  TRY(write_inputs());
  if (options_.bound.memory > 0) {
    Queue& queue = services_.admission.queue();
    run.available = std::min(queue.budget(), queue.machine().room().free + memory_in_use(queue.read().jobs));
  }
  run.overlapped = lease && count_leases() > 0;
  for (Run& other : runs_) other.overlapped |= run.overlapped && other.process;
  run.start.is_early = is_early;
  run.start.larger_stack = options_.larger_stack;
  run.start.has_fixed_ids = services_.is_compared || is_confirmed(step);
  run.start.may_use_snapshot &= !options_.is_trial;
  run.started = journal_time();
  if (attempt_.started == 0) attempt_.started = run.started;
  run.process = std::make_unique<StageProcess>(TRY(starter_.start(index, run.start)), std::move(lease),
                                               step.stage != nullptr ? step.stage->name : "");
  run.process->follow(ServedProcesses::of(step.command, environment_));
  events_.push_back({Event::Kind::started, index});
  return Error::success();
}

Error LocalBackend::start_or_postpone(size_t index, std::unique_ptr<Lease> lease) {
  Error problem = start(index, std::move(lease), false);
  if (!problem.isA<ForkRefused>()) {
    refused_since_.reset();
    return problem;
  }
  const auto will_end = [](const Reservation& job) { return job.is_running() && !job.stopped; };
  if (!refused_since_ || has_processes() || llvm::any_of(services_.admission.queue().read().jobs, will_end))
    refused_since_ = Clock::now();
  if (Clock::now() - *refused_since_ > patience_for_fork) return problem;
  drop_error(std::move(problem));
  postponed_.push_back(index);
  return Error::success();
}

Error LocalBackend::offer(const Action& action) {
  const bool is_asked_for = std::cmp_less(count_leases(), graph_.threads);
  const Request request = request_for(action.step);
  std::unique_ptr<Lease> lease;
  // Only the library can hold a step back from its late input.
  if (!action.is_early || can_observe(graph_.steps[action.step].command.front()))
    lease = services_.admission.try_on_idle_core(request, is_asked_for);
  runs_[action.step].start.predicted = request.prediction.peak;
  // With too few processes or descriptors for an overlap, it can still run in its turn.
  if (lease && succeeds(start(action.step, std::move(lease), action.is_early))) return Error::success();
  events_.push_back({Event::Kind::declined, action.step});
  return Error::success();
}

Error LocalBackend::perform(const Action& action) {
  using Kind = Action::Kind;
  if (action.kind == Kind::look_up) return look_up(action), Error::success();
  Run& run = runs_[action.step];
  if (action.kind == Kind::start) return start_or_postpone(action.step, nullptr);
  if (action.kind == Kind::offer) return offer(action);
  if (action.kind == Kind::supply) {
    run.start.is_early = false;
    TRY(write_inputs());
    return starter_.supply(action.step);
  }
  if (action.kind == Kind::stop) run.process->kill(StageProcess::Verdict::evicted);
  if (action.kind == Kind::queue) {
    queued_ = action.step;
    run.queued = journal_time();
  }
  return Error::success();
}

Error LocalBackend::try_queued_step(bool was_nudged) {
  if (!queued_) return Error::success();
  const size_t index = *queued_;
  Request request = request_for(index);
  if (adjust_request) adjust_request(index, request);
  runs_[index].start.predicted = request.prediction.peak;
  if (std::unique_ptr<Lease> lease =
          services_.admission.try_in_turn(graph_.steps[index], request, was_nudged)) {
    queued_.reset();
    return start_or_postpone(index, std::move(lease));
  }
  const bool must_leave = request.remote == RemoteState::required;
  if (count_leases() > 0 && (must_leave || services_.admission.waiting()->waits_for_memory()))
    is_crowded_ = true;
  return Error::success();
}

Expected<std::vector<Event>> LocalBackend::next_events() {
  TRY(try_queued_step(false));
  if (!events_.empty()) return std::exchange(events_, {});
  services_.admission.settle(count_leases(), std::exchange(has_freed_room_, false));
  if (std::exchange(is_crowded_, false)) events_.push_back({Event::Kind::crowded});
  // These take time that the compiler need not wait for.
  if (cache_) drop_error(cache_->write_entries());
  services_.job.find_origin();
  const bool was_nudged = wait().nudge;
  watch();
  if (services_.signals.ending() != 0) return std::vector<Event>{{Event::Kind::interrupted}};
  for (const size_t index : std::exchange(postponed_, {})) events_.push_back({Event::Kind::repeat, index});
  if (was_nudged) TRY(try_queued_step(true));
  events_.push_back({Event::Kind::tick});
  return std::exchange(events_, {});
}

Signals::Arrived LocalBackend::wait() {
  const Lease* waiting = services_.admission.waiting();
  Clock::time_point deadline =
      Clock::now() + std::min(waiting != nullptr ? waiting->polling_period() : 1s, longest_wait);
  if (!postponed_.empty()) deadline = std::min(deadline, Clock::now() + pause_after_refused_fork);
  std::vector<const Child*> children;
  for (const Run& run : runs_) {
    if (!run.process) continue;
    children.push_back(&run.process->child());
    deadline = std::min(deadline, run.process->next_sample());
  }
  wait_for_news(children, &services_.signals, deadline - Clock::now());
  const Signals::Arrived arrived = services_.signals.take();
  if (arrived.suspend) {
    set_stopped(true);
    Signals::suspend_self();
    set_stopped(false);
  }
  return arrived;
}

void LocalBackend::set_stopped(bool stopped) {
  for (const Run& run : runs_) {
    if (run.process) run.process->set_stopped(stopped);
  }
  if (Lease* waiting = services_.admission.waiting()) waiting->set_stopped(stopped);
}

StageProcess::Limits LocalBackend::limits_for(size_t index) {
  const Run& run = runs_[index];
  const Step& step = graph_.steps[index];
  StageProcess::Limits limits;
  // One that cannot leave must be let finish.
  if (!step.is_light() && run.least_memory <= ceiling.value_or(0)) limits.ceiling = ceiling;
  // One that waits for its input stands still.
  if (!run.start.is_early) limits.stall_seconds = options_.stall_limit;
  const TrialBound& bound = options_.bound;
  if (bound.memory == 0 || step.kind == Step::Kind::helper) return limits;
  if (!bound.has_measured_stage || step.stage != bound.measured_stage) {
    limits.most_memory = std::max(bound.memory, trial_bound_factor * run.start.predicted);
    return limits;
  }
  const Bytes what_failed_had = bound.memory / trial_bound_factor;
  limits.most_memory = std::clamp(run.available * 7 / 8, 2 * what_failed_had, bound.memory);
  if (!run.start.is_early) limits.most_seconds = bound.seconds;
  return limits;
}

void LocalBackend::watch() {
  const double before = seconds_;
  double longest_step = 0;
  Bytes memory = 0;
  for (const auto& [index, run] : llvm::enumerate(runs_)) {
    if (!run.process) continue;
    const double so_far = run.process->usage().seconds;
    const bool has_ended = run.process->update(limits_for(index));
    longest_step = std::max(longest_step, run.process->usage().seconds - so_far);
    memory += run.process->memory();
    if (has_ended) reap(index);
  }
  if (longest_step == 0) return;
  // Each of several steps counts its own time, in which the same seconds pass.
  seconds_ +=
      std::min(longest_step,
               std::chrono::duration<double>(Clock::now() - std::exchange(watched_, Clock::now())).count());
  attempt_.add_sample(journal_time(), memory);
  attempt_.peak = std::max(attempt_.peak, memory);
  if (services_.observer) services_.observer(memory);
  if (options_.on_progress != nullptr) (*options_.on_progress)(seconds_);

  const auto oldest = llvm::find_if(runs_, [](const Run& run) { return run.process != nullptr; });
  if (oldest == runs_.end()) return;
  if (options_.time_limit && seconds_ > *options_.time_limit)
    oldest->process->kill(StageProcess::Verdict::hung);
  if (before < long_compile_seconds && seconds_ >= long_compile_seconds) {
    say(
        format("{0} has been compiling for {1:f0} minutes, now in {2}; BRIDLE_HANG_SECONDS would end it and "
               "look for a cure",
               services_.admission.name(), long_compile_seconds / 60, oldest->process->usage().largest));
  }
}

void LocalBackend::end_processes() {
  const int signal = services_.signals.ending();
  for (const Run& run : runs_) {
    if (run.process) run.process->child().send(signal != 0 ? signal : SIGKILL);
    if (run.process) run.process->child().send(SIGCONT);
  }
  const Clock::time_point deadline = Clock::now() + time_to_tidy_up;
  for (const auto& [index, run] : llvm::enumerate(runs_)) {
    if (!run.process) continue;
    Child& child = run.process->child();
    child.wait_for_end(std::chrono::ceil<Milliseconds>(deadline - Clock::now()));
    child.send(SIGKILL);
    child.collect_rest(time_to_tidy_up);
    workspace_.forget_group(index);
    note_in_journal(index, {});
    run.process.reset();
    has_freed_room_ = true;
  }
  has_freed_room_ |= services_.admission.waiting() != nullptr;
  queued_.reset();
  postponed_.clear();
  events_.clear();
  services_.admission.stop_waiting();
  services_.admission.settle(0, std::exchange(has_freed_room_, false));
}

Expected<Outcome> LocalBackend::end() {
  end_processes();
  Outcome outcome = outcome_of(graph_, results_);
  outcome.had_company = had_company_;
  outcome.seconds += seconds_;
  if (services_.signals.ending() != 0) outcome.status = 128 + services_.signals.ending();
  if (cache_) {
    // A later attempt may go on from here.
    TRY(cache_->write_outputs(!outcome.succeeded()));
    append(outcome.further_files, cache_->further_files());
    if (Error problem = cache_->write_entries())
      services_.job.why_uncached = llvm::toString(std::move(problem));
  }
  attempt_.ended = journal_time();
  if (attempt_.started == 0) attempt_.started = attempt_.ended;
  attempt_.status = outcome.status;
  services_.job.attempts.push_back(std::move(attempt_));
  Queue& queue = services_.admission.queue();
  if (queue.knows_machine()) services_.job.budget = std::max(services_.job.budget, queue.budget());
  return outcome;
}

}  // namespace bridle
