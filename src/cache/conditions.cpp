#include "cache/conditions.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <unistd.h>

#include <boost/crc.hpp>

#include <set>

#include "cache/preprocessed.h"
#include "cache/rules.h"
#include "preload/protocol.h"
#include "system/files.h"
#include "system/object_file.h"
#include "system/process_facts.h"

namespace bridle {
namespace {

using Fact = Observation::Kind;

/// A module id starts with an underscore and these hexadecimal digits.
constexpr size_t path_hash_size = 8;

std::string path_hash(StringRef path) {
  boost::crc_32_type crc;
  crc.process_bytes(path.data(), path.size());
  return llvm::utohexstr(crc.checksum(), true, path_hash_size);
}

// A program may make a relative path absolute before it uses it. From another folder it would use other
// files.
bool may_have_found_inputs_from(const std::string& folder, const Observations& inputs) {
  llvm::StringSet<> reached{folder};
  for (const Observation& input : inputs) {
    if (input.kind == Fact::working_folder && input.subject == FOLDER_WAS_LEFT) return true;
    if (input.subject.starts_with("/") || !StringRef(input.subject).contains("..")) continue;
    llvm::SmallString<256> path{folder, "/", input.subject};
    llvm::sys::path::remove_dots(path, true);
    reached.insert(path);
  }
  return llvm::any_of(inputs, [&](const Observation& input) {
    StringRef path = input.subject;
    while (path.size() > 1 && !reached.contains(path)) path = llvm::sys::path::parent_path(path);
    return path.size() > 1;
  });
}

// A dependency file or a string literal escapes some characters, so only the parts between those must be
// there.
bool holds_name(StringRef text, StringRef name) {
  const auto is_plain = [](char letter) {
    return llvm::isPrint(letter) && !StringRef(" $#:?\\\"'").contains(letter);
  };
  while (!(name = name.drop_until(is_plain)).empty()) {
    const StringRef part = name.take_while(is_plain);
    if (!holds_text(text, part)) return false;
    name = name.drop_front(part.size());
  }
  return true;
}

class ConditionFinder {
 public:
  ConditionFinder(Entry& entry, const StageKey& key, const Step& step, const OutputContents& outputs)
      : entry_(entry), key_(key), step_(step), has_messages_(!entry.output.empty() || !entry.errors.empty()) {
    const CacheRules& rules = CacheRules::get();
    has_paths_ = has_word(step.command, rules.path_mapping_flags);
    for (const auto& [place, contents] : outputs) {
      const auto declared = key.outputs.find(place);
      const std::string& path = declared == key.outputs.end() ? place : declared->second;
      if (declared == key.outputs.end()) further_paths_ += place + "\n";
      if (path.ends_with(rules.module_id_suffix)) {
        own_module_id_ = contents;
      } else if (contents.take_front(64 * kibibyte).contains('\0')) {
        read_binary(contents);
      } else {
        texts_.push_back(contents);
        code_.push_back(is_preprocessed_text(path) && !key.texts.empty() ? code_of(contents)
                                                                         : contents.str());
        has_paths_ |= holds_text(contents, rules.debug_directive);
      }
    }
  }

  void find(const Record& record, Observations& inputs) {
    for (const auto& [role, value] : key_.roles) {
      if (role.starts_with(folder_role) ? reads_in_folder(role, value, inputs)
                                        : has_reached(role, value, inputs))
        entry_.conditions[role] = value;
    }
    // Their lookups are kept by role, and the folders themselves may go.
    std::erase_if(inputs, [&](const Observation& input) {
      const auto holds = [&](const std::string& unread) { return is_within(input.subject, unread); };
      return input.kind != Fact::contents && llvm::any_of(unread_folders_, holds);
    });
    const std::string folder = real_path(".");
    const bool shows_folder = shows(folder) || may_have_found_inputs_from(folder, inputs);
    std::erase_if(inputs, [&](const Observation& input) {
      if (input.kind != Fact::working_folder && input.kind != Fact::logical_folder) return false;
      return !shows_folder &&
             (input.subject == path_was_resolved || !(is_packed_ || has_paths_ || shows(input.value)));
    });
    find_for_own_module_id(record);
  }

