#include "commands/helpers.h"

#include <llvm/Support/MemoryBuffer.h>
#include <sys/wait.h>

#include "expand/make_rule.h"
#include "expand/words.h"
#include "remote/worker.h"
#include "render/device_link.h"
#include "render/hipcc.h"
#include "run/leftovers.h"
#include "skip/host_view.h"
#include "system/console.h"
#include "system/files.h"
#include "system/process.h"
#include "system/programs.h"

namespace bridle {
namespace {

Error append_digest(const std::string& list, StringRef scratch, StringRef flags, StringRef base,
                    const std::string& output) {
  std::string text;
  for (const std::string& path : prerequisites_in(TRY(read_file(list)))) {
    if (StringRef(path).starts_with(scratch) || !is_regular_file(path)) continue;
    StringRef name = path;
    name.consume_front(base);
    text += format("# 1 \"{0}\"\n/* {1} */\n", escape_each(name, "\\\""), digest(TRY(read_file(path))));
  }
  text += format("/* flags {0} */\n", flags);
  if (output != "-")
    return write_file(output, (is_regular_file(output) ? TRY(read_file(output)) : "") + text);
  print(text);
  return Error::success();
}

// nvcc writes one file to a line, and does not escape the dollar signs in their names.
Error forget_scratch(const std::string& path, StringRef scratch) {
  if (!is_regular_file(path)) return Error::success();
  const std::string rules = TRY(read_file(path));
  if (!StringRef(rules).contains(name_of(scratch))) return Error::success();
  const size_t colon = std::min(rules.find(" : "), rules.find(": "));
  const bool has_empty_rules = StringRef(rules).contains(":\n");
  std::string text = rules.substr(0, colon) + " :";
  std::string empty_rules;
  for (const std::string& file : prerequisites_in(rules)) {
    if (StringRef(file).starts_with(scratch)) continue;
    text += " \\\n    " + make_quote(file);
    if (has_empty_rules) empty_rules += "\n" + make_quote(file) + ":\n";
  }
  return write_file(path, text + "\n" + empty_rules);
}

Error unpack_archive(const std::string& archive, const std::string& list, const Environment& environment) {
  constexpr size_t header_size = 60;
  const auto file = llvm::MemoryBuffer::getFile(archive, false, false);
  if (!file) return fail("cannot read {0}: {1}", archive, file.getError().message());
  StringRef rest = (*file)->getBuffer();
  const bool is_thin = rest.consume_front("!<thin>\n");
  if (!is_thin && !rest.consume_front("!<arch>\n")) return fail("{0} is not an archive", archive);
  Words inputs;
  Words plain;
  for (StringRef long_names; rest.size() >= header_size;) {
    const StringRef name = rest.take_front(16).rtrim();
    size_t size = 0;
    size_t name_offset = 0;
    if (rest.substr(48, 10).rtrim().getAsInteger(10, size))
      return fail("the archive {0} is damaged", archive);
    const bool is_table =
        name.starts_with("/") && name.drop_front().split(' ').first.getAsInteger(10, name_offset);
    if (is_thin && !is_table) size = 0;
    const StringRef member = rest.substr(header_size, size);
    rest = rest.substr(header_size + size + (size % 2));
    if (name == "//") long_names = member;
    if (is_table) continue;
    if (is_thin) {
      const std::string path = long_names.substr(name_offset).split("/\n").first.str();
      const std::string whole = path.starts_with('/') ? path : folder_of(absolute_path(archive)) + "/" + path;
      (may_hold(whole, offload_bundle_marker) ? inputs : plain).push_back(whole);
    } else {
      const std::string path = format("{0}-{1}.o", list, inputs.size() + plain.size());
      TRY(write_file((member.contains(offload_bundle_marker) ? inputs : plain).emplace_back(path), member));
    }
  }
  // The linker takes the other members only as it needs them, and the archive itself would bring the first
  // again.
  if (!plain.empty()) {
    const auto archiver = find_program("ar", environment);
    if (!archiver) return fail("cannot find ar, to repack {0}", archive);
    TRY(write_file(list, join_response_file(plain)));
    const Answer packed =
        TRY(ask({*archiver, "qcs", inputs.emplace_back(list + ".a"), "@" + list}, environment));
    if (!packed.succeeded) return fail("cannot repack {0}: {1}", archive, packed.errors);
  }
  return write_file(list, join_response_file(inputs));
}

bool is_diagnostic_pragma(StringRef line) {
  line = line.ltrim();
  if (!line.consume_front("#")) return false;
  line = line.ltrim();
  if (!line.consume_front("pragma")) return false;
  const auto [first, rest] = llvm::getToken(line);
  return first.starts_with("nv_diag") || first.starts_with("diag_") ||
         ((first == "GCC" || first == "clang") && llvm::getToken(rest).first == "diagnostic");
}

}  // namespace

std::string blank_pragmas(StringRef preprocessed, const Words& files) {
  std::string text;
  bool is_chosen = false;
  for (StringRef line : llvm::split(preprocessed, '\n')) {
    if (const auto file = marked_file(line)) is_chosen = any_glob_matches(files, absolute_path(*file));
    if (!is_chosen || !is_diagnostic_pragma(line)) text += line;
    text += '\n';
  }
  text.pop_back();
  return text;
}

Expected<int> stand_in_for_host(const Words& arguments, const Environment& environment) {
  Words files = TRY(split_shell_words(environment.get(stand_in_variable)));
  if (files.empty())
    return fail("{0} is not set, so bridle cannot tell which compiler it stands for", stand_in_variable);
  Words command{files.front()};
  files.erase(files.begin());
  append(command, arguments);
  const auto output = llvm::find(llvm::reverse(arguments), "-o").base();
  if (!llvm::is_contained(arguments, "-E") || output == arguments.begin() || output == arguments.end()) {
    return replace_process(command, environment);
  }
  int status = 0;
  ::waitpid(TRY(spawn(command, environment, {})), &status, 0);
  if (status != 0) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (is_regular_file(*output)) TRY(write_file(*output, blank_pragmas(TRY(read_file(*output)), files)));
  return 0;
}

Expected<int> run_helper(ArrayRef<std::string> words, const Environment& environment) {
  if (words.size() == 1 && words[0] == "work") return work_for_another_node(environment);
  if (words.size() == 6 && words[0] == "digest") {
    TRY(append_digest(words[1], words[2], words[3], words[4], words[5]));
  } else if (words.size() == 3 && words[0] == "forget-scratch") {
    TRY(forget_scratch(words[1], words[2]));
  } else if (words.size() == 3 && words[0] == "unpack") {
    TRY(unpack_archive(words[1], words[2], environment));
  } else if (!words.empty() && words[0] == "tidy") {
    Leftovers::remove_listed(words.drop_front());
  } else {
    return fail("{0} is for bridle's own use", helper_flag);
  }
  return 0;
}

}  // namespace bridle
