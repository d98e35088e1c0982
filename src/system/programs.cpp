#include "system/programs.h"

#include <unistd.h>

#include "system/files.h"

namespace bridle {
namespace {

bool is_other_program(const std::string& path) { return is_executable(path) && !is_bridle(path); }

}  // namespace

std::string own_path() { return real_path("/proc/self/exe"); }

bool is_executable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0 && !is_folder(path); }

bool is_bridle(const std::string& path) {
  return is_same_file(path, "/proc/self/exe") || name_of(real_path(path)) == "bridle";
}

Words search_path(const Environment& environment) {
  const std::string path = environment.get("PATH", "/usr/bin:/bin");
  Words folders;
  for (StringRef folder : llvm::split(path, ':')) folders.emplace_back(folder.empty() ? "." : folder);
  return folders;
}

Words find_all_programs(const std::string& name, const Environment& environment) {
  Words found;
  for (const std::string& folder : search_path(environment)) {
    if (is_other_program(folder + "/" + name)) found.push_back(folder + "/" + name);
  }
  return found;
}

std::optional<std::string> find_program(const std::string& name, const Environment& environment) {
  if (StringRef(name).contains('/')) return is_other_program(name) ? std::optional(name) : std::nullopt;
  for (const std::string& folder : search_path(environment)) {
    if (is_other_program(folder + "/" + name)) return folder + "/" + name;
  }
  return std::nullopt;
}

}  // namespace bridle