 private:
  void read_binary(StringRef contents) {
    const CacheRules& rules = CacheRules::get();
    binaries_.push_back(contents);
    is_packed_ |= !is_elf(contents);
    for (const Section& section : sections_of(contents)) {
      if (section.name.starts_with(".text") || section.name.starts_with(".rela") || section.name == ".group")
        continue;
      is_packed_ |= section.is_compressed || any_glob_matches(rules.packed_sections, section.name.str());
      has_paths_ |= any_glob_matches(rules.debug_sections, section.name.str());
    }
  }

  static bool any_holds(const auto& texts, StringRef part) {
    return llvm::any_of(texts, [&](StringRef text) { return holds_name(text, part); });
  }
  /// Where it cannot be replaced.
  bool is_fixed(StringRef part) const {
    return any_holds(binaries_, part) ||
           any_holds(std::array<StringRef, 3>{entry_.output, entry_.errors, further_paths_}, part);
  }
  bool shows(StringRef part) const { return !part.empty() && (is_fixed(part) || any_holds(texts_, part)); }
  bool shows_in_code(StringRef part) const { return is_fixed(part) || any_holds(code_, part); }

  bool has_reached(const std::string& role, const std::string& value, const Observations& inputs) {
    if (role == display_role) return has_messages_;
    if (role == object_role) return false;
    if (role == late_role) return has_late_input_reached();
    if (is_packed_) return true;
    if (role == markers_role) return have_markers_reached();
    if (role.starts_with(output_role)) {
      // Compilers name further files after their output, to write or to read.
      const std::string stem = with_suffix(name_of(value), ".");
      const auto is_named_after = [&](const Observation& input) {
        const std::string name = name_of(input.subject);
        const size_t start = name.rfind(stem);
        return start != std::string::npos && (start == 0 || !llvm::isAlnum(name[start - 1])) &&
               (step_.source.empty() || !input.subject.starts_with(step_.source));
      };
      return shows(stem) || shows(name_of(value)) || llvm::any_of(inputs, is_named_after);
    }
    if (role.starts_with(file_role)) {
      if (has_paths_ || is_fixed(value)) return true;
      if (shows(value)) entry_.replaceable[role] = value;
      return false;
    }
    // clang puts a hash of its unit's id into symbols.
    return has_paths_ || shows_in_code(value) || shows(llvm::utohexstr(llvm::MD5Hash(value), true));
  }

  bool has_late_input_reached() const {
    if (!step_.late_input.ends_with(CacheRules::get().module_id_suffix)) return true;
    return is_packed_ || shows_in_code(StringRef(read_start(step_.late_input)).substr(1, path_hash_size));
  }

  bool have_markers_reached() {
    if (has_paths_ || has_messages_) return true;
    Words paths;
    for (const std::string& input : key_.texts) {
      const auto text = if_possible(map_file(input));
      if (!text) return true;
      add_marker_paths((*text)->getBuffer(), paths);
    }
    std::set<std::string> parts;
    for (const StringRef path : paths) parts.insert(path.contains('/') ? folder_of(path) + "/" : path.str());
    // A search for a folder also finds those below it.
    StringRef last = "\n";
    for (const std::string& part : parts) {
      if (part.starts_with(last)) continue;
      if (shows_in_code(part)) return true;
      last = part;
    }
    if (texts_.empty()) return false;
    entry_.marker_paths = std::move(paths);
    entry_.replaceable[markers_role] = key_.roles.at(markers_role);
    return false;
  }

  bool reads_in_folder(const std::string& role, const std::string& folder, Observations& inputs) {
    const auto is_below = [&](const Observation& input) {
      return !input.subject.empty() && is_within(input.subject, folder);
    };
    const auto is_found = [&](const Observation& input) {
      return is_below(input) && input.subject != folder && input.value != std::string{path_absent};
    };
    if (is_packed_ || llvm::any_of(inputs, is_found) || llvm::none_of(inputs, is_below)) return true;
    for (const Observation& input : llvm::make_filter_range(inputs, is_below)) {
      if (input.kind == Fact::path_kind)
        append(entry_.folder_lookups, {role, input.subject.substr(folder.size()), input.value});
    }
    unread_folders_.push_back(folder);
    return false;
  }

