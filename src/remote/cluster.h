#pragma once

#include "remote/launcher.h"
#include "remote/session.h"
#include "run/journal.h"

namespace bridle {

/// The other nodes, as one compile may use them.
class Cluster {
 public:
  /// Nothing where the setting is off or the command must stay: a link, a build tool's probe, a compile whose
  /// object this node needs in its scratch folder.
  static std::optional<Cluster> for_command(const Command& command, const Context& context);

  /// Whether a compile that can also run here should try. After a refusal none does, for a while.
  bool is_worth_trying() const;

  /// Runs the plan there, and again with more memory after a kill for lack of it. Nothing where it must run
  /// here after all, which has then been said.
  std::optional<Outcome> run(const Plan& plan, const Supervision& supervision, Bytes predicted,
                             Signals& signals, Attempt& attempt) const;

 private:
  Cluster(const Command& command, const Context& context, Launcher launcher)
      : command_(&command), context_(&context), launcher_(std::move(launcher)) {}

  Order order_for(const Plan& plan, const Supervision& supervision) const;
  Expected<Session> launch(const Order& order, Bytes memory, Lease& lease, Signals& signals,
                           Attempt& attempt) const;
  /// Why the session's result will not do, or nothing.
  std::string objection_to(const Session& session, const Order& order) const;
  std::string refusal_path() const;

  const Command* command_;
  const Context* context_;
  Launcher launcher_;
};

}  // namespace bridle
