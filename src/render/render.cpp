#include "render/render.h"

#include "expand/words.h"
#include "parse/pattern.h"
#include "render/hipcc.h"
#include "render/host.h"
#include "render/nvcc.h"
#include "system/files.h"
#include "system/programs.h"

namespace bridle {
namespace {

constexpr const char* assert_shim = R"(#include_next <assert.h>
#if defined(NDEBUG) && defined(__cplusplus)
#undef assert
#define assert(...) (true ? (void)0 : (void)(__VA_ARGS__))
#endif
)";

bool runs_nvcc(const Command& command, const Toolchain& toolchain) {
  return command.dialect == Dialect::nvcc || (command.dialect == Dialect::nvcc_wrapper &&
                                              !toolchain.program.empty() && !command.has("--host-only"));
}

Error add_aids(Command& command, const Toolchain& toolchain, Plan& plan) {
  command.typed.reset();
  if (command.aids.assert_shim) {
    const std::string folder = folder_of(plan.add_file("shim/assert.h", assert_shim));
    const std::vector<Argument> flag = TRY(command.parse({"-isystem", folder}, {}));
    command.arguments.insert(command.arguments.begin(), flag.begin(), flag.end());
  }
  if (!command.aids.drop_pragmas.empty() && !toolchain.host.empty()) {
    const std::string& host = toolchain.host.front();
    Words orders{host};
    append(orders, command.aids.drop_pragmas);
    plan.environment[stand_in_variable] = join_shell_words(orders);
    std::erase_if(command.arguments, [](const Argument& argument) { return argument.is("-ccbin"); });
    TRY(command.add({"-ccbin", plan.add_link(format("{0}/{1}", stand_in_folder, name_of(host)), own_path())},
                    {}));
  }
  return Error::success();
}

void render_passed_through(const Command& command, const Toolchain& toolchain, Plan& plan) {
  if (command.typed) return append(plan.steps.emplace_back(Words{toolchain.program}), *command.typed);
  Words words;
  for (const Argument& argument : command.arguments) append(words, carried_words(argument, command));
  if (command.dialect == Dialect::nvcc) return add_nvcc_step(toolchain.program, words, plan);
  plan.add_driver_step({toolchain.program}, words);
}

Error render_steps(const Command& command, const Context& context, Plan& plan) {
  if (command.passes_through()) {
    render_passed_through(command, context.toolchain, plan);
    return Error::success();
  }
  if (command.dialect == Dialect::hipcc) return render_hipcc(command, context, plan);
  if (goes_to_host(command, context.toolchain)) {
    render_host(command, context.toolchain, plan);
    return Error::success();
  }
  return render_nvcc(command, context.toolchain, plan);
}

// A cache keys on what -E prints, and nvcc -E shows the device pass alone. So this writes a digest of the
// flags and of every file that either pass reads.
Error add_digest_steps(const Command& command, const Context& context, const std::string& base,
                       const std::string& output, Plan& plan) {
  const std::string list = plan.scratch_path("both-passes.d");
  TRY(render_steps(dependency_listing(command, list), context, plan));
  std::string flags = context.toolchain.title();
  for (const Argument& argument : command.arguments) {
    const bool names_files = argument.is_input() || argument.is("-o") || argument.is("-I") ||
                             argument.is("-isystem") || argument.is("-ccbin") ||
                             argument.route() == Route::dependency;
    if (!names_files) flags += join_shell_words(argument.words()) + "\n";
  }
  plan.add_helper_step({"digest", list, plan.scratch, digest(flags), base, output});
  return Error::success();
}

bool wants_digest(const Command& command, const Toolchain& toolchain) {
  const auto is_bare_output = [](const Argument& argument) {
    return argument.spelling == "-P" || argument.spelling == "-dM";
  };
  return command.dialect == Dialect::nvcc_wrapper && command.mode() == Mode::preprocess &&
         command.has_language("cuda") && !goes_to_host(command, toolchain) && !command.has("-dryrun") &&
         is_regular_file(command.sources().front()) && llvm::none_of(command.arguments, is_bare_output);
}

Error render_through_cache(const Command& command, const Context& context, Plan& plan) {
  const std::string& name = context.settings.cache;
  const auto cache = find_program(name, context.environment);
  if (!cache) return fail("cannot find {0} on PATH (from {1})", name, context.settings.origins.at("cache"));
  if (runs_nvcc(command, context.toolchain) && command.has_language("cuda")) {
    const std::string key = plan.scratch_path("cache-key");
    // Users share results by leaving the top of their checkouts out of the key.
    const std::string base = context.environment.get(StringRef(name).upper() + "_BASEDIR");
    TRY(add_digest_steps(command, context, base, key, plan));
    const std::string variable = StringRef(name).upper() + "_EXTRAFILES";
    plan.environment[variable] =
        context.environment.has(variable) ? context.environment.get(variable) + ":" + key : key;
  }
  plan.is_cached = true;
  TRY(render_steps(command, context, plan));
  plan.steps.back().insert(plan.steps.back().begin(), *cache);
  return Error::success();
}

Expected<Plan> finish_plan(const Command& command, const Context& context, Plan plan) {
  const bool is_cached = !context.settings.cache.empty() && command.mode() == Mode::compile &&
                         command.sources().size() == 1 && command.aids == Aids{};
  TRY(is_cached ? render_through_cache(command, context, plan) : render_steps(command, context, plan));
  if (wants_digest(command, context.toolchain)) {
    TRY(add_digest_steps(command, context, "", command.output().empty() ? "-" : command.output(), plan));
  }
  if (!command.typed) {
    for (const std::string& variable : command.folded_variables) plan.environment[variable] = std::nullopt;
  }
  const std::string dependencies = command.dependency_file();
  if (!dependencies.empty() && !plan.files.empty())
    plan.add_helper_step({"forget-scratch", dependencies, plan.scratch});
  const bool skips_nvcc = command.has("--host-only") && !context.toolchain.program.empty();
  if (!dependencies.empty() && skips_nvcc)
    plan.add_helper_step({"forget-scratch", dependencies, context.state.preludes()});
  for (const std::string& path : {command.output(), dependencies}) {
    if (!path.empty()) plan.outputs.push_back(path);
  }
  return plan;
}

}  // namespace

