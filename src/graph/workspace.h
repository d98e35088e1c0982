#pragma once

#include "graph/graph.h"

namespace bridle {

/// A graph's scratch folder and drafts, from before its first step until its outputs are in place.
class Workspace {
 public:
  /// `graph` must outlive it. Nothing is made yet.
  explicit Workspace(const Graph& graph);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  bool has_scratch_folder() const { return has_scratch_folder_; }
  bool is_full() const;
  /// Whether the scratch files take memory, as on a node with no disk.
  bool is_in_memory() const;

  /// Makes the scratch folder, and writes the graph's scratch files. A graph that names none can do without.
  Error prepare();
  /// Renames the drafts among `paths`, an object last.
  Error publish(const Words& paths) const;
  Error publish_all() const;
  /// Removes what was written in place. Only files that changed go: a failed command may have named as its
  /// output a file that the user wants.
  void discard(const Words& but = {}) const;

  /// For another process to remove: the scratch folder, `object_folder`, and each output with its old stamp.
  Words list(const std::string& object_folder) const;
  /// Of those, the ones with names of bridle's own.
  Words temporary_paths(const std::string& object_folder) const;
  static void remove_listed(ArrayRef<std::string> list);

 private:
  const Graph& graph_;
  bool has_scratch_folder_ = false;
  std::map<std::string, std::string> stamps_;
};

}  // namespace bridle
