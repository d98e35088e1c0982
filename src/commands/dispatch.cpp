#include <unistd.h>

#include "commands/commands.h"
#include "commands/compile.h"
#include "commands/helpers.h"
#include "system/console.h"
#include "system/files.h"
#include "system/programs.h"

namespace bridle {
namespace {

struct Subcommand {
  StringRef name;
  StringRef arguments;
  StringRef summary;
  Expected<int> (*run)(const Words&, const Environment&);
};

constexpr std::array subcommands{
    Subcommand{"explain", "COMPILER ARGS...", "show where each argument goes, and the command that would run",
               explain_command},
    Subcommand{"bisect", "COMPILER ARGS...",
               "find what triggers a crash and what cures it, writing no output", bisect_command},
    Subcommand{"adopt", "[--dry-run] [FOLDER]", "write remembered cures into the project's bridle.toml",
               adopt_command},
    Subcommand{"status", "[--watch]", "show running and waiting compiles, and the memory budget",
               status_command},
};

std::string usage() {
  std::string text =
      "bridle stands where the compiler stands in a GPU build, and sees that the build finishes.\n\n"
      "As a compiler:\n"
      "  bridle-nvcc ARGS...            in place of nvcc_wrapper\n"
      "  bridle-hipcc ARGS...           in place of hipcc\n"
      "  bridle COMPILER ARGS...        in front of nvcc, clang++, CC or any other\n\nCommands:\n";
  for (const Subcommand& command : subcommands) {
    text += format("  {0,-30} {1}\n", (command.name + " " + command.arguments).str(), command.summary);
  }
  text += "\nSettings, each a key in bridle.toml, a variable BRIDLE_KEY and a flag --bridle-key=VALUE:\n";
  for (const auto& [name, summary] : describe_settings()) text += format("  {0,-30} {1}\n", name, summary);
  return text;
}

Expected<int> run_bridle(const Words& words, const Environment& environment) {
  const std::string first = words.empty() ? "" : words.front();
  if (words.empty() || first == "--help" || first == "-h" || first == "help") {
    write_all(words.empty() ? STDERR_FILENO : STDOUT_FILENO, usage());
    return words.empty() ? 2 : 0;
  }
  if (first == "--version") {
    print("bridle " BRIDLE_VERSION "\n");
    return 0;
  }
  const Words rest(words.begin() + 1, words.end());
  Words names;
  for (const Subcommand& command : subcommands) {
    names.emplace_back(command.name);
    if (first != command.name) continue;
    if (rest.empty() || (rest.front() != "--help" && rest.front() != "-h"))
      return command.run(rest, environment);
    print(format("usage: bridle {0} {1}\n  {2}\n", command.name, command.arguments, command.summary));
    return 0;
  }
  if (name_of(first) == "bridle") return run_bridle(rest, environment);
  if (first.starts_with('-'))
    return fail("'{0}' is neither a command nor a compiler; see bridle --help", first);
  if (first == name_of(first) && first.size() > 4 && !find_program(first, environment)) {
    if (const std::string hint = suggest(first, names); !hint.empty()) {
      return fail("'{0}' is neither a command nor a compiler on PATH{1}", first, hint);
    }
  }
  return compile(TRY(understand_call(first, Naming::launched, rest, environment)));
}

}  // namespace

Expected<int> dispatch(const Words& words, const Environment& environment) {
  const std::string& called_as = words.front();
  const Words rest(words.begin() + 1, words.end());
  if (!rest.empty() && rest.front() == helper_flag)
    return run_helper(ArrayRef(rest).drop_front(), environment);
  if (name_of(folder_of(called_as)) == stand_in_folder) return stand_in_for_host(rest, environment);
  if (name_of(called_as) == "bridle") return run_bridle(rest, environment);
  return compile(TRY(understand_call(name_of(called_as), Naming::own_name, rest, environment)));
}

}  // namespace bridle
