#include "run/comparison.h"

#include <llvm/Support/Regex.h>

#include "system/console.h"
#include "system/files.h"
#include "system/object_file.h"
#include "system/toml.h"

namespace bridle {
namespace {

constexpr size_t most_sections_named = 4;
constexpr size_t longest_overlooked_text = 64 * kibibyte;

/// A text that may differ between two runs of the compiler itself.
struct Overlooked {
  std::string start;
  /// What follows that.
  std::string pattern;
};

std::vector<Overlooked> read_overlooked(TableReader& file) {
  std::vector<Overlooked> all;
  file.each_table("overlooked", [&](TableReader& table) {
    all.push_back({.start = table.required_text("start"), .pattern = table.required_text("pattern")});
  });
  return all;
}

std::string without_text(const Overlooked& overlooked, StringRef contents) {
  const llvm::Regex rest("^(" + overlooked.pattern + ")");
  std::string kept;
  for (size_t place = contents.find(overlooked.start); place != StringRef::npos;
       place = contents.find(overlooked.start)) {
    kept += contents.take_front(place);
    contents = contents.drop_front(place + overlooked.start.size());
    const StringRef line = contents.take_front(longest_overlooked_text).take_until([](char letter) {
      return letter == '\n' || letter == '\0';
    });
    llvm::SmallVector<StringRef> match;
    if (rest.match(contents.take_front(line.size() + 1), &match)) {
      contents = contents.drop_front(match.front().size());
    } else {
      kept += overlooked.start;
    }
  }
  return kept + contents.str();
}

std::string without_overlooked(std::string contents) {
  static const std::vector<Overlooked> all = builtin_rules("verify.toml", read_overlooked);
  for (const Overlooked& overlooked : all) contents = without_text(overlooked, contents);
  return contents;
}

std::string describe_difference(const std::string& name, StringRef own, StringRef compilers) {
  std::map<StringRef, std::array<std::string, 2>> sections;
  for (const Section& section : sections_of(own)) sections[section.name][0] += section.contents;
  for (const Section& section : sections_of(compilers)) sections[section.name][1] += section.contents;
  Words names;
  for (const auto& [section, contents] : sections) {
    if (names.size() < most_sections_named &&
        without_overlooked(contents[0]) != without_overlooked(contents[1]))
      names.push_back(printable(section.take_front(80)));
  }
  if (!names.empty()) return format("{0} in {1}", name, llvm::join(names, " "));
  return format("{0} from byte {1} on", name, std::ranges::mismatch(own, compilers).in1 - own.begin());
}

}  // namespace

Words differences_between(const CompileResult& own, const CompileResult& compilers) {
  Words differences;
  if (own.status != compilers.status)
    differences.push_back(format("status {0} for {1}", own.status, compilers.status));
  for (const auto& [path, contents] : compilers.files) {
    const auto found = own.files.find(path);
    if (found == own.files.end()) {
      differences.push_back(format("no {0}", name_of(path)));
    } else if (found->second != contents &&
               without_overlooked(found->second) != without_overlooked(contents)) {
      differences.push_back(describe_difference(name_of(path), found->second, contents));
    }
  }
  for (const std::string& path : llvm::make_first_range(own.files)) {
    if (!compilers.files.contains(path)) differences.push_back(format("a further {0}", name_of(path)));
  }
  return differences;
}

}  // namespace bridle
