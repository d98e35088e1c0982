#include "remote/worker.h"

#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "remote/wire.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

constexpr std::int64_t milliseconds_between_looks = 1000;

void answer(const Message& message) { print(write_message(message)); }

std::optional<std::string> first_unseen(const Order& order) {
  if (::chdir(order.folder.c_str()) != 0) return order.folder;
  for (const auto& [path, sight] : order.sights) {
    if (sight == "any" ? !exists(path) : sight_of(path) != sight) return path;
  }
  make_folders(folder_of(order.plan.scratch));
  return is_folder(folder_of(order.plan.scratch)) ? std::nullopt
                                                  : std::optional(folder_of(order.plan.scratch));
}

}  // namespace

Expected<int> work_for_another_node(const Environment& environment) {
  std::string input;
  std::getline(std::cin, input);
  const std::vector<Message> messages = take_messages(input += '\n');
  if (messages.empty() || messages.front().kind != "order")
    return fail("standard input holds no order that this bridle can read");
  const Order order = order_from(messages.front().words);
  if (const auto path = first_unseen(order)) {
    answer({"unseen", {*path}});
    return 0;
  }
  answer({"started", {environment.get("SLURMD_NODENAME", host_name())}});

  Signals signals;
  // A scheduler that killed an earlier try on this node killed its guardian too.
  remove_tree(order.plan.scratch);
  const bool made_folder = ::mkdir(order.object_folder.c_str(), 0700) == 0;
  // The scheduler has admitted the job, so this lease has no ledger.
  const Context context;
  Lease lease(context, "", {}, Claim::usual);
  std::int64_t last_look = 0;
  const auto tell = [&](const TreeSample& sample) {
    if (ledger_time() - last_look < milliseconds_between_looks) return;
    last_look = ledger_time();
    answer({"look", {std::to_string(sample.memory), sample.stage}});
  };
  const Supervision supervision{
      .lease = &lease, .time_limit = order.time_limit, .name = "a compile", .observer = tell};
  Expected<Outcome> outcome = run_plan(order.plan, environment, supervision, signals);
  if (made_folder) remove_tree(order.object_folder);
  if (!outcome) return outcome.takeError();
  // A job that the scheduler ends has no result, and its sender runs it again.
  if (signals.ending() == 0) answer({"outcome", words_of_outcome(*outcome)});
  return 0;
}

}  // namespace bridle
