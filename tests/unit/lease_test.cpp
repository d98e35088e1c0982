#include "admit/lease.h"

#include "support.h"

namespace bridle::test {

TEST_CASE_FIXTURE(Sandbox, "the ledger follows a waiting job that turns out to fit here, or not to") {
  const Settings settings;
  Queue queue(settings, environment, root);
  LeaseRequest request{.name = "a.cu", .remote = RemoteState::required};
  Lease lease(queue, request);
  REQUIRE_FALSE(lease.try_to_leave(0));
  const auto waits_for_its_turn = [&] {
    return Queue(settings, environment, root).read().jobs.at(0).is_waiting();
  };
  CHECK_FALSE(waits_for_its_turn());
  for (const RemoteState state : {RemoteState::none, RemoteState::required}) {
    request.remote = state;
    lease.revise(request);
    CHECK(waits_for_its_turn() == (state == RemoteState::none));
  }
}

}  // namespace bridle::test
