#pragma once

#include <llvm/Support/Allocator.h>

#include "system/basics.h"

namespace bridle {

/// A TOML value. The children of a table keep the order of the file.
struct TomlNode {
  enum class Kind { text, number, boolean, list, table, other };
  Kind kind = Kind::table;
  unsigned line = 0;
  StringRef key;
  /// A scalar, spelt out.
  StringRef text;
  ArrayRef<TomlNode> children;
};

/// The tree lives in `arena`.
Expected<TomlNode> parse_toml(StringRef text, const std::string& file, llvm::BumpPtrAllocator& arena);

/// `text` as a TOML string.
std::string toml_quote(StringRef text);

/// Reads the keys of one table. The first mistake is kept for `finish`, so that readers stay straight-line.
class TableReader {
 public:
  TableReader(const TomlNode& table, std::string file) : table_(table), file_(std::move(file)) {}

  const TomlNode* find(StringRef key);
  std::string text(StringRef key);
  std::string required_text(StringRef key);
  /// A list of strings, or one string.
  Words texts(StringRef key);
  /// A string of words parted by blanks.
  Words words(StringRef key);
  /// Zero where the key is absent.
  int number(StringRef key);
  /// Like `texts`, each of which must be among `allowed`.
  Words choices(StringRef key, ArrayRef<std::string> allowed);
  /// The position in `allowed` of the key's value; 0 where the key is absent.
  template <class Enum>
  Enum choice(StringRef key, ArrayRef<std::string> allowed) {
    const Words chosen = choices(key, allowed);
    return static_cast<Enum>(chosen.empty() ? 0 : llvm::find(allowed, chosen.front()) - allowed.begin());
  }
  bool boolean(StringRef key, bool otherwise = false);
  /// A table of strings, in the order of the file.
  std::vector<std::pair<std::string, std::string>> pairs(StringRef key);

  /// Calls `read` on each table of a list of tables, or on one table.
  void each_table(StringRef key, llvm::function_ref<void(TableReader&)> read);

  /// Records a mistake at `key`, or at the table where it lacks that key.
  void complain(StringRef key, const std::string& message);
  /// The first key that nobody asked for, else the first mistake.
  Error finish();

  const std::string& file() const { return file_; }
  std::string place() const { return format("{0}:{1}", file_, table_.line); }

 private:
  const TomlNode* find_as(StringRef key, TomlNode::Kind kind, const char* description);
  std::string first_problem();

  const TomlNode& table_;
  std::string file_;
  /// Callers name keys by literals, or by strings that outlive the reader.
  llvm::SmallVector<StringRef, 32> known_keys_;
  std::string problem_;
};

/// Parses `text` and hands its top-level table to `read`.
Error read_toml(StringRef text, const std::string& file, llvm::function_ref<void(TableReader&)> read);

/// The same for a file of config/, which is built into the executable.
Error read_builtin(StringRef name, llvm::function_ref<void(TableReader&)> read);

/// What `read` makes of such a file. A mistake in it is a fault of the build, which the tests find.
template <class Rules>
Rules builtin_rules(StringRef name, Rules (*read)(TableReader&)) {
  Rules rules;
  llvm::cantFail(read_builtin(name, [&](TableReader& file) { rules = read(file); }));
  return rules;
}

/// The files of config/, each with its name as its key. Defined in code that the build generates.
ArrayRef<TomlNode> builtin_files();
/// One of them, or nothing.
const TomlNode* builtin_file(StringRef name);

}  // namespace bridle
