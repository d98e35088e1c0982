#pragma once

#include "cache/stage_cache.h"
#include "exec/admission.h"
#include "exec/journal.h"
#include "exec/outcome.h"
#include "exec/scheduler.h"
#include "exec/stage_process.h"
#include "exec/step_starter.h"
#include "graph/workspace.h"

namespace bridle {

/// Runs one graph's steps on this machine: from the cache, or as processes that admission has let in. It
/// leaves behind no process, no scratch file and no draft.
class LocalBackend : public Backend {
 public:
  /// All of these must outlive the backend.
  struct Services {
    Signals& signals;
    Admission& admission;
    JobRecord& job;
    /// Null where nothing is to be cached.
    CacheFolder* cache = nullptr;
    Snapshots* snapshots = nullptr;
    /// Also removed if bridle is killed.
    std::string object_folder;
    /// What the journal calls a step that is no stage.
    std::string name_of_whole = "compiler";
    Streams streams = streams_like_own();
    /// Each step is observed, and is given process ids that another run can have too.
    bool is_compared = false;
    std::int64_t fixed_id = 0;
    bool wants_records = false;
    /// It is told the memory in use.
    std::function<void(Bytes)> observer;
  };

  LocalBackend(const Graph& graph, const Context& context, Services services);

  /// Before each attempt. A later one keeps the results of the steps in `done`.
  Error begin(const RunOptions& options, ArrayRef<size_t> done);
  Error perform(const Action& action) override;
  Expected<std::vector<Event>> next_events() override;
  /// Ends what still runs, and writes the attempt into the job's record.
  Expected<Outcome> end();

  /// A step has run elsewhere. `inputs` are its observations, where all of them hold here.
  void take_result(size_t index, StepResult result, std::optional<Observations> inputs, std::int64_t started);
  /// Called for the step in the queue each time that it asks, and before it is made to wait.
  std::function<void(size_t index, Request& request)> adjust_request;
  /// A step that outgrows this is evicted, because it can run elsewhere.
  std::optional<Bytes> ceiling;
  /// `next_events` returns after this at the latest.
  Milliseconds longest_wait = std::chrono::hours(1);

  /// Makes the scratch folder, with all that the steps so far have given.
  Error write_inputs();
  const Workspace& workspace() const { return workspace_.workspace(); }
  const Environment& environment() const { return environment_; }
  const RunOptions& options() const { return options_; }
  ArrayRef<std::optional<StepResult>> results() const { return results_; }
  Request request_for(size_t index);
  std::optional<size_t> queued_step() const { return queued_; }
  bool has_processes() const;

 private:
  struct Run {
    std::unique_ptr<StageProcess> process;
    StartOptions start;
    /// It runs or ran beside another step of the graph.
    bool overlapped = false;
    /// What it had reached when it was evicted, and a margin.
    Bytes least_memory = 0;
    /// The memory that the node could give it when it started, if it is a trial.
    Bytes available = 0;
    /// Of the outputs of a first run that a second must confirm.
    std::string first_digest;
    std::int64_t queued = 0;
    std::int64_t started = 0;
  };

  // Actions and waiting, in local_backend.cpp.
  void look_up(const Action& action);
  Error start(size_t index, std::unique_ptr<Lease> lease, bool is_early);
  Error start_or_postpone(size_t index, std::unique_ptr<Lease> lease);
  Error offer(const Action& action);
  Error try_queued_step(bool was_nudged);
  Signals::Arrived wait();
  void set_stopped(bool stopped);
  void watch();
  void end_processes();
  size_t count_leases() const;
  Bytes largest_input(const Step& step) const;
  StageProcess::Limits limits_for(size_t index);

  // What becomes of a step that has ended, in local_results.cpp.
  void reap(size_t index);
  void evict(size_t index, const Usage& usage);
  std::string reason_to_repeat(size_t index, const Child& child, StepResult& result);
  bool is_confirmed(const Step& step) const;
  void keep_in_cache(size_t index, const StepResult& result, std::optional<Observations> inputs);
  void note_in_journal(size_t index, const StepResult& result);
  void conclude(size_t index, StepResult result, std::optional<Observations> inputs);

  const Graph& graph_;
  const Context& context_;
  Services services_;
  GuardedWorkspace workspace_;
  Environment environment_;
  StepStarter starter_;
  std::optional<StageCache> cache_;

  RunOptions options_;
  std::vector<Run> runs_;
  std::vector<std::optional<StepResult>> results_;
  std::vector<Event> events_;
  std::optional<size_t> queued_;
  /// The steps whose fork was refused, and since when nothing has run that could make room for them.
  std::vector<size_t> postponed_;
  std::optional<Clock::time_point> refused_since_;
  /// What the steps that ran have written into the scratch folder.
  Bytes scratch_bytes_ = 0;
  Attempt attempt_;
  double seconds_ = 0;
  Clock::time_point watched_;
  bool is_crowded_ = false;
  bool had_company_ = false;
  bool has_freed_room_ = false;
};

}  // namespace bridle
