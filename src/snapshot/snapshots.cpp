#include "snapshot/snapshots.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <thread>

#include "observe/inspector.h"
#include "observe/rules.h"
#include "parse/source_text.h"
#include "preload/protocol.h"
#include "snapshot/forked_stage.h"
#include "snapshot/keeper.h"
#include "snapshot/placeholders.h"
#include "snapshot/rules.h"
#include "snapshot/shared_text.h"
#include "system/byte_lock.h"
#include "system/digest.h"
#include "system/files.h"
#include "system/log.h"
#include "system/packing.h"

namespace bridle {
namespace {

using Stop = SharedText::Stop;

constexpr Bytes sightings_size = 4 * mebibyte;
/// clang's source is mapped with this much room after the shared text: a whole number of pages.
constexpr Bytes largest_source = mebibyte;

std::string snapshots_folder(const StateFolders& state) { return state.node + "/snapshots"; }

// All that a forked process inherits, and that another call may have set otherwise.
std::string circumstances(const Environment& environment, Streams streams) {
  Digest digest;
  digest.add(digest_of_environment(environment)).add(real_path(".")).add(environment.get("PWD"));
  digest.add(environment.get("SLURM_JOB_ID"))
      .add(environment.get("SLURM_STEP_ID"))
      .add(file_stamp(observer_library()));
  for (const std::string& name : ObserveRules::get().message_variables) digest.add(environment.get(name));
  digest.add(read_start("/proc/self/limits"))
      .add(read_start("/proc/self/cgroup"))
      .add(read_start("/proc/self/attr/current"));
  const std::string status = read_start("/proc/self/status");
  for (const StringRef line : llvm::split(status, '\n')) {
    if (llvm::is_contained(
            {"Umask", "Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp", "SigIgn", "Cpus_allowed"},
            line.split(':').first))
      digest.add(line);
  }
  for (const char* path : {"/", ".", "/proc/self/ns/mnt", "/proc/self/ns/pid", "/proc/self/ns/user"})
    digest.add(StringRef(file_stamp(path)).split(' ').first);
  return digest.add(format("{0} {1}", ::getpriority(PRIO_PROCESS, 0), static_cast<int>(streams))).text();
}

/// The snapshots and the sightings that concern one step's text.
class SnapshotChooser {
 public:
  SnapshotChooser(const std::string& folder, const SharedText& text, int idle_seconds, size_t least_offset)
      : folder_(folder), sightings_(folder + ".seen", sightings_size) {
    const std::int64_t now = ledger_time();
    for (const Stop& stop : text.stops()) {
      if (stop.offset < least_offset) continue;
      // How many compiles have had the text so lately that a snapshot would still be there, and when.
      const std::string sighting = sightings_.get(stop.digest).value_or("");
      const auto [count, time] = StringRef(sighting).split(' ');
      const std::int64_t earlier = now - number_in(time) <= 1000LL * idle_seconds ? number_in(count) : 0;
      if (earlier < 0) break;
      sightings_.set(stop.digest, format("{0} {1}", earlier + 1, now));
      if (earlier > 0) seen_once = &stop;
      if (earlier > 1) seen_twice = &stop;
      for (std::string& found : find_paths(escape_glob(folder) + "/" + stop.digest + "/*"))
        parked = &stop, parked_folder_ = std::move(found);
    }
  }

  std::string folder_of_snapshot(const Stop& stop) const {
    return &stop == parked ? parked_folder_
                           : format("{0}/{1}/{2}-{3}", folder_, stop.digest, ::getpid(), ledger_time());
  }

  /// A second snapshot parses all that the first has again, so it must promise more.
  const Stop* worth_parking(bool counts_bytes) const {
    if (parked == nullptr) return seen_once;
    const auto is_beyond = [&](const Stop* stop, size_t quarters) {
      return stop != nullptr &&
             stop->offset > (counts_bytes ? parked->offset * quarters / 4 : parked->offset);
    };
    if (is_beyond(seen_twice, 5) && counts_bytes) return seen_twice;
    return is_beyond(seen_once, 8) ? seen_once : nullptr;
  }

