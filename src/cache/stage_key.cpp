#include "cache/stage_key.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cache/rules.h"
#include "observe/inspector.h"
#include "observe/rules.h"
#include "system/digest.h"
#include "system/files.h"

namespace bridle {
namespace {

// Changes whenever the meaning of a key or of an entry does.
constexpr StringRef key_version = "stage 3";

void add_scratch_files(const Graph& graph, Digest& digest) {
  for (const ScratchFile& file : graph.files)
    digest.add(name_of(file.path))
        .add(file.is_link ? "" : replace_all(file.contents, graph.scratch, "<scratch>"));
}

class KeyMaker {
 public:
  KeyMaker(const Graph& graph, const Step& step) : graph_(graph), step_(step), words_(step.command) {}

  StageKey make(const Environment& environment, bool has_late_input,
                llvm::function_ref<FileDigests(const std::string&)> digests_of) {
    if (step_.kind == Step::Kind::helper) words_.front() = BRIDLE_VERSION;
    if (step_.is(StageKind::front_end) || (step_.is(StageKind::host_compile) && step_.source.empty()))
      llvm::copy_if(step_.inputs, std::back_inserter(key_.texts), is_preprocessed_text);
    take_flags();
    for (std::string& word : words_) word = with_parameters(word);
    Digest digest;
    digest.add(key_version).add_all(words_).add_all(foreign_preloads(environment));
    add_scratch_files(graph_, digest);
    if (!step_.source.empty()) digest.add(digests_of(step_.source).exact);
    for (const std::string& path : step_.inputs) {
      if (path == step_.late_input || is_given_file(path)) continue;
      const FileDigests digests = digests_of(path);
      key_.is_whole &= !digests.exact.empty();
      const bool is_text = llvm::is_contained(key_.texts, path);
      // The host compiler finds some inputs by their names alone.
      digest.add(llvm::is_contained(paths_, path) ? parameter_for(path) : name_of(path))
          .add(is_text ? digests.portable : digests.exact);
      if (is_text) key_.parameters[markers_parameter] += digests.exact;
    }
    if (has_late_input && !step_.late_input.empty())
      key_.parameters[late_parameter] = digests_of(step_.late_input).exact;
    for (const std::string& path : step_.outputs) {
      if (graph_.is_in_scratch(path)) key_.outputs[parameter_for(path)] = path;
    }
    key_.parameters[display_parameter] = describe_display(environment);
    key_.hash = digest.text();
    return std::move(key_);
  }

 private:
  bool is_given_file(const std::string& path) const {
    return llvm::any_of(graph_.files, [&](const ScratchFile& file) { return file.path == path; });
  }

  void take_value(size_t index, size_t start, const std::string& name) {
    key_.parameters[name] = step_.command[index].substr(start);
    words_[index] = step_.command[index].substr(0, start) + "<" + name + ">";
  }

  void take_flags() {
    const CacheRules& rules = CacheRules::get();
    for_each_value(
        step_.command, rules.place_flags, [&](const std::string& flag, size_t index, size_t start) {
          take_value(index, start, key_.parameters.contains(flag) ? flag + std::to_string(index) : flag);
        });
    for (const auto& [number, path] : llvm::enumerate(step_.outputs)) {
      if (graph_.is_in_scratch(path)) continue;
      const std::string name = output_parameter + std::to_string(number);
      key_.outputs[name] = key_.parameters[name] = path;
      redirect_output(words_, path, "<" + name + ">");
    }
    for (size_t index = 1; !key_.texts.empty() && index < words_.size(); ++index) {
      for (const std::string& flag : rules.include_flags) {
        const bool is_apart = words_[index] == flag;
        if (!words_[index].starts_with(flag) || (is_apart && index + 1 == words_.size())) continue;
        index += is_apart ? 1 : 0;
        take_value(index, is_apart ? 0 : flag.size(), folder_parameter + std::to_string(index));
        break;
      }
    }
  }

  std::string parameter_for(const std::string& path) {
    if (!llvm::is_contained(paths_, path)) paths_.push_back(path);
    std::string name = file_parameter + std::to_string(llvm::find(paths_, path) - paths_.begin());
    key_.parameters[name] = path.substr(graph_.scratch.size() + 1);
    return name;
  }

  std::string with_parameters(StringRef word) {
    const size_t start = word.find(graph_.scratch);
    if (start == StringRef::npos) return word.str();
    const StringRef rest = word.drop_front(start);
    StringRef path = rest.take_front(graph_.scratch.size());
    if (graph_.is_in_scratch(rest)) path = rest.take_front(rest.find_first_of(",\"", graph_.scratch.size()));
    const bool is_file = graph_.is_in_scratch(path) && !is_given_file(path.str());
    const std::string stand_in = is_file ? "<" + parameter_for(path.str()) + ">"
                                         : "<scratch>" + path.substr(graph_.scratch.size()).str();
    return word.take_front(start).str() + stand_in + with_parameters(rest.drop_front(path.size()));
  }

  const Graph& graph_;
  const Step& step_;
  Words words_;
  Words paths_;
  StageKey key_;
};

}  // namespace

bool is_preprocessed_text(StringRef path) {
  return path.ends_with(".ii") || path.ends_with(".cudafe1.cpp") || path.ends_with(".stub.c");
}

std::string describe_display(const Environment& environment) {
  winsize terminal{};
  std::string display =
      ::ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 ? std::to_string(terminal.ws_col) : "";
  for (const std::string& name : ObserveRules::get().message_variables)
    display += "\n" + environment.get(name);
  return short_hash(display);
}

StageKey key_of_step(const Graph& graph, const Step& step, const Environment& environment,
                     bool has_late_input, llvm::function_ref<FileDigests(const std::string&)> digests_of) {
  return KeyMaker(graph, step).make(environment, has_late_input, digests_of);
}

std::string key_of_listing(const Graph& whole, const Environment& environment) {
  Digest digest;
  digest.add(key_version).add(real_path(".")).add(environment.get("PWD")).add(describe_display(environment));
  for (const std::string& word : whole.steps.front().command)
    digest.add(replace_all(word, whole.scratch, "<scratch>"));
  add_scratch_files(whole, digest);
  return digest.add_all(foreign_preloads(environment)).text();
}

}  // namespace bridle
