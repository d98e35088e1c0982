#include "admit/course.h"

#include <random>

#include "support.h"

namespace bridle::test {
namespace {

TEST_CASE("a course has the crests of cudafe++ and cicc, and what follows the last") {
  CHECK(Course::of({20, 400, 623, 30, 300, 590, 207, 90, 308, 5}, 623) == Course{2, 308});
}

TEST_CASE("a job that ends on a crest, or whose peak fell between two looks, has no tail") {
  CHECK(Course::of({600, 30, 590}, 600) == Course{});
  CHECK(Course::of({100, 30, 90}, 600) == Course{});
  CHECK(Course::of({}, 0) == Course{});
}

TEST_CASE("a job that runs again, a little larger or smaller, never leaves room before its last crest") {
  std::mt19937 dice(1);
  int left_room = 0;
  for (int round = 0; round < 2000; ++round) {
    // Each stage is a process, which starts from nothing.
    std::vector<Bytes> samples;
    for (size_t stage = 1 + (dice() % 6); stage > 0; --stage)
      samples.insert(samples.end(), {static_cast<Bytes>(100 + (dice() % 900)), 0});
    const Bytes peak = *llvm::max_element(samples);
    const Course course = Course::of(samples, peak);
    CrestCounter counter = CrestCounter::following(peak);
    for (const Bytes memory : samples) {
      if (counter.ended() == course.crests) REQUIRE(memory <= course.tail);
      counter.add(memory * static_cast<Bytes>(90 + (dice() % 21)) / 100);
    }
    left_room += counter.ended() == course.crests ? 1 : 0;
  }
  CHECK(left_room > 1000);
}

}  // namespace
}  // namespace bridle::test