Command dependency_listing(const Command& command, const std::string& list) {
  Command listing = command;
  listing.typed.reset();
  std::erase_if(listing.arguments, [](const Argument& argument) {
    const bool names_mode = argument.option != nullptr && argument.option->mode != Mode::link;
    return names_mode || argument.route() == Route::dependency || argument.is("-o");
  });
  if (command.has("-dc")) llvm::cantFail(listing.add({"-rdc=true"}, {}));
  llvm::cantFail(listing.add({"-M", "-MF", list}, {}));
  return listing;
}

Expected<Plan> render(const Command& command, const Context& context, std::string scratch) {
  Plan plan;
  plan.scratch = std::move(scratch);
  plan.larger_stack = command.aids.larger_stack;
  const bool has_shims = command.aids.assert_shim || !command.aids.drop_pragmas.empty();
  if (!has_shims || !runs_nvcc(command, context.toolchain) || !command.has_language("cuda")) {
    return finish_plan(command, context, std::move(plan));
  }
  Command aided = command;
  TRY(add_aids(aided, context.toolchain, plan));
  return finish_plan(aided, context, std::move(plan));
}

Words destinations_of(const Command& command, const Context& context) {
  const Toolchain& toolchain = context.toolchain;
  const bool by_host = goes_to_host(command, toolchain);
  const bool links = command.links();
  const auto destination_of = [&](const Argument& argument) -> std::string {
    const Route route = argument.route();
    if (route == Route::own && !command.passes_through()) return "bridle";
    if (command.dialect != Dialect::nvcc_wrapper) {
      return name_of(toolchain.program) + (argument.host_only ? ", host side" : "");
    }
    if (route == Route::link && !argument.is_source()) return links || by_host ? "linker" : "unused: no link";
    if (by_host) return route == Route::nvcc ? "nvcc, if it is needed" : "host compiler";
    if (route == Route::both) return "nvcc and host compiler";
    return route == Route::host || route == Route::include ? "host compiler" : "nvcc";
  };
  Words destinations;
  llvm::transform(command.arguments, std::back_inserter(destinations), destination_of);
  return destinations;
}

}  // namespace bridle
