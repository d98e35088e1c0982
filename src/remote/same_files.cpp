#include "remote/same_files.h"

#include <sys/stat.h>

#include "preload/protocol.h"
#include "remote/rules.h"
#include "system/files.h"

namespace bridle {
namespace {

constexpr int deepest_include_name = 3;

// Nodes often differ in the patch level of their system libraries, which make no code.
bool is_system_library(const std::string& path) {
  const std::string name = name_of(path);
  return StringRef(name).contains(".so") && !any_glob_matches(RemoteRules::get().libraries, name);
}

// A compiler does not look into an include folder that it lacks.
bool could_shadow(const std::string& folder, const Observations& observations) {
  return llvm::any_of(observations, [&](const Observation& each) {
    size_t start = each.subject.size();
    for (int depth = 0; each.kind == Observation::Kind::contents && depth < deepest_include_name; ++depth) {
      start = start == 0 ? std::string::npos : each.subject.rfind('/', start - 1);
      if (start == std::string::npos) break;
      if (is_regular_file(folder + each.subject.substr(start))) return true;
    }
    return false;
  });
}

}  // namespace

std::string file_fingerprint(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "";
  // A folder's times change all through a build, and another node learns of that late.
  return S_ISDIR(status.st_mode) ? format("folder {0}", status.st_ino)
                                 : format("{0} {1}", status.st_size, status.st_mtim.tv_sec);
}

SharedTable digests_of_node(const StateFolders& state) {
  const std::optional<std::string> node = state.node();
  return {node ? *node + "/digests-v1" : "", mebibyte};
}

Expected<std::optional<Observations>> observations_here(Observations there,
                                                        const std::optional<Words>& quoted, Inspector& here) {
  using Kind = Observation::Kind;
  bool is_whole = true;
  for (Observation& each : there) {
    std::string value = std::exchange(each.value, here.answer(each.kind, each.subject));
    // The numbers that tell a folder from others hold for one node only.
    if (each.kind == Kind::path_kind) value = value.substr(0, 1);
    const bool is_about_file =
        llvm::is_contained({Kind::contents, Kind::path_kind, Kind::size_and_time}, each.kind);
    const bool counts =
        is_about_file
            ? !is_system_library(each.subject)
            : llvm::is_contained({Kind::entries, Kind::program, Kind::variable, Kind::processor}, each.kind);
    if (value == each.value || !counts) continue;
    if (!is_about_file && each.kind != Kind::entries)
      return fail("has another {0}", each.kind == Kind::processor ? "processor" : each.subject);
    const bool can_do_without = quoted && value == std::string{path_absent} &&
                                (is_folder(each.subject) ? !could_shadow(each.subject, there)
                                                         : llvm::is_contained(*quoted, each.subject));
    if (!can_do_without) return fail("has other headers or programs, such as {0}", each.subject);
    is_whole = false;
  }
  return is_whole ? std::optional(std::move(there)) : std::nullopt;
}

}  // namespace bridle
