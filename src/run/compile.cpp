#include "run/compile.h"

#include "cache/listing_cache.h"
#include "cache/rules.h"
#include "parse/pattern.h"
#include "parse/words.h"
#include "plan/commands.h"
#include "remote/remote_backend.h"
#include "run/verify.h"
#include "skip/skip.h"
#include "system/files.h"
#include "system/log.h"
#include "system/packing.h"

namespace bridle {
namespace {

// Everything that goes into planning.
std::string identity_of(const Command& command, const Context& context, const RunOptions& options) {
  Workarounds workarounds = command.workarounds;
  workarounds.larger_stack = false;
  Words words{
      context.toolchain.program, context.settings.cache, write_actions({.workarounds = workarounds}),
      format("{0} {1} {2}", options.temporary_folder, command.losses.size(), context.settings.stages)};
  append(words, context.toolchain.host);
  append(words, context.environment.entries());
  for (const Argument& argument : command.arguments) append(words, carried_words(argument, command));
  return join_shell_words(words);
}

Context context_of_run(const Command& command, const Context& context, const RunOptions& options) {
  Context own = context_for(command, context);
  if (options.is_trial) own.settings.skip_nvcc = own.settings.verify = false;
  return own;
}

}  // namespace

Compile::Compile(Command command, const Context& context, const RunOptions& options, Signals& signals,
                 JobRecord& record, std::string object_folder)
    : command_(std::move(command)),
      context_(context_of_run(command_, context, options)),
      signals_(signals),
      record_(record),
      object_folder_(std::move(object_folder)),
      admission_(command_, context_, signals, !context.is_forwarded),
      snapshots_(context_, admission_.queue()) {}

Compile::~Compile() = default;

bool Compile::is_for(const Command& command, const Context& context, const RunOptions& options) const {
  return identity_ == identity_of(command, context_for(command, context), options);
}

bool Compile::can_resume() const {
  return backend_ && graph_->has_stages() &&
         llvm::none_of(graph_->outputs, [](const Output& output) { return output.draft.empty(); });
}

Error Compile::make_the_plan(const RunOptions& options) {
  if (context_.settings.stage_cache == 0) {
    why_no_cache_ = format("{0} turns the cache off", context_.settings.origins.at("stage_cache"));
  } else if (!command_.sources().empty()) {
    Expected<CacheFolder> folder = CacheFolder::open(context_.settings);
    folder ? void(cache_.emplace(std::move(*folder)))
           : void(why_no_cache_ = llvm::toString(folder.takeError()));
  }
  // Under a large -j, thousands of calls would otherwise ask their compilers at once.
  std::unique_ptr<Lease> lease;
  const std::string scratch = scratch_path_for(context_, options.temporary_folder);
  std::optional<LeftoverList> leftovers;
  const auto wait_for_room = [&]() -> Error {
    const Clock::time_point start = Clock::now();
    if (!lease) lease = admission_.wait_for_small_job(RemoteBackend::serves(command_, context_));
    if (const auto& node_folder = admission_.queue().folder(); node_folder && !leftovers)
      leftovers.emplace(*node_folder, Words{scratch});
    waited_to_plan_ += std::chrono::duration_cast<Milliseconds>(Clock::now() - start);
    return lease ? Error::success() : fail("bridle was interrupted");
  };
  const PlanTools tools{[&](const Graph& whole, PlanTools::Lister lister) {
                          return cached_listing(cache_ ? &*cache_ : nullptr, whole, context_.environment,
                                                lister, wait_for_room);
                        },
                        [&] { drop_error(wait_for_room()); }};
  Expected<Plan> plan = make_plan(command_, context_, scratch, tools);
  if (std::exchange(lease, nullptr)) admission_.settle(0, true);
  plan_ = std::make_unique<const Plan>(TRY(std::move(plan)));
  return Error::success();
}

void Compile::open_backend(const Graph& graph, bool is_reference) {
  // A module id from the cache ends with the process id of an earlier compile.
  const Words ids = is_reference
                        ? find_paths(escape_glob(graph.scratch) + "/*" + CacheRules::get().module_id_suffix)
                        : Words{};
  const std::int64_t fixed_id =
      ids.size() == 1 ? number_in(StringRef(read_start(ids.front())).rsplit('_').second) : 0;
  backend_.reset();
  done_.clear();
  graph_ = &graph;
  const bool may_park = context_.settings.snapshots && !context_.is_forwarded && !is_reference;
  backend_ = std::make_unique<LocalBackend>(
      graph, context_,
      LocalBackend::Services{.signals = signals_,
                             .admission = admission_,
                             .job = record_,
                             .cache = cache_ && !is_reference ? &*cache_ : nullptr,
                             .snapshots = may_park ? &snapshots_ : nullptr,
                             .object_folder = object_folder_,
                             .name_of_whole = command_.sources().empty() ? "link" : "compiler",
                             .is_compared = plan_->reference.has_value(),
                             .fixed_id = fixed_id});
}

Expected<Outcome> Compile::attempt(const RunOptions& options) {
  std::vector<size_t> not_to_run = done_;
  llvm::append_range(not_to_run, llvm::seq(graph_->count_through(options.last_stage), graph_->steps.size()));
  TRY(backend_->begin(options, done_));
  Scheduler scheduler(
      *graph_, context_.settings.parallel_archs && !context_.is_forwarded && options.claim != Claim::alone,
      not_to_run);
  std::optional<RemoteBackend> remote;
  if (RemoteBackend::serves(command_, context_))
    remote.emplace(*backend_, *graph_, command_, context_, admission_, signals_, waited_to_plan_);
  Error problem = drive(scheduler, remote ? static_cast<Backend&>(*remote) : *backend_);
  Expected<Outcome> outcome = backend_->end();
  if (problem || !outcome)
    return backend_->workspace().discard(), llvm::joinErrors(std::move(problem), outcome.takeError());
  done_ = scheduler.done();
  std::erase_if(done_, [&](size_t index) { return !backend_->results()[index]; });
  if (remote && outcome->succeeded() && !graph_->uses_external_cache) {
    double seconds = 0;
    for (const std::optional<StepResult>& result : backend_->results())
      seconds += result ? result->usage.seconds : 0;
    admission_.history().record_seconds(admission_.keys(), seconds);
  }
  const std::optional<size_t> failed = scheduler.first_failure();
  if (failed && signals_.ending() == 0 && !graph_->replaced.empty() &&
      graph_->steps[*failed].stage != nullptr && !outcome->hung) {
    StageDeath death{outcome->status, outcome->signal};
    outcome->errors.append(
        plan_->driver->report_failure(death, *graph_, graph_->steps[*failed], backend_->environment()));
    outcome->status = death.status;
  }
  return outcome;
}

Expected<Outcome> Compile::check_against_compiler(const Graph& whole, const Outcome& outcome,
                                                  const RunOptions& options) {
  const CompileResult own = TRY(CompileResult::take(*graph_, outcome));
  backend_->workspace().discard();
  for (const std::string& path : outcome.further_files) ::unlink(path.c_str());
  open_backend(whole, true);
  Outcome reference = TRY(attempt(options));
  if (signals_.ending() != 0) return reference;
  record_.verdict =
      verify(own, TRY(CompileResult::take(*graph_, reference)), job_name(command_), context_.state);
  // The stages know more of a failure.
  return record_.verdict == same_verdict && !outcome.succeeded() ? outcome : reference;
}

// The bridle behind the script knows what ran.
void Compile::take_forwarded_jobs() {
  Attempt& attempt = record_.attempts.back();
  std::vector<StageRun> stages;
  for (JobRecord& job : read_journal_lines(
           read_start(backend_->environment().get(forwarded_journal_variable), 16 * mebibyte))) {
    for (const Attempt& inner : job.attempts) llvm::append_range(stages, inner.stages);
    std::tie(record_.headers, record_.kernels, record_.device_code_size, record_.lacks_device_code) =
        std::tie(job.headers, job.kernels, job.device_code_size, job.lacks_device_code);
    if (!job.why_uncached.empty()) record_.why_uncached = job.why_uncached;
    if (record_.verdict != differs_verdict && !job.verdict.empty()) record_.verdict = job.verdict;
  }
  if (stages.empty()) {
    record_.why_uncached =
        "a script or a wrapper stands for the compiler, and bridle did not see it start one";
    if (cache_) cache_->count({{uncached_count + record_.why_uncached, 1}});
    return;
  }
  for (const StageRun& run : std::exchange(attempt.stages, stages))
    record_.own_cpu_seconds += run.cpu_seconds;
  for (const StageRun& run : stages) record_.own_cpu_seconds -= run.cpu_seconds;
}

Expected<Outcome> Compile::run(const RunOptions& options) {
  if (!plan_) {
    TRY(make_the_plan(options));
    if (signals_.ending() != 0) return Outcome{.status = 128 + signals_.ending()};
    if (!plan_->why_nvcc.empty()) record_.why_nvcc = plan_->why_nvcc;
    open_backend(plan_->alternatives.front(), false);
  }
  const std::string earlier_reason = std::exchange(record_.why_uncached, "");
  Outcome outcome = TRY(attempt(options));
  const bool may_skip = graph_ != &plan_->alternatives.back();
  record_.skipped_nvcc |= may_skip && outcome.succeeded();
  // Whatever the host compiler cannot build alone, nvcc has the last word on.
  if (may_skip && !outcome.succeeded() && signals_.ending() == 0) {
    record_.why_nvcc = why_nvcc_is_needed(outcome.errors.text());
    log_line("{0} needs nvcc, because {1}", job_name(command_), record_.why_nvcc);
    record_.headers.clear();
    open_backend(plan_->alternatives.back(), false);
    outcome = TRY(attempt(options));
  }
  const bool is_counted = outcome.succeeded() && !options.is_trial && !command_.sources().empty() &&
                          command_.mode() < Mode::preprocess;
  if (is_counted && !cache_) record_.why_uncached = why_no_cache_;
  if (is_counted && cache_ && !graph_->has_stages() && !graph_->uses_external_cache)
    record_.why_uncached = plan_->why_whole;
  if (is_counted && cache_ && !record_.why_uncached.empty())
    cache_->count({{uncached_count + record_.why_uncached, 1}});
  if (plan_->is_forwarded && !options.is_trial) take_forwarded_jobs();
  if (!is_counted) record_.why_uncached = earlier_reason;
  const std::optional<Graph>& reference = plan_->reference;
  if (reference && signals_.ending() == 0 && outcome.signal == 0 && !outcome.hung)
    outcome = TRY(check_against_compiler(*reference, outcome, options));
  const Workspace& workspace = backend_->workspace();
  Words outputs;
  for (const Output& output : graph_->outputs) outputs.push_back(output.path);
  if (outcome.succeeded()) return TRY(workspace.publish(outputs)), outcome;
  // After an error in the code, compilers leave the dependency file, and what the other sources gave.
  const bool is_error = outcome.signal == 0 && !outcome.hung && signals_.ending() == 0;
  const bool has_other_outputs = is_error && !command_.links() && command_.sources().size() > 1;
  Words left;
  for (const auto& [step, result] : llvm::zip(graph_->steps, backend_->results())) {
    if (!has_other_outputs || !result) continue;
    if (step.kind == Step::Kind::whole) left = outputs;
    if (result->status == 0) append(left, step.outputs);
  }
  workspace.discard(left);
  if (is_error) left.push_back(command_.dependency_file());
  drop_error(workspace.publish(left));
  identity_ = identity_of(command_, context_, options);
  return outcome;
}

}  // namespace bridle
