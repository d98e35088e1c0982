#include "run/runner.h"

#include "render/render.h"
#include "system/files.h"

namespace bridle {

std::string scratch_path_for(const Context& context, size_t rank) {
  const Words folders = temporary_folders(context.environment, rank + 1);
  return fresh_scratch_path(folders.empty() ? "/tmp" : folders.back());
}

std::string job_name(const Command& command) {
  const Words sources = command.sources();
  return sources.empty() ? "the link of " + name_of(command.output()) : name_of(sources.front());
}

const std::string& Runner::object_folder() const {
  make_folders(object_folder_);
  return object_folder_;
}

Expected<Outcome> Runner::run(const Command& command, const Context& context, const Setup& setup) {
  return run(TRY(render(command, context, scratch_path_for(context, setup.temporary_folder))), command,
             context, setup);
}

Expected<Outcome> Runner::run(const Plan& plan, const Command& command, const Context& context,
                              const Setup& setup) {
  History history(context.state.lasting);
  const JobKeys keys = JobKeys::of(command, context.toolchain);
  Prediction prediction = history.predict(keys);
  if (setup.least_memory > 0)
    prediction = {std::max(prediction.is_guess ? 0 : prediction.peak, setup.least_memory), false};
  const std::string name = job_name(command);
  Lease lease(context, name, prediction, setup.claim);
  const Supervision supervision{&lease, setup.time_limit ? setup.time_limit : context.settings.hang_seconds,
                                name, object_folder_};
  while (lease.wait_for_turn(signals_)) {
    Outcome outcome = TRY(run_plan(plan, context.environment, supervision, signals_));
    // A cache hit says nothing of what the compiler needs.
    history.record(keys, outcome.peak, outcome.succeeded() && plan.owns_temporary_files);
    outcome.had_company = lease.had_company();
    if (!outcome.gave_way) return outcome;
    lease.queue_again(outcome.peak);
  }
  Outcome interrupted;
  interrupted.status = 128 + signals_.ending();
  return interrupted;
}

}  // namespace bridle
