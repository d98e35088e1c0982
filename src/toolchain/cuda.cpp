#include "toolchain/cuda.h"

#include <unistd.h>

#include <set>

#include "parse/words.h"
#include "system/files.h"
#include "system/process_facts.h"
#include "system/programs.h"

namespace bridle {
namespace {

Expected<std::string> named_program(const std::string& name, const std::string& what,
                                    const std::string& origin, const Environment& environment) {
  if (auto found = find_program(name, environment)) return std::move(*found);
  if (StringRef(name).contains('/') && is_executable(name)) {
    return fail("{0} {1} (from {2}) is bridle, which would call itself; name the real compiler", what, name,
                origin);
  }
  return fail("cannot find {0} {1} (from {2})", what, name, origin);
}

std::set<int> numbers_in(StringRef lines) {
  std::set<int> numbers;
  for (StringRef line : llvm::split(lines, '\n')) {
    std::string digits = line.trim().str();
    std::erase(digits, '.');
    StringRef text = digits;
    text.consume_front("sm_");
    if (int number = 0; !text.getAsInteger(10, number)) numbers.insert(number);
  }
  return numbers;
}

/// What nvcc sets a variable of its profile to.
Expected<std::string> profile_variable(StringRef name, const std::string& nvcc, const Toolchain& toolchain) {
  Words question{nvcc, "--dryrun", "probe.o"};
  if (!toolchain.host.empty()) append(question, {"-ccbin", toolchain.host.front()});
  const std::string steps = TRY(toolchain.prober.answer(question));
  return StringRef(steps).rsplit(format("#$ {0}=", name)).second.split('\n').first.str();
}

}  // namespace

Expected<std::string> find_nvcc(const Settings& settings, const Environment& environment,
                                ArrayRef<std::string> root_variables) {
  if (!settings.nvcc.empty()) {
    return named_program(settings.nvcc, "the compiler", settings.origins.at("nvcc"), environment);
  }
  for (const std::string& variable : root_variables) {
    if (!environment.has(variable)) continue;
    if (auto found = find_program(environment.get(variable) + "/bin/nvcc", environment))
      return std::move(*found);
  }
  if (auto found = find_program("nvcc", environment)) return std::move(*found);
  // nvcc_wrapper would fail here.
  if (auto found = find_program(environment.get("CUDA_HOME", "/nonexistent") + "/bin/nvcc", environment))
    return std::move(*found);
  return fail("cannot find nvcc: put it on PATH, or set CUDA_ROOT or BRIDLE_NVCC");
}

bool names_bridle(const std::string& name, const Environment& environment) {
  if (StringRef(name).contains('/')) return is_executable(name) && is_bridle(name);
  return !find_program(name, environment) &&
         llvm::any_of(search_path(environment), [&](const std::string& folder) {
           return names_bridle(folder + "/" + name, environment);
         });
}

Expected<Words> find_host_compiler(const Command& command, const Environment& environment) {
  const std::string variable = "NVCC_WRAPPER_DEFAULT_COMPILER";
  const std::string text = environment.get(variable);
  const auto found_from = [&](Words words, const std::string& origin) -> Expected<Words> {
    if (words.empty()) return words;
    std::string& name = words.front();
    if (StringRef(name).contains('/') && is_folder(name)) name += "/g++";
    if (names_bridle(name, environment)) {
      // A link named like a host compiler stands for the next one on PATH. Under its other names bridle
      // stands for whatever would be chosen without it.
      const bool is_role =
          StringRef(name_of(name)).contains("nvcc") || StringRef(name_of(name)).contains("hipcc");
      if (name_of(name) == "bridle" && words.size() > 1)
        words.erase(words.begin());
      else if (is_role || !find_program(name_of(name), environment))
        return Words{};
      else
        name = name_of(name);
    }
    words.front() = TRY(named_program(words.front(), "the host compiler", origin, environment));
    return words;
  };
  Words host = command.has("-ccbin") ? TRY(found_from({command.value_of("-ccbin")}, "-ccbin")) : Words{};
  if (host.empty())
    host = TRY(found_from(exists(text) ? Words{text} : TRY(split_shell_words(text)), variable));
  if (host.empty()) host = {TRY(named_program("g++", "the host compiler", "the default", environment))};
  return host;
}

bool is_run_by_nvcc(const Environment& environment) {
  // nvcc sets its profile for its stages, but not while it asks which compiler it has.
  if (environment.has("_NVVM_BRANCH_") && environment.has("_HERE_")) return true;
  // A shell and an MPI wrapper may stand between.
  return llvm::any_of(ancestors(3), [](const ProcessFacts& caller) {
    // A script or a link to bridle may have that name too.
    return caller.name == "nvcc" && name_of(real_path(format("/proc/{0}/exe", caller.id))) == "nvcc";
  });
}

std::string real_nvcc(const std::string& nvcc, const Toolchain& toolchain) {
  const std::string here = if_possible(profile_variable("_HERE_", nvcc, toolchain)).value_or("");
  return real_path(here.empty() ? nvcc : here + "/nvcc");
}

std::string real_program(const Toolchain& toolchain) {
  return toolchain.is("nvcc") ? real_nvcc(toolchain.program, toolchain) : real_path(toolchain.program);
}

Expected<Words> cuda_library_folders(const Toolchain& toolchain) {
  const std::string flags = TRY(profile_variable("LIBRARIES", toolchain.program, toolchain));
  Words folders;
  for (const std::string& flag : TRY(split_shell_words(flags))) {
    if (flag.starts_with("-L")) folders.push_back(flag.substr(2));
  }
  return folders;
}

Words local_cuda_architectures(const Toolchain& toolchain, const Environment& environment) {
  const auto lister = find_program("nvidia-smi", environment);
  if (!lister) return {};
  const std::set<int> present = numbers_in(
      toolchain.prober.answer_for_node({*lister, "--query-gpu=compute_cap", "--format=csv,noheader"}));
  if (present.empty()) return {};
  const std::set<int> accepted =
      numbers_in(if_possible(toolchain.prober.answer({toolchain.program, "--list-gpu-code"})).value_or(""));
  Words names;
  for (const int gpu : present) {
    // A GPU newer than the toolkit runs the PTX of the newest architecture below it.
    const auto above = accepted.upper_bound(gpu);
    if (above != accepted.begin()) names.push_back(format("sm_{0}", *std::prev(above)));
  }
  return names;
}

}  // namespace bridle
