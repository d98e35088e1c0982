#include "run/runner.h"

#include "run/compile.h"
#include "system/files.h"

namespace bridle {

Runner::Runner(Signals& signals, std::string object_folder)
    : signals_(signals), object_folder_(std::move(object_folder)) {}

Runner::~Runner() = default;

const std::string& Runner::object_folder() const {
  make_folders(object_folder_);
  return object_folder_;
}

JobRecord Runner::take_record() {
  failed_.reset();
  const double before = std::exchange(recorded_cpu_seconds_, cpu_seconds_so_far());
  record_.own_cpu_seconds = std::max(record_.own_cpu_seconds + recorded_cpu_seconds_ - before, 0.0);
  return std::exchange(record_, {});
}

Expected<Outcome> Runner::run(const Command& command, const Context& context, const RunOptions& asked) {
  RunOptions options = asked;
  options.larger_stack = command.workarounds.larger_stack;
  const size_t attempts = record_.attempts.size();
  std::unique_ptr<Compile> compile = std::move(failed_);
  if (!compile || !compile->is_for(command, context, options)) {
    compile.reset();
    compile = std::make_unique<Compile>(command, context, options, signals_, record_, object_folder_);
  }
  Outcome outcome = TRY(compile->run(options));
  if (!outcome.succeeded() && !outcome.disk_full && compile->can_resume()) failed_ = std::move(compile);
  // Recovery also preprocesses, to look at the source, and that is no further compile.
  for (; command.mode() >= Mode::preprocess && attempts > 0 && record_.attempts.size() > attempts;
       record_.attempts.pop_back()) {
    for (const StageRun& run : record_.attempts.back().stages) record_.own_cpu_seconds += run.cpu_seconds;
  }
  return outcome;
}

Expected<int> run_plainly(const Graph& graph, const Environment& environment, Signals& signals) {
  Workspace workspace(graph);
  TRY(workspace.prepare());
  for (const Step& step : graph.steps) {
    const std::unique_ptr<Child> child = TRY(
        SpawnedChild::start(step.command, graph.environment_from(environment, workspace.has_scratch_folder()),
                            {.signal_mask = &signals.original_mask()}, Streams::as_given));
    for (bool has_passed_on = false; !child->update();) {
      wait_for_news(child.get(), &signals, std::chrono::seconds(1));
      if (signals.take().suspend) Signals::suspend_self();
      if (signals.ending() != 0 && !std::exchange(has_passed_on, true)) child->send(signals.ending());
    }
    if (const int status = signals.ending() != 0 ? 128 + signals.ending() : child->status())
      return workspace.discard(), status;
  }
  return 0;
}

}  // namespace bridle
