#include "expand/make_rule.h"

#include <llvm/ADT/StringSet.h>

#include "expand/words.h"

namespace bridle {

std::string make_quote(StringRef path) { return escape_each(escape_each(path, " \t#"), "$", "$"); }

Words prerequisites_in(StringRef rules) {
  Words files;
  llvm::StringSet<> seen;
  std::string word;
  bool after_colon = false;
  for (size_t index = 0; index <= rules.size(); ++index) {
    const StringRef rest = rules.substr(index);
    const bool continues = rest.starts_with("\\\n");
    if (rest.starts_with("\\ ") || rest.starts_with("\\#") || rest.starts_with("$$")) {
      word += rules[++index];
    } else if (!rest.empty() && !continues && !llvm::isSpace(rest.front())) {
      word += rest.front();
    } else {
      if (after_colon && !word.empty() && seen.insert(word).second) files.push_back(word);
      after_colon = (after_colon || word.ends_with(':')) && !rest.starts_with("\n");
      index += continues ? 1 : 0;
      word.clear();
    }
  }
  return files;
}

}  // namespace bridle
