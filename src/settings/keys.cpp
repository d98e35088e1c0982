#include "settings/keys.h"

#include <llvm/Support/Regex.h>

#include <cmath>

#include "parse/words.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

Words split_list(StringRef text) {
  llvm::SmallVector<StringRef> items;
  llvm::SplitString(text, items, ",; ");
  return {items.begin(), items.end()};
}

std::string path_from(const std::string& folder, StringRef path) {
  return absolute_path(path.starts_with("/") ? path.str() : folder + "/" + path.str());
}

Expected<double> parse_positive(StringRef text) {
  double number = 0;
  if (text.getAsDouble(number) || !(number > 0) || number > 1e9)
    return fail("'{0}' is not a positive number", text);
  return number;
}

Expected<size_t> parse_choice(StringRef text, const Words& allowed) {
  const auto found = llvm::find(allowed, text);
  if (found != allowed.end()) return found - allowed.begin();
  return fail("'{0}' is not one of {1}{2}", text, llvm::join(allowed, ", "), suggest(text, allowed));
}

Error set_arch(Settings& settings, StringRef value, const std::string& /*folder*/) {
  const llvm::Regex shape(
      "^((sm|compute|lto)_[0-9]+[a-z]?|native|all|all-major|gfx[0-9][-0-9a-z]*(:[a-z]+[-+])*)$");
  settings.arch = split_list(value);
  for (const std::string& name : settings.arch) {
    if (!shape.match(name)) return fail("'{0}' is not an architecture such as sm_80 or gfx90a", name);
  }
  return Error::success();
}

Expected<bool> parse_switch(StringRef text) {
  return TRY(parse_choice(text.lower(), {"false", "true", "off", "on", "0", "1", "no", "yes"})) % 2 == 1;
}

Expected<int> parse_count(StringRef text) { return static_cast<int>(std::ceil(TRY(parse_positive(text)))); }

Expected<Bytes> parse_cache_size(StringRef text) {
  if (if_possible(parse_switch(text)) == false) return 0;
  const std::optional<MemoryLimit> size = if_possible(parse_memory_limit(text));
  if (!size || size->bytes == 0) return fail("'{0}' is neither off nor an amount such as 500M or 5G", text);
  return size->bytes;
}

Expected<std::string> parse_name(StringRef text) { return text.str(); }

Expected<std::string> parse_command(StringRef text) {
  if (TRY(split_shell_words(text)).empty()) return fail("the command is empty");
  return text.str();
}

Words launcher_names() {
  Words names{"off"};
  for (const TomlNode& entry : builtin_file("remote.toml")->children) {
    if (entry.key != "launcher") continue;
    for (const TomlNode& launcher : entry.children) names.push_back(TableReader(launcher, "").text("id"));
  }
  return names;
}

template <class Field, class Value>
Error assign(Field& field, Expected<Value> value) {
  if (!value) return value.takeError();
  field = std::move(*value);
  return Error::success();
}

using Folder = const std::string&;

template <bool Settings::* Field>
Error set_switch(Settings& settings, StringRef value, Folder /*folder*/) {
  return assign(settings.*Field, parse_switch(value));
}

template <std::string Settings::* Field>
Error set_path(Settings& settings, StringRef value, Folder folder) {
  settings.*Field = path_from(folder, value);
  return Error::success();
}

