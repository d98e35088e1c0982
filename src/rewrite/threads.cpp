#include "rewrite/threads.h"

#include <set>

#include "parse/pattern.h"

namespace bridle {
namespace {

// nvcc compiles once for each virtual architecture, whatever it then makes of the PTX.
int count_targets(const Command& command) {
  std::set<StringRef> targets;
  for (const Argument& argument : command.arguments) {
    const StringRef value = argument.value;
    if (argument.is("-gencode")) targets.insert(value.split("compute_").second.take_while(llvm::isAlnum));
    if (argument.is("-arch") && value.starts_with("all")) return 8;
    if (argument.is("-arch")) targets.insert(value.split('_').second);
    if (argument.is("--offload-arch="))
      llvm::for_each(llvm::split(value, ','), [&](StringRef name) { targets.insert(name); });
  }
  return static_cast<int>(targets.size());
}

}  // namespace

Threading Threading::of(const Command& command, const Context& context) {
  const Settings& settings = context.settings;
  const bool has_device_code = command.has_language("cuda") || command.has_language("hip");
  // A cache would take each number of threads for another command.
  if (!settings.parallel_archs || !settings.cache.empty() || command.mode() != Mode::compile ||
      !has_device_code || command.has("--host-only")) {
    return {};
  }
  const int targets = count_targets(command);
  if (targets < 2) return {};
  Words flags;
  Words unless;
  llvm::cantFail(read_builtin("parallel.toml", [&](TableReader& file) {
    file.each_table("way", [&](TableReader& way) {
      flags.push_back(way.required_text("flag"));
      way.text("why");
    });
    unless = file.texts("unless");
  }));
  const auto reasons = if_possible(PatternSet::parse(unless, command));
  if (!reasons || reasons->matches_any(command)) return {};
  const Toolchain& toolchain = context.toolchain;
  const std::string help = if_possible(toolchain.prober.answer({toolchain.program, "--help"})).value_or("");
  for (const std::string& flag : flags) {
    if (!capture("^ *(" + flag + ")[ =]", help).empty()) return {targets, flag};
  }
  return {};
}

Expected<Command> Threading::apply(Command command, int threads) const {
  const std::string word = format("{0}={1}", flag, threads);
  std::optional<Words> typed = command.typed;
  TRY(command.add({word}, {"parallel-archs", "cores are idle", "added"}));
  if (typed) command.typed.emplace(std::move(*typed)).push_back(word);
  return command;
}

}  // namespace bridle
