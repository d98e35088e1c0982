#include "driver/listing.h"

namespace bridle {
namespace {

void connect_inputs(Step& step, const Graph& graph) {
  Words known;
  for (const ScratchFile& file : graph.files) known.push_back(file.path);
  for (const Step& earlier : graph.steps) append(known, earlier.outputs);
  // Each of clang's passes writes the dependency file.
  const Words own_outputs = values_after(step.command, StageRules::get().output_flags);
  for (const StringRef word : llvm::drop_begin(step.command)) {
    // ptxas checks the output of `nvcc -ptx`.
    const bool is_output = llvm::is_contained(known, word) && !llvm::is_contained(own_outputs, word);
    if (is_output && !llvm::is_contained(step.inputs, word)) step.inputs.push_back(word.str());
    if (!word.contains(graph.scratch)) continue;
    for (const std::string& path : known) {
      const size_t place = word.find(path);
      const StringRef rest = word.substr(place).substr(path.size());
      const bool is_named =
          place != StringRef::npos && (rest.empty() || rest.front() == ',' || rest.front() == '"');
      if (is_named && !llvm::is_contained(step.inputs, path)) step.inputs.push_back(path);
    }
  }
}

}  // namespace

Expected<Step> listed_step(Words command, const std::string& kind, const Graph& graph) {
  const StageRules& rules = StageRules::get();
  const Stage* stage = rules.stage_of(kind, command);
  if (stage == nullptr) return fail("bridle does not know the stage {0}", kind);
  const Words targets = stage->side == Side::host ? Words{} : values_after(command, rules.target_flags);
  Step step{.kind = Step::Kind::stage,
            .command = std::move(command),
            .stage = stage,
            .target = targets.empty() ? "" : targets.front()};
  connect_inputs(step, graph);
  for (const std::string& path : values_after(step.command, rules.late_input_flags)) {
    if (llvm::is_contained(step.inputs, path)) step.late_input = path;
  }
  return step;
}

}  // namespace bridle
