// Runs a command, and makes system calls of bridle's own processes fail. Compilers are not disturbed.
//   refuse REPORT -- COMMAND...                                     lists each call as "call ROLE NUMBER"
//   refuse REPORT ROLE NUMBER NTH once|always ERRNO -- COMMAND...   refuses the NTH such call of that role
// The roles are call1, call2... for each bridle that stands for a compiler, and run, guardian, helper,
// keeper, parked, forked and worker. REPORT also gets "refused", and "stray PID" for a signal to a process
// that the command has not started. It returns when all processes have ended, with the command's status.
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#ifdef __x86_64__
namespace {

using namespace std::string_literals;

struct Fault {
  std::string role;
  long number = -1;
  long nth = 0;
  bool lasts = false;
  long error = 0;
};

struct Tracee {
  /// Empty for a process that is left alone.
  std::string role;
  bool is_in_call = false;
  bool is_refused = false;
};

/// A compiler that a keeper has started, until it begins to park.
constexpr const char* unparked = "unparked";

std::string arguments_of(pid_t process) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/cmdline").rdbuf();
  return text.str();
}

bool has_text_at(pid_t process, unsigned long address, const std::string& text) {
  std::ifstream memory("/proc/" + std::to_string(process) + "/mem");
  std::string found(text.size(), '\0');
  memory.seekg(static_cast<std::streamoff>(address)).read(found.data(), std::ssize(found));
  return found == text;
}

class Tracer {
 public:
  Tracer(const std::string& report, Fault fault) : report_(report), fault_(std::move(fault)) {}

  int follow(pid_t command) {
    int result = 0;
    int status = 0;
    ::waitpid(command, &status, 0);
    ::ptrace(PTRACE_SETOPTIONS, command, 0,
             PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                 PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
    resume(command, 0);
    for (pid_t process = ::waitpid(-1, &status, __WALL); process > 0;
         process = ::waitpid(-1, &status, __WALL)) {
      if (WIFSTOPPED(status)) {
        handle_stop(process, status);
      } else if (process == command) {
        result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      }
    }
    return result;
  }

 private:
  void resume(pid_t process, int signal) {
    ::ptrace(tracees_[process].role.empty() ? PTRACE_CONT : PTRACE_SYSCALL, process, 0, signal);
  }

  void handle_stop(pid_t process, int status) {
    const int event = status >> 16;
    int signal = 0;
    if (!tracees_.contains(process)) {
      // Its parent's event, which tells its role, is still to come.
      early_children_.insert(process);
      return;
    }
    if (event == PTRACE_EVENT_EXEC) {
      tracees_[process].role = role_after_exec(process);
    } else if (event != 0) {
      adopt_child(process, event);
    } else if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
      handle_call(process);
    } else if (WSTOPSIG(status) != SIGSTOP) {
      signal = WSTOPSIG(status);
    }
    resume(process, signal);
  }

  void adopt_child(pid_t parent, int event) {
    unsigned long id = 0;
    ::ptrace(PTRACE_GETEVENTMSG, parent, 0, &id);
    const auto child = static_cast<pid_t>(id);
    std::string role = tracees_[parent].role;
    if (role == "parked") {
      role = "forked";
    } else if (event == PTRACE_EVENT_FORK && (role.starts_with("call") || role == "worker")) {
      role = "guardian";
    }
    tracees_[child] = {.role = role};
    if (early_children_.erase(child) > 0) resume(child, 0);
  }

  std::string role_after_exec(pid_t process) {
    std::error_code ignored;
    if (std::filesystem::read_symlink("/proc/" + std::to_string(process) + "/exe", ignored).filename() !=
        "bridle")
      return tracees_[process].role == "keeper" ? unparked : "";
    const std::string arguments = arguments_of(process);
    const auto has = [&](const std::string& words) { return arguments.find(words) != std::string::npos; };
    if (has("--bridle-helper\0keep\0"s)) return "keeper";
    if (has("--bridle-helper\0work\0"s)) return "worker";
    if (has("--bridle-helper\0"s)) return "helper";
    if (has("\0run\0--\0"s)) return "run";
    return "call" + std::to_string(++calls_);
  }

  void handle_call(pid_t process) {
    Tracee& tracee = tracees_[process];
    user_regs_struct registers{};
    ::ptrace(PTRACE_GETREGS, process, 0, &registers);
    tracee.is_in_call = !tracee.is_in_call;
    if (tracee.is_in_call) {
      tracee.is_refused = enter_call(process, registers);
      registers.orig_rax = -1;
    } else {
      registers.rax = -fault_.error;
    }
    if (tracee.is_refused) ::ptrace(PTRACE_SETREGS, process, 0, &registers);
  }

  /// True for a call that is to be refused.
  bool enter_call(pid_t process, const user_regs_struct& registers) {
    std::string& role = tracees_[process].role;
    const auto number = static_cast<long>(registers.orig_rax);
    if (role == unparked && number == SYS_newfstatat &&
        has_text_at(process, registers.rsi, "/proc/self/task"))
      role = "parked";
    // That call ends what the library does to a forked compiler.
    if (role == "forked" && number == SYS_rt_sigprocmask) role.clear();
    if (role == unparked || role.empty()) return false;
    const auto target = static_cast<pid_t>(registers.rdi);
    if (number == SYS_kill && !tracees_.contains(std::abs(target))) report_ << "stray " << target << "\n";
    if (fault_.role.empty()) report_ << "call " << role << " " << number << "\n";
    if (role != fault_.role || number != fault_.number) return false;
    ++seen_;
    if (seen_ == fault_.nth) report_ << "refused\n";
    return seen_ == fault_.nth || (fault_.lasts && seen_ > fault_.nth);
  }

  std::ofstream report_;
  Fault fault_;
  std::map<pid_t, Tracee> tracees_;
  std::set<pid_t> early_children_;
  int calls_ = 0;
  long seen_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments, arguments + count);
  const size_t first = count > 2 && words[2] == "--" ? 3 : 8;
  if (words.size() <= first) return 2;
  Fault fault;
  if (first == 8) {
    fault = {.role = words[2],
             .number = std::stol(words[3]),
             .nth = std::stol(words[4]),
             .lasts = words[5] == "always",
             .error = std::stol(words[6])};
  }
  const pid_t command = ::fork();
  if (command < 0) return 2;
  if (command == 0) {
    ::ptrace(PTRACE_TRACEME, 0, 0, 0);
    ::raise(SIGSTOP);
    ::execvp(arguments[first], arguments + first);
    return 127;
  }
  return Tracer(words[1], fault).follow(command);
}
#else
// It knows the registers of x86-64 only.
int main() { return 77; }
#endif
