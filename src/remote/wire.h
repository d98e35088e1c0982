#pragma once

#include "run/supervisor.h"

namespace bridle {

// What two bridles say through a launcher's standard input and output: lines of a marker with the format's
// version, a kind, and words in hexadecimal. Any other line is the site's or the launcher's.

/// A plan for another node, and how that node can tell that it sees the same files.
struct Order {
  std::string folder;
  Plan plan;
  std::optional<double> time_limit;
  /// The folder for what a recovery's trials write, which nobody reads.
  std::string object_folder;
  /// Paths, each with its `sight_of` on the sending node.
  std::vector<std::pair<std::string, std::string>> sights;
};

/// Equal on two nodes that share the path or hold the same copy of it; empty where there is nothing.
std::string sight_of(const std::string& path);

struct Message {
  /// "order"; and in answer "started" (the node), "look" (bytes, stage), "unseen" (a path), "outcome".
  std::string kind;
  Words words;
};

std::string write_message(const Message& message);
/// Takes the whole lines from the start of `text`, and returns those that are messages.
std::vector<Message> take_messages(std::string& text);

Words words_of_order(const Order& order);
Order order_from(const Words& words);
Words words_of_outcome(const Outcome& outcome);
Outcome outcome_from(const Words& words);

}  // namespace bridle
