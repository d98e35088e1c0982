#include "system/version.h"

namespace bridle {
namespace {

Version cut_like(const Version& version, const Version& bound) {
  if (!bound.getMinor()) return Version(version.getMajor());
  if (!bound.getSubminor()) return Version(version.getMajor(), version.getMinor().value_or(0));
  return bound.getBuild() ? version : version.withoutBuild();
}

}  // namespace

Version parse_version(StringRef text) {
  Version version;
  const StringRef numbers =
      text.take_while([](char letter) { return llvm::isDigit(letter) || letter == '.'; });
  return version.tryParse(numbers.rtrim('.')) ? Version() : version;
}

Expected<VersionRange> VersionRange::parse(StringRef text) {
  VersionRange range;
  if (text.empty()) return range;
  for (StringRef part : llvm::split(text, ',')) {
    const StringRef sign =
        part.trim().take_while([](char letter) { return StringRef("<>=!").contains(letter); });
    Version version;
    if (!llvm::is_contained({"", "=", "==", "!=", "<", "<=", ">", ">="}, sign) ||
        version.tryParse(part.trim().drop_front(sign.size()).trim())) {
      return fail("'{0}' is not a version range; write it like \">=12.1, <12.4\"", text);
    }
    const bool other = sign == "!=";
    range.bounds_.push_back({version, other || sign.contains('<'),
                             !other && (sign.empty() || sign.contains('=')), other || sign.contains('>')});
  }
  return range;
}

bool VersionRange::holds(const Version& version) const {
  return llvm::all_of(bounds_, [&](const Bound& bound) {
    if (version.empty()) return false;
    const Version cut = cut_like(version, bound.version);
    if (cut == bound.version) return bound.equal;
    return cut < bound.version ? bound.below : bound.above;
  });
}

}  // namespace bridle
