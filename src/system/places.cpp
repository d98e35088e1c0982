#include "system/places.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fcntl.h>
#include <chrono>

#include "system/descriptor.h"
#include "system/files.h"

namespace bridle {
namespace {

constexpr std::time_t seconds_of_recent_use = 600;

bool is_own_folder(const struct stat& status) {
  return S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// When a usable ledger in `folder` was last written. It opens nothing, as closing would free its locks.
std::optional<std::time_t> last_use_of_ledger(const std::string& folder) {
  const std::string path = folder + "/" + ledger_name;
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0 || !is_own_folder(status)) return std::nullopt;
  if (::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < reserved_for_ledger)
    return std::nullopt;
  if (::access(path.c_str(), W_OK) != 0) return std::nullopt;
  return status.st_mtime;
}

bool make_ledger(const std::string& folder) {
  if (!claim_folder(folder)) return false;
  const std::string path = folder + "/" + ledger_name;
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  return file && ::posix_fallocate(file.get(), 0, reserved_for_ledger) == 0;
}

std::optional<std::string> folder_with_ledger(ArrayRef<std::string> candidates) {
  // All calls must agree. So a ledger in use is kept, though a better folder may have room again.
  for (const std::string& folder : candidates) {
    const std::optional<std::time_t> used = last_use_of_ledger(folder);
    const bool is_best = &folder == candidates.begin();
    if (used && (is_best || std::time(nullptr) - *used < seconds_of_recent_use)) return folder;
  }
  const auto* const usable = llvm::find_if(candidates, make_ledger);
  if (usable == candidates.end()) return std::nullopt;
  return *usable;
}

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::optional<std::string> StateFolders::node() const {
  const size_t chosen = has_chosen_node ? 1 : 0;
  if (auto folder = folder_with_ledger(ArrayRef(node_candidates).take_front(chosen))) return folder;
  return folder_with_ledger(ArrayRef(node_candidates).drop_front(chosen));
}

StateFolders state_folders(const std::string& configured, const Environment& environment) {
  StateFolders state{.has_chosen_node = !configured.empty(), .cache = configured, .lasting = configured};
  const std::string of_node = "/node-" + host_name();
  const std::string of_user = format("/bridle-{0}", ::getuid());
  const std::string home = environment.get("HOME");
  if (configured.empty() && !home.empty()) {
    state.cache = environment.get("XDG_CACHE_HOME", home + "/.cache") + "/bridle";
    state.lasting = environment.get("XDG_STATE_HOME", home + "/.local/state") + "/bridle";
  }

  Words& candidates = state.node_candidates;
  if (state.has_chosen_node) candidates.push_back(configured + of_node);
  // Those that variables name come last: they differ between a user's logins, and the budget is for all.
  for (const char* top : {"/dev/shm", "/tmp", "/var/tmp"}) candidates.push_back(top + of_user);
  if (environment.has("XDG_RUNTIME_DIR")) candidates.push_back(environment.get("XDG_RUNTIME_DIR") + of_user);
  if (configured.empty() && !home.empty()) candidates.push_back(state.cache + of_node);
  if (environment.has("TMPDIR"))
    candidates.push_back(environment.get("TMPDIR") + of_user + "-" + host_name());

  if (state.cache.empty()) {
    state.cache = state.node().value_or("/dev/null");
    state.lasting = state.cache;
  }
  return state;
}

bool claim_folder(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    make_folders(path);
    if (::lstat(path.c_str(), &status) != 0) return false;
  }
  return is_own_folder(status);
}

Words temporary_folders(const Environment& environment, size_t count) {
  Words usable;
  for (const std::string& folder : Words{environment.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", "."}) {
    if (folder.empty() || ::access(folder.c_str(), W_OK | X_OK) != 0) continue;
    std::string path = absolute_path(folder);
    if (!llvm::is_contained(usable, path)) usable.push_back(std::move(path));
    if (usable.size() == count) break;
  }
  return usable;
}

std::string fresh_scratch_path(const std::string& folder) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return folder + "/bridle-" + short_hash(format("{0} {1}", ::getpid(), now));
}

}  // namespace bridle
