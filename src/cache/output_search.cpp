#include "cache/output_search.h"

#include "cache/preprocessed.h"
#include "cache/rules.h"
#include "system/files.h"
#include "system/object_file.h"

namespace bridle {
namespace {

// A dependency file or a string literal escapes some characters, so only the parts between those must be
// there.
bool holds_name(StringRef text, StringRef name) {
  const auto is_plain = [](char letter) {
    return llvm::isPrint(letter) && !StringRef(" $#:?\\\"'").contains(letter);
  };
  for (name = name.drop_until(is_plain); !name.empty(); name = name.drop_until(is_plain)) {
    const StringRef part = name.take_while(is_plain);
    if (!holds_text(text, part)) return false;
    name = name.drop_front(part.size());
  }
  return true;
}

bool any_holds_name(const auto& texts, StringRef name) {
  return llvm::any_of(texts, [&](StringRef text) { return holds_name(text, name); });
}

// PTX has its strings, such as the names in debug information, as lists of numbers.
std::string bytes_listed_in(StringRef text) {
  const std::string& directive = CacheRules::get().byte_directive;
  std::string bytes;
  for (text = text.split(directive).second; !text.empty(); text = text.split(directive).second) {
    StringRef list = text.take_until([](char letter) { return letter == '\n'; });
    text = text.drop_front(list.size());
    if (list.contains('{')) list = list.split('{').second;
    for (unsigned byte = 0; !list.consumeInteger(10, byte); list = list.ltrim(", "))
      bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

OutputSearch::OutputSearch(const Entry& entry, const StageKey& key, const OutputContents& outputs)
    : entry_(entry) {
  const CacheRules& rules = CacheRules::get();
  for (const auto& [place, contents] : outputs) {
    const auto declared = key.outputs.find(place);
    const bool is_further = declared == key.outputs.end();
    const std::string& path = is_further ? place : declared->second;
    if (is_further) further_paths_ += place + "\n";
    if (path.ends_with(rules.module_id_suffix)) {
      module_id_ = contents;
    } else if (contents.take_front(64 * kibibyte).contains('\0')) {
      add_binary(contents);
    } else {
      texts_.push_back(contents);
      if (!is_preprocessed_text(path)) listed_bytes_ += bytes_listed_in(contents);
      const bool has_markers_of_input = is_preprocessed_text(path) && !key.texts.empty();
      if (!key.texts.empty()) code_.push_back(has_markers_of_input ? code_of(contents) : contents.str());
      has_debug_information_ |= holds_text(contents, rules.debug_directive);
    }
  }
}

void OutputSearch::add_binary(StringRef contents) {
  const CacheRules& rules = CacheRules::get();
  binaries_.push_back(contents);
  is_opaque_ |= !is_elf(contents);
  for (const Section& section : sections_of(contents)) {
    // An object has thousands of these.
    if (section.name.starts_with(".text") || section.name.starts_with(".rela") || section.name == ".group")
      continue;
    is_opaque_ |= section.is_compressed || any_glob_matches(rules.packed_sections, section.name.str());
    has_debug_information_ |= any_glob_matches(rules.debug_sections, section.name.str());
  }
}

bool OutputSearch::shows_for_good(StringRef value) const {
  const std::array<StringRef, 4> others{entry_.output, entry_.errors, further_paths_, listed_bytes_};
  return any_holds_name(binaries_, value) || any_holds_name(others, value);
}

bool OutputSearch::shows(StringRef value) const {
  return !value.empty() && (shows_for_good(value) || any_holds_name(texts_, value));
}

bool OutputSearch::shows_in_code(StringRef value) const {
  return shows_for_good(value) ||
         (code_.empty() ? any_holds_name(texts_, value) : any_holds_name(code_, value));
}

}  // namespace bridle
