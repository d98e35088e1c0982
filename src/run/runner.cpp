#include "run/runner.h"

#include "admit/jobserver.h"
#include "remote/cluster.h"
#include "render/render.h"
#include "rewrite/threads.h"
#include "system/files.h"

namespace bridle {
namespace {

/// Starting on another node costs more than a compile this short.
constexpr double short_compile_seconds = 2;

/// One command on its way through the queue: here, with more threads, or on another node.
class Admission {
 public:
  Admission(const Plan& plan, const Command& command, const Context& context, const Setup& setup,
            const std::string& object_folder, Signals& signals)
      : plan_(plan),
        command_(command),
        context_(context),
        signals_(signals),
        history_(context.state.lasting),
        keys_(JobKeys::of(command, context.toolchain)),
        prediction_(predict(setup)),
        threading_(setup.may_add_threads ? Threading::of(command, context) : Threading{}),
        cluster_(Cluster::for_command(command, context)),
        lease_(context, job_name(command), prediction_, setup.claim),
        supervision_{&lease_, setup.time_limit ? setup.time_limit : context.settings.hang_seconds,
                     job_name(command), object_folder} {
    supervision_.stall_limit = setup.stall_limit;
  }

  Expected<Outcome> run(JobRecord& record) {
    supervision_.meanwhile = [&record] { record.find_origin(); };
    for (;;) {
      Attempt attempt{.queued = journal_time()};
      const Lease::Turn turn =
          lease_.wait_for_turn(signals_, [this] { return history_.predict(keys_); }, terms_for_leaving());
      if (turn == Lease::Turn::never) break;
      attempt.started = journal_time();
      std::optional<Outcome> outcome =
          turn == Lease::Turn::here ? TRY(run_here(attempt)) : run_elsewhere(attempt);
      if (!outcome) continue;
      attempt.ended = journal_time();
      attempt.peak = outcome->peak;
      attempt.status = outcome->status;
      attempt.gave_way = outcome->gave_way;
      record.attempts.push_back(std::move(attempt));
      record.budget = std::max(record.budget, lease_.known_budget());
      if (!outcome->gave_way) return std::move(*outcome);
    }
    Outcome interrupted;
    interrupted.status = 128 + signals_.ending();
    return interrupted;
  }

 private:
  Prediction predict(const Setup& setup) const {
    const Prediction known = history_.predict(keys_);
    if (setup.least_memory == 0) return known;
    return {std::max(known.is_guess ? 0 : known.peak, setup.least_memory), false};
  }

  std::optional<Lease::Leaving> terms_for_leaving() {
    if (!cluster_) return std::nullopt;
    const RemoteSettings& settings = context_.settings.remote;
    if (!prediction_.is_guess && prediction_.peak > lease_.budget())
      return Lease::Leaving{std::nullopt, settings.jobs};
    const bool is_short = history_.seconds(keys_).value_or(keys_.has_device_code ? short_compile_seconds
                                                                                 : 0) < short_compile_seconds;
    if (is_short) return std::nullopt;
    return Lease::Leaving{Milliseconds(static_cast<std::int64_t>(settings.after_seconds * 1000)),
                          settings.jobs, [this] { return cluster_ && cluster_->is_worth_trying(); }};
  }

  void leave_room_after(int crests) {
    if (const Course course = history_.course(keys_); course.crests == crests) lease_.need_only(course.tail);
  }

  void learn(const Outcome& outcome, Bytes peak, ArrayRef<Bytes> samples = {}) {
    // A cache hit says nothing of what the compiler needs.
    const bool finished = outcome.succeeded() && !plan_.is_cached;
    history_.record(keys_, peak, finished);
    if (finished && !samples.empty()) history_.record_course(keys_, Course::of(samples, peak), peak);
    if (finished && cluster_) history_.record_seconds(keys_, outcome.seconds);
  }

  Expected<std::optional<Outcome>> run_here(Attempt& attempt) {
    const JobSlots slots(threading_.most > 1 ? lease_.room_for_threads(threading_.most) - 1 : 0,
                         context_.environment);
    const int threads = slots.count() + 1;
    std::optional<Plan> threaded;
    if (threads > 1) {
      lease_.take_room_for_threads(threads);
      threaded = TRY(render(TRY(threading_.apply(command_, threads)), context_, plan_.scratch));
    }
    threading_ = {};
    Supervision supervision = supervision_;
    std::vector<Bytes> samples;
    CrestCounter crests = CrestCounter::following(prediction_.peak);
    supervision.observer = [&](const TreeSample& sample) {
      attempt.add_sample(journal_time(), sample.memory);
      if (threads > 1) return;
      if (samples.empty() || std::abs(sample.memory - samples.back()) > mebibyte)
        samples.push_back(sample.memory);
      if (crests.add(sample.memory)) leave_room_after(crests.ended());
    };
    if (cluster_) supervision.ceiling = lease_.budget();
    Outcome outcome =
        TRY(run_plan(threaded ? *threaded : plan_, context_.environment, supervision, signals_));
    // With threads, the largest stage is what one thread needs.
    const Bytes peak = threads > 1 ? std::max(outcome.largest_process, outcome.peak / threads) : outcome.peak;
    learn(outcome, peak, samples);
    outcome.had_company = lease_.had_company();
    // Threads that bridle added must not be why a compile is killed.
    outcome.gave_way |= threads > 1 && outcome.status == 128 + SIGKILL && !outcome.hung;
    if (outcome.gave_way) {
      prediction_ = {std::max(prediction_.is_guess ? 0 : prediction_.peak, peak), false};
      lease_.queue_again(peak);
    }
    return outcome;
  }

  std::optional<Outcome> run_elsewhere(Attempt& attempt) {
    std::optional<Outcome> outcome =
        cluster_ ? cluster_->run(plan_, supervision_, prediction_.peak, signals_, attempt) : std::nullopt;
    if (outcome) {
      learn(*outcome, outcome->peak);
    } else {
      cluster_.reset();
      lease_.queue_again(0);
    }
    return outcome;
  }

  const Plan& plan_;
  const Command& command_;
  const Context& context_;
  Signals& signals_;
  History history_;
  JobKeys keys_;
  Prediction prediction_;
  Threading threading_;
  std::optional<Cluster> cluster_;
  Lease lease_;
  Supervision supervision_;
};

}  // namespace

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
  return Admission(plan, command, context, setup, object_folder_, signals_).run(record_);
}

}  // namespace bridle
