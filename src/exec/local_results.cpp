#include "exec/code_sizes.h"
#include "exec/local_backend.h"
#include "snapshot/forked_stage.h"
#include "system/digest.h"
#include "system/files.h"
#include "system/log.h"

namespace bridle {
namespace {

Words outputs_of(const Graph& graph, const Step& step) {
  Words places = step.outputs;
  for (const Output& output : step.kind == Step::Kind::whole ? graph.outputs : std::vector<Output>{})
    places.push_back(output.path);
  for (std::string& path : places) path = graph.place_of(path);
  return places;
}

std::string digest_of_outputs(const Graph& graph, const Step& step) {
  Digest digest;
  for (const std::string& path : outputs_of(graph, step)) {
    if (const auto file = is_regular_file(path) ? if_possible(map_file(path)) : std::nullopt)
      digest.add((*file)->getBuffer());
  }
  return digest.text();
}

// fatbinary, for one, does not check what it writes.
void fail_if_output_is_cut_short(const Graph& graph, const Step& step, StepResult& result) {
  if (!result.record || result.record->failed_writes.empty()) return;
  const Words outputs = outputs_of(graph, step);
  const std::string scratch = real_path(graph.scratch);
  for (const std::string& path : result.record->failed_writes) {
    const bool is_temporary = is_within(path, scratch);
    result.disk_full |= is_temporary;
    const auto is_this = [&](const std::string& output) { return is_same_file(output, path); };
    if (result.status != 0 || !(is_temporary || llvm::any_of(outputs, is_this))) continue;
    result.status = 1;
    result.errors.append(format("{0}: error: cannot write all of its output: {1}\n",
                                name_of(step.command.front()), result.record->write_problem));
  }
}

}  // namespace

bool LocalBackend::is_confirmed(const Step& step) const {
  return options_.must_confirm && step.kind != Step::Kind::helper &&
         (step.stage == nullptr || options_.confirmed_stage == nullptr ||
          step.stage == options_.confirmed_stage);
}

void LocalBackend::reap(size_t index) {
  Run& run = runs_[index];
  const std::unique_ptr<StageProcess> process = std::move(run.process);
  const Child& child = process->child();
  workspace_.forget_group(index);
  has_freed_room_ |= process->has_lease();
  if (process->has_lease() && process->forked() == nullptr)
    services_.job.own_cpu_seconds -= child.cpu_seconds();
  had_company_ |= process->had_company();
  using Verdict = StageProcess::Verdict;
  const Verdict verdict = process->verdict();
  // Stages that bridle chose to overlap must not be why a compile fails, even with recovery off.
  const bool died_of_overlap = verdict == Verdict::none && child.fatal_signal() == SIGKILL &&
                               run.overlapped && context_.settings.recover == Level::off;
  if (verdict == Verdict::evicted || died_of_overlap) return evict(index, process->usage());

  StepResult result{.output = child.output,
                    .errors = child.errors,
                    .status = child.status(),
                    .signal = child.fatal_signal(),
                    .hung = verdict != Verdict::none,
                    .stalled = verdict == Verdict::stalled,
                    .passed_bound = verdict == Verdict::passed_bound,
                    .disk_full = child.status() != 0 && workspace().is_full(),
                    .usage = process->usage(),
                    .record = starter_.record_of(index)};
  fail_if_output_is_cut_short(graph_, graph_.steps[index], result);
  const std::string reason = result.hung ? "" : reason_to_repeat(index, child, result);
  if (reason.empty()) return conclude(index, std::move(result), std::nullopt);
  log_line("{0} runs again, because {1}\n{2}", graph_.steps[index].label(), reason,
           StringRef(result.errors.text()).take_back(8 * kibibyte));
  note_in_journal(index, result);
  events_.push_back({Event::Kind::repeat, index});
}

std::string LocalBackend::reason_to_repeat(size_t index, const Child& child, StepResult& result) {
  Run& run = runs_[index];
  const Step& step = graph_.steps[index];
  if (const auto* forked = dynamic_cast<const ForkedStage*>(&child)) {
    std::string doubt = forked->doubt(outputs_of(graph_, step));
    if (step.is(StageKind::clang_pass) && result.record && result.record->has_formatted_time)
      doubt = "it may use the time of its source, which a snapshot does not know";
    run.start.may_use_snapshot = doubt.empty();
    if (!doubt.empty()) return doubt;
  }
  const bool is_unseen = result.record && !result.record->gap.empty();
  if (is_unseen && run.start.is_early) return "it may have looked for its late input too soon";
  Words drafts = outputs_of(graph_, step);
  std::erase_if(drafts, [&](const std::string& place) {
    return llvm::none_of(graph_.outputs, [&](const Output& output) { return output.draft == place; });
  });
  // Programs that the library has not entered see other files than those that it has.
  if (is_unseen && !drafts.empty() && !run.start.writes_in_place) {
    for (const std::string& draft : drafts) ::unlink(draft.c_str());
    run.start.writes_in_place = true;
    return result.record->gap;
  }
  if (result.status != 0 || !is_confirmed(step)) return "";
  const std::string digest = digest_of_outputs(graph_, step);
  if (run.first_digest.empty()) return run.first_digest = digest, "one success after a crash could be luck";
  const bool uses_time = result.record && result.record->has_formatted_time &&
                         !step.is(StageKind::front_end) && step.stage != nullptr;
  result.disagrees = digest != run.first_digest && !uses_time;
  if (result.disagrees) result.status = 1;
  return "";
}

void LocalBackend::evict(size_t index, const Usage& usage) {
  Run& run = runs_[index];
  events_.push_back({Event::Kind::evicted, index});
  const auto has_failed = [](const std::optional<StepResult>& result) {
    return result && result->status != 0;
  };
  if (llvm::any_of(ArrayRef(results_).take_front(index), has_failed))
    return note_in_journal(index, {.usage = usage});
  log_line("{0} was evicted at {1} MiB", graph_.steps[index].label(), usage.peak / mebibyte);
  run.least_memory = std::max(run.least_memory, (usage.peak * 5 / 4) + 1);
  run.start.may_use_snapshot = false;
  services_.admission.learn(graph_.steps[index], largest_input(graph_.steps[index]), usage.peak,
                            std::nullopt);
  Attempt lost{.queued = run.queued != 0 ? run.queued : run.started,
               .started = run.started,
               .ended = journal_time(),
               .peak = usage.peak,
               .status = 128 + SIGKILL,
               .was_evicted = true};
  if (attempt_.stages.empty()) lost.memory = std::exchange(attempt_, {.queued = journal_time()}).memory;
  note_in_journal(index, {.usage = usage});
  lost.stages.push_back(attempt_.stages.back());
  attempt_.stages.pop_back();
  services_.job.attempts.push_back(std::move(lost));
}

void LocalBackend::take_result(size_t index, StepResult result, std::optional<Observations> inputs,
                               std::int64_t started) {
  if (attempt_.started == 0) attempt_.started = started;
  runs_[index].started = started;
  if (queued_ == index) queued_.reset();
  watched_ = Clock::now();
  conclude(index, std::move(result), std::move(inputs));
}

void LocalBackend::keep_in_cache(size_t index, const StepResult& result, std::optional<Observations> inputs) {
  const Step& step = graph_.steps[index];
  if (!cache_) return;
  cache_->note_run(step);
  if (result.status != 0 || (step.stage != nullptr ? !step.stage->is_cached : !step.is_cacheable)) return;
  const auto store = [&]() -> Error {
    const bool is_helper = step.kind == Step::Kind::helper;
    if (!step.is_cacheable) return fail("its output is no plain file");
    if (graph_.is_in_scratch(step.command.front()))
      return fail("a quirk or a cure filters its preprocessed text");
    if (!result.record && !is_helper)
      return fail("a stage is linked statically, or bridle's library is missing");
    // A stage may not notice that it has written only a part.
    if (workspace().is_full()) return fail("the temporary folder is full");
    if (!result.errors.is_whole_in_memory() || !result.output.is_whole_in_memory())
      return fail("its messages are too long");
    if (!inputs && !result.machine.empty()) return fail("it ran on a node that has other files");
    const Record record = result.record.value_or(Record{});
    if (!inputs) inputs = TRY(cache_->seal(record));
    return cache_->store(step, record, std::move(*inputs),
                         {result.output.text(), result.errors.text(), result.usage.cpu_seconds});
  };
  if (Error problem = store()) {
    const std::string reason = llvm::toString(std::move(problem));
    log_line("cache: {0} is not kept, because {1}", step.label(), reason);
    if (step.stage != nullptr) services_.job.why_uncached = reason;
  }
}

void LocalBackend::note_in_journal(size_t index, const StepResult& result) {
  const Run& run = runs_[index];
  const Step& step = graph_.steps[index];
  if (step.kind == Step::Kind::helper) return;
  attempt_.peak = std::max(attempt_.peak, result.usage.peak);
  if (!result.machine.empty()) attempt_.node = result.machine;
  attempt_.stages.push_back({.name = step.stage != nullptr ? step.stage->name : services_.name_of_whole,
                             .target = step.target,
                             .queued = run.queued != 0 ? run.queued : run.started,
                             .started = run.started,
                             .ended = journal_time(),
                             .cpu_seconds = result.was_cached ? 0 : result.usage.cpu_seconds,
                             .peak = result.usage.peak,
                             .was_cached = result.was_cached,
                             .saved_seconds = result.was_cached ? result.usage.cpu_seconds : 0});
}

void LocalBackend::conclude(size_t index, StepResult result, std::optional<Observations> inputs) {
  const Step& step = graph_.steps[index];
  note_in_journal(index, result);
  if (!result.was_cached) {
    log_line("{0} ended with status {1} after {2:f2} s", step.title(), result.status, result.usage.seconds);
    // A hit in ccache says nothing of what the compiler needs.
    const bool has_finished = result.status == 0 && !graph_.uses_external_cache;
    // What a trial has reached says nothing of the user's command.
    if (step.kind != Step::Kind::helper && !result.passed_bound)
      services_.admission.learn(step, largest_input(step), result.usage.peak,
                                has_finished ? std::optional(result.usage.seconds) : std::nullopt);
    for (const std::string& path : step.outputs) {
      if (graph_.is_in_scratch(path)) scratch_bytes_ += size_of_file(path);
    }
    if (result.status == 0) note_code_sizes(graph_, step, result, services_.job);
    keep_in_cache(index, result, std::move(inputs));
  }
  events_.push_back({result.status == 0 ? Event::Kind::succeeded : Event::Kind::failed, index});
  results_[index] = std::move(result);
}

}  // namespace bridle
