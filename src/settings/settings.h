#pragma once

#include "settings/quirk.h"
#include "system/environment.h"

namespace bridle {

/// How far recovery may go. Each level includes those before it.
enum class Level { off, retry, debug_info, optimization };
const Words& level_names();

/// An amount of memory, or a share of what the machine allows.
struct MemoryLimit {
  Bytes bytes = 0;
  double share = 0;
};

/// Whether and how compiles may run on other nodes.
struct RemoteSettings {
  /// A launcher in config/remote.toml; empty for none.
  std::string launcher;
  /// Stands for that launcher's command.
  std::string command;
  std::string partition;
  std::string account;
  int jobs = 16;
  double after_seconds = 10;
  int queue_seconds = 300;
  int minutes = 60;
};

struct Settings {
  std::string nvcc;
  Words arch;
  std::string state_dir;
  std::optional<MemoryLimit> memory_limit;
  Level recover = Level::optimization;
  int recover_trials = 40;
  double recover_seconds = 3600;
  std::optional<double> hang_seconds;
  std::string cache;
  bool skip_nvcc = false;
  bool verify = false;
  bool parallel_archs = true;
  bool stages = true;
  /// Zero where the cache is off.
  Bytes stage_cache = 5 * gibibyte;
  std::string stage_cache_dir;
  Words stage_cache_shared;
  std::string base_dir;
  bool snapshots = true;
  /// Without it, snapshots end with the build.
  std::optional<int> snapshot_seconds;
  std::string log;
  RemoteSettings remote;
  /// Ids of quirks and remedies that are turned off, as globs.
  Words disable;
  /// Only a wrapper's translation of flags is left.
  bool is_off = false;
  /// The quirks of the site, the user and the project, in that order.
  std::vector<Quirk> quirks;

  /// Where each key that was set got its value: "BRIDLE_ARCH", "/etc/bridle.toml:3".
  std::map<std::string, std::string> origins;
  /// And that value, as it was written.
  std::map<std::string, std::string> texts;
  /// The files that were read, in order.
  Words files;
  /// Says why a file that searching found does not count.
  Words warnings;

  /// False for a built-in rule that a layer has turned off or replaced.
  bool allows(const Quirk& builtin) const;
  /// Sets a key as its variable would.
  Error set(StringRef name, StringRef value, const std::string& origin);
};

/// Stacks site, user, project, BRIDLE_CONFIG, variables and `flags` (each "--bridle-KEY=VALUE").
Expected<Settings> load_settings(const Environment& environment, ArrayRef<std::string> sources = {},
                                 ArrayRef<std::string> flags = {});

/// Whether that value of `disable` turns bridle off as a whole.
bool turns_bridle_off(StringRef disable);

/// The nearest bridle.toml in `folder` or above that is this user's or root's, and that not anyone can write.
std::optional<std::string> find_project_file(std::string folder, Words& warnings);

Expected<MemoryLimit> parse_memory_limit(StringRef text);

}  // namespace bridle
