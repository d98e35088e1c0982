#include "remote/cluster.h"

#include <sys/stat.h>

#include <ctime>

#include "run/leftovers.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

/// Schedulers count the pages of the programs too, and bridle's prediction does not.
constexpr Bytes memory_beside_prediction = 256 * mebibyte;
constexpr int max_doublings = 4;
constexpr std::time_t seconds_after_refusal = 120;

std::string last_line(StringRef text) {
  text = text.trim();
  return text.substr(text.rfind('\n') + 1).take_front(300).str();
}

}  // namespace

std::optional<Cluster> Cluster::for_command(const Command& command, const Context& context) {
  const Words sources = command.sources();
  if (context.settings.remote.launcher.empty()) return std::nullopt;
  const bool feeds_link = llvm::any_of(command.arguments, [](const Argument& argument) {
    return argument.is("-o") && !argument.changes.empty() &&
           argument.changes.front().rule == "one-source-at-a-time";
  });
  if (command.mode() != Mode::compile || sources.empty() || feeds_link) return std::nullopt;
  std::optional<Launcher> launcher = if_possible(Launcher::load(context.settings.remote));
  if (!launcher || any_glob_matches(launcher->probes, absolute_path(sources.front()))) return std::nullopt;
  return Cluster(command, context, std::move(*launcher));
}

std::string Cluster::refusal_path() const {
  const std::string source_folder = folder_of(absolute_path(command_->sources().front()));
  return format("{0}/refusals/{1}", context_->state.node, digest(absolute_path(".") + source_folder));
}

bool Cluster::is_worth_trying() const {
  struct stat status{};
  return ::stat(refusal_path().c_str(), &status) != 0 ||
         std::time(nullptr) - status.st_mtime > seconds_after_refusal;
}

Order Cluster::order_for(const Plan& plan, const Supervision& supervision) const {
  Order order{absolute_path("."), plan, supervision.time_limit, supervision.object_folder, {}};
  Words same = command_->sources();
  same.push_back(order.folder);
  for (const std::string& output : plan.outputs) {
    if (!output.starts_with(supervision.object_folder)) same.push_back(folder_of(absolute_path(output)));
  }
  for (const std::string& path : same) order.sights.emplace_back(path, sight_of(path));
  // Each node may have its own copy of these.
  Words present = context_->toolchain.host;
  present.resize(std::min<size_t>(present.size(), 1));
  for (const Words& step : plan.steps) present.push_back(step.front());
  for (const Argument& argument : command_->arguments) {
    if (argument.is("-I") || argument.is("-isystem") || argument.is("-iquote") || argument.is("-include"))
      present.push_back(argument.value);
  }
  for (const std::string& path : present) {
    if (exists(path)) order.sights.emplace_back(path, "any");
  }
  return order;
}

Expected<Session> Cluster::launch(const Order& order, Bytes memory, Lease& lease, Signals& signals,
                                  Attempt& attempt) const {
  const RemoteSettings& settings = context_->settings.remote;
  EnvironmentChanges changes;
  for (const std::string& name : launcher_.unset) changes[name] = std::nullopt;
  const auto observe = [&](const std::string& node, const TreeSample& sample) {
    if (std::exchange(attempt.node, node).empty()) attempt.started = journal_time();
    lease.report_from_elsewhere(node, sample);
  };
  return run_session(TRY(launcher_.words(memory, settings, context_->environment)), order,
                     context_->environment.with(changes), settings.queue_seconds, signals, observe);
}

std::string Cluster::objection_to(const Session& session, const Order& order) const {
  if (!session.unseen.empty()) return "the other node does not see " + session.unseen;
  if (!session.outcome) {
    const std::string said = last_line(session.messages);
    return (session.node.empty() ? "no node took it" : "the node " + session.node + " was lost") +
           (said.empty() ? "" : " (" + said + ")");
  }
  if (!session.outcome->succeeded()) {
    const bool lacks_file = !capture("(" + launcher_.missing_file + ")", session.outcome->errors).empty();
    return lacks_file ? "the node " + session.node + " may lack a file that it needs" : "";
  }
  for (const std::string& output : order.plan.outputs) {
    if (output.starts_with(order.object_folder)) continue;
    // Listing the folder makes an NFS client forget that the file was not there.
    find_paths(escape_glob(output) + "*");
    if (!exists(output)) return "what the node " + session.node + " wrote is not to be seen here";
  }
  return "";
}

std::optional<Outcome> Cluster::run(const Plan& plan, const Supervision& supervision, Bytes predicted,
                                    Signals& signals, Attempt& attempt) const {
  const Order order = order_for(plan, supervision);
  const Leftovers leftovers(plan);
  Bytes memory = (predicted * 5 / 4) + memory_beside_prediction;
  std::string objection;
  for (int doublings = 0;; ++doublings) {
    Expected<Session> session = launch(order, memory, *supervision.lease, signals, attempt);
    if (!session) {
      objection = llvm::toString(session.takeError());
      break;
    }
    // The kernel may take one stage, or the scheduler the whole task.
    const std::optional<Outcome>& outcome = session->outcome;
    const int status = outcome ? outcome->status : session->launcher_status;
    const bool lacked_memory =
        status != 0 && !capture("(" + launcher_.out_of_memory + ")", session->messages).empty();
    objection = lacked_memory ? format("{0} was not enough there", show_bytes(memory))
                              : objection_to(*session, order);
    if (objection.empty()) return std::move(session->outcome);
    leftovers.remove_outputs();
    remove_tree(plan.scratch);
    if (signals.ending() != 0) return std::nullopt;
    if (!lacked_memory || doublings == max_doublings) break;
    memory = 2 * std::max(memory, session->peak);
  }
  if (claim_folder(context_->state.node)) llvm::consumeError(replace_file(refusal_path(), objection));
  say(format("{0} compiles here: {1}", supervision.name, objection));
  return std::nullopt;
}

}  // namespace bridle
