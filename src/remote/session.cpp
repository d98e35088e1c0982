#include "remote/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "system/files.h"
#include "system/process.h"
#include "system/programs.h"
#include "system/stream.h"

namespace bridle {
namespace {

using namespace std::chrono_literals;

/// A worker speaks every second, so after this long its node is lost.
constexpr Milliseconds longest_silence = 60s;
/// How long a launcher gets to end by itself, and then to cancel its job.
constexpr Milliseconds time_to_leave = 2s;
constexpr Milliseconds time_to_cancel = 5s;

Expected<Descriptor> as_input(const Order& order) {
  const std::string path = order.plan.scratch + ".order";
  TRY(write_file(path, write_message({"order", words_of_order(order)})));
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  ::unlink(path.c_str());
  return file;
}

class Conversation {
 public:
  Conversation(Signals& signals, Session& session) : signals_(signals), session_(session) {}

  Error start(const Words& command, const Environment& environment, int input) {
    output_ = TRY(Stream::pipe());
    errors_ = TRY(Stream::pipe());
    child_ = TRY(spawn(command, environment,
                       {.input = input,
                        .output = output_.writer(),
                        .errors = errors_.writer(),
                        .own_group = true,
                        .signal_mask = &signals_.original_mask()}));
    output_.close_writer();
    errors_.close_writer();
    return Error::success();
  }

  bool has_ended() const { return has_ended_; }

  /// Waits a little, and returns what the worker has said since.
  std::vector<Message> listen() {
    std::array<pollfd, 3> sources{
        {{signals_.descriptor(), POLLIN, 0}, {output_.reader(), POLLIN, 0}, {errors_.reader(), POLLIN, 0}}};
    ::poll(sources.data(), sources.size(), 500);
    if (signals_.take().suspend) Signals::suspend_self();
    if (int status = 0; !has_ended_ && ::waitpid(child_, &status, WNOHANG) != 0) {
      has_ended_ = true;
      session_.launcher_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    output_.drain(heard_);
    errors_.drain(session_.messages);
    return take_messages(heard_);
  }

  // With its controller down, srun would stay on for minutes after the task has ended.
  void end(bool is_done) {
    if (is_done) wait_for_end(time_to_leave);
    for (const int signal : {SIGTERM, SIGKILL}) {
      if (has_ended_) return;
      ::kill(child_, signal);
      wait_for_end(time_to_cancel);
    }
  }

 private:
  void wait_for_end(Milliseconds patience) {
    for (const auto deadline = Clock::now() + patience; !has_ended_ && Clock::now() < deadline;) listen();
  }

  Signals& signals_;
  Session& session_;
  Stream output_;
  Stream errors_;
  std::string heard_;
  pid_t child_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Expected<Session> run_session(Words launcher, const Order& order, const Environment& environment,
                              int queue_seconds, Signals& signals,
                              llvm::function_ref<void(const std::string&, const TreeSample&)> observer) {
  append(launcher, {own_path(), helper_flag, "work"});
  Session session;
  Conversation conversation(signals, session);
  TRY(conversation.start(launcher, environment, TRY(as_input(order)).get()));
  Clock::time_point deadline = Clock::now() + std::chrono::seconds(queue_seconds) + longest_silence;
  while (!conversation.has_ended() && !session.outcome && signals.ending() == 0 && Clock::now() < deadline) {
    for (Message& message : conversation.listen()) {
      deadline = Clock::now() + longest_silence;
      if (message.kind == "outcome") session.outcome = outcome_from(message.words);
      message.words.resize(2);
      if (message.kind == "unseen") session.unseen = message.words[0];
      if (message.kind == "started") session.node = message.words[0];
      TreeSample sample;
      if (message.kind == "look")
        sample = {.memory = std::strtoll(message.words[0].c_str(), nullptr, 10), .stage = message.words[1]};
      session.peak = std::max(session.peak, sample.memory);
      if (!session.node.empty() && !session.outcome) observer(session.node, sample);
    }
  }
  conversation.end(session.outcome.has_value());
  return session;
}

}  // namespace bridle