  void find_for_own_module_id(const Record& record) {
    if (own_module_id_.empty() || !key_.roles.contains(object_role)) return;
    const bool is_random = llvm::any_of(
        record.process_ids, [&](const std::string& id) { return own_module_id_.ends_with("_" + id); });
    const StringRef hash = own_module_id_.substr(1, path_hash_size);
    const auto path = key_.roles.find(StageRules::get().source_path_flag);
    if (path != key_.roles.end() && hash == path_hash(path->second) && !is_packed_ && !shows_in_code(hash)) {
      entry_.replaceable[module_id_role] = is_random ? key_.roles.at(object_role) : "";
    } else {
      if (is_random) entry_.conditions[object_role] = key_.roles.at(object_role);
      if (path != key_.roles.end()) entry_.conditions.insert(*path);
    }
    // The id also holds the name of the file.
    for (const auto& [role, value] : key_.roles) {
      if (llvm::is_contained(CacheRules::get().place_flags, role))
        entry_.conditions["name of " + role] = name_of(value);
    }
  }

  Entry& entry_;
  const StageKey& key_;
  const Step& step_;
  bool has_messages_;
  bool is_packed_ = false;
  bool has_paths_ = false;
  std::vector<StringRef> binaries_;
  std::vector<StringRef> texts_;
  Words code_;
  Words unread_folders_;
  std::string further_paths_;
  StringRef own_module_id_;
};

}  // namespace

void add_conditions(Entry& entry, const StageKey& key, const Step& step, const Record& record,
                    Observations inputs, const OutputContents& outputs, Inspector& inspector) {
  ConditionFinder(entry, key, step, outputs).find(record, inputs);
  llvm::StringSet<> absent;
  Observations kept;
  for (Observation& input : inputs) {
    if (input.kind == Fact::path_kind && input.value == std::string{path_absent}) {
      input.subject = inspector.outermost_absent(input.subject).str();
      if (!absent.insert(input.subject).second) continue;
    }
    kept.push_back(std::move(input));
  }
  inspector.add_twins(kept);
  entry.inputs = pack_observations(kept);
}

std::string first_unmet_condition(const Entry& entry, const StageKey& key, Inspector& inspector) {
  const auto value_of = [&](StringRef role) {
    const bool is_name = role.consume_front("name of ");
    const auto found = key.roles.find(role.str());
    return found == key.roles.end() ? "" : is_name ? name_of(found->second) : found->second;
  };
  for (const auto& [role, value] : entry.conditions) {
    if (role != late_role && value_of(role) != value) return "what the step has for its " + role;
  }
  const auto is_known = [&](const auto& old) {
    return old.first == module_id_role || key.roles.contains(old.first);
  };
  const auto has_place = [&](const StoredFile& file) {
    return file.is_further || key.outputs.contains(file.place);
  };
  if (!llvm::all_of(entry.replaceable, is_known) || !llvm::all_of(entry.files, has_place))
    return "the list of its outputs";
  for (ArrayRef<std::string> lookups = entry.folder_lookups; lookups.size() >= 3;
       lookups = lookups.drop_front(3)) {
    if (std::string path = value_of(lookups[0]) + lookups[1];
        inspector.answer(Fact::path_kind, path) != lookups[2])
      return path;
  }
  return inspector.first_change(entry.inputs);
}

std::string renewed_module_id(StringRef old, StringRef old_object, const StageKey& key) {
  std::string id = "_" + path_hash(key.roles.at(StageRules::get().source_path_flag)) +
                   old.substr(1 + path_hash_size).str();
  const std::string& object = key.roles.at(object_role);
  if (old_object.empty() || old_object == object) return id;
  return format("{0}_{1}", StringRef(id).rsplit('_').first,
                first_unused_process_id + (llvm::xxh3_64bits(object) >> 34));
}

}  // namespace bridle
