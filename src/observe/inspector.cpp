#include "observe/inspector.h"

#include <llvm/ADT/DenseMap.h>

#include <ctime>

#include "observe/rules.h"
#include "preload/protocol.h"
#include "system/digest.h"
#include "system/files.h"
#include "system/log.h"
#include "system/programs.h"

namespace bridle {
namespace {

using Asked = Observation::Kind;

// Their times and sizes mean nothing.
bool is_kernels_file(StringRef path) { return path.starts_with("/proc/") || path.starts_with("/sys/"); }

StringRef parent_in_text(StringRef path) {
  const size_t slash = path.rtrim('/').rfind('/');
  return slash == StringRef::npos ? "" : path.take_front(slash);
}

std::string link_text(StringRef path) {
  std::array<char, PATH_MAX> text{};
  return {text.data(), static_cast<size_t>(
                           std::max<ssize_t>(::readlink(path.str().c_str(), text.data(), text.size()), 0))};
}

std::string processor_identity() {
  const std::string facts = read_start("/proc/cpuinfo", 16 * kibibyte);
  Digest digest;
  for (const StringRef line : llvm::split(StringRef(facts).split("\n\n").first, '\n')) {
    if (any_glob_matches(ObserveRules::get().processor_lines, line.str())) digest.add(line);
  }
  return digest.text();
}

std::string describe_question(Asked kind, StringRef subject) {
  switch (kind) {
    case Asked::variable: return "the variable " + subject.str();
    case Asked::environment: return "the environment";
    case Asked::working_folder:
    case Asked::logical_folder: return "the working folder";
    case Asked::processor: return "the processor";
    case Asked::twins: return "which paths lead to one file";
    default: return subject.str();
  }
}

}  // namespace

std::string digest_of_environment(const Environment& environment) {
  Words entries = foreign_preloads(environment);
  for (const std::string& entry : environment.entries()) {
    if (ObserveRules::get().counts(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  llvm::sort(entries);
  return Digest().add_all(entries).text();
}

Inspector::Inspector(const Environment& environment, const SharedTable* digests)
    : environment_(environment), digests_(digests) {}

Inspector::Entry& Inspector::entry_for(StringRef path) {
  const auto [place, is_new] = entries_.try_emplace(path);
  Entry& entry = place->second;
  if (!is_new) return entry;
  entry.kind = path_absent;
  // Most lookups that fail are in a few folders that do not exist.
  if (const StringRef parent = parent_in_text(path); !parent.empty() && entry_for(parent).kind != path_folder)
    return entry;
  std::optional<struct stat> status = status_of_link(path.str());
  entry.is_link = status && S_ISLNK(status->st_mode);
  if (entry.is_link) status = status_of(path.str());
  if (!status) return entry;
  entry.status = *status;
  const mode_t mode = entry.status.st_mode;
  entry.kind = S_ISDIR(mode)           ? path_folder
               : !S_ISREG(mode)        ? path_other
               : (mode & S_IXUSR) != 0 ? path_program
                                       : path_file;
  return entry;
}

const std::string& Inspector::contents_of(StringRef path) {
  Entry& entry = entry_for(path);
  if (entry.contents) return *entry.contents;
  if (entry.kind != path_file && entry.kind != path_program) return entry.contents.emplace();
  if (is_kernels_file(path)) return entry.contents.emplace(Digest().add(read_start(path.str())).text());
  const std::string stamp = stamp_of(entry.status);
  if (digests_ == nullptr) return entry.contents.emplace(stamp);
  const std::string key = std::to_string(entry.status.st_dev) + " " + stamp;
  if (auto known = digests_->get(key)) return entry.contents.emplace(std::move(*known));
  // A file that has just changed can change again and keep its stamp.
  const bool has_settled = entry.status.st_ctim.tv_sec < std::time(nullptr) - 2;
  const auto file = if_possible(map_file(path.str()));
  std::string digest = file ? Digest().add((*file)->getBuffer()).text() : "";
  if (!file || file_stamp(path.str()) != stamp) return entry.contents.emplace();
  if (has_settled) digests_->set(key, digest);
  return entry.contents.emplace(std::move(digest));
}

const std::string& Inspector::real_path_of(StringRef path) {
  Entry& entry = entry_for(path);
  if (entry.real_path) return *entry.real_path;
  const auto [parent, name] = path.rsplit('/');
  if (entry.kind == path_absent) return entry.real_path.emplace("absent");
  if (entry.is_link || parent.empty() || llvm::is_contained({"", ".", ".."}, name))
    return entry.real_path.emplace(bridle::real_path(path.str()));
  return entry.real_path.emplace((StringRef(real_path_of(parent)).rtrim('/') + "/" + name).str());
}

std::string Inspector::search(StringRef variable, StringRef name, char least_kind) {
  for (const std::string& folder : folders_in(environment_.get(variable))) {
    const std::string path = folder + "/" + name.str();
    if (const char kind = entry_for(path).kind; kind == path_program || kind == least_kind) return path;
  }
  return "";
}

std::string Inspector::answer(Observation::Kind kind, StringRef subject) {
  switch (kind) {
    case Asked::contents: return contents_of(subject);
    case Asked::path_kind: return {entry_for(subject).kind};
    case Asked::real_path: return unless_plain(subject, real_path_of(subject), real_path_of(".")).str();
    case Asked::link: return entry_for(subject).is_link ? link_text(subject) : "";
    case Asked::entries: return Digest().add_all(find_paths(escape_glob(subject) + "/*")).text();
    case Asked::program: return search("PATH", subject, path_program);
    case Asked::library: return search("LD_LIBRARY_PATH", subject, path_file);
    case Asked::variable: {
      // An entry may hold a secret, and others may read the cache.
      const std::string start = subject.str() + "=";
      const auto found =
          llvm::find_if(environment_.entries(), [&](StringRef entry) { return entry.starts_with(start); });
      return found == environment_.entries().end() ? "" : Digest().add(*found).text();
    }
    case Asked::environment: return digest_of_environment(environment_);
    case Asked::working_folder: return real_path_of(".");
    case Asked::logical_folder:
      return is_same_file(environment_.get("PWD"), ".") ? environment_.get("PWD") : "";
    case Asked::processor: return processor_identity();
    default: return "unknown";
  }
}

StringRef Inspector::outermost_absent(StringRef path) {
  const StringRef parent = parent_in_text(path);
  return !parent.empty() && entry_for(parent).kind == path_absent ? outermost_absent(parent) : path;
}

// clang goes by the inode. GCC takes two files with the same contents and the same second for one.
std::string Inspector::twins_among(ArrayRef<std::pair<Observation::Kind, StringRef>> questions) {
  llvm::DenseMap<std::pair<std::uint64_t, std::uint64_t>, size_t> by_inode;
  llvm::DenseMap<std::pair<StringRef, std::int64_t>, size_t> by_contents;
  std::string pairs;
  for (const auto& [index, question] : llvm::enumerate(questions)) {
    const Entry& entry = entry_for(question.second);
    if (entry.kind == path_absent || entry.kind == path_program) continue;
    const size_t same = by_inode.try_emplace({entry.status.st_dev, entry.status.st_ino}, index).first->second;
    const bool has_text = question.first == Asked::contents && entry.status.st_size > 0;
    const size_t alike =
        has_text ? by_contents.try_emplace({contents_of(question.second), entry.status.st_mtim.tv_sec}, index)
                       .first->second
                 : index;
    if (same != index || alike != index) pairs += format("{0} {1} {2},", index, same, alike);
  }
  return short_hash(pairs);
}

void Inspector::add_twins(Observations& observations) {
  std::vector<std::pair<Asked, StringRef>> questions;
  for (const Observation& each : observations) {
    if (each.kind == Asked::contents || (each.kind == Asked::path_kind && each.value[0] == path_folder))
      questions.emplace_back(each.kind, each.subject);
  }
  std::string twins = twins_among(questions);
  observations.push_back({Asked::twins, "", std::move(twins)});
}

// What it has noted of such a file is wrong, so it gives no answer from then on.
bool Inspector::has_met_no_fault(const FaultWatch& watch) {
  has_met_fault_ |= !succeeds(watch.check());
  return !has_met_fault_;
}

Expected<Observations> Inspector::seal(const Observations& inputs) {
  const FaultWatch watch;
  Observations sealed;
  for (const Observation& input : inputs) {
    Observation now{input.kind, input.subject, answer(input.kind, input.subject)};
    bool has_changed = false;
    if (input.kind == Asked::contents) {
      const Entry& entry = entry_for(input.subject);
      if (entry.kind == path_other) return fail("it reads a device or a pipe");
      has_changed =
          now.value.empty() || (!is_kernels_file(input.subject) && stamp_of(entry.status) != input.value);
    } else if (llvm::is_contained({Asked::path_kind, Asked::real_path, Asked::link}, input.kind)) {
      has_changed = now.value != input.value;
    }
    if (has_changed) {
      log_line("{0} changed during the compile", input.subject);
      return fail("a file changed during the compile");
    }
    sealed.push_back(std::move(now));
  }
  if (!has_met_no_fault(watch)) return fail("a file could not be read");
  return sealed;
}

std::string Inspector::first_change(StringRef packed) {
  std::vector<std::pair<Asked, StringRef>> questions;
  const FaultWatch watch;
  std::string change = "the list of its inputs";
  const bool holds = for_each_packed(packed, [&](Asked kind, StringRef subject, StringRef value) {
    if (kind == Asked::contents || (kind == Asked::path_kind && value.starts_with(StringRef("d"))))
      questions.emplace_back(kind, subject);
    if ((kind == Asked::twins ? twins_among(questions) : answer(kind, subject)) == value) return true;
    change = describe_question(kind, subject);
    return false;
  });
  if (!has_met_no_fault(watch)) return "a file that could not be read";
  return holds ? "" : change;
}

}  // namespace bridle
