#include "commands/compile.h"

#include "commands/wrapper_output.h"
#include "recover/recovery.h"
#include "render/render.h"
#include "rewrite/split.h"
#include "skip/skip.h"
#include "system/console.h"
#include "system/files.h"
#include "system/process.h"

namespace bridle {
namespace {

// What cannot be read twice or needs the terminal is neither queued nor tried again, and nor is a mere
// question.
bool runs_plainly(const Command& command, const Context& context) {
  const auto is_stream = [](const std::string& path) {
    return path == "-" || (exists(path) && !is_regular_file(path));
  };
  return context.is_nested || command.mode() >= Mode::host_query || command.mode() == Mode::run ||
         llvm::any_of(command.sources(), is_stream);
}

Error check_output_is_no_source(const Command& command) {
  if (command.passes_through() || !command.has("-o")) return Error::success();
  const std::string output = command.value_of("-o");
  for (const std::string& source : command.sources()) {
    if (is_same_file(source, output) && is_regular_file(source))
      return fail("the output {0} is also a source", output);
  }
  return Error::success();
}

Expected<int> build(const Command& command, const Plan& plan, const Work& work, const Context& context,
                    Runner& runner) {
  const Way way =
      is_wrapped_compile(command, context.toolchain) ? choose_way(command, context, runner) : Way{};
  // Whatever the host compiler cannot build alone, nvcc has the last word on.
  const std::optional<Outcome> alone =
      way.without_nvcc ? if_possible(runner.run(*way.without_nvcc, context, {})) : std::nullopt;
  if (alone && alone->succeeded()) {
    runner.record().skipped_nvcc = true;
    return relay(*alone);
  }
  Outcome outcome = TRY(runner.run(plan, command, context, {.may_add_threads = true}));
  if (outcome.succeeded()) return relay(outcome);
  return recover(command, std::move(outcome), context, work.rewriter, runner);
}

Expected<int> run_one(const Work& work, size_t index, const Context& context, Runner& runner) {
  const Command& command = work.commands[index];
  const Plan& plan = work.plans[index];
  if (runs_plainly(command, context))
    return TRY(run_plan(plan, context.environment, {}, runner.signals())).status;
  const int status = TRY(build(command, plan, work, context, runner));
  JobRecord record = std::exchange(runner.record(), {});
  const Words sources = command.sources();
  record.name = sources.empty() ? job_name(command) : absolute_path(sources.front());
  record.status = status;
  record.quirks = command.quirks;
  append_to_journal(std::move(record), context.state);
  return status;
}

Expected<int> run_all(const Work& work, const Context& context, Runner& runner) {
  int status = 0;
  for (size_t index = 0; index < work.commands.size() && runner.signals().ending() == 0; ++index) {
    // Like GCC, report the errors of every source, but do not link after one.
    if (status != 0 && work.commands[index].links()) break;
    const int result = TRY(run_one(work, index, context, runner));
    if (status == 0) status = result;
  }
  return status;
}

}  // namespace

Expected<Work> Work::prepare(Command command, const Context& context) {
  TRY(check_output_is_no_source(command));
  Work work{TRY(Rewriter::load(context)), {},    {},
            scratch_path_for(context),    false, context.settings.warnings};
  const std::string asked_for = context.environment.get("TMPDIR");
  if (!asked_for.empty() && absolute_path(asked_for) != folder_of(work.object_folder) &&
      command.mode() < Mode::host_query) {
    work.notices.push_back(
        format("cannot write in TMPDIR ({0}), so using {1}", asked_for, folder_of(work.object_folder)));
  }
  work.commands = TRY(split_by_source(std::move(command), context, work.object_folder));
  work.uses_object_folder = work.commands.size() > 1 && work.commands.back().links();
  for (Command& part : work.commands) {
    for (std::string& notice : TRY(work.rewriter.rewrite(part))) {
      if (!llvm::is_contained(work.notices, notice)) work.notices.push_back(std::move(notice));
    }
    work.plans.push_back(
        TRY(render(part, context, format("{0}-{1}", work.object_folder, work.plans.size()))));
  }
  return work;
}

std::string Work::script() const {
  return as_script(plans, uses_object_folder ? Words{object_folder} : Words{});
}

Expected<Call> understand_quoted_call(const Words& words, StringRef subcommand,
                                      const Environment& environment) {
  const bool is_launcher = !words.empty() && name_of(words.front()) == "bridle";
  const ArrayRef<std::string> command = ArrayRef(words).drop_front(is_launcher ? 1 : 0);
  if (command.empty() || command.front().starts_with('-')) {
    return fail("name the compiler first, as in: bridle {0} bridle-nvcc -c main.cpp", subcommand);
  }
  const bool is_own = !is_launcher && command.front() == name_of(command.front());
  return understand_call(command.front(), is_own ? Naming::own_name : Naming::launched,
                         command.drop_front().vec(), environment);
}

Expected<int> compile(Call call) {
  const Context& context = call.context;
  if (TRY(answer_own_question(call))) return 0;
  const bool only_shows = !call.command.passes_through() && call.command.has("--show");
  const Work work = TRY(Work::prepare(std::move(call.command), context));
  if (!context.is_nested) {
    for (const std::string& notice : work.notices) say(notice);
  }
  if (only_shows) {
    print(work.script());
    return 0;
  }
  announce(work, context);

  const Plan& first = work.plans.front();
  if (work.plans.size() == 1 && first.steps.size() == 1 && !first.needs_scratch() &&
      runs_plainly(work.commands.front(), context)) {
    EnvironmentChanges changes = first.environment;
    if (context.environment.has("TMPDIR")) changes["TMPDIR"] = folder_of(first.scratch);
    return replace_process(first.steps.front(), context.environment.with(changes));
  }
  Signals signals;
  Runner runner(signals, work.object_folder);
  if (work.uses_object_folder) runner.object_folder();
  Expected<int> status = run_all(work, context, runner);
  remove_tree(work.object_folder);
  return status;
}

}  // namespace bridle
