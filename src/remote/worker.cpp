#include "remote/worker.h"

#include <sys/stat.h>

#include "exec/local_backend.h"
#include "remote/same_files.h"
#include "remote/wire.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

constexpr std::int64_t milliseconds_between_samples = 1000;

/// What this node sees differently, or nothing.
std::string first_difference(const WorkRequest& request, Inspector inspector) {
  if (::chdir(request.folder.c_str()) != 0 && request.needs_folder) return request.folder;
  for (const auto& [path, fingerprint] : request.shared_paths) {
    if (fingerprint == "any" ? !exists(path) : file_fingerprint(path) != fingerprint) return path;
  }
  const std::string program = inspector.first_change(pack_observations(request.programs));
  return program.empty() ? "" : "the same " + program;
}

// The two nodes may share their temporary folder, or this one may lack the sender's.
std::string own_scratch_for(const std::string& scratch, const Environment& environment) {
  const Words folders = temporary_folders(environment, 1);
  const bool has_folder = ::access(folder_of(scratch).c_str(), W_OK | X_OK) == 0 || folders.empty();
  return format("{0}/{1}-there-{2}", has_folder ? folder_of(scratch) : folders.front(), name_of(scratch),
                ::getpid());
}

Graph moved_to(Graph graph, const std::string& scratch) {
  const std::string before = std::exchange(graph.scratch, scratch);
  const auto move = [&](std::string& text) { text = replace_all(text, before, scratch); };
  for (Step& step : graph.steps) {
    for (Words* words : {&step.command, &step.inputs, &step.outputs}) llvm::for_each(*words, move);
  }
  for (ScratchFile& file : graph.files) {
    move(file.path);
    if (file.path.ends_with(".rsp") || file.path.ends_with(".optf")) move(file.contents);
  }
  for (auto& [name, value] : graph.environment) {
    if (value) move(*value);
  }
  return graph;
}

Expected<StepReport> report_on(StepReport report, const Graph& graph, const std::string& senders_scratch,
                               Inspector& inspector) {
  const auto move_back = [&](std::string& text) { text = replace_all(text, graph.scratch, senders_scratch); };
  report.result.errors =
      Spool(replace_all(report.result.errors.start_and_end(), graph.scratch, senders_scratch));
  for (const std::string& path : graph.steps[report.position].outputs) {
    if (is_regular_file(path))
      move_back(report.files.emplace_back(ScratchFile{path, TRY(read_file(path))}).path);
  }
  if (std::optional<Record>& record = report.result.record) {
    // The sender finds out for itself whether a file that has changed matters.
    Expected<Observations> sealed = inspector.seal(record->inputs);
    if (sealed) {
      record->inputs = std::move(*sealed);
    } else {
      record->gap = llvm::toString(sealed.takeError());
      for (Observation& input : record->inputs) {
        // Other jobs of the build add files to its folders all the time.
        const bool can_be_compared =
            input.kind == Observation::Kind::entries || succeeds(inspector.check_unchanged({input}));
        input.value = can_be_compared ? inspector.answer(input.kind, input.subject) : "changed";
      }
    }
    for (Words* paths : {&record->scratch_reads, &record->written, &record->appended})
      llvm::for_each(*paths, move_back);
  }
  return report;
}

}  // namespace

Expected<int> work_for_another_node(const Environment& environment) {
  const auto input = llvm::MemoryBuffer::getSTDIN();
  WorkRequest request = TRY(read_request(input ? (*input)->getBuffer() : ""));
  const auto answer = [&](const Reply& reply) { print(write_reply(reply)); };
  const Context context{.environment = environment};
  const SharedTable digests = digests_of_node(
      state_folders(if_possible(load_settings(environment)).value_or(Settings{}).state_dir, environment));
  if (const std::string difference = first_difference(request, {environment, &digests});
      !difference.empty()) {
    answer({Reply::Kind::refused, difference});
    return 0;
  }
  answer({Reply::Kind::started, environment.get("SLURMD_NODENAME", host_name())});
  std::int64_t last_sample = 0;
  const auto tell = [&](Bytes memory) {
    if (ledger_time() - last_sample < milliseconds_between_samples) return;
    last_sample = ledger_time();
    answer({Reply::Kind::sample, "", memory});
  };
  Signals signals;
  JournalBuilder journal;
  Admission admission({}, context, signals, false);
  const std::string senders_scratch = request.graph.scratch;
  const Graph graph = moved_to(std::move(request.graph), own_scratch_for(senders_scratch, environment));
  const bool made_folder = ::mkdir(request.object_folder.c_str(), 0700) == 0;
  LocalBackend backend(graph, context,
                       {.signals = signals,
                        .admission = admission,
                        .journal = journal,
                        .streams = request.streams,
                        .wants_records = true,
                        .on_memory = tell});
  Scheduler scheduler(graph, StepOrder::as_listed);
  backend.begin(request.options, {});
  TRY(drive(scheduler, backend));
  if (!TRY(backend.end()).succeeded()) backend.workspace().discard();
  if (made_folder) remove_tree(request.object_folder);
  Inspector inspector(backend.environment(), &digests);
  Reply done{Reply::Kind::done};
  for (const auto& [position, result] : llvm::enumerate(backend.results())) {
    if (result)
      done.reports.push_back(TRY(report_on({position, *result}, graph, senders_scratch, inspector)));
  }
  // A job that the scheduler ends has no result, and its sender runs it again.
  if (signals.ending() == 0) answer(done);
  return 0;
}

}  // namespace bridle
