// run_case BUILD_FOLDER FILE NAME: runs one black-box case, a bash script, in a fresh folder that holds its
// files.
#include <fcntl.h>
#include <sys/wait.h>

#include "system/console.h"
#include "system/descriptor.h"
#include "system/files.h"
#include "system/places.h"
#include "system/process.h"
#include "system/toml.h"

namespace bridle {
namespace {

struct Case {
  std::string role;
  std::vector<std::pair<std::string, std::string>> files;
  std::string script;
};

Expected<Case> read_case(const std::string& path, const std::string& name) {
  Case found;
  TRY(read_toml(TRY(read_file(path)), path, [&](TableReader& file) {
    const std::string role = file.text("role");
    file.each_table("case", [&](TableReader& table) {
      Case one{table.text("role"), table.pairs("files"), table.required_text("script")};
      if (one.role.empty()) one.role = role;
      table.text("source");
      if (table.required_text("name") == name) found = std::move(one);
    });
  }));
  if (found.script.empty()) return fail("{0} has no case {1}", path, name);
  return found;
}

// Whatever the caller has set for builds would change what a case observes.
Environment without_build_settings(const Environment& environment) {
  const Words settings{"BRIDLE_*", "NVCC_*",   "HIPCC_*", "HCC_*",    "HIP_PLATFORM=*", "HIP_COMPILE_*",
                       "OMPI_*",   "CCACHE_*", "SLURM_*", "*FLAGS=*", "CMAKE_*"};
  Words entries = environment.entries();
  std::erase_if(entries, [&](const std::string& entry) { return any_glob_matches(settings, entry); });
  return Environment(entries);
}

Expected<int> run_case(const std::string& build, const std::string& path, const std::string& name,
                       const std::string& root) {
  const Case found = TRY(read_case(path, name));
  for (const char* folder : {"/work", "/tmp"}) make_folders(root + folder);
  for (const auto& [file, text] : found.files) TRY(replace_file(root + "/work/" + file, text));
  const Environment environment = without_build_settings(Environment::of_this_process())
                                      .with({{"BUILD", build},
                                             {"TESTS", folder_of(folder_of(path))},
                                             {"GROUP", with_suffix(name_of(path), "")},
                                             {"ROLE", found.role},
                                             {"BRIDLE_STATE_DIR", root + "/state"},
                                             {"XDG_CONFIG_HOME", root + "/config"},
                                             {"TMPDIR", root + "/tmp"},
                                             {"LC_ALL", "C"}});
  const std::string script = "cd \"$1\" && . \"$TESTS/cases/prelude.sh\"\n" + found.script;
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const pid_t shell = TRY(spawn({"/bin/bash", "-c", script, name, root + "/work"}, environment,
                                {.input = nothing.get(), .own_group = true}));
  int status = 0;
  ::waitpid(shell, &status, 0);
  ::kill(-shell, SIGKILL);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace
}  // namespace bridle

int main(int count, char** arguments) {
  using namespace bridle;
  if (count != 4) return 2;
  const std::string root = fresh_scratch_path(temporary_folders(Environment::of_this_process(), 1).at(0));
  Expected<int> status = run_case(arguments[1], absolute_path(arguments[2]), arguments[3], root);
  remove_tree(root);
  if (status) return *status;
  say(llvm::toString(status.takeError()));
  return 2;
}
