#include "render/plan.h"

#include "expand/words.h"
#include "system/files.h"
#include "system/programs.h"

namespace bridle {
namespace {

// GCC hands its options on in one environment variable, and Linux allows a string 128 KiB.
constexpr size_t max_driver_line = 100 * kibibyte;

std::string step_line(const Words& step, const Plan& plan) {
  Words unset;
  Words set;
  for (const auto& [name, value] : plan.environment) {
    if (value) {
      set.push_back(name + "=" + *value);
    } else {
      append(unset, {"-u", name});
    }
  }
  Words words = plan.environment.empty() ? Words{} : Words{"env"};
  append(words, unset);
  append(words, set);
  append(words, step);
  return join_shell_words(words);
}

Words file_lines(const ScratchFile& file, const Plan& plan) {
  Words lines;
  if (folder_of(file.path) != plan.scratch)
    lines.push_back(join_shell_words({"mkdir", "-p", folder_of(file.path)}));
  lines.push_back(file.is_link
                      ? join_shell_words({"ln", "-s", file.contents, file.path})
                      : join_shell_words({"printf", "%s", file.contents}) + " >" + shell_quote(file.path));
  return lines;
}

}  // namespace

size_t total_size(ArrayRef<std::string> words) {
  size_t size = 0;
  for (const std::string& word : words) size += word.size() + 3;
  return size;
}

std::string Plan::scratch_path(const std::string& name) {
  scratch_is_named_ = true;
  return scratch + "/" + name;
}

std::string Plan::add_file(const std::string& name, std::string contents) {
  return files.emplace_back(ScratchFile{scratch_path(name), std::move(contents), false}).path;
}

std::string Plan::add_link(const std::string& name, std::string target) {
  return files.emplace_back(ScratchFile{scratch_path(name), std::move(target), true}).path;
}

void Plan::add_driver_step(const Words& program, const Words& arguments) {
  Words step = program;
  if (total_size(arguments) <= max_driver_line) {
    append(step, arguments);
  } else {
    step.push_back("@" + add_file(format("{0}.rsp", files.size()), join_response_file(arguments)));
  }
  steps.push_back(std::move(step));
}

void Plan::add_helper_step(const Words& arguments) {
  append(steps.emplace_back(Words{own_path(), helper_flag}), arguments);
}

std::string as_script(ArrayRef<Plan> plans, Words folders) {
  Words lines;
  for (const Plan& plan : plans) {
    if (plan.needs_scratch()) folders.push_back(plan.scratch);
    if (plan.larger_stack) lines.emplace_back("ulimit -S -s \"$(ulimit -H -s)\"");
    for (const ScratchFile& file : plan.files) append(lines, file_lines(file, plan));
    for (const Words& step : plan.steps) lines.push_back(step_line(step, plan));
  }
  if (folders.empty()) return llvm::join(lines, " &&\n") + "\n";
  const std::string names = join_shell_words(folders);
  return format("(mkdir -m 700 {0} && trap {1} EXIT &&\n{2})\n", names, shell_quote("rm -rf " + names),
                llvm::join(lines, " &&\n"));
}

}  // namespace bridle