const std::array keys{
    Key{"nvcc", "(found)", "the real nvcc",
        [](Settings& settings, StringRef value, Folder folder) -> Error {
          settings.nvcc = value.contains('/') ? path_from(folder, value) : value.str();
          return Error::success();
        }},
    Key{"arch", "(the local GPU's)", "architectures for a command that names none", set_arch},
    Key{"state_dir", "(XDG folders)", "the folder for all that bridle writes for itself",
        set_path<&Settings::state_dir>},
    Key{"memory_limit", "(the machine's)", "a budget for all your compiles on the node: 1000M, 8GiB, 75%",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.memory_limit, parse_memory_limit(value));
        }},
    Key{"recover", "optimization", "how far recovery may go: off, retry, debug-info, optimization",
        [](Settings& settings, StringRef value, Folder) -> Error {
          settings.recover = static_cast<Level>(TRY(parse_choice(value, level_names())));
          return Error::success();
        }},
    Key{"recover_trials", "40", "the most compiles that one recovery may try",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.recover_trials, parse_count(value));
        }},
    Key{"recover_seconds", "3600", "the most time that those compiles may take",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.recover_seconds, parse_positive(value));
        }},
    Key{"hang_seconds", "(none)", "how long a compile may run before it counts as hung",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.hang_seconds, parse_positive(value));
        }},
    Key{"cache", "none", "ccache or sccache, called after rewriting",
        [](Settings& settings, StringRef value, Folder) -> Error {
          settings.cache = TRY(parse_choice(value, {"none", "ccache", "sccache"})) == 0 ? "" : value.str();
          return Error::success();
        }},
    Key{"skip_nvcc", "false", "send files with no device code to the host compiler alone: true, false",
        set_switch<&Settings::skip_nvcc>},
    Key{"verify", "false", "also run the compiler whole, and compare the results: true, false",
        set_switch<&Settings::verify>},
    Key{"stages", "true", "run the compiler's stages one by one, and not the compiler whole: true, false",
        set_switch<&Settings::stages>},
    Key{"stage_cache", "5G", "the most disk space for the results of stages, or off",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.stage_cache, parse_cache_size(value));
        }},
    Key{"stage_cache_dir", "(on a local disk)", "the folder for them", set_path<&Settings::stage_cache_dir>},
    Key{"stage_cache_shared", "(none)", "further such folders, which are only read",
        [](Settings& settings, StringRef value, Folder folder) -> Error {
          llvm::SmallVector<StringRef> paths;
          llvm::SplitString(value, paths, ",:");
          settings.stage_cache_shared.clear();
          for (const StringRef path : paths) settings.stage_cache_shared.push_back(path_from(folder, path));
          return Error::success();
        }},
    Key{"base_dir", "(none)", "paths below this folder become relative, so that checkouts share results",
        set_path<&Settings::base_dir>},
    Key{"snapshots", "true", "parse shared headers once, in a parked compiler: true, false",
        set_switch<&Settings::snapshots>},
    Key{"snapshot_seconds", "(with the build)", "how long a parked compiler stays after its last use",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.snapshot_seconds, parse_count(value));
        }},
    Key{"parallel_archs", "true",
        "run architectures and other stages of one file at once on idle cores: true, false",
        set_switch<&Settings::parallel_archs>},
    Key{"log", "(none)", "a file that gets what each call planned and ran, and why",
        set_path<&Settings::log>},
    Key{"remote", "off", "run compiles that wait or do not fit on other nodes: off, slurm, flux",
        [](Settings& settings, StringRef value, Folder) -> Error {
          settings.remote.launcher = TRY(parse_choice(value, launcher_names())) == 0 ? "" : value.str();
          return Error::success();
        }},
    Key{"remote_command", "(the launcher's)", "a command to stand for the launcher's own",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.command, parse_command(value));
        }},
    Key{"remote_partition", "(the site's)", "the partition for those compiles",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.partition, parse_name(value));
        }},
    Key{"remote_account", "(the user's)", "the account that they are charged to",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.account, parse_name(value));
        }},
    Key{"remote_jobs", "16", "the most of them in flight",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.jobs, parse_count(value));
        }},
    Key{"remote_after_seconds", "10", "how long a compile waits here before it leaves",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.after_seconds, parse_positive(value));
        }},
    Key{"remote_queue_seconds", "300", "how long it waits for a node before it comes back",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.queue_seconds, parse_count(value));
        }},
    Key{"remote_minutes", "60", "the time limit that it asks for",
        [](Settings& settings, StringRef value, Folder) {
          return assign(settings.remote.minutes, parse_count(value));
        }},
    Key{"disable", "(none)", "ids of quirks and remedies to turn off, or 1 for all of bridle",
        [](Settings& settings, StringRef value, Folder) -> Error {
          settings.is_off = turns_bridle_off(value);
          const Words ids = split_list(value);
          std::erase_if(settings.quirks, [&](const Quirk& quirk) { return any_glob_matches(ids, quirk.id); });
          append(settings.disable, ids);
          return Error::success();
        }},
};

}  // namespace

ArrayRef<Key> setting_keys() { return keys; }

const Words& level_names() {
  static const Words names{"off", "retry", "debug-info", "optimization"};
  return names;
}

Expected<MemoryLimit> parse_memory_limit(StringRef text) {
  const StringRef digits =
      text.take_while([](char letter) { return llvm::isDigit(letter) || letter == '.'; });
  const std::string unit = text.drop_front(digits.size()).trim().upper();
  double number = 0;
  if (!digits.getAsDouble(number) && number > 0) {
    if (unit == "%" && number <= 100) return MemoryLimit{0, number / 100};
    for (const std::string letter : {"K", "M", "G", "T"}) {
      number *= kibibyte;
      const bool is_unit = unit == letter || unit == letter + "B" || unit == letter + "IB";
      if (is_unit && number < 1e18) return MemoryLimit{std::max<Bytes>(static_cast<Bytes>(number), 1), 0};
    }
  }
  return fail("'{0}' is not an amount such as 1000M, 8GiB or 75%", text);
}

}  // namespace bridle
