#include "cache/rules.h"

#include "system/toml.h"

namespace bridle {

namespace {

CacheRules read_cache_rules(TableReader& file) {
  return {.place_flags = file.texts("place_flags"),
          .include_flags = file.texts("include_flags"),
          .plain_programs = file.words("plain_programs"),
          .path_blind_programs = file.words("path_blind_programs"),
          .location_builtins = file.texts("location_builtins"),
          .module_id_line = file.text("module_id_line"),
          .module_id_suffix = file.text("module_id_suffix"),
          .debug_sections = file.texts("debug_sections"),
          .debug_directive = file.text("debug_directive"),
          .byte_directive = file.text("byte_directive"),
          .path_mapping_flags = file.texts("path_mapping_flags"),
          .packed_sections = file.texts("packed_sections"),
          .start_of_dated_output = file.text("start_of_dated_output")};
}

}  // namespace

const CacheRules& CacheRules::get() {
  static const CacheRules rules = builtin_rules("cache.toml", read_cache_rules);
  return rules;
}

}  // namespace bridle
