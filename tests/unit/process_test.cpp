#include "system/process.h"

#include <sys/wait.h>

#include "support.h"
#include "system/process_facts.h"

namespace bridle::test {
namespace {

TEST_CASE("no id can stand for many processes") {
  for (const pid_t number : {-5, -1, 0, 1}) CHECK_FALSE(ProcessId::of(number));
  CHECK(ProcessId::of(2));
}

TEST_CASE("a child whose end somebody else has taken does not count as a success") {
  const auto child = must(SpawnedChild::start({"/bin/sh", "-c", "exit 0"}, Environment(), {}));
  const pid_t id = present(child->process()).number();
  REQUIRE(::waitpid(id, nullptr, 0) == id);
  REQUIRE(child->update());
  CHECK(child->status() != 0);
}

TEST_CASE("a child keeps its id until its owner lets go") {
  auto child = must(SpawnedChild::start({"/bin/sh", "-c", "exit 3"}, Environment(), {}));
  const pid_t id = present(child->process()).number();
  REQUIRE(child->wait_for_end(std::chrono::minutes(1)));
  CHECK(child->status() == 3);
  CHECK(facts_of(id).state == 'Z');
  child.reset();
  CHECK(facts_of(id).id == 0);
}

TEST_CASE("a process's name may hold blanks and parentheses") {
  const ProcessFacts facts =
      parse_process_facts("12 (a) (b c) T 7 0 0 0 0 0 0 0 0 0 30 4 50 0 0 0 2 0 999 4096 0\n");
  CHECK(facts.id == 12);
  CHECK(facts.name == "a) (b c");
  CHECK(facts.is_stopped());
  CHECK(facts.parent == 7);
  CHECK(facts.cpu_ticks == 34);
  CHECK(facts.threads == 2);
  CHECK(facts.started == 999);
  CHECK_FALSE(parse_process_facts("").is_alive());
}

}  // namespace
}  // namespace bridle::test
