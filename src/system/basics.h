#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FormatVariadic.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

namespace bridle {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using Words = std::vector<std::string>;
using Bytes = std::int64_t;

inline constexpr Bytes kibibyte = 1024;
inline constexpr Bytes mebibyte = kibibyte * 1024;
inline constexpr Bytes gibibyte = mebibyte * 1024;

/// An object, so that an argument of one of LLVM's types does not bring llvm::format into the lookup.
inline constexpr auto format = [](const char* pattern, const auto&... values) {
  return llvm::formatv(pattern, values...).str();
};

/// With a pattern of printf's, for a short text that C code writes too.
template <class... Values>
std::string printed(const char* pattern, Values... values) {
  std::array<char, 160> text{};
  std::snprintf(text.data(), text.size(), pattern, values...);
  return text.data();
}

/// An error whose text is ready to follow "bridle: ".
template <class... Values>
Error fail(const char* pattern, const Values&... values) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), format(pattern, values...));
}

/// For trouble that must not fail a compile. The `log` setting's file gets the reason.
void drop_error(Error error, std::source_location place = std::source_location::current());

template <class Value>
std::optional<Value> if_possible(Expected<Value> result,
                                 std::source_location place = std::source_location::current()) {
  if (result) return std::move(*result);
  drop_error(result.takeError(), place);
  return std::nullopt;
}

inline bool succeeds(Error error, std::source_location place = std::source_location::current()) {
  if (!error) return true;
  drop_error(std::move(error), place);
  return false;
}

inline void append(Words& words, ArrayRef<std::string> more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// As StringRef::contains, and several times as fast on a long text.
inline bool holds_text(StringRef text, StringRef part) {
  return !text.empty() && ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

inline bool holds_any_text(StringRef text, const Words& parts) {
  return llvm::any_of(parts, [&](const std::string& part) { return holds_text(text, part); });
}

namespace detail {
inline Error take_error(Error& error) { return std::move(error); }
inline void take_value(Error& /*error*/) {}
template <class Value>
Error take_error(Expected<Value>& result) {
  return result.takeError();
}
template <class Value>
Value take_value(Expected<Value>& result) {
  return std::move(*result);
}
}  // namespace detail
}  // namespace bridle

/// Yields the value of an `Expected`, or returns its error (or a failed `Error`) from the caller.
#define TRY(...)                                                                   \
  __extension__({                                                                  \
    auto tried = (__VA_ARGS__);                                                    \
    if (llvm::Error problem = ::bridle::detail::take_error(tried)) return problem; \
    ::bridle::detail::take_value(tried);                                           \
  })
