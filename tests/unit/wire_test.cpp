#include "remote/wire.h"

#include "support.h"

namespace bridle::test {
namespace {

TEST_CASE("any words arrive whole, in any pieces, among a site's own lines") {
  Dice dice(11);
  for (int round = 0; round < 500; ++round) {
    Message sent{"look", Words(dice.below(5))};
    for (std::string& word : sent.words) word = dice.text(StringRef("a \n\r'\xff\0", 7), 8);
    const std::string stream = "Welcome\n" + write_message(sent) + "Goodbye\n";
    std::string buffer;
    std::vector<Message> received;
    for (StringRef rest = stream; !rest.empty();) {
      const size_t size = 1 + dice.below(20);
      buffer += rest.take_front(size);
      rest = rest.substr(size);
      llvm::append_range(received, take_messages(buffer));
    }
    REQUIRE(received.size() == 1);
    REQUIRE(received.front().words == sent.words);
  }
}

TEST_CASE("an order keeps its steps and its changes to the environment") {
  Order order{.folder = "/a b", .time_limit = 2.5};
  order.plan.steps = {{"nvcc", "", "-DX=\"a b\""}, {"g++"}};
  order.plan.environment = {{"SET", ""}, {"UNSET", std::nullopt}};
  const Order arrived = order_from(words_of_order(order));
  CHECK(arrived.folder == order.folder);
  CHECK(arrived.time_limit == order.time_limit);
  CHECK((arrived.plan.steps == order.plan.steps));
  CHECK((arrived.plan.environment == order.plan.environment));
}

}  // namespace
}  // namespace bridle::test
