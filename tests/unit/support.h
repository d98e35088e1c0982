#pragma once

#include <doctest/doctest.h>

#include <random>

#include "parse/words.h"
#include "plan/plan.h"
#include "system/child.h"
#include "system/files.h"
#include "system/programs.h"

template <>
struct doctest::StringMaker<bridle::Words> {
  static String convert(const bridle::Words& words) {  // NOLINT(readability-identifier-naming)
    return bridle::join_shell_words(words).c_str();
  }
};

namespace bridle::test {

template <class Value>
Value must(Expected<Value> result) {
  if (!result) FAIL(llvm::toString(result.takeError()));
  return std::move(*result);
}
void must(Error problem);

template <class Value>
Value present(std::optional<Value> value) {
  if (!value) throw std::runtime_error("a value is missing");
  return std::move(*value);
}

/// The text of the error that `result` must hold.
template <class Value>
std::string problem_of(Expected<Value> result) {
  REQUIRE_FALSE(static_cast<bool>(result));
  return llvm::toString(result.takeError());
}

inline bool has(StringRef text, StringRef part) { return text.contains(part); }
Words shell_words(StringRef text);

/// A working folder and a state folder that last as long as this does.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  /// Returns the file's absolute path.
  std::string write(const std::string& name, StringRef text) const;
  /// A program that prints `banner`, for tests of a release that is not installed.
  std::string stub(const std::string& name, StringRef banner) const;
  void set(const std::string& name, const std::string& value);

  /// `line` is split like shell words, and its first is the name that bridle is called by.
  Expected<Call> call(StringRef line) const;
  /// The last process that bridle would run for `line`.
  Words step(StringRef line) const;

  std::string root;
  Environment environment;

 private:
  std::string earlier_folder_;
};

/// Ends the program with ctest's status for a skip where `program` is not installed.
std::string need(const std::string& program);

/// Seeded, so that a failure comes back.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  size_t below(size_t bound) { return engine_() % bound; }
  template <class Items>
  auto pick(const Items& items) {
    return items[below(items.size())];
  }
  std::string text(StringRef alphabet, size_t longest);

 private:
  std::mt19937 engine_;
};

}  // namespace bridle::test
