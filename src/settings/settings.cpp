#include "settings/settings.h"

#include <llvm/ADT/StringSet.h>
#include <sys/stat.h>
#include <unistd.h>

#include "settings/keys.h"
#include "system/console.h"
#include "system/files.h"
#include "system/packing.h"
#include "system/programs.h"

namespace bridle {
namespace {

constexpr Bytes max_file_size = mebibyte;
constexpr int newest_format = 1;

void read_keys(TableReader& table, const std::string& folder, Settings& settings) {
  for (const Key& key : setting_keys()) {
    const TomlNode* node = table.find(key.name);
    if (node == nullptr) continue;
    const bool is_bare = node->kind == TomlNode::Kind::number || node->kind == TomlNode::Kind::boolean;
    const std::string value = is_bare ? node->text.str() : llvm::join(table.texts(key.name), ",");
    if (Error problem = key.set(settings, value, folder)) {
      table.complain(key.name, format("{0}: {1}", key.name, llvm::toString(std::move(problem))));
    }
    settings.origins[key.name.str()] = format("{0}:{1}", table.file(), node->line);
    settings.texts[key.name.str()] = value;
  }
}

void read_quirks(TableReader& file, const std::string& folder, Settings& settings) {
  std::vector<Quirk> quirks;
  llvm::StringSet<> ids;
  file.each_table("quirk", [&](TableReader& table) {
    const Quirk& quirk = quirks.emplace_back(read_quirk(table, folder));
    if (!ids.insert(quirk.id).second) table.complain("id", format("the id '{0}' is used twice", quirk.id));
    if (quirk.enabled && quirk.actions == Actions{}) {
      table.complain("id", format("the quirk '{0}' has no action, such as remove or add", quirk.id));
    }
  });
  std::erase_if(settings.quirks, [&](const Quirk& earlier) { return ids.contains(earlier.id); });
  llvm::append_range(settings.quirks, quirks);
}

Error read_layer(const std::string& path, Settings& settings) {
  const std::string text = TRY(read_file(path, max_file_size));
  settings.files.push_back(path);
  return read_toml(text, path, [&](TableReader& file) {
    if (const TomlNode* version = file.find("format"); version != nullptr && version->text != "1") {
      file.complain("format", format("this bridle reads format {0}, not {1}", newest_format, version->text));
    }
    const std::string folder = folder_of(absolute_path(path));
    read_keys(file, folder, settings);
    read_quirks(file, folder, settings);
  });
}

Words standing_files(const Environment& environment) {
  Words files{"/etc/bridle.toml", installed_path("etc/bridle.toml")};
  const std::string home = environment.has("HOME") ? environment.get("HOME") + "/.config" : "";
  if (const std::string folder = environment.get("XDG_CONFIG_HOME", home); !folder.empty()) {
    files.push_back(folder + "/bridle/bridle.toml");
  }
  std::erase_if(files, [](const std::string& path) { return !exists(path); });
  return files;
}

Words project_files(ArrayRef<std::string> sources, Words& warnings) {
  Words folders;
  llvm::StringSet<> seen;
  for (const std::string& source : sources) folders.push_back(folder_of(absolute_path(source)));
  folders.push_back(absolute_path("."));
  Words files;
  for (const std::string& folder : folders) {
    if (!seen.insert(folder).second) continue;
    // Above a link is what ".." leads to. Where that holds no file, the folder that holds the link may.
    std::optional<std::string> file = find_project_file(folder, warnings);
    if (const std::string real = real_path(folder); real != folder) {
      const std::optional<std::string> above = find_project_file(real, warnings);
      if (above && !(file && is_same_file(*file, *above))) file = above;
    }
    if (file) files.push_back(*file);
  }
  return files;
}

Error set_from_text(const Key& key, StringRef value, const std::string& origin, Settings& settings) {
  if (Error problem = key.set(settings, value.trim(), ".")) {
    return fail("{0}: {1}", origin, llvm::toString(std::move(problem)));
  }
  settings.origins[key.name.str()] = origin;
  settings.texts[key.name.str()] = value;
  return Error::success();
}

std::string flag_of(const Key& key) {
  std::string flag = "--bridle-" + key.name.str();
  std::ranges::replace(flag, '_', '-');
  return flag;
}

Error set_from_flag(StringRef flag, Settings& settings) {
  const auto [name, value] = flag.split('=');
  Words known{"--bridle-config", "--bridle-pass"};
  if (name == known.front()) return Error::success();
  for (const Key& key : setting_keys()) {
    known.push_back(flag_of(key));
    if (name != known.back()) continue;
    return value.empty() ? fail("{0} needs a value after '='", name)
                         : set_from_text(key, value, name.str(), settings);
  }
  return fail("unknown flag '{0}'{1}", name, suggest(name, known));
}

/// Root for anyone else.
uid_t user_behind_sudo() {
  const char* id = ::geteuid() == 0 ? std::getenv("SUDO_UID") : nullptr;
  return id == nullptr ? 0 : static_cast<uid_t>(number_in(id));
}

}  // namespace

bool Settings::allows(const Quirk& builtin) const {
  return !any_glob_matches(disable, builtin.id) &&
         llvm::none_of(quirks, [&](const Quirk& own) { return own.id == builtin.id; });
}

Error Settings::set(StringRef name, StringRef value, const std::string& origin) {
  return set_from_text(*llvm::find_if(setting_keys(), [&](const Key& key) { return key.name == name; }),
                       value, origin, *this);
}

bool turns_bridle_off(StringRef disable) {
  return llvm::is_contained({"1", "true", "yes", "on"}, disable.lower());
}

std::optional<std::string> find_project_file(std::string folder, Words& warnings) {
  for (; !folder.empty(); folder = folder_of(folder)) {
    std::string path = (folder == "/" ? "" : folder) + "/bridle.toml";
    const std::optional<struct stat> found = status_of(path);
    if (!found) continue;
    const struct stat& status = *found;
    // As git has it, also under sudo. The owner has chosen the group, and many systems let that write.
    const bool is_owned =
        status.st_uid == ::geteuid() || status.st_uid == 0 || status.st_uid == user_behind_sudo();
    if (is_owned && (status.st_mode & S_IWOTH) == 0) return path;
    const std::string warning =
        format("ignoring {0}, because {1}; name it in BRIDLE_CONFIG if you trust it", path,
               is_owned ? "anyone can write it (chmod o-w cures that)" : "another user owns it");
    if (!llvm::is_contained(warnings, warning)) warnings.push_back(warning);
  }
  return std::nullopt;
}

Expected<Settings> load_settings(const Environment& environment, ArrayRef<std::string> sources,
                                 ArrayRef<std::string> flags) {
  Settings settings;
  Words files = standing_files(environment);
  append(files, project_files(sources, settings.warnings));
  if (environment.has("BRIDLE_CONFIG")) files.push_back(environment.get("BRIDLE_CONFIG"));
  for (StringRef flag : flags) {
    if (flag.consume_front("--bridle-config=")) files.push_back(flag.str());
  }
  for (auto file = files.begin(); file != files.end(); ++file) {
    const auto is_this = [&](const std::string& later) { return is_same_file(*file, later); };
    if (std::any_of(file + 1, files.end(), is_this)) continue;
    // A broken file must not keep a user from taking bridle out.
    Error problem = read_layer(*file, settings);
    if (problem && !turns_bridle_off(environment.get("BRIDLE_DISABLE"))) return problem;
    drop_error(std::move(problem));
  }
  for (const Key& key : setting_keys()) {
    const std::string variable = "BRIDLE_" + key.name.upper();
    if (environment.has(variable)) TRY(set_from_text(key, environment.get(variable), variable, settings));
  }
  for (const std::string& flag : flags) TRY(set_from_flag(flag, settings));
  if (settings.is_off) {
    settings.quirks.clear();
    settings.files.clear();
    settings.cache.clear();
    settings.base_dir.clear();
    settings.recover = Level::off;
  }
  return settings;
}

}  // namespace bridle
