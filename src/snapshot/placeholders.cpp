#include "snapshot/placeholders.h"

#include <llvm/Support/Path.h>

#include "preload/protocol.h"
#include "system/files.h"

namespace bridle {
namespace {

// Nothing here needs an escape in a line marker, a string or a make rule.
bool needs_no_escape(StringRef text) {
  return !text.empty() && text.size() < placeholder_size &&
         llvm::all_of(
             text,
             [](char letter) { return llvm::isAlnum(letter) || StringRef("_-+./@=,").contains(letter); });
}

class PlaceholderMaker {
 public:
  Expected<std::string> for_text(StringRef text) {
    if (!needs_no_escape(text)) return fail("a name is very long or has an unusual character");
    if (!llvm::is_contained(values, text)) values.push_back(text.str());
    if (values.size() > max_placeholders) return fail("it has too many names");
    const StringRef mark = PLACEHOLDER_MARK;
    std::string placeholder(placeholder_size, 'x');
    llvm::copy(mark, placeholder.begin());
    placeholder[mark.size()] = static_cast<char>('a' + (llvm::find(values, text) - values.begin()));
    return placeholder;
  }

  // A compiler may shorten a folder with dots in it, so such a one stays.
  Expected<std::string> for_folder(StringRef folder) {
    const std::string root = folder.consume_front("/") ? "/" : "";
    const auto is_odd = [](StringRef part) { return part.empty() || part == "." || part == ".."; };
    return root + (llvm::any_of(llvm::split(folder, '/'), is_odd) ? folder.str() : TRY(for_text(folder)));
  }

  Expected<std::string> for_path(StringRef path, bool keeps_folder = false) {
    const StringRef name = path.substr(path.rfind('/') + 1);
    const StringRef folder = path.drop_back(name.size());
    const StringRef suffix = llvm::sys::path::extension(name);
    const std::string start =
        keeps_folder || folder.size() < 2 ? folder.str() : TRY(for_folder(folder.drop_back())) + "/";
    return start + TRY(for_text(name.drop_back(suffix.size()))) + suffix.str();
  }

  Words values;
};

}  // namespace

Expected<GenericCommand> GenericCommand::of(const Graph& graph, const Step& step, const std::string& input,
                                            const std::string& source, const Words& name_flags) {
  PlaceholderMaker maker;
  GenericCommand generic{step.command};
  generic.scratch = TRY(maker.for_folder(graph.scratch));
  // clang looks for headers in its source's folder.
  generic.input = TRY(maker.for_path(input, !graph.is_in_scratch(input)));
  generic.source = input == source ? generic.input : TRY(maker.for_path(source));
  std::vector<std::pair<size_t, size_t>> names;
  for_each_value(step.command, name_flags,
                 [&](const std::string&, size_t index, size_t start) { names.emplace_back(index, start); });
  for (const auto& [index, start] : names) {
    const StringRef word = step.command[index];
    generic.command[index] = word.take_front(start).str() + TRY(maker.for_path(word.substr(start)));
  }
  std::ranges::replace(generic.command, input, generic.input);
  if (llvm::any_of(generic.command, [&](StringRef word) { return word.contains(graph.scratch); }))
    return fail("its command names a further temporary file");
  generic.values = std::move(maker.values);
  return generic;
}

bool holds_placeholder(StringRef text) {
  // PTX spells strings as numbers.
  const auto spelt = [](StringRef separator) {
    return llvm::join(
        llvm::map_range(StringRef(PLACEHOLDER_MARK), [](char letter) { return std::to_string(int{letter}); }),
        separator);
  };
  return holds_any_text(text, {PLACEHOLDER_MARK, spelt(","), spelt(", "), spelt("\n.b8 ")});
}

}  // namespace bridle
