#include "observe/record.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>
#include <unistd.h>

#include "observe/rules.h"
#include "preload/protocol.h"
#include "system/files.h"
#include "system/object_file.h"
#include "system/packing.h"
#include "system/places.h"
#include "system/programs.h"

namespace bridle {
namespace {

using Question = Observation::Kind;

class RecordReader {
 public:
  RecordReader(std::string scratch, const Environment& environment)
      : scratch_(std::move(scratch)), environment_(environment), folder_(real_path(".")) {}

  void read(char event, StringRef subject, StringRef value) {
    // These lead out of /proc.
    if (!subject.consume_front("/proc/self/cwd/") && subject.starts_with("/proc/self/root/"))
      subject.consume_front("/proc/self/root");
    switch (event) {
      case event_start: --starts_due_; return read_program(subject, value);
      case event_spawn: ++starts_due_; return void(spawned_.insert(subject));
      case event_spawn_failed: return void(--starts_due_);
      case event_search: return ask(Question::program, subject);
      case event_library:
        if (name_of(subject).starts_with("libbridle-")) return;
        ask(Question::library, name_of(subject));
        return read_path(Question::contents, subject, value);
      case event_read: return read_path(Question::contents, subject, value);
      case event_test: return read_path(Question::path_kind, subject, value);
      case event_real_path: return read_path(Question::real_path, subject, value);
      case event_link: return read_path(Question::link, subject, value);
      case event_list: return read_path(Question::entries, subject, "");
      case event_write: return void(written_.insert(subject));
      case event_append: return void(appended_.insert(subject));
      case event_write_failed: return read_failed_write(subject, value);
      case event_remove: return void(removed_.insert(subject));
      case event_variable: return read_variable(subject);
      case event_folder: return ask(Question::working_folder, subject);
      case event_time: return void(record_.has_formatted_time = true);
      case event_process_id: return record_.process_ids.push_back(subject.str());
      default: record_.gap = subject;
    }
  }

  Record finish(const Words& command) {
    for (const StringRef name : spawned_) {
      const std::string program =
          name.contains('/') ? name.str() : find_program(name.str(), environment_).value_or("");
      if (exists(program) && !can_observe(program))
        record_.gap = "it runs a program that is linked statically";
    }
    if (starts_due_ > 0 || !can_observe(command.front()))
      record_.gap = "a program ran without bridle's library";
    if (record_.has_script) ask(Question::environment, "");
    if (ObserveRules::get().builds_for_own_processor(command)) ask(Question::processor, "");
    const auto is_left = [&](StringRef path) {
      return !is_ignored(path) && (!removed_.contains(path) || exists(path.str()));
    };
    for (const StringRef path : llvm::make_filter_range(written_, is_left))
      record_.written.push_back(path.str());
    for (const StringRef path : llvm::make_filter_range(appended_, is_left)) {
      if (!written_.contains(path)) record_.appended.push_back(path.str());
    }
    std::erase_if(record_.inputs, [&](const Observation& input) {
      const bool is_test = input.kind == Question::path_kind || input.kind == Question::real_path;
      return is_test && (written_.contains(input.subject) || removed_.contains(input.subject));
    });
    return std::move(record_);
  }

 private:
  static bool is_ignored(StringRef path) {
    return (path.starts_with("/dev/") || path.starts_with("/proc") || path.starts_with("/sys/")) &&
           any_glob_matches(ObserveRules::get().ignored_paths, path.str());
  }

  // A second answer is kept where it differs, so that sealing finds the change.
  void ask(Question kind, StringRef subject, StringRef value = "") {
    if (asked_.insert((llvm::Twine(static_cast<char>(kind)) + subject + llvm::Twine('\0') + value).str())
            .second)
      record_.inputs.push_back({kind, subject.str(), value.str()});
  }

  void read_program(StringRef path, StringRef stamp) {
    record_.has_script |= is_script(path.str());
    read_path(Question::contents, path, stamp);
  }

  void read_failed_write(StringRef path, StringRef error_number) {
    if (record_.failed_writes.empty())
      record_.write_problem = std::strerror(static_cast<int>(number_in(error_number)));
    if (!llvm::is_contained(record_.failed_writes, path)) record_.failed_writes.push_back(path.str());
  }

  void read_variable(StringRef name) {
    if (name == "PWD") ask(Question::logical_folder, "");
    if (name.empty()) ask(Question::environment, "");
    if (ObserveRules::get().counts(name.str())) ask(Question::variable, name);
  }

