#include "commands/options.h"

#include "system/console.h"

namespace bridle {

Expected<Options> read_options(StringRef command, const Words& words, const Words& switches,
                               const Words& with_value) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto [name, value] = StringRef(*word).split('=');
    if (llvm::is_contained(switches, *word)) {
      options.values[*word] = "";
    } else if (llvm::is_contained(with_value, name)) {
      if (value.empty() && (name != *word || word + 1 == words.end())) return fail("{0} needs a value", name);
      options.values[name.str()] = value.empty() ? *++word : value.str();
    } else if (word->starts_with('-')) {
      Words known = switches;
      append(known, with_value);
      return fail("{0} has no option '{1}'{2}", command, *word, suggest(name, known));
    } else if (!std::exchange(options.folder, *word).empty()) {
      return fail("{0} takes one folder, so '{1}' is one too many", command, *word);
    }
  }
  return options;
}

}  // namespace bridle