  std::function<void()> giving_up(const Stop& stop, const std::string& folder) const {
    return [table = folder_ + ".seen", folder, digest = stop.digest] {
      SharedTable(table, sightings_size).set(digest, format("-1 {0}", ledger_time()));
      remove_snapshot(folder);
    };
  }

  const Stop* parked = nullptr;
  const Stop* seen_once = nullptr;
  const Stop* seen_twice = nullptr;

 private:
  std::string folder_;
  std::string parked_folder_;
  SharedTable sightings_;
};

struct Keeper {
  std::unique_ptr<SpawnedChild> process;
  Descriptor lifeline;
};

Expected<Keeper> start_keeper(const std::string& folder, const Step& step, const GenericCommand& generic,
                              StringRef text, const Context& context, const Environment& environment,
                              Streams streams) {
  const bool is_mapped = step.is(StageKind::clang_pass);
  make_folders(folder);
  TRY(write_file(folder + "/" PARK_TEXT, text));
  if (is_mapped && ::truncate((folder + "/" PARK_TEXT).c_str(), std::ssize(text) + largest_source) != 0)
    return fail("cannot write in {0}", folder);
  EnvironmentChanges variables = TRY(start_record(folder + "/" + snapshot_record, environment));
  variables["TMPDIR"] = generic.scratch;
  variables[OBSERVE_PARK_INPUT] = generic.input;
  variables[OBSERVE_PARK] =
      format("{0} {1} {2} {3}", text.size(), context.settings.snapshot_seconds,
             static_cast<int>(streams == Streams::coloured), static_cast<int>(is_mapped));
  Words words{"keep", context.state.node, folder, step.stage->name,
              format("{0} KiB of shared text", text.size() / kibibyte)};
  if (is_mapped) words.back() = format("{0} shared lines", text.count('\n'));
  for (const auto& [name, value] : variables) words.push_back(name + "=" + value.value_or(""));
  words.emplace_back("--");
  append(words, generic.command);

  const Descriptor listener = TRY(listen_in(folder));
  const Descriptor nothing(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot make a pipe: {0}", std::strerror(errno));
  const Descriptor input(ends[0]);
  Keeper keeper{nullptr, Descriptor(ends[1])};
  sigset_t none;
  ::sigemptyset(&none);
  EnvironmentChanges plain{{"LD_PRELOAD", std::nullopt}};
  for (const char* name : {OBSERVE_RECORD, OBSERVE_DRAFTS, OBSERVE_LATE_INPUT}) plain[name] = std::nullopt;
  keeper.process = TRY(SpawnedChild::start(helper_command(words), environment.with(plain),
                                           {.input = input.get(),
                                            .output = nothing.get(),
                                            .errors = nothing.get(),
                                            .detaches = true,
                                            .passed_on = listener.get(),
                                            .signal_mask = &none,
                                            .retries_fork = false},
                                           Streams::as_given));
  return keeper;
}

Expected<std::unique_ptr<Child>> resume_step(const Context& context, Queue& queue, const Graph& graph,
                                             const Step& step, const Environment& environment,
                                             Streams streams, Bytes predicted) {
  const SnapshotRules& rules = SnapshotRules::get();
  TRY(rules.check(step, context.toolchain));
  const bool is_mapped = step.is(StageKind::clang_pass);
  const auto text_input =
      llvm::find_if(step.inputs, [](const std::string& path) { return path.ends_with(".ii"); });
  const std::string input = is_mapped ? step.source : text_input != step.inputs.end() ? *text_input : "";
  const auto file = TRY(map_file(input));
  if (is_mapped && std::ssize(file->getBuffer()) >= largest_source) return fail("the source is very large");
  const std::string source =
      is_mapped ? input : read_line_marker(file->getBuffer().split('\n').first).value_or(LineMarker{}).file;
  const GenericCommand generic = TRY(GenericCommand::of(graph, step, input, source, rules.name_flags));
  const std::string seed = Digest()
                               .add_all(generic.command)
                               .add(file_stamp(step.command.front()))
                               .add(circumstances(environment, streams))
                               .text();
  const SharedText text = is_mapped ? SharedText::of_source(file->getBuffer(), seed)
                                    : SharedText::of_preprocessed(file->getBuffer(), generic.source, seed);

  const std::string top = snapshots_folder(context.state);
  if (!claim_folder(context.state.node) || !exists("/proc/self/fd"))
    return fail("there is no folder for snapshots, or no /proc");
  Descriptor turn;
  for (int round = 0; round < 100 && !turn; ++round)
    turn = take_turn(top + ".lock", seed, [] { return !Signals::is_end_pending(); });
  if (!turn) return fail("another compile is stuck while it looks for a snapshot");
  const SnapshotChooser chooser(top, text, context.settings.snapshot_seconds,
                                is_mapped ? 0 : rules.least_shared_text);
  const Stop* fresh = chooser.worth_parking(!is_mapped);
  if (fresh != nullptr && !queue.has_room_to_park(predicted)) fresh = nullptr;
  const Stop* stop = fresh != nullptr ? fresh : chooser.parked;
  if (stop == nullptr)
    return fail(chooser.seen_once == nullptr ? "no recent compile began with the same text"
                                             : "memory is too short for one");

  const std::string folder = chooser.folder_of_snapshot(*stop);
  ForkedStage::Request request{
      folder,    is_mapped ? input : input + ".shared", generic.values, step.command, environment,
      is_mapped, chooser.giving_up(*stop, folder)};
  if (!is_mapped) TRY(write_file(request.input, text.through(*stop)));
  Keeper keeper;
  if (fresh != nullptr)
    keeper = TRY(start_keeper(folder, step, generic, text.before(*stop), context, environment, streams));
  auto stage = ForkedStage::connect(std::move(request), streams);
  // Its processes have been killed.
  if (!stage) return remove_snapshot(folder), stage.takeError();
  if (keeper.process) (*stage)->adopt_keeper(std::move(keeper.process), std::move(keeper.lifeline));
  log_line("snapshot: {0} {1} after {2} bytes", step.label(), fresh != nullptr ? "is parked" : "continues",
           stop->offset);
  return std::unique_ptr<Child>(std::move(*stage));
}

}  // namespace

std::unique_ptr<Child> Snapshots::resume(const Graph& graph, const Step& step, const Environment& environment,
                                         Streams streams, Bytes predicted) {
  if (!step.is(StageKind::front_end) && !step.is(StageKind::clang_pass)) return nullptr;
  Expected<std::unique_ptr<Child>> stage =
      resume_step(context_, queue_, graph, step, environment, streams, predicted);
  if (stage) return std::move(*stage);
  log_line("snapshot: {0} runs plainly, because {1}", step.label(), llvm::toString(stage.takeError()));
  return nullptr;
}

size_t end_snapshots(const StateFolders& state, Queue& queue) {
  const auto parked_slots = [&] {
    const Queue::View view = queue.read();
    std::vector<size_t> slots;
    for (const auto& [job, slot] : llvm::zip(view.jobs, view.slots)) {
      if (job.is_parked) slots.push_back(slot);
    }
    return slots;
  };
  const std::vector<size_t> slots = parked_slots();
  for (const size_t slot : slots) queue.end_snapshot(slot);
  // Those of other Slurm jobs are in other ledgers, and end when they miss their folders.
  remove_tree(snapshots_folder(state));
  ::unlink((snapshots_folder(state) + ".seen").c_str());
  for (int round = 0; round < 200 && !parked_slots().empty(); ++round)
    std::this_thread::sleep_for(Milliseconds(10));
  return slots.size();
}

}  // namespace bridle