  void read_path(Question kind, StringRef path, StringRef value) {
    if (kind == Question::contents && path.consume_front("/proc/self/fd/"))
      return ask(kind, "/dev/fd/" + path.str(), value);
    // What it has written itself is no input.
    if (is_ignored(path) || written_.contains(path)) return;
    if (is_within(path, scratch_)) {
      if (kind == Question::contents && !llvm::is_contained(record_.scratch_reads, path))
        record_.scratch_reads.push_back(path.str());
      return;
    }
    // Programs check that PWD leads to the working folder.
    if (kind == Question::path_kind && (path == folder_ || path == environment_.get("PWD"))) return;
    if (kind == Question::real_path && !path.starts_with("/"))
      ask(Question::working_folder, path_was_resolved);
    ask(kind, path, kind == Question::real_path ? unless_plain(path, value, folder_) : value);
  }

  std::string scratch_;
  const Environment& environment_;
  std::string folder_;
  Record record_;
  int starts_due_ = 1;
  llvm::StringSet<> asked_;
  llvm::SetVector<StringRef> spawned_, written_, appended_, removed_;
};

}  // namespace

StringRef unless_plain(StringRef path, StringRef resolved, StringRef folder) {
  llvm::SmallString<256> plain(path.starts_with("/") ? "" : folder);
  llvm::sys::path::append(plain, path);
  if (plain != resolved) llvm::sys::path::remove_dots(plain, true);
  return plain == resolved ? "" : resolved;
}

Expected<std::string> preloadable(const std::string& library) {
  if (!is_regular_file(library)) return fail("{0} is missing; install bridle again", library);
  if (can_be_preloaded(library)) return library;
  // The link is kept, because a server that the build started may go on using it.
  for (const char* top : {"/tmp", "/var/tmp", "/dev/shm"}) {
    const std::string folder = format("{0}/bridle-{1}", top, ::geteuid());
    const std::string link = format("{0}/libbridle-{1}.so", folder, short_hash(library));
    if (!claim_folder(folder)) continue;
    std::ignore = ::symlink(library.c_str(), link.c_str());
    if (is_same_file(link, library)) return link;
  }
  return fail("LD_PRELOAD cannot hold the blank or colon in {0}, and there is no folder for a link to it",
              library);
}

const std::string& observer_library() {
  static const std::string path =
      if_possible(preloadable(installed_path("lib/bridle/libbridle-observe.so"))).value_or("");
  return path;
}

Words foreign_preloads(const Environment& environment) {
  const std::string list = environment.get("LD_PRELOAD");
  llvm::SmallVector<StringRef> paths;
  llvm::SplitString(list, paths, " :");
  llvm::erase_if(paths, [](StringRef path) { return name_of(path).starts_with("libbridle-"); });
  return {paths.begin(), paths.end()};
}

bool can_observe(const std::string& program) {
  const std::string start = read_start(program, 4 * kibibyte);
  return (start.starts_with("#!") || has_interpreter(start)) && !observer_library().empty();
}

Expected<EnvironmentChanges> start_record(const std::string& path, const Environment& environment) {
  struct stat folder{};
  if (observer_library().empty()) return fail("bridle's library for observing stages is missing");
  ::stat(".", &folder);
  TRY(write_file(path, ""));
  Words libraries = foreign_preloads(environment);
  libraries.push_back(observer_library());
  return EnvironmentChanges{{"LD_PRELOAD", llvm::join(libraries, ":")},
                            {OBSERVE_RECORD, path},
                            {OBSERVE_FOLDER, std::to_string(folder.st_ino)}};
}

Record read_record(const std::string& path, const Words& command, const Environment& environment) {
  const auto file = if_possible(map_file(path));
  if (!file) return {.gap = "its record could not be written"};
  RecordReader reader(folder_of(path), environment);
  const bool is_whole =
      for_each_packed((*file)->getBuffer(), [&](Question event, StringRef subject, StringRef value) {
        return reader.read(static_cast<char>(event), subject, value), true;
      });
  return is_whole ? reader.finish(command) : Record{.gap = "its record is cut short"};
}

std::string pack_observations(const Observations& observations) {
  std::string packed;
  for (const Observation& each : observations)
    packed.append(1, static_cast<char>(each.kind))
        .append(each.subject)
        .append(1, '\0')
        .append(each.value)
        .append(1, '\0');
  return packed;
}

bool for_each_packed(StringRef packed,
                     llvm::function_ref<bool(Observation::Kind, StringRef, StringRef)> visit) {
  while (!packed.empty()) {
    const size_t middle = packed.find('\0', 1);
    const size_t end = middle == StringRef::npos ? middle : packed.find('\0', middle + 1);
    if (end == StringRef::npos ||
        !visit(static_cast<Question>(packed.front()), packed.slice(1, middle), packed.slice(middle + 1, end)))
      return false;
    packed = packed.drop_front(end + 1);
  }
  return true;
}

}  // namespace bridle
